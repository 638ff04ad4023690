"""Terrain and land cover on one north-up grid of square cells, measured in metres."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ecoleeway.models.errors import InputError

Bounds = tuple[float, float, float, float]


class Grid(NamedTuple):
    """`west` and `north` are the outer edges. Row 0 is the northernmost."""

    west: float
    north: float
    cell: float
    rows: int
    columns: int

    @property
    def bounds(self) -> Bounds:
        """West, south, east, north."""
        south, east = self.north - self.rows * self.cell, self.west + self.columns * self.cell
        return self.west, south, east, self.north

    @property
    def x(self) -> np.ndarray:
        return self.west + (np.arange(self.columns) + 0.5) * self.cell

    @property
    def y(self) -> np.ndarray:
        return self.north - (np.arange(self.rows) + 0.5) * self.cell

    def contains(self, points: np.ndarray) -> np.ndarray:
        west, south, east, north = self.bounds
        x, y = points.T
        return (west <= x) & (x <= east) & (south <= y) & (y <= north)

    def cell_of(self, point: np.ndarray) -> tuple[int, int]:
        row, column = (self.north - point[1]) / self.cell, (point[0] - self.west) / self.cell
        return min(int(row), self.rows - 1), min(int(column), self.columns - 1)


@dataclass(frozen=True, eq=False)
class Landscape:
    """Heights in metres (NaN where unknown), and each cell's place in `codes` (−1 where unknown).

    `crs` is the grid's reference system and `terrain_crs` that of the user's terrain file. Both
    are None for a landscape in local metres.
    """

    grid: Grid
    heights: np.ndarray
    cover: np.ndarray
    codes: tuple[int, ...]
    crs: str | None = None
    terrain_crs: str | None = None
    notes: tuple[str, ...] = ()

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
        remedy = "Check its CRS" if self.crs else "The terrain has no CRS: state it (terrain_crs)"
        raise InputError(
            f"{what} lies {'partly ' * bool(inside.any())}outside the terrain. It spans {spans}, "
            f"and the terrain {describe_extent(self.grid.bounds)}. {remedy}, or move it."
        )


def index_cover(codes: np.ndarray) -> tuple[np.ndarray, tuple[int, ...]]:
    """Turn a raster of codes (NaN where unknown) into a landscape's `cover` and `codes`."""
    known = ~np.isnan(codes)
    distinct = np.unique(codes[known])
    cover = np.where(known, np.searchsorted(distinct, codes), -1).astype(np.int32)
    return cover, tuple(int(code) for code in distinct)


def describe_extent(bounds: Bounds) -> str:
    west, south, east, north = (f"{edge:.8g}" for edge in bounds)
    return f"x {west} to {east}, y {south} to {north}"
