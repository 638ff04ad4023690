"""The land around a road as a mesh of small blocks, on which full traffic is run once.

A node is the part of a block on one side of the road. Flows between nodes are sums of the flows
between their cells, so the first year's deaths are those on the cells.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy.sparse import coo_array

from ecoleeway.compute.roads.habitat.flows import Convolution, Flows, block_sums
from ecoleeway.compute.roads.habitat.moves import NUDGE, Moves
from ecoleeway.compute.roads.jit.cpu_backend import CpuBackend
from ecoleeway.compute.roads.jit.crossings import index_road

_BLOCKS_A_MOVE, _BLOCKS_ACROSS = 6, 32
# Depletion spreads about this many reaches, times the root of the years, before it fades away.
_SPREAD = 0.75


@lru_cache(maxsize=8)
def _blocks(flows: Flows, side: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each block's capacity and pull, and the kernel between blocks."""
    kernel = flows.kernel()
    radii = np.array(kernel.shape) // 2
    if side > 1:
        before = (radii // side + 1) * side + side // 2 - radii
        kernel = block_sums(np.pad(kernel, np.column_stack([before, before - 1 + side % 2])), side)
        kernel = (kernel + kernel[::-1, ::-1]) / (2 * side**2)
    return block_sums(flows.capacity, side), block_sums(flows.pull, side), kernel


@dataclass(frozen=True, eq=False)
class Mesh:
    """The first nodes are the window's blocks, along its rows. The blocks' parts beyond the road
    follow. `parted` lists the cells of those parts in order, and `parted_nodes` their nodes."""

    flows: Flows
    side: int
    window: tuple[slice, slice]
    block: np.ndarray
    capacity: np.ndarray
    pull: np.ndarray
    around: Convolution
    parted: np.ndarray
    parted_nodes: np.ndarray

    @classmethod
    def around_road(cls, flows: Flows, vertices: np.ndarray, years: int, detail: int) -> "Mesh":
        shape, road = flows.capacity.shape, flows.places(vertices) + NUDGE
        side = min(
            flows.cells_a_move / _BLOCKS_A_MOVE, math.sqrt(math.prod(shape)) / _BLOCKS_ACROSS
        )
        side = max(int(side / detail), 1)
        capacity, pull, kernel = _blocks(flows, side)
        margin = flows.cells_in_reach * (1 + _SPREAD * math.sqrt(years * detail))
        low = np.clip((road.min(axis=0) - margin) // side, 0, np.array(capacity.shape) - 1)
        high = np.clip((road.max(axis=0) + margin) // side + 1, low + 1, capacity.shape)
        window = slice(int(low[0]), int(high[0])), slice(int(low[1]), int(high[1]))
        size = capacity[window].shape

        parted = _beyond_the_road(road, side, shape)
        row, column = np.divmod(parted, shape[1])
        homes = (row // side - window[0].start) * size[1] + column // side - window[1].start
        homes, parts = np.unique(homes, return_inverse=True)

        def by_node(blocks: np.ndarray, cells: np.ndarray) -> np.ndarray:
            beyond = np.bincount(parts, cells.ravel()[parted], len(homes))
            sums = np.append(blocks[window], beyond)
            sums[homes] -= beyond
            return np.where(sums > 1e-9 * blocks.max(), sums, 0)

        block, around = np.append(np.arange(math.prod(size)), homes), Convolution(kernel, size)
        nodes = by_node(capacity, flows.capacity), by_node(pull, flows.pull)
        return cls(flows, side, window, block, *nodes, around, parted, math.prod(size) + parts)

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = self.window
        return rows.stop - rows.start, columns.stop - columns.start

    def node_of(self, cells: np.ndarray) -> np.ndarray:
        rows, columns = (np.arange(size) // self.side for size in self.flows.capacity.shape)
        rows, columns = rows - self.window[0].start, columns - self.window[1].start
        nodes = np.add.outer(
            rows.astype(np.int32) * self.shape[1], columns.astype(np.int32)
        ).ravel()
        nodes[self.parted] = self.parted_nodes
        return nodes[cells].astype(np.intp)

    def sums(self, raster: np.ndarray) -> np.ndarray:
        """A raster's sum over each node."""
        sums, beyond = np.zeros(len(self.block)), raster.ravel()[self.parted]
        sums[: math.prod(self.shape)] = block_sums(raster, self.side)[self.window].ravel()
        np.add.at(sums, self.parted_nodes, beyond)
        np.subtract.at(sums, self.block[self.parted_nodes], beyond)
        return np.maximum(sums, 0) * (self.capacity > 0)

    def arrivals(self, fullness: np.ndarray) -> np.ndarray:
        """F·u: the animals that reach each node with no road, from nodes this full."""
        by_block = np.bincount(self.block, self.pull * fullness).reshape(self.shape)
        return self.pull * self.around(by_block).ravel()[self.block]

    def moved(self, fullness: np.ndarray) -> np.ndarray:
        """How full each node is after a year's moves with no road."""
        change = self.arrivals(fullness) - self._arrivals_when_full * fullness
        return fullness + np.divide(change, self.capacity, out=0 * change, where=self.capacity > 0)

    @cached_property
    def _arrivals_when_full(self) -> np.ndarray:
        return self.arrivals(np.ones(len(self.capacity)))

    def between(self, moves: Moves) -> tuple[np.ndarray, np.ndarray]:
        ends = self.node_of(np.concatenate([moves.first, moves.second]))
        return ends[: len(moves.first)], ends[len(moves.first) :]

    def run(
        self, first: Any, second: Any, killed: Any, start: float, growth: float, years: int
    ) -> "Trial":
        """At capacity, `killed` animals die each way between the nodes `first` and `second`."""
        capacity = self.capacity
        one_way = coo_array((killed, (first, second)), (len(capacity),) * 2).tocsr()
        other_way = one_way.T
        inverse = np.divide(1, capacity, out=np.zeros_like(capacity), where=capacity > 0)
        # Whatever the blocks' flows leave over stays at home, so no animal is made or lost.
        staying = capacity - self._arrivals_when_full
        fullness, undisturbed = np.full(len(capacity), start), start
        shown = {0, years // 8, years // 3, years - 1}
        deaths, depletion = np.empty(years), []
        for year in range(years):
            lost = one_way @ fullness + other_way @ fullness
            arrived = np.maximum(self.arrivals(fullness) + staying * fullness - lost, 0) * inverse
            fullness, undisturbed = grown(arrived, growth), max(grown(undisturbed, growth), 1e-300)
            deaths[year] = lost.sum()
            if year in shown:
                depletion.append((1 - fullness / undisturbed) * (capacity > 0))
        return Trial(deaths, sorted(shown), np.array(depletion))


@dataclass(frozen=True, eq=False)
class Trial:
    """A life of full traffic: each year's deaths, and each node's `depletion` in a few `years`.

    That is its share short of what it would hold with no road.
    """

    deaths: np.ndarray
    years: list[int]
    depletion: np.ndarray


def grown(fullness: Any, growth: float) -> Any:
    """Logistic growth, or a plain decline."""
    return np.maximum(fullness * (1 + growth * (1 - fullness * (growth > 0))), 0)


def _beyond_the_road(road: np.ndarray, side: int, shape: tuple[int, ...]) -> np.ndarray:
    """The cells that the road parts from the first cell of their block."""
    if side == 1:
        return np.empty(0, np.intp)
    steps = math.ceil(4 * np.abs(road[1] - road[0]).max() / side)
    along = np.linspace(0, len(road) - 1, (len(road) - 1) * max(steps, 1) + 1)
    row, column = (np.interp(along, np.arange(len(road)), axis) + 0.5 for axis in road.T)
    inside = (row >= 0) & (row < shape[0]) & (column >= 0) & (column < shape[1])
    blocks = np.unique(row[inside] // side * shape[1] + column[inside] // side).astype(np.intp)
    corners = np.column_stack(np.divmod(blocks, shape[1])).repeat(side**2, axis=0) * side
    cells = corners + np.tile(np.indices((side, side)).reshape(2, -1).T, (len(blocks), 1))
    lines = np.hstack([corners, cells])[(cells < shape).all(axis=1)]
    odd = CpuBackend().count_crossings(lines.astype(float), index_road(road)) % 2 == 1
    return lines[odd, 2] * shape[1] + lines[odd, 3]
