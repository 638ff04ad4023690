"""Balanced flows between cells, which no road changes.

Cell x has the capacity K(x). With k(d) = exp(−λd) up to the reach, the yearly flow of animals at
capacity is F(x, y) = a(x)·k(|x − y|)·a(y), where a makes Σ_y F(x, y) = K(x). F is symmetric, so
with no road every cell stays at capacity.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import fft
from scipy.special import gammainc

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.raster_grid import RasterGrid
from ecoleeway.models.roads.habitat_classes import LIVED_IN, NODATA, classify
from ecoleeway.models.roads.landscape import Landscape
from ecoleeway.models.roads.species import reach_of

# Where a typical move spans fewer cells than the first, they are split until it spans the second.
_FEWEST_CELLS, _ENOUGH_CELLS = 2, 5
_MOST_SPLIT_CELLS = 9_000_000
_IMBALANCE, _MOST_ROUNDS = 1e-3, 60


class Convolution:
    """Sums rasters of one shape under a symmetric kernel, with nothing beyond their edges."""

    def __init__(self, kernel: np.ndarray, shape: tuple[int, ...]) -> None:
        radii = [min(side // 2, size - 1) for side, size in zip(kernel.shape, shape, strict=True)]
        self._shape = shape
        self._padded = [fft.next_fast_len(n + r, True) for n, r in zip(shape, radii, strict=True)]
        rows, columns = (np.arange(-radius, radius + 1) for radius in radii)
        wrapped = np.zeros(self._padded)
        middle = kernel.shape[0] // 2, kernel.shape[1] // 2
        wrapped[np.ix_(rows, columns)] = kernel[np.ix_(rows + middle[0], columns + middle[1])]
        self._spectrum = fft.rfft2(wrapped).real

    def __call__(self, raster: np.ndarray) -> np.ndarray:
        whole = fft.irfft2(fft.rfft2(raster, self._padded) * self._spectrum, self._padded)
        return whole[: self._shape[0], : self._shape[1]]


def block_sums(raster: np.ndarray, side: int) -> np.ndarray:
    """Over squares of `side` cells. Those at the far edges may be cut short."""
    rows, columns = (np.arange(0, size, side) for size in raster.shape)
    return np.add.reduceat(np.add.reduceat(raster, rows, axis=0), columns, axis=1)


@dataclass(frozen=True, eq=False)
class Flows:
    """One species' flows, on the smallest rectangle that holds all its habitat.

    So empty land around the habitat changes nothing. `window` is that rectangle's place in the
    landscape, each of whose cells is `split` cells wide here.
    """

    grid: RasterGrid
    capacity: np.ndarray
    move_range: float
    window: tuple[slice, slice]
    split: int

    def onto_cells(self, raster: np.ndarray) -> np.ndarray:
        """A raster of the landscape, on these cells."""
        part = raster[self.window]
        return part if self.split == 1 else part.repeat(self.split, 0).repeat(self.split, 1)

    def places(self, points: np.ndarray) -> np.ndarray:
        """Rows of x and y as rows and columns, with the cells' centres at whole numbers."""
        west, north, cell = self.grid[:3]
        return (points[:, 1::-1] - (north, west)) / (-cell, cell) - 0.5

    @property
    def cells_a_move(self) -> float:
        return self.move_range / self.grid.cell

    @property
    def cells_in_reach(self) -> float:
        return reach_of(self.move_range) / self.grid.cell

    def kernel_at(self, cells: np.ndarray) -> np.ndarray:
        return np.exp(-2 / self.cells_a_move * cells) * (cells <= self.cells_in_reach)

    def kernel(self) -> np.ndarray:
        """k for every offset that fits the habitat, with staying in the middle."""
        down, across = (min(int(self.cells_in_reach), size - 1) for size in self.capacity.shape)
        return self.kernel_at(np.hypot(*np.ogrid[-down : down + 1, -across : across + 1]))

    @cached_property
    def pull(self) -> np.ndarray:
        """a, by repeating a ← √(a·K/(k∗a))."""
        capacity, around = self.capacity, Convolution(self.kernel(), self.capacity.shape)
        lived_in = capacity > 0
        wanted, pull = capacity[lived_in], np.zeros_like(capacity)
        pull[lived_in] = wanted / np.sqrt(np.maximum(around(capacity)[lived_in], wanted))
        for _ in range(_MOST_ROUNDS):
            own = pull[lived_in]
            # Staying is part of the sum, which bounds it where the transform's rounding would not.
            balance = wanted / (own * np.maximum(around(pull)[lived_in], own))
            pull[lived_in] = own * np.sqrt(balance)
            if np.abs(balance - 1).max(initial=0) < _IMBALANCE:
                break
        return pull

    @cached_property
    def cell_bias(self) -> float:
        """The share by which the mean move, and so the deaths, differ from those on tiny cells."""
        radius = int(self.cells_in_reach)
        if radius > 64:
            return 0.0
        distance = np.hypot(*np.ogrid[-radius : radius + 1, -radius : radius + 1])
        on_cells = np.average(distance, weights=self.kernel_at(distance))
        exact = self.cells_a_move * gammainc(3, math.log(20)) / gammainc(2, math.log(20))
        return float(on_cells / exact - 1)


@lru_cache(maxsize=8)
def flows_on(
    landscape: Landscape,
    classes: tuple[tuple[int, str], ...],
    density: tuple[float, ...],
    move_range: float,
    code_weights: tuple[float, ...] = (),
) -> Flows:
    """`density` is per m², for each class in `LIVED_IN`. `code_weights` are the species'."""
    by_class, grid = np.zeros(NODATA + 1), landscape.grid
    by_class[: len(LIVED_IN)] = density
    habitat = classify(landscape, dict(classes))
    lived_in = (by_class > 0)[habitat]
    rows, columns = (_span(lived_in.any(axis=axis)) for axis in (1, 0))
    habitat, split = habitat[rows, columns], 1
    if move_range < _FEWEST_CELLS * grid.cell:
        wanted = math.ceil(_ENOUGH_CELLS * grid.cell / move_range)
        split = max(min(wanted, math.isqrt(_MOST_SPLIT_CELLS // habitat.size)), 1)
    cell = grid.cell / split
    if move_range < cell:
        raise refusal("move_too_short", move_range=move_range, cell=math.ceil(cell))
    capacity = (by_class * cell**2)[habitat.repeat(split, 0).repeat(split, 1)]
    if code_weights or landscape.unevenness is not None:
        capacity *= landscape.weights(code_weights)[rows, columns].repeat(split, 0).repeat(split, 1)
    corner = grid.west + columns.start * grid.cell, grid.north - rows.start * grid.cell
    return Flows(
        RasterGrid(*corner, cell, *capacity.shape), capacity, move_range, (rows, columns), split
    )


def _span(used: np.ndarray) -> slice:
    found = np.flatnonzero(used)
    return slice(int(found[0]), int(found[-1]) + 1) if len(found) else slice(0, 1)
