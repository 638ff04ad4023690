"""Terrain and land cover on one north-up grid of square cells, measured in metres."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.raster_grid import RasterGrid, describe_extent
from ecoleeway.models.messages import Message


@dataclass(frozen=True, eq=False)
class Landscape:
    """Heights in metres (NaN where unknown), and each cell's place in `codes` (−1 where unknown).

    `crs` is the grid's reference system and `terrain_crs` that of the user's terrain file. Both
    are None for a landscape in local metres.
    """

    grid: RasterGrid
    heights: np.ndarray
    cover: np.ndarray
    codes: tuple[int, ...]
    crs: str | None = None
    terrain_crs: str | None = None
    notes: tuple[Message, ...] = ()

    @cached_property
    def filled_heights(self) -> np.ndarray:
        """Heights with each hole taking its nearest known value."""
        holes = np.isnan(self.heights)
        if not holes.any():
            return self.heights
        from scipy.ndimage import distance_transform_edt

        nearest = distance_transform_edt(holes, return_distances=False, return_indices=True)
        return self.heights[tuple(nearest)]

    @cached_property
    def code_shares(self) -> dict[int, float]:
        """The share of the known land that each cover code takes."""
        known = self.cover[(self.cover >= 0) & ~np.isnan(self.heights)]
        counts = np.bincount(known, minlength=len(self.codes))
        pairs = zip(self.codes, counts.tolist(), strict=True)
        return {code: count / known.size for code, count in pairs if count}

    def refuse_outside(self, points: np.ndarray, what: str) -> None:
        if (inside := self.grid.contains(points)).all():
            return
        spans = describe_extent((*points.min(axis=0), *points.max(axis=0)))
        terrain, partly = describe_extent(self.grid.bounds), "partly " * bool(inside.any())
        code = "outside_terrain" if self.crs else "outside_local_terrain"
        raise refusal(code, what=what, partly=partly, spans=spans, terrain=terrain)


def index_cover(codes: np.ndarray) -> tuple[np.ndarray, tuple[int, ...]]:
    """Turn a raster of codes (NaN where unknown) into a landscape's `cover` and `codes`."""
    known = ~np.isnan(codes)
    distinct = np.unique(codes[known])
    cover = np.where(known, np.searchsorted(distinct, codes), -1).astype(np.int32)
    return cover, tuple(int(code) for code in distinct)
