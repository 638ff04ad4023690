"""Habitat patches: the cells of one class, in one block, on one side of the road.

Blocks are surveyed once without a road. A road then changes only those that it passes through.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ecoleeway.compute.roads.jit.crossings import Line, crosses
from ecoleeway.compute.runtime.compiling import compiled, shared
from ecoleeway.models.io.raster_grid import RasterGrid

if TYPE_CHECKING:  # Or else each change to a road's building would recompile this file.
    from ecoleeway.compute.roads.geometry.construction import Construction

_CLASSES = 3
# A block's table has a row for each side and class: the area of each class, then the centre.
_SLOTS, _X, _Y = 2 * _CLASSES, _CLASSES, _CLASSES + 1
_NO_ROAD = np.empty((0, 2)), np.empty((0, 2))
_NO_LABELS = np.empty((0, 0), np.int32)


class Blocks(NamedTuple):
    habitat: np.ndarray
    grid: RasterGrid
    row_edges: np.ndarray
    column_edges: np.ndarray
    smallest_patch: float  # As a share of a block.


@dataclass(frozen=True, eq=False)
class Patches:
    """Each patch's area by class (a tiny patch joins a larger one), and its centre.

    The centre is the patch's own cell nearest to its centroid, so it is on the right side of the
    road. Patches are in order of their blocks, from north to south.
    """

    areas: np.ndarray
    centres: np.ndarray

    def __len__(self) -> int:
        return len(self.areas)


class Patchwork:
    """Cuts one landscape into patches, for any road."""

    def __init__(
        self,
        habitat: np.ndarray,
        grid: RasterGrid,
        size: float,
        smallest_patch: float,
    ) -> None:
        cells = max(1, int(size / grid.cell))
        rows, columns = (
            np.linspace(0, count, math.ceil(count / cells) + 1).round().astype(np.int64)
            for count in habitat.shape
        )
        self.blocks = Blocks(habitat, grid, rows, columns, float(smallest_patch))
        self.block_size = grid.cell * float(np.diff(rows).mean() + np.diff(columns).mean()) / 2
        self._untouched = np.zeros((len(rows) - 1, len(columns) - 1, _SLOTS, _Y + 1))
        _survey(self.blocks, *_NO_ROAD, True, self._untouched, _NO_LABELS)
        self.areas = self._untouched[..., :_CLASSES].sum(axis=(0, 1, 2))

    def cut(self, built: "Construction | None" = None) -> Patches:
        table = self._untouched.copy()
        _survey(self.blocks, *_line_of(built), False, table, _NO_LABELS)
        rows = table.reshape(-1, _Y + 1)[_in_use(table)]
        return Patches(rows[:, :_CLASSES], np.ascontiguousarray(rows[:, _X:]))

    def label(self, built: "Construction | None" = None) -> np.ndarray:
        """Each cell's patch, or −1."""
        table, slots = self._untouched.copy(), np.full(self.blocks.habitat.shape, -1, np.int32)
        _survey(self.blocks, *_line_of(built), True, table, slots)
        used = _in_use(table)
        return np.append(np.where(used, np.cumsum(used) - 1, -1), -1).astype(np.int32)[slots]


def _line_of(built: "Construction | None") -> tuple[np.ndarray, np.ndarray]:
    return _NO_ROAD if built is None else (built.vertices, built.widths_taken)


def _in_use(table: np.ndarray) -> np.ndarray:
    return (table[..., 0] + table[..., 1] + table[..., 2]).ravel() > 0


@shared
def _centre(grid: RasterGrid, row: int, column: int) -> tuple[float, float]:
    return grid.west + (column + 0.5) * grid.cell, grid.north - (row + 0.5) * grid.cell


@shared
def _cell(grid: RasterGrid, x: float, y: float) -> tuple[int, int]:
    row, column = int((grid.north - y) / grid.cell), int((x - grid.west) / grid.cell)
    return min(max(row, 0), grid.rows - 1), min(max(column, 0), grid.columns - 1)


@shared
def _inside(window: Any, cell: tuple[int, int]) -> bool:
    top, bottom, left, right = window
    return top <= cell[0] < bottom and left <= cell[1] < right


