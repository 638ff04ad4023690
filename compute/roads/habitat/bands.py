"""A herd in a few bands: groups of nodes that a life of full traffic depletes alike.

Flows between bands are sums of those between cells. A band mixes its animals at once, which refills
the roadside too fast. So exchange between bands is damped until they follow the mesh's deaths and
losses over the years, and bands are added until that works.

One damping cannot serve both a study area and the whole. There, each band's missing animals also
move as if they kept the shape that they have on the mesh. That is linear in the bands and in the
undisturbed fullness, which one more band keeps: it is not counted, and nothing touches it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ecoleeway.compute.roads.habitat.herd import Herd
from ecoleeway.compute.roads.habitat.mesh import Mesh, Trial, grown
from ecoleeway.models.roads.species import Species

_COUNTS = (4, 8, 12, 16, 24, 32)
_TOLERANCE = 0.003
# Shares of the flows as they are, as the trial shapes them if it does, and kept at home.
_BLENDS = {
    2: np.array([(1 - home, home) for home in np.linspace(0, 0.6, 61)]),
    3: np.array(
        [
            (1 - shaped - home, shaped, home)
            for shaped in np.linspace(0, 1, 11)
            for home in np.linspace(0, 0.4, 21)
        ]
    ),
}
_WEIGHT_OF_BOUND = 2.5  # Against depletion, in grouping. It needs the fewest bands on `koala`.
_UNTOUCHED = 1e-3  # Of the deepest depletion.


@dataclass(frozen=True, eq=False)
class Residents:
    """A species on a mesh. After the nodes come the land beyond in the study area, and the rest.

    `studied` is the capacity in the study area, and `counted` that less the roadbed's. `variance`
    is that of the sum of each cell's capacity times its growth rate, relative to the mean rate.
    """

    species: Species
    start: float
    capacity: np.ndarray
    studied: np.ndarray
    counted: np.ndarray
    variance: np.ndarray


class Losses(NamedTuple):
    """The nodes at each end of each crossing move, and its deaths one way at each open level."""

    first: np.ndarray
    second: np.ndarray
    killed: Sequence[np.ndarray]


def banded(mesh: Mesh, residents: Residents, losses: Losses, years: int, detail: int) -> Herd:
    species = residents.species
    trial = mesh.run(*losses[:2], losses.killed[-1], residents.start, species.growth.mean, years)
    depletion = np.pad(trial.depletion, ((0, 0), (0, 2)))
    shortfalls = dict(zip(trial.years, depletion @ residents.counted, strict=True))
    bound = _bound_for_study_area(mesh, residents, years)
    grouping = _Grouping(depletion, residents, bound)
    # A herd that lives by chance strays too far from the trial to keep its shape.
    keeps_shape = len(bound) > 0 and not species.turnover
    for count in _COUNTS:
        band, bands = grouping.split_into(min(count * detail, 4 * _COUNTS[-1]))
        capacity, counted, variance = (
            np.bincount(band, by_node, bands + keeps_shape)
            for by_node in (residents.capacity, residents.counted, residents.variance)
        )
        flows = _flows_between(mesh, band, capacity, losses, np.ones(len(band)))
        kinds = [flows]
        if keeps_shape:
            capacity[-1] = flows[0, -1, -1] = capacity.sum()
            shape = _shape(depletion[-2:].sum(axis=0), band, residents.capacity)
            kinds.append(_flows_between(mesh, band, capacity, losses, shape))
            kinds[1][:, -1] += (flows - kinds[1]).sum(axis=1)
        kinds.append(flows.sum(axis=1)[:, None] * np.eye(len(capacity)))
        blend, error = _best_blend(np.array(kinds), counted, residents, trial, shortfalls)
        # Each band costs time on every path, so a little more error is borne to spare one.
        tolerance = _TOLERANCE * (count / _COUNTS[0]) ** 0.4 / detail**2
        if error <= tolerance or bands < count * detail:
            break
    shares = (np.tensordot(blend, kinds, 1) / capacity[:, None]).reshape(len(flows), -1)
    source, destination = np.indices(flows.shape[1:]).reshape(2, -1)
    groups = capacity, residents.start * capacity, np.maximum(counted, 0) / capacity
    moves = source, destination, shares[0], np.vstack([0 * shares[0], shares[1:]])
    return Herd(species, *groups, np.sqrt(variance) / capacity, *moves, error)


def _shape(depletion: np.ndarray, band: np.ndarray, capacity: np.ndarray) -> np.ndarray:
    """Each node's depletion over its band's."""
    depletion = np.maximum(depletion, 0) + 1e-6 * np.abs(depletion).max() + 1e-300
    return depletion * (np.bincount(band, capacity) / np.bincount(band, capacity * depletion))[band]


def _bound_for_study_area(mesh: Mesh, residents: Residents, years: int) -> np.ndarray:
    """The share of each node's animals that is in the study area, a year on and later."""
    capacity, nodes = residents.capacity, len(mesh.capacity)
    if np.allclose(residents.studied, capacity):
        return np.empty((0, len(capacity)))
    shares = [np.divide(residents.studied, capacity, out=0 * capacity, where=capacity > 0)]
    for _ in range(max(years // 4, 1)):
        shares.append(np.append(mesh.moved(shares[-1][:nodes]), shares[0][nodes:]))
    return np.array([shares[1], shares[-1]])


def _flows_between(
    mesh: Mesh, band: np.ndarray, capacity: np.ndarray, losses: Losses, fullness: np.ndarray
) -> np.ndarray:
    """From nodes this full: the animals that move between bands, then the dead at each level."""
    bands, nodes = len(capacity), len(mesh.capacity)
    meshed, own = band[:nodes], fullness[:nodes]
    moving = np.array(
        [np.bincount(meshed, mesh.arrivals(own * (meshed == b)), bands) for b in range(bands)]
    )
    moving += np.diag(capacity - moving.sum(axis=1))
    ways = [(band[a] * bands + band[b], fullness[a]) for a, b in (losses[:2], losses[1::-1])]
    killed = (
        sum(np.bincount(pairs, each * full, bands**2) for pairs, full in ways)
        for each in losses.killed
    )
    return np.array([moving, *(np.reshape(each, moving.shape) for each in killed)])


def _best_blend(
    kinds: np.ndarray,
    counted: np.ndarray,
    residents: Residents,
    trial: Trial,
    shortfalls: Mapping[int, float],
) -> tuple[np.ndarray, float]:
    """The blend of `kinds` of flows with which the bands follow `trial` best, and their worst miss.

    That is in the deaths up to any year, or in the counted animals' `shortfalls` in some years.
    """
    blends = _BLENDS[len(kinds)]
    if not trial.deaths[0] > 0:
        return blends[0], 0.0
    surviving, dying = kinds[:, 0] - kinds[:, -1], blends @ kinds[:, -1].sum(axis=2)
    capacity, growth = kinds[0, 0].sum(axis=0), residents.species.growth.mean
    fullness, undisturbed = np.full(dying.shape, residents.start), residents.start
    deaths, missed = np.empty((len(trial.deaths), len(blends))), []
    for year in range(len(deaths)):
        deaths[year] = (fullness * dying).sum(axis=1)
        arrived = (blends.T[..., None] * (fullness @ surviving)).sum(axis=0)
        fullness = grown(arrived / capacity, growth)
        undisturbed = max(grown(undisturbed, growth), 1e-300)
        if year in shortfalls:
            missed.append((1 - fullness / undisturbed) @ counted - shortfalls[year])
    # A loss of less than one in a thousand cannot matter to a floor.
    scale = max(*shortfalls.values(), 1e-3 * counted.sum(), 1e-9)
    in_deaths = deaths.cumsum(axis=0) / trial.deaths.cumsum()[:, None] - 1
    misses = np.abs(np.vstack([in_deaths, np.array(missed) / scale])).max(axis=0)
    return blends[misses.argmin()], float(misses.min())


class _Grouping:
    """Splits nodes into bands, always where that evens out their depletion most.

    No band straddles the edge of the study area. Around that, nodes must also be alike in how many
    of their animals are `bound` for it, since their depletion is what it draws on.
    """

    def __init__(self, depletion: np.ndarray, residents: Residents, bound: np.ndarray) -> None:
        capacity, studied = residents.capacity, residents.studied
        self._weights = capacity / capacity.sum() + studied / (studied.sum() or 1)
        for feeding in np.maximum(bound, 0) * capacity:
            self._weights += feeding / (feeding.sum() or 1)
        depletion = np.vstack([depletion, bound])
        spread = np.sqrt(depletion**2 @ self._weights)
        self._features = depletion / np.where(spread > 1e-9, spread, np.inf)[:, None]
        self._features[len(depletion) - len(bound) :] *= _WEIGHT_OF_BOUND
        size = np.abs(self._features).sum(axis=0) * (capacity > 0)
        self._untouched = size <= _UNTOUCHED * size.max()
        parts = [np.flatnonzero((capacity > 0) & side) for side in (studied > 0, studied == 0)]
        self._bands = [self._weighed(nodes) for nodes in parts if len(nodes)]

    def split_into(self, count: int) -> tuple[np.ndarray, int]:
        """Each node's band, and how many there are: `count`, unless they are even already."""
        bands = self._bands
        while len(bands) < count:
            gain, *halves = bands[best := int(np.argmax([band[0] for band in bands]))]
            if gain < 1e-12:
                break
            bands[best : best + 1] = map(self._weighed, halves)
        labels = np.zeros(len(self._weights), np.intp)
        for label, (_, *halves) in enumerate(bands):
            labels[np.concatenate(halves)] = label
        return labels, len(bands)

    def _weighed(self, nodes: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The variance that a band's best split would remove, and its two halves."""
        features, weights = self._features[:, nodes], self._weights[nodes]
        centred = features - (features @ weights / weights.sum())[:, None]
        along = np.linalg.eigh(centred * weights @ centred.T)[1][:, -1] @ centred
        # Untouched land is all alike, and a sort is quick on equal values.
        if (alike := self._untouched[nodes]).any():
            along[alike] = np.average(along[alike], weights=weights[alike])
        order = np.argsort(along)
        along, weights = along[order], weights[order]
        below, above = np.cumsum(weights)[:-1], np.cumsum(weights[::-1])[-2::-1]
        gains = (
            np.cumsum(weights * along)[:-1] ** 2 * (1 / below + 1 / above) * (np.diff(along) > 0)
        )
        if not len(gains):
            return 0.0, nodes, nodes[:0]
        cut = int(gains.argmax()) + 1
        return float(gains[cut - 1]), nodes[order[:cut]], nodes[order[cut:]]
