"""The yearly flow of animals across a metre of line, at any place and heading. No road changes it.

    Φ(x, θ) = ∫∫∫ a(x − s·e)·k(s + t)·a(x + t·e)·(s + t)·|sin(φ − θ)| ds dt dφ

for unit vectors e at the angle φ. Φ along a road gives its first year's deaths, so this serves as
the map of risk, and as the search's estimate. It varies smoothly, and leaves no mesh to exploit.
"""

import math
from dataclasses import dataclass

import numpy as np

from ecoleeway.compute.roads.habitat.flows import Flows, block_sums
from ecoleeway.compute.runtime.compiling import compiled
from ecoleeway.models.io.raster_grid import RasterGrid

_NODES_A_MOVE, _NODES_ACROSS = 12, 100
_DIRECTIONS = 12
# |sin x| = 2/π·(1 − 2/3·cos 2x − 2/15·cos 4x − …)
_SINE_SERIES = np.array([1, -2 / 3, -2 / 3, -2 / 15, -2 / 15])


def _harmonics(angle: np.ndarray) -> np.ndarray:
    waves = (wave(times * angle) for times in (2, 4) for wave in (np.cos, np.sin))
    return np.stack([np.ones_like(angle), *waves], axis=-1)


@dataclass(frozen=True, eq=False)
class Flux:
    """Φ at capacity. `terms[row, column]` multiplies the heading's `_harmonics`."""

    grid: RasterGrid
    terms: np.ndarray

    @classmethod
    def of(cls, flows: Flows, ending_in: np.ndarray | None = None) -> "Flux":
        """Of all moves, or of those that end in the cells marked."""
        shape = flows.capacity.shape
        side = min(flows.cells_a_move / _NODES_A_MOVE, math.sqrt(math.prod(shape)) / _NODES_ACROSS)
        side = max(int(side), 1)
        pulls = [flows.pull] if ending_in is None else [flows.pull, flows.pull * ending_in]
        # A border of empty nodes lets the flux fall to 0 where the habitat ends.
        coarse = [np.pad(block_sums(pull, side) / side**2, 1).astype(np.float32) for pull in pulls]
        reach = min(flows.cells_in_reach / side, math.hypot(*coarse[0].shape))
        count = max(math.ceil(reach), 6)
        step, decay = reach / (count + 0.5), 2 * side / flows.cells_a_move

        terms = np.zeros((*coarse[0].shape, len(_SINE_SERIES)), np.float32)
        for angle in (np.arange(_DIRECTIONS) + 0.5) * np.pi / _DIRECTIONS:
            direction = step * np.array([-np.sin(angle), np.cos(angle)])
            both_ways = [(coarse[0], coarse[-1]), (coarse[-1], coarse[0])][: len(coarse)]
            along = sum(_along(*ends, direction, count, decay * step) for ends in both_ways)
            terms += np.multiply.outer(along / len(coarse), _harmonics(angle) * _SINE_SERIES)

        # On even land, Φ is to be the flow between the cells themselves.
        lengths = np.arange(1, count + 1)
        on_even_land = _DIRECTIONS * lengths**2 @ np.exp(-decay * step * lengths)
        radius = int(reach * side)
        distance = np.hypot(*np.ogrid[-radius : radius + 1, -radius : radius + 1])
        exact = (flows.kernel_at(distance) * distance * (distance <= reach * side)).sum()
        terms *= 2 / np.pi * exact / flows.grid.cell / on_even_land
        cell = side * flows.grid.cell
        return cls(
            RasterGrid(flows.grid.west - cell, flows.grid.north + cell, cell, *terms.shape[:2]),
            terms,
        )

    def at(self, points: np.ndarray) -> np.ndarray:
        """The terms between the nodes."""
        return _between_nodes(self.terms, self.grid, points)

    def across(self, vertices: np.ndarray) -> np.ndarray:
        """The animals that cross each segment of a line in a year, both ways together."""
        middles = (vertices[:-1] + vertices[1:]) / 2
        return _with_headings(self.at(middles), vertices)


@compiled
def _between_nodes(terms: np.ndarray, grid: RasterGrid, points: np.ndarray) -> np.ndarray:
    found = np.zeros((len(points), terms.shape[2]))
    for at in range(len(points)):
        row = min(max((grid.north - points[at, 1]) / grid.cell - 0.5, 0), grid.rows - 1.000001)
        column = min(max((points[at, 0] - grid.west) / grid.cell - 0.5, 0), grid.columns - 1.000001)
        top, left = int(row), int(column)
        down, across = row - top, column - left
        for term in range(terms.shape[2]):
            upper = terms[top, left, term] * (1 - across) + terms[top, left + 1, term] * across
            lower = terms[top + 1, left, term] * (1 - across)
            lower += terms[top + 1, left + 1, term] * across
            found[at, term] = upper * (1 - down) + lower * down
    return found


@compiled
def _with_headings(terms: np.ndarray, vertices: np.ndarray) -> np.ndarray:
    """Each segment's terms times its `_harmonics` and its length."""
    flows = np.zeros(len(terms))
    for at in range(len(terms)):
        dx, dy = vertices[at + 1, 0] - vertices[at, 0], vertices[at + 1, 1] - vertices[at, 1]
        squared = max(dx * dx + dy * dy, 1e-300)
        cos, sin = (dx * dx - dy * dy) / squared, 2 * dx * dy / squared
        flux = terms[at, 0] + terms[at, 1] * cos + terms[at, 2] * sin
        flux += terms[at, 3] * (cos * cos - sin * sin) + terms[at, 4] * 2 * cos * sin
        flows[at] = max(flux, 0) * math.sqrt(squared)
    return flows


def _along(
    behind: np.ndarray, ahead: np.ndarray, direction: np.ndarray, count: int, decay: float
) -> np.ndarray:
    """The double sum along one direction, over moves of up to `count` steps.

    k(s + t) is k(s)·k(t), so running sums over t leave one loop.
    """
    total, near, far = np.zeros((3, *ahead.shape), np.float32)
    for index in range(count):
        t, s = index + 0.5, count - index - 0.5
        arriving = _shifted(ahead, t * direction, math.exp(-decay * t))
        near += arriving
        far += t * arriving
        total += _shifted(behind, -s * direction, math.exp(-decay * s)) * (s * near + far)
    return total


def _shifted(raster: np.ndarray, offset: np.ndarray, scale: float) -> np.ndarray:
    """Each node's value at `offset` from it, interpolated and scaled."""
    (rows, columns), shifted = raster.shape, np.zeros_like(raster)
    (top, down), (left, across) = (divmod(float(part), 1) for part in offset)
    for row, row_share in ((int(top), 1 - down), (int(top) + 1, down)):
        for column, share in ((int(left), 1 - across), (int(left) + 1, across)):
            if abs(row) < rows and abs(column) < columns:
                target = slice(max(-row, 0), rows - row), slice(max(-column, 0), columns - column)
                source = slice(max(row, 0), rows + row), slice(max(column, 0), columns + column)
                shifted[target] += scale * row_share * share * raster[source]
    return shifted
