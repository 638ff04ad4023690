"""A set of candidate roads, what is known of each, and which of them survive."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting

from ecoleeway.compute.roads.search.outcome import Candidate
from ecoleeway.models.roads.road import Road

OUTLINE_POINTS = 24

_ROUTES = 7
# Outlines only approximate the distance that the finalists must keep.
_ROUTE_MARGIN = 1.25
# Shares of the survivors. The rest are chosen for the front of value against deaths.
_BEST_ROUTE_SHARE, _OTHER_ROUTE_SHARE = 0.3, 0.06


class Generation(NamedTuple):
    """Each array has a row for each road. An infeasible road has only genes and a violation."""

    genes: np.ndarray  # Intersection points, with both ends.
    violation: np.ndarray  # 0 if feasible, and infinite if the road could not be assessed.
    outline: np.ndarray  # Points at equal steps along the centre line.
    cost: np.ndarray
    features: np.ndarray  # What the surrogate reads.
    outcomes: np.ndarray  # Operating value and expected deaths.
    standing: np.ndarray  # From 0, for the best of its kind, to 1. Above that if infeasible.

    @classmethod
    def unassessed(cls, genes: np.ndarray, axes: int) -> "Generation":
        size = len(genes)
        shapes = (size, OUTLINE_POINTS, 2), size, (size, axes), (size, 2), size
        return cls(genes, np.full(size, np.inf), *(np.zeros(shape) for shape in shapes))

    def joined(self, other: "Generation") -> "Generation":
        return Generation(*(np.concatenate(pair) for pair in zip(self, other, strict=True)))

    def take(self, rows: np.ndarray) -> "Generation":
        return Generation(*(array[rows] for array in self))

    @property
    def net_value(self) -> np.ndarray:
        return self.outcomes[:, 0] - self.cost

    @property
    def objectives(self) -> np.ndarray:
        """While every road stays closed none kills, so its risk shows the way to one that opens."""
        harm = self.outcomes[:, 1] if self.outcomes.any() else self.features[:, 1:].sum(axis=1)
        return np.column_stack([-self.net_value, harm])

    def candidates(self, rows: Iterable[int]) -> list[Candidate]:
        values, deaths = self.net_value.tolist(), self.outcomes[:, 1].tolist()
        return [Candidate(Road(self.genes[row]), values[row], deaths[row]) for row in rows]

    def by_value(self) -> np.ndarray:
        """The feasible roads, best first, without copies."""
        feasible = np.flatnonzero(self.violation == 0)
        return feasible[np.unique(-self.net_value[feasible], return_index=True)[1]]

    def routes(self, distance: float, most: int) -> list[np.ndarray]:
        """Groups of roads, each within `distance` to the side of its first and best, on average."""
        waiting, groups = self.by_value(), list[np.ndarray]()
        while len(waiting) and len(groups) < most:
            leader = self.outline[waiting[0]]
            across = np.gradient(leader, axis=0)[:, ::-1] * (1, -1)
            across /= np.maximum(np.hypot(*across.T), 1e-9)[:, None]
            gaps = np.abs(((self.outline[waiting] - leader) * across).sum(axis=2))
            near = gaps.mean(axis=1) <= _ROUTE_MARGIN * distance
            groups.append(waiting[near])
            waiting = waiting[~near]
        return groups

    def contenders(self) -> np.ndarray:
        """Roads that may be on the front. One that is hardly used spares animals to no purpose."""
        roads = self.by_value()
        used = self.outcomes[roads, 0] >= self.outcomes[roads[:1], 0] / 2
        return roads[used & (self.cost[roads] <= 3 * self.cost[roads[:1]])]

    def front(self) -> np.ndarray:
        """The contenders that none beats on both value and deaths, from fewest deaths to most."""
        roads = self.contenders()
        deaths = self.outcomes[roads, 1]
        return roads[deaths < np.minimum.accumulate(np.append(np.inf, deaths))[:-1]][::-1]

    def survivors(self, size: int, distance: float) -> "Generation":
        """The best of several routes, then NSGA-II's choice, then the nearest to feasible."""
        routes = self.routes(distance, _ROUTES)
        shares = [_BEST_ROUTE_SHARE, *[_OTHER_ROUTE_SHARE] * _ROUTES]
        kinds = [r[: max(1, int(s * size))] for r, s in zip(routes, shares, strict=False)]
        left = np.ones(len(self.genes), bool)
        for kind in kinds:
            left[kind] = False
        broken = np.flatnonzero(self.violation > 0)
        broken = broken[np.unique(self.violation[broken], return_index=True)[1]]
        for ranked in (self._by_rank_and_crowding(), self.by_value(), broken):
            kinds.append(ranked[left[ranked]][: max(size - sum(map(len, kinds)), 0)])
            left[kinds[-1]] = False
        standing = [np.linspace(0, 1, len(kind)) for kind in kinds]
        standing[-1] += 1
        return self.take(np.concatenate(kinds))._replace(standing=np.concatenate(standing))

    def _by_rank_and_crowding(self) -> np.ndarray:
        if not len(roads := self.contenders()):
            return roads
        objectives = self.objectives[roads]
        _, ranks = NonDominatedSorting().do(objectives, return_rank=True)
        return roads[np.lexsort((-crowding_distances(objectives, ranks), ranks))]


def crowding_distances(objectives: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """NSGA-II's room around each road on its own front, for all the fronts at once."""
    distances = np.zeros(len(ranks))
    sizes = np.bincount(ranks)
    lasts = np.cumsum(sizes) - 1
    firsts = lasts - sizes + 1
    for objective in objectives.T:
        order = np.lexsort((objective, ranks))
        ordered = objective[order]
        room = np.roll(ordered, -1) - np.roll(ordered, 1)
        room[firsts] = room[lasts] = np.inf
        spans = np.repeat(ordered[lasts] - ordered[firsts], sizes)
        distances[order] += np.divide(room, spans, out=np.zeros_like(room), where=spans > 0)
    return distances / objectives.shape[1]
