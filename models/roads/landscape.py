"""Terrain and land cover on one north-up grid of square cells, measured in metres."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.raster_grid import RasterGrid, describe_extent
from ecoleeway.models.io.tables import folded
from ecoleeway.models.messages import Message

# A class of the cover: a whole number, or a `CodeName`.
Code = Any
EARTHLY_HEIGHTS = -500, 9000
# What programs commonly write where they have no height.
HEIGHT_MARKERS = 0, -1, -9, -99, -100, -999, -1000, 255, 999, 9999


class CodeName(str):
    """A class that the cover names, in lower case. It sorts after every number."""

    def __lt__(self, other: Any) -> bool:
        return isinstance(other, str) and super().__lt__(other)

    def __gt__(self, other: Any) -> bool:
        return not isinstance(other, str) or super().__gt__(other)


NO_POLYGON = CodeName("no polygon")


def code_of(value: object) -> Code:
    try:
        if (number := float(str(value))).is_integer():
            return int(number)
    except ValueError:
        pass
    return CodeName(folded(str(value)))


@dataclass(frozen=True, eq=False)
class Landscape:
    """Heights in metres (NaN where unknown), and each cell's place in `codes` (−1 where unknown).

    `crs` is the grid's reference system and `terrain_crs` that of the user's terrain file. Both
    are None for a landscape in local metres. `height_units` are those of its files, in metres.

    `traces` holds, for each code, the numbers of the cells that it reaches into but does not have.

    A raster of density or suitability gives a code to each of a few bands of its values.
    `code_means` is then the mean of each, and `unevenness` each cell's value over its code's mean.
    """

    grid: RasterGrid
    heights: np.ndarray
    cover: np.ndarray
    codes: tuple[Code, ...]
    crs: str | None = None
    terrain_crs: str | None = None
    notes: tuple[Message, ...] = ()
    height_units: tuple[float, ...] = (1.0,)
    traces: Mapping[Code, np.ndarray] = field(default_factory=dict)
    code_means: Mapping[Code, float] = field(default_factory=dict)
    unevenness: np.ndarray | None = None
    is_suitability: bool = False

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
    def code_shares(self) -> dict[Code, float]:
        """The share of the known land that each cover code takes."""
        known = self.cover[(self.cover >= 0) & ~np.isnan(self.heights)]
        counts = np.bincount(known, minlength=len(self.codes))
        pairs = zip(self.codes, counts.tolist(), strict=True)
        return {code: count / known.size for code, count in pairs if count or code in self.traces}

    @cached_property
    def has_named_codes(self) -> bool:
        return any(isinstance(code, str) and code != NO_POLYGON for code in self.codes)

    def weights(self, by_code: Sequence[float]) -> np.ndarray:
        """Each cell's density over that of its habitat class, from a species' `code_weights`."""
        weights = np.array([*by_code, 1.0])[self.cover] if by_code else np.ones(self.cover.shape)
        return weights if self.unevenness is None else weights * self.unevenness

    def ground_at(self, points: np.ndarray) -> np.ndarray:
        """The height of each point's cell."""
        return np.array([self.filled_heights[self.grid.cell_of(point)] for point in points], float)

    def refuse_outside(self, points: np.ndarray, what: str) -> None:
        if (inside := self.grid.contains(points)).all():
            return
        spans = describe_extent((*points.min(axis=0), *points.max(axis=0)))
        terrain, partly = describe_extent(self.grid.bounds), "partly " * bool(inside.any())
        code = "outside_terrain" if self.crs else "outside_local_terrain"
        raise refusal(code, what=what, partly=partly, spans=spans, terrain=terrain)
