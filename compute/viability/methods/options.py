"""How to solve: the user's choices, checked, with what was left open filled in."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ecoleeway.compute.viability.grids import Grid
from ecoleeway.compute.viability.linearity import is_linear
from ecoleeway.compute.viability.methods import CHOICES, METHODS
from ecoleeway.models.errors import InputError, refusal, refuse_unknown
from ecoleeway.models.quantity import SEED, Quantity, finite_number
from ecoleeway.models.viability.description import Model
from ecoleeway.models.viability.scenario import FOREVER, Scenario
from ecoleeway.models.viability.states import read_one_state

UNCERTAINTIES = ("none", "chance", "worst")
MOST_STATES_FOR_AUTO_GRID = 3

Axes = Sequence[str] | Mapping[str, tuple[float, float]]

_POINTS = Quantity("points", 2, "Points on each axis", low=2, high=10**9, whole=True)
_SAMPLES = Quantity("samples", 1, "Samples", low=1, whole=True)
_CONFIDENCE = Quantity("confidence", 0.9, "Confidence", low=0.01, high=1)


@dataclass(frozen=True)
class Options:
    method: str = "auto"
    points: int | None = None
    samples: int | None = None
    uncertainty: str = "none"
    confidence: float = 0.9
    device: str = "auto"
    seed: int = 0

    def settled(self, scenario: Scenario) -> "Options":
        """These options, checked against `scenario`, with a method in place of "auto"."""
        refuse_unknown("method", [self.method], CHOICES)
        refuse_unknown("uncertainty", [self.uncertainty], UNCERTAINTIES)
        method, endless = self.method, scenario.model.timed and scenario.horizon == FOREVER
        if method == "auto":
            small = len(scenario.model.states) <= MOST_STATES_FOR_AUTO_GRID
            method = (
                "margin" if (small and not endless) or self.uncertainty == "worst" else "witness"
            )
        if objection := METHODS[method].objection(scenario):
            raise InputError(objection)
        if self.uncertainty != "none":
            _check_uncertainty(scenario, method, self.uncertainty)
        return replace(
            self,
            method=method,
            points=None if self.points is None else _POINTS.check(self.points),
            samples=None if self.samples is None else _SAMPLES.check(self.samples),
            confidence=_CONFIDENCE.check(self.confidence),
            seed=SEED.check(self.seed),
        )

    def grid_points(self, model: Model) -> int:
        """Points on each axis of a grid over the whole box."""
        dimensions = max(1, sum(not state.whole for state in model.states))
        if self.points is not None:
            return self.points
        if dimensions <= 3:
            return (1001, 201, 48 if self.uncertainty == "none" else 40)[dimensions - 1]
        if METHODS[self.method].is_as_published:
            return max(2, min(20, int(64.1e6 ** (1 / dimensions))))  # The paper's grid, up to 6D.
        return max(2, int(2e5 ** (1 / dimensions)))

    def sample_count(self, model: Model) -> int:
        """Fewer where each takes more work: many futures, or a search at every step."""
        count = 2**16
        if not is_linear(model):
            count = 2**14 if len(model.acting) <= 2 else 2**11
        if self.uncertainty == "chance":
            count = min(count, 2**14 if METHODS[self.method].fills_grid else 2**12)
        return self.samples or count


def _check_uncertainty(scenario: Scenario, method: str, uncertainty: str) -> None:
    if not scenario.model.noises:
        raise refusal("no_noise")
    if uncertainty not in METHODS[method].uncertainties:
        raise refusal("uncertainty_not_offered", method=method, uncertainty=uncertainty)
    if uncertainty == "chance" and scenario.horizon == FOREVER:
        raise refusal("chance_needs_horizon")


def slice_points(dimensions: int) -> int:
    """On each axis of a slice, unless told."""
    return {1: 1001, 2: 101, 3: 32}.get(dimensions, 8)


def slice_grid(
    model: Model, axes: Axes | None, at: Mapping[str, float] | None, points: int | None
) -> Grid:
    """A grid along `axes`, or the states that `at` leaves free. The rest are held still."""
    fixed = read_one_state(model, at)
    if axes is None:
        axes = [name for name in model.state_names if name not in (at or {})]
    refuse_unknown("state", axes, model.state_names)
    if not axes or len(set(axes)) < len(axes):
        raise refusal("bad_axes")
    if both := [name for name in axes if name in (at or {})]:
        raise refusal("axis_and_held", name=both[0])
    count = points or slice_points(len(axes))
    spans = []
    for state, value in zip(model.states, fixed.tolist(), strict=True):
        if state.name not in axes:
            spans.append((value, value, 1))
            continue
        ends = axes[state.name] if isinstance(axes, Mapping) else (state.low, state.high)
        low, high = (finite_number(f"The range of {state.name}", end) for end in ends)
        if low >= high:
            raise refusal("bad_range", name=state.name)
        if state.whole:
            low, high = math.floor(low), math.ceil(high)
        spans.append((low, high, int(high - low) + 1 if state.whole else count))
    return Grid(*zip(*spans, strict=True))