@shared
def _flip_sides(grid: RasterGrid, window: Any, segment: Line, flips: Any) -> None:
    """Mark the cells that a segment parts from their western (at the edge, northern) neighbour."""
    top, bottom, left, right = window
    row_a, column_a = _cell(grid, segment[0], segment[1])
    row_b, column_b = _cell(grid, segment[2], segment[3])
    first, last = max(min(column_a, column_b), left), min(max(column_a, column_b) + 2, right)
    for row in range(max(min(row_a, row_b), top), min(max(row_a, row_b) + 2, bottom)):
        for column in range(first, last):
            if column > left:
                neighbour = _centre(grid, row, column - 1)
            else:
                neighbour = _centre(grid, max(row - 1, top), column)
            if crosses(neighbour + _centre(grid, row, column), segment):
                flips[row - top, column - left] ^= 1


@shared
def _sides(
    grid: RasterGrid, window: Any, vertices: np.ndarray, first: int, last: int
) -> np.ndarray:
    """0 or 1 for each cell of a block, which only the segments `first` to `last` come near."""
    top, bottom, left, right = window
    sides = np.zeros((bottom - top, right - left), np.uint8)
    if first > last:
        return sides
    for segment in range(first, last + 1):
        start, stop = vertices[segment], vertices[segment + 1]
        _flip_sides(grid, window, (start[0], start[1], stop[0], stop[1]), sides)
    # A road that ends in the block parts it as if it ran straight on.
    for end, inner in ((0, 1), (len(vertices) - 1, len(vertices) - 2)):
        x, y = vertices[end, 0], vertices[end, 1]
        if _inside(window, _cell(grid, x, y)):
            dx, dy = x - vertices[inner, 0], y - vertices[inner, 1]
            scale = (bottom - top + right - left) * grid.cell / max(math.hypot(dx, dy), 1e-9)
            _flip_sides(grid, window, (x, y, x + dx * scale, y + dy * scale), sides)
    for row in range(bottom - top):
        side = sides[row - 1, 0] if row else np.uint8(0)
        for column in range(right - left):
            side = sides[row, column] = np.uint8(side ^ sides[row, column])
    return sides


@shared
def _taken_areas(
    blocks: Blocks, window: Any, vertices: Any, widths: Any, near: Any, sides: Any
) -> np.ndarray:
    """The area that the road takes from each slot, by the middle of each side of a segment."""
    taken = np.zeros(_SLOTS)
    for segment in range(near[0], near[1] + 1):
        x, y = vertices[segment, 0], vertices[segment, 1]
        dx, dy = vertices[segment + 1, 0] - x, vertices[segment + 1, 1] - y
        length = max(math.sqrt(dx * dx + dy * dy), 1e-9)
        for hand in range(2):
            aside = (0.5 - hand) * widths[segment, hand] / length
            cell = _cell(blocks.grid, x + dx / 2 - dy * aside, y + dy / 2 + dx * aside)
            if _inside(window, cell) and blocks.habitat[cell] < _CLASSES:
                side = sides[cell[0] - window[0], cell[1] - window[2]]
                taken[side * _CLASSES + blocks.habitat[cell]] += length * widths[segment, hand]
    return taken


@shared
def _survey_block(blocks: Blocks, window: Any, slots: Any, taken: Any, table: Any) -> np.ndarray:
    """Fill a block's table from each cell's slot. Return the slot that each one has joined."""
    top, _, left, _ = window
    rows, columns = slots.shape
    sums = np.zeros((_SLOTS + 1, 3), np.int64)
    for row in range(rows):
        for column in range(columns):
            slot = slots[row, column]
            sums[slot, 0] += 1
            sums[slot, 1] += row
            sums[slot, 2] += column

    owners, centroids = np.full(_SLOTS + 1, _SLOTS, np.uint8), np.zeros((_SLOTS + 1, 3))
    table[:] = 0
    for slot in range(_SLOTS):
        largest = first = slot - slot % _CLASSES
        for rival in range(first, first + _CLASSES):
            largest = rival if sums[rival, 0] > sums[largest, 0] else largest
        owner = slot if sums[slot, 0] >= blocks.smallest_patch * slots.size else largest
        owners[slot] = owner
        table[owner, slot - first] = max(sums[slot, 0] * blocks.grid.cell**2 - taken[slot], 0)
        for moment in range(3):
            centroids[owner, moment] += sums[slot, moment]
    for slot in range(_SLOTS):
        for moment in range(1, 3):
            centroids[slot, moment] /= max(centroids[slot, 0], 1)

    nearest = np.full(_SLOTS + 1, math.inf)
    nearest[_SLOTS] = -1
    for row in range(rows):
        for column in range(columns):
            owner = owners[slots[row, column]]
            distance2 = (row - centroids[owner, 1]) ** 2 + (column - centroids[owner, 2]) ** 2
            if distance2 < nearest[owner]:
                nearest[owner] = distance2
                table[owner, _X], table[owner, _Y] = _centre(blocks.grid, top + row, left + column)
    return owners


