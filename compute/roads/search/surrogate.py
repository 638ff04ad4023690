"""A quick stand-in for the full valuation: a local linear regression on roads already valued."""

from dataclasses import dataclass, field

import numpy as np

from ecoleeway.compute.roads.jit.regression import Sample, fit_on_cpu

_NEIGHBOURS_PER_AXIS = 7
_RECENT = 40
# Half of a valuation's own numerical error, for more roads than one generation values.
_TRUSTED_ERROR, _TRUSTED_AFTER = 0.005, 12


@dataclass(frozen=True, eq=False)
class Surrogate:
    """From (unit profit, each species' animals at risk) to (operating value, expected deaths).

    Arrays have a row for each valued road. `errors` are those of the operating values predicted
    for roads before they were valued, relative to the best operating value at the time.
    """

    features: np.ndarray
    outcomes: np.ndarray
    errors: np.ndarray = field(default_factory=lambda: np.empty(0))

    @classmethod
    def untrained(cls, axes: int) -> "Surrogate":
        return cls(np.empty((0, axes)), np.empty((0, 2)))

    def predict(self, features: np.ndarray) -> np.ndarray:
        low, scale = _frame(self.features)
        points, values, queries = (
            np.ascontiguousarray(rows.T, np.float32)
            for rows in ((self.features - low) * scale, self.outcomes, (features - low) * scale)
        )
        unscaled = np.array([(0, 1)] * len(points), np.float32)
        sample = Sample(points, values, unscaled, _NEIGHBOURS_PER_AXIS * len(points))
        estimates = np.empty((2, len(features)), np.float32)
        fit_on_cpu(sample, queries, estimates, len(features))
        # Closing is always allowed, so neither can be negative.
        return np.maximum(estimates.T, 0).astype(float)

    def refitted(self, features: np.ndarray, outcomes: np.ndarray) -> "Surrogate":
        errors, known = self.errors, np.vstack([self.outcomes, outcomes])
        if len(self.features) and len(features):
            misses = self.predict(features)[:, 0] - outcomes[:, 0]
            errors = np.append(errors, misses / max(known[:, 0].max(), 1))
        return Surrogate(np.vstack([self.features, features]), known, errors)

    def novelty(self, features: np.ndarray) -> np.ndarray:
        """Each road's scaled distance to the nearest one valued."""
        if not (len(self.features) and len(features)):
            return np.full(len(features), np.inf)
        offsets = (features[:, None] - self.features) * _frame(features)[1]
        return np.linalg.norm(offsets, axis=2).min(axis=1)

    def well_spread(self, features: np.ndarray, count: int, first: list[int]) -> list[int]:
        """Up to `count` roads: those in `first`, then each as far as can be from all valued."""
        gaps, scale = self.novelty(features), _frame(features)[1]
        chosen: list[int] = []
        while len(chosen) < count and gaps.max() > 0:
            chosen.append(next((index for index in first if gaps[index] > 0), int(gaps.argmax())))
            offsets = (features - features[chosen[-1]]) * scale
            gaps = np.minimum(gaps, np.linalg.norm(offsets, axis=1))
        return chosen

    @property
    def error(self) -> float | None:
        """The root mean square of the latest `errors`."""
        return float(np.sqrt(np.mean(self.errors[-_RECENT:] ** 2))) if len(self.errors) else None

    @property
    def is_trusted(self) -> bool:
        """Whether it foretold all the latest values. Those of closed roads do not count."""
        latest = np.abs(self.errors[-_TRUSTED_AFTER:])
        were_open = self.outcomes[-_TRUSTED_AFTER:, 0] > 0
        return len(latest) == _TRUSTED_AFTER and bool(
            (latest < _TRUSTED_ERROR).all() & were_open.all()
        )

    @property
    def error_has_grown(self) -> bool:
        latest = np.abs(self.errors[-1:]).sum()
        return bool(latest > max(0.01, 3 * (self.error or 0)))


def _frame(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, span = features.min(axis=0), np.ptp(features, axis=0)
    return low, 1 / np.where(span > 0, span, np.abs(low) + 1e-12)
