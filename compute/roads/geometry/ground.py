"""What lies under a road: the ground's height and tilt, and land that may not be built on."""

import math
from typing import NamedTuple

import numpy as np

from ecoleeway.compute.runtime.compiling import compiled, shared
from ecoleeway.models.io.raster_grid import RasterGrid

OBSTACLES = "barrier", "no_data", "no_go"

Place = tuple[float, float]


class Terrain(NamedTuple):
    heights: np.ndarray
    grid: RasterGrid


@shared
def height_at(heights: np.ndarray, grid: RasterGrid, x: float, y: float) -> float:
    """Bilinear between cell centres, and level beyond the outermost."""
    row = min(max((grid.north - y) / grid.cell - 0.5, 0.0), grid.rows - 1.0)
    column = min(max((x - grid.west) / grid.cell - 0.5, 0.0), grid.columns - 1.0)
    top, left = min(int(row), grid.rows - 2), min(int(column), grid.columns - 2)
    down, across = row - top, column - left
    upper = heights[top, left] * (1 - across) + heights[top, left + 1] * across
    lower = heights[top + 1, left] * (1 - across) + heights[top + 1, left + 1] * across
    return upper * (1 - down) + lower * down


@shared
def _leftward(vertices: np.ndarray, vertex: int, metres: float) -> Place:
    before, after = max(vertex - 1, 0), min(vertex + 1, len(vertices) - 1)
    dx, dy = vertices[after, 0] - vertices[before, 0], vertices[after, 1] - vertices[before, 1]
    scale = metres / max(math.sqrt(dx * dx + dy * dy), 1e-9)
    return -dy * scale, dx * scale


@compiled
def sample_ground(
    heights: np.ndarray, grid: RasterGrid, vertices: np.ndarray, width: float
) -> tuple[np.ndarray, np.ndarray]:
    """At each vertex, the ground's height and its slope across the road, rising to the left."""
    count = len(vertices)
    ground, tilt = np.empty(count), np.empty(count)
    for vertex in range(count):
        x, y = vertices[vertex, 0], vertices[vertex, 1]
        dx, dy = _leftward(vertices, vertex, width / 2)
        left = height_at(heights, grid, x + dx, y + dy)
        right = height_at(heights, grid, x - dx, y - dy)
        ground[vertex], tilt[vertex] = height_at(heights, grid, x, y), (left - right) / width
    return ground, tilt


@shared
def _add_obstructed(
    obstacles: np.ndarray, grid: RasterGrid, start: Place, end: Place, lengths: np.ndarray
) -> None:
    """The line is cut at every cell edge, so it cannot step over a thin wall."""
    column, row = (start[0] - grid.west) / grid.cell, (grid.north - start[1]) / grid.cell
    across, down = (end[0] - start[0]) / grid.cell, (start[1] - end[1]) / grid.cell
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


@compiled
def obstructed_lengths(obstacles: np.ndarray, grid: RasterGrid, vertices: np.ndarray) -> np.ndarray:
    """Metres of centre line in each of `OBSTACLES`, which the raster numbers from 1."""
    lengths = np.zeros(4)
    for at in range(len(vertices) - 1):
        start, end = (vertices[at, 0], vertices[at, 1]), (vertices[at + 1, 0], vertices[at + 1, 1])
        _add_obstructed(obstacles, grid, start, end, lengths)
    return lengths[1:]


class Clearance(NamedTuple):
    """`cells` is how many lie between each cell and a barrier or no-go area, at least."""

    cells: np.ndarray
    grid: RasterGrid
    steepest: float  # No ground has a greater gradient.

    @classmethod
    def of(cls, obstacles: np.ndarray, terrain: Terrain) -> "Clearance | None":
        """Only the centre line needs heights, so land without data is in no slope's way."""
        is_free = (obstacles == 0) | (obstacles == 1 + OBSTACLES.index("no_data"))
        if is_free.all():
            return None
        from scipy.ndimage import distance_transform_cdt

        rises = (np.abs(np.diff(terrain.heights, axis=axis)).max() for axis in (0, 1))
        steepest = math.hypot(*rises) / terrain.grid.cell
        return cls(distance_transform_cdt(is_free) - 1, terrain.grid, steepest)


@compiled
def near_obstacles(clearance: Clearance, vertices: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """The vertices that may have one within their `reach`, and their neighbours."""
    grid, near = clearance.grid, np.zeros(len(vertices), np.bool_)
    for at in range(len(vertices)):
        row = min(max(int((grid.north - vertices[at, 1]) / grid.cell), 0), grid.rows - 1)
        column = min(max(int((vertices[at, 0] - grid.west) / grid.cell), 0), grid.columns - 1)
        if clearance.cells[row, column] * grid.cell <= reach[at]:
            near[max(at - 1, 0)] = near[at] = near[min(at + 1, len(near) - 1)] = True
    return near


@shared
def _beside(vertices: np.ndarray, toes: np.ndarray, vertex: int, share: float) -> Place:
    """The place at this share of the way from a vertex's left toe to its right one."""
    offset = toes[vertex, 0] - share * (toes[vertex, 0] + toes[vertex, 1])
    dx, dy = _leftward(vertices, vertex, offset)
    return vertices[vertex, 0] + dx, vertices[vertex, 1] + dy


@compiled
def footprint_obstructed(
    obstacles: np.ndarray, grid: RasterGrid, vertices: np.ndarray, toes: np.ndarray
) -> np.ndarray:
    """Metres of road whose footprint reaches into each of `OBSTACLES`.

    Lines run along each segment, less than a cell apart, and the most obstructed counts.
    """
    lengths, most, of_line = np.zeros(4), np.zeros(4), np.zeros(4)
    for at in range(len(vertices) - 1):
        widest = max(toes[at, 0] + toes[at, 1], toes[at + 1, 0] + toes[at + 1, 1])
        gaps = min(int(widest / grid.cell) + 1, grid.rows + grid.columns)
        for line in range(gaps + 1):
            start = _beside(vertices, toes, at, line / gaps)
            end = _beside(vertices, toes, at + 1, line / gaps)
            _add_obstructed(obstacles, grid, start, end, of_line)
            for kind in range(4):
                most[kind], of_line[kind] = max(most[kind], of_line[kind]), 0
        for kind in range(4):
            lengths[kind], most[kind] = lengths[kind] + most[kind], 0
    return lengths[1:]