@shared
def _block_of(edges: np.ndarray, cell: int) -> int:
    block = cell * (len(edges) - 1) // edges[-1]
    return block + (cell >= edges[block + 1]) - (cell < edges[block])


@shared
def _segments_near(blocks: Blocks, vertices: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """For each block, the first and the last segment whose footprint may reach it."""
    rows, columns = blocks.row_edges, blocks.column_edges
    near = np.full((len(rows) - 1, len(columns) - 1, 2), -1)
    near[:, :, 0] = len(vertices)
    for segment in range(len(vertices) - 1):
        margin = max(widths[segment, 0], widths[segment, 1])
        xs = vertices[segment, 0], vertices[segment + 1, 0]
        ys = vertices[segment, 1], vertices[segment + 1, 1]
        top, left = _cell(blocks.grid, min(xs) - margin, max(ys) + margin)
        bottom, right = _cell(blocks.grid, max(xs) + margin, min(ys) - margin)
        for down in range(_block_of(rows, top), _block_of(rows, bottom) + 1):
            for across in range(_block_of(columns, left), _block_of(columns, right) + 1):
                near[down, across, 0] = min(near[down, across, 0], segment)
                near[down, across, 1] = segment
    return near


@compiled
def _survey(
    blocks: Blocks, vertices: Any, widths: Any, everywhere: bool, table: Any, labels: Any
) -> None:
    """Survey the blocks near the road, or all. Note each cell's slot if `labels` is not empty."""
    near = _segments_near(blocks, vertices, widths)
    for down in range(near.shape[0]):
        for across in range(near.shape[1]):
            first, last = near[down, across, 0], near[down, across, 1]
            if first > last and not everywhere:
                continue
            top, bottom = blocks.row_edges[down], blocks.row_edges[down + 1]
            left, right = blocks.column_edges[across], blocks.column_edges[across + 1]
            window = top, bottom, left, right
            slots = _sides(blocks.grid, window, vertices, first, last)
            taken = _taken_areas(blocks, window, vertices, widths, (first, last), slots)
            for row in range(bottom - top):
                kinds, line = blocks.habitat[top + row, left:right], slots[row]
                for column in range(len(line)):
                    slot = line[column] * _CLASSES + kinds[column]
                    line[column] = slot if kinds[column] < _CLASSES else _SLOTS
            owners = _survey_block(blocks, window, slots, taken, table[down, across])
            first_slot = (down * near.shape[1] + across) * _SLOTS
            for row in range(top, bottom if labels.size else top):
                for column in range(left, right):
                    owner = owners[slots[row - top, column - left]]
                    labels[row, column] = first_slot + owner if owner < _SLOTS else -1


@compiled
def find_pairs(centres: np.ndarray, reach: float) -> tuple[Any, Any, Any, Any]:
    """Every two patches within `reach`: both numbers, their distance, and the line between them."""
    count = len(centres)
    # The patches run roughly from north to south, so each one's partners end soon after it.
    northmost = np.full(count + 1, -math.inf)
    for patch in range(count - 1, -1, -1):
        northmost[patch] = max(northmost[patch + 1], centres[patch, 1])
    found = [(0, 0)][:0]
    for a in range(count):
        b = a + 1
        while northmost[b] >= centres[a, 1] - reach:
            dx, dy = centres[b, 0] - centres[a, 0], centres[b, 1] - centres[a, 1]
            if dx * dx + dy * dy <= reach * reach:
                found.append((a, b))
            b += 1
    first, second = np.empty((2, len(found)), np.int64)
    distance, lines = np.empty(len(found)), np.empty((len(found), 4))
    for pair in range(len(found)):
        first[pair], second[pair] = a, b = found[pair]
        for axis in range(2):
            lines[pair, axis], lines[pair, 2 + axis] = centres[a, axis], centres[b, axis]
        dx, dy = centres[b, 0] - centres[a, 0], centres[b, 1] - centres[a, 1]
        distance[pair] = math.sqrt(dx * dx + dy * dy)
    return first, second, distance, lines
