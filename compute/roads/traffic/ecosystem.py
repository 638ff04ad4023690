"""Packing herds into the one sparse matrix that the path kernels read."""

from collections.abc import Sequence

import numpy as np

from ecoleeway.compute.roads.jit.paths import GROUP, Ecosystem
from ecoleeway.models.roads.species import Herd


def pack(herds: Sequence[Herd], flows: Sequence[float]) -> Ecosystem:
    """See `Ecosystem` for the layout. Every herd has the same patches."""
    patches, levels = len(herds[0].capacity), len(flows)
    own = np.arange(patches)
    entries = []
    for index, herd in enumerate(herds):
        first, summary = index * patches, np.full(patches, len(herds) * patches + index)
        for level, flow in enumerate(flows):
            moved = herd.killed_share(flow) if level else herd.share
            totals = np.bincount(herd.source, moved, patches) if level else np.ones(patches)
            entries.append(
                ((first + herd.destination) * levels + level, first + herd.source, moved)
            )
            entries.append((summary * levels + level, first + own, totals))
    lines, sources, weights = (np.concatenate(column) for column in zip(*entries, strict=True))
    order = np.lexsort((sources, lines))
    order = order[weights[order] > 0]
    starts = np.searchsorted(lines[order], np.arange(len(herds) * (patches + 1) * levels + 1))
    group_starts = np.append(0, np.cumsum(-(-np.diff(starts) // GROUP)))
    places = np.arange(len(order)) + (GROUP * group_starts - starts)[lines[order]]
    padded_sources = np.zeros(GROUP * group_starts[-1], "<i2")
    padded_weights = np.zeros(len(padded_sources), np.float32)
    padded_sources[places], padded_weights[places] = sources[order], weights[order]

    capacity = np.concatenate([herd.capacity for herd in herds])
    inverse = np.divide(1, capacity, out=np.zeros_like(capacity), where=capacity > 0)
    # A floor at the starting total must not be broken by rounding alone.
    floors = [herd.floor * (1 - 1e-6) for herd in herds]
    return Ecosystem(
        line_starts=group_starts.astype(np.int32),
        sources=padded_sources.view("<i8"),
        weights=padded_weights,
        patches=np.array([np.concatenate([herd.start for herd in herds]), inverse], np.float32),
        first_patches=np.arange(len(herds) + 1, dtype=np.int32) * np.int32(patches),
        species=np.array([floors, [herd.species.patch_noise for herd in herds]], np.float32),
        levels=levels,
    )
