"""What fences and wildlife crossings cost and save, and where a budget saves most.

Each leaves a share of the danger on the segments that it covers. A fence and a crossing on the same
segment multiply; two crossings do no more there than one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ecoleeway.models.roads.road import Mitigation

_FENCE_PIECE_SEGMENTS = 5
_NOTHING = Mitigation()

# The share of each segment that is on the ground. The rest needs no fence, and is given none.
Exposed = np.ndarray | float


@dataclass(frozen=True)
class Measures:
    """The mitigation settings. Roads are given as segments of `step` metres."""

    fence_cost: float
    fence_effect: float
    crossing_cost: float
    crossing_effect: float
    crossing_reach: float
    mitigation_budget: float = 0

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "Measures":
        return cls(*(settings[field.name] for field in fields(cls)))

    def cost(self, mitigation: Mitigation) -> float:
        fences = mitigation.fenced_length * self.fence_cost
        return fences + len(mitigation.crossings) * self.crossing_cost

    def danger_left(
        self, mitigation: Mitigation, step: float, segments: int, exposed: Exposed = 1.0
    ) -> np.ndarray:
        reach = self.crossing_reach
        reached = [(place - reach, place + reach) for place in mitigation.crossings]
        fenced = _fenced(mitigation, step, segments, exposed)
        served = _covered(reached, step, segments)
        return (1 - self.fence_effect * fenced) * (1 - self.crossing_effect * served)

    def suggest(
        self,
        deaths: np.ndarray,
        step: float,
        budget: float,
        placed: Mitigation = _NOTHING,
        exposed: Exposed = 1.0,
    ) -> Mitigation:
        """The plan within `budget` that saves most of each segment's unprotected `deaths`.

        What is `placed` already stays, and is paid for first. Crossings are added one by one where
        each saves most. For each number of them, the rest of the money fences the worst pieces of
        road, and the best of those plans wins.
        """
        segments = len(deaths)
        middles = (np.arange(segments) + 0.5) * step
        window = np.ones(min(2 * int(self.crossing_reach / step) + 1, segments))
        fenced = _fenced(placed, step, segments, exposed)
        unfenced = (1 - fenced).round(9)
        despite_fences = deaths * (1 - self.fence_effect * fenced)
        best, fewest = placed, deaths @ self.danger_left(placed, step, segments, exposed)
        crossings = placed.crossings
        while (money := budget - self.cost(Mitigation(placed.fences, crossings))) >= 0:
            left = self.danger_left(Mitigation((), crossings), step, segments)
            fences, saved = self._best_fences(deaths * left, unfenced, exposed, step, money)
            if (remaining := despite_fences @ left - saved) < fewest * (1 - 1e-9):
                best, fewest = Mitigation.at([*placed.fences, *fences], crossings), remaining
            gains = np.convolve(despite_fences * (left == 1), window, "same") * self.crossing_effect
            if gains.max() <= 1e-9 * deaths.sum():
                break
            crossings += (float(middles[gains.argmax()]),)
        return best

    def _best_fences(
        self, deaths: np.ndarray, unfenced: np.ndarray, exposed: Exposed, step: float, money: float
    ) -> tuple[Any, float]:
        """Only the `unfenced` share of a segment costs money, and saves animals."""
        edges = np.append(np.arange(0, len(deaths), _FENCE_PIECE_SEGMENTS), len(deaths))
        by_piece = np.add.reduceat(deaths * unfenced, edges[:-1])
        lengths = np.add.reduceat(unfenced * exposed, edges[:-1]) * step
        worst = np.argsort(-by_piece / np.where(lengths > 0, lengths, 1), kind="stable")
        affordable = np.cumsum(lengths[worst]) * self.fence_cost <= money
        chosen = worst[affordable & (by_piece[worst] * self.fence_effect > 0)]
        fences = np.column_stack([edges[chosen], edges[chosen + 1]]) * step
        return fences, self.fence_effect * by_piece[chosen].sum()


def _fenced(mitigation: Mitigation, step: float, segments: int, exposed: Exposed) -> np.ndarray:
    """The share of each segment's exposed length."""
    return np.minimum(_covered(mitigation.fences, step, segments) / np.maximum(exposed, 1e-9), 1)


def _covered(stretches: Any, step: float, segments: int) -> np.ndarray:
    """The share of each segment that lies in any of the stretches."""
    edges = np.arange(segments + 1) * step
    covered, reached = np.zeros(segments), -np.inf
    for start, stop in sorted(stretches):
        covered += np.diff(np.clip(edges, min(max(start, reached), stop), stop)) / step
        reached = max(reached, stop)
    return covered
