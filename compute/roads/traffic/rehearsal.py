"""Tiny jobs that call a valuation's kernels, with arguments of the same types and with no road.

So other processes can compile those kernels while this one compiles the building of a road.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ecoleeway.compute.roads.habitat.flows import Flows
from ecoleeway.compute.roads.habitat.herd import Herd
from ecoleeway.compute.roads.habitat.moves import crossing_moves
from ecoleeway.compute.roads.habitat.patches import Patchwork, find_pairs
from ecoleeway.compute.roads.jit.cpu_backend import CpuBackend
from ecoleeway.compute.roads.jit.crossings import index_road
from ecoleeway.compute.roads.jit.regression import Sample
from ecoleeway.compute.roads.jit.targets import backend_for
from ecoleeway.compute.roads.traffic.control import Effort, Problem, operate
from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.models.io.raster_grid import RasterGrid
from ecoleeway.models.roads.money import Economy, UnitProfit
from ecoleeway.models.roads.processes import Process
from ecoleeway.models.roads.species import Species

_GRID = RasterGrid(0.0, 4.0, 1.0, 4, 4)
_LINE = np.array([(0.0, 0.0), (4.0, 3.0)])


def rehearsals(device_kind: str, species: int, levels: int) -> list[Callable[[], None]]:
    """Last first, in the order in which a road's valuation needs them."""
    sizes = device_kind, species, levels
    return [partial(rehearse_traffic, *sizes), partial(_regression, *sizes), _patches, _moves]


def rehearse_traffic(device_kind: str, species: int, levels: int) -> None:
    one, first, steady = np.ones(1), np.zeros(1, np.intp), Process(1.0)
    kind = Species("", one, one, 1.0, 0.0, 0.0, 1.0, 0.0, steady, 0.0, 0.0)
    herd = Herd(kind, one, one, one, one, first, first, one, np.zeros((levels, 1)))
    economy = Economy(2, 1.0, tuple(range(levels)), steady, steady)
    problem = Problem([herd] * species, economy, UnitProfit(1.0))
    effort = Effort(2, queries=4, comparisons=False)
    operate(problem, effort, 0, backend_for(Device(device_kind)), Progress())


def _regression(device_kind: str, species: int, levels: int) -> None:
    backend, axes = backend_for(Device(device_kind)), species + 1
    points, values, frame = (np.ones((rows, 2), np.float32) for rows in (axes, levels, axes))
    sample = backend.upload(Sample(points, values, frame, 2))
    backend.regress(sample, sample.points, backend.empty((levels, 2)), 1)


def _patches() -> None:
    find_pairs(_LINE, 1.0)
    Patchwork(np.zeros((_GRID.rows, _GRID.columns), np.uint8), _GRID, 2.0, 0.0)


def _moves() -> None:
    CpuBackend().count_crossings(_LINE.reshape(1, 4), index_road(_LINE))
    flows = Flows(_GRID, np.ones((_GRID.rows, _GRID.columns)), 2.0, (slice(4), slice(4)), 1)
    crossing_moves(flows, _LINE, 0.1, 1)
