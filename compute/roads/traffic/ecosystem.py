"""Packing herds into the one sparse matrix that the path kernels read."""

from collections.abc import Iterator, Sequence

import numpy as np

from ecoleeway.compute.roads.habitat.herd import Herd
from ecoleeway.compute.roads.jit.paths import GROUP, Ecosystem

# A floor at the starting total must not be broken by rounding alone.
_ROUNDING = 1e-6


def pack(herds: Sequence[Herd], levels: int) -> Ecosystem:
    """See `Ecosystem` for the layout."""
    firsts = np.cumsum([0, *(len(herd.capacity) for herd in herds)])
    entries = [
        entry
        for index, herd in enumerate(herds)
        for entry in _entries(herd, firsts[index], (firsts[-1] + 2 * index) * levels)
    ]
    lines, sources, weights = (np.concatenate(column) for column in zip(*entries, strict=True))
    order = np.lexsort((sources, lines))
    order = order[weights[order] != 0]
    starts = np.searchsorted(lines[order], np.arange((firsts[-1] + 2 * len(herds)) * levels + 1))
    group_starts = np.append(0, np.cumsum(-(-np.diff(starts) // GROUP)))
    places = np.arange(len(order)) + (GROUP * group_starts - starts)[lines[order]]
    padded_sources = np.zeros(GROUP * group_starts[-1], "<i2")
    padded_weights = np.zeros(len(padded_sources), np.float32)
    padded_sources[places], padded_weights[places] = sources[order], weights[order]

    groups = [(herd.start, _crowding(herd), herd.noise, herd.counted) for herd in herds]
    species = [(herd.floor * (1 - _ROUNDING), herd.species.turnover) for herd in herds]
    return Ecosystem(
        line_starts=group_starts.astype(np.int32),
        sources=padded_sources.view("<i8"),
        weights=padded_weights,
        patches=np.hstack(groups).astype(np.float32),
        first_patches=firsts.astype(np.int32),
        species=np.ascontiguousarray(np.transpose(species), np.float32),
        levels=levels,
    )


def _crowding(herd: Herd) -> np.ndarray:
    """A declining species gains nothing from being few."""
    crowded = (herd.capacity > 0) & (herd.species.growth.mean >= 0)
    return np.divide(1, herd.capacity, out=np.zeros_like(herd.capacity), where=crowded)


def _entries(herd: Herd, first: int, summary: int) -> Iterator[tuple[np.ndarray, ...]]:
    """The lines, sources and weights of one herd."""
    levels, own = len(herd.killed), np.arange(len(herd.capacity))

    def total(line: int, by_group: np.ndarray) -> tuple[np.ndarray, ...]:
        return np.full(len(own), summary + line), first + own, by_group

    def by_source(shares: np.ndarray) -> np.ndarray:
        return np.bincount(herd.source, shares, len(own))

    counted = herd.counted[herd.destination]
    yield total(0, herd.counted)
    yield total(levels, by_source(herd.share * counted) * (herd.counted == 0))
    for level, moved in enumerate([herd.share, *herd.killed[1:]]):
        yield (first + herd.destination) * levels + level, first + herd.source, moved
        if level:
            yield total(level, by_source(moved * counted))
            yield total(levels + level, by_source(moved))
