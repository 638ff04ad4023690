"""What lies under a road: the ground's height and tilt, and land that may not be built on."""

import math

import numpy as np

from ecoleeway.compute.runtime.compiling import compiled, shared
from ecoleeway.models.io.raster_grid import RasterGrid

OBSTACLES = "barrier", "no_data", "no_go"


@shared
def _height_at(heights: np.ndarray, grid: RasterGrid, x: float, y: float) -> float:
    """Bilinear between cell centres, and level beyond the outermost."""
    row = min(max((grid.north - y) / grid.cell - 0.5, 0.0), grid.rows - 1.0)
    column = min(max((x - grid.west) / grid.cell - 0.5, 0.0), grid.columns - 1.0)
    top, left = min(int(row), grid.rows - 2), min(int(column), grid.columns - 2)
    down, across = row - top, column - left
    upper = heights[top, left] * (1 - across) + heights[top, left + 1] * across
    lower = heights[top + 1, left] * (1 - across) + heights[top + 1, left + 1] * across
    return upper * (1 - down) + lower * down


@compiled
def sample_ground(
    heights: np.ndarray, grid: RasterGrid, vertices: np.ndarray, width: float
) -> tuple[np.ndarray, np.ndarray]:
    """At each vertex, the ground's height and its slope across the road."""
    count = len(vertices)
    ground, tilt = np.empty(count), np.empty(count)
    for vertex in range(count):
        x, y = vertices[vertex, 0], vertices[vertex, 1]
        before, after = max(vertex - 1, 0), min(vertex + 1, count - 1)
        dx, dy = vertices[after, 0] - vertices[before, 0], vertices[after, 1] - vertices[before, 1]
        scale = width / 2 / max(math.sqrt(dx * dx + dy * dy), 1e-9)
        left = _height_at(heights, grid, x - dy * scale, y + dx * scale)
        right = _height_at(heights, grid, x + dy * scale, y - dx * scale)
        ground[vertex], tilt[vertex] = _height_at(heights, grid, x, y), abs(left - right) / width
    return ground, tilt


@compiled
def obstructed_lengths(obstacles: np.ndarray, grid: RasterGrid, vertices: np.ndarray) -> np.ndarray:
    """Metres of centre line in each of `OBSTACLES`, which the raster numbers from 1.

    The line is cut at every cell edge, so it cannot step over a thin wall.
    """
    lengths = np.zeros(4)
    for segment in range(len(vertices) - 1):
        column = (vertices[segment, 0] - grid.west) / grid.cell
        row = (grid.north - vertices[segment, 1]) / grid.cell
        across = (vertices[segment + 1, 0] - vertices[segment, 0]) / grid.cell
        down = (vertices[segment, 1] - vertices[segment + 1, 1]) / grid.cell
        length, done = grid.cell * math.sqrt(across * across + down * down), 0.0
        while done < 1:
            x, y = column + across * (done + 1e-7), row + down * (done + 1e-7)
            stop = 1.0
            if across:
                stop = min(stop, (math.floor(x) + (across > 0) - column) / across)
            if down:
                stop = min(stop, (math.floor(y) + (down > 0) - row) / down)
            stop = max(stop, done + 1e-7)
            cell = min(max(int(y), 0), grid.rows - 1), min(max(int(x), 0), grid.columns - 1)
            lengths[obstacles[cell]] += length * (stop - done)
            done = stop
    return lengths[1:]
