"""A herd in a few bands: groups of nodes that a life of full traffic depletes alike.

Flows between bands are sums of those between cells. A band mixes its animals at once, which refills
the roadside too fast. So exchange between bands is damped until they follow the mesh's deaths and
losses over the years, and bands are added until that works.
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
_EXCHANGES = np.linspace(1, 0.4, 61)
_ACROSS_THE_EDGE = 2 ** np.linspace(-1, 1, 33)  # Times that, for the study area's edge.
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
    grouping = _Grouping(depletion, residents, _bound_for_study_area(mesh, residents, years))
    for count in _COUNTS:
        band, bands = grouping.split_into(min(count * detail, 4 * _COUNTS[-1]))
        capacity, counted, variance = (
            np.bincount(band, by_node, bands)
            for by_node in (residents.capacity, residents.counted, residents.variance)
        )
        flows = _flows_between(mesh, band, capacity, losses)
        exchange, error = _best_exchange(flows, counted, residents, trial, shortfalls)
        # Each band costs time on every path, so a little more error is borne to spare one.
        tolerance = _TOLERANCE * (count / _COUNTS[0]) ** 0.4 / detail**2
        if error <= tolerance or bands < count * detail:
            break
    at_home = ((1 - exchange) * flows).sum(axis=1)[:, None] * np.eye(bands)
    shares = (exchange * flows + at_home) / capacity[:, None]
    source, destination = np.indices((bands, bands)).reshape(2, -1)
    shares = shares.reshape(len(flows), -1)
    return Herd(
        species, capacity, residents.start * capacity, np.maximum(counted, 0) / capacity,
        np.sqrt(variance) / capacity, source, destination, shares[0],
        np.vstack([0 * shares[0], shares[1:]]), error,
    )  # fmt: skip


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
    mesh: Mesh, band: np.ndarray, capacity: np.ndarray, losses: Losses
) -> np.ndarray:
    """At capacity: the animals that move from band to band, then those that die at each level."""
    bands, meshed = len(capacity), band[: len(mesh.capacity)]
    moving = np.array(
        [np.bincount(meshed, mesh.arrivals(meshed == b), bands) for b in range(bands)]
    )
    moving += np.diag(capacity - moving.sum(axis=1))
    pairs = band[losses.first] * bands + band[losses.second]
    killed = [np.bincount(pairs, each, bands**2).reshape(bands, bands) for each in losses.killed]
    return np.array([moving, *(each + each.T for each in killed)])


def _best_exchange(
    flows: np.ndarray,
    counted: np.ndarray,
    residents: Residents,
    trial: Trial,
    shortfalls: Mapping[int, float],
) -> tuple[np.ndarray, float]:
    """The share of each flow with which the bands follow `trial` best, and their worst miss.

    That is in the deaths up to any year, or in the counted animals' `shortfalls` in some years.
    """
    surviving, dying = flows[0] - flows[-1], flows[-1].sum(axis=0)
    if not trial.deaths[0] > 0:
        return np.ones_like(surviving), 0.0
    across = np.not_equal.outer(counted > 0, counted > 0)
    usual, edge = (
        x.reshape(-1, 1) for x in np.meshgrid(_EXCHANGES, _ACROSS_THE_EDGE if across.any() else 1)
    )
    parts = [(usual, surviving * ~across), (usual * edge, surviving * across)][: 1 + across.any()]
    staying = sum((1 - share) * part.sum(axis=0) for share, part in parts)
    capacity, growth = flows[0].sum(axis=0), residents.species.growth.mean
    fullness, undisturbed = np.full((len(usual), len(capacity)), residents.start), residents.start
    deaths, missed = np.empty((len(trial.deaths), len(usual))), []
    for year in range(len(deaths)):
        deaths[year] = fullness @ dying
        arrived = sum((share * (fullness @ part) for share, part in parts), staying * fullness)
        fullness, undisturbed = (
            grown(arrived / capacity, growth),
            max(grown(undisturbed, growth), 1e-300),
        )
        if year in shortfalls:
            missed.append((1 - fullness / undisturbed) @ counted - shortfalls[year])
    # A loss of less than one in a thousand cannot matter to a floor.
    scale = max(*shortfalls.values(), 1e-3 * counted.sum(), 1e-9)
    misses = np.abs(
        [*(deaths.cumsum(axis=0) / trial.deaths.cumsum()[:, None] - 1), *(np.array(missed) / scale)]
    ).max(axis=0)
    # No band can send out more animals than it has.
    misses[(staying + usual * surviving.diagonal() < -1e-9 * capacity).any(axis=1)] = np.inf
    best = misses.argmin()
    return usual[best] * np.where(across, edge[best], 1), float(misses[best])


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
