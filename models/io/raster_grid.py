"""A north-up grid of square cells, and extents."""

from typing import NamedTuple

import numpy as np

Bounds = tuple[float, float, float, float]
# A polygon: its outer ring, then any holes, each as rows of x and y.
Area = tuple[np.ndarray, ...]


class RasterGrid(NamedTuple):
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

    def part(self, rows: slice, columns: slice) -> "RasterGrid":
        corner = self.west + columns.start * self.cell, self.north - rows.start * self.cell
        return RasterGrid(*corner, self.cell, rows.stop - rows.start, columns.stop - columns.start)

    def contains(self, points: np.ndarray) -> np.ndarray:
        west, south, east, north = self.bounds
        x, y = points.T
        return (west <= x) & (x <= east) & (south <= y) & (y <= north)

    def cell_of(self, point: np.ndarray) -> tuple[int, int]:
        row, column = (self.north - point[1]) / self.cell, (point[0] - self.west) / self.cell
        return min(int(row), self.rows - 1), min(int(column), self.columns - 1)


def describe_extent(bounds: Bounds) -> str:
    west, south, east, north = (f"{edge:.8g}" for edge in bounds)
    return f"x {west} to {east}, y {south} to {north}"
