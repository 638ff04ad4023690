"""Tiny jobs that call a valuation's kernels, with arguments of the same types and with no road.

So other processes can compile those kernels while this one compiles the building of a road.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ecoleeway.compute.roads.habitat.flows import Flows
from ecoleeway.compute.roads.habitat.herd import Herd
from ecoleeway.compute.roads.habitat.moves import crossing_moves
from ecoleeway.compute.roads.habitat.patches import Patchwork, find_pairs
from ecoleeway.compute.roads.jit import paths
from ecoleeway.compute.roads.jit.cpu_backend import CpuBackend
from ecoleeway.compute.roads.jit.crossings import index_road
from ecoleeway.compute.roads.jit.draws import simulate_process
from ecoleeway.compute.roads.jit.regression import Sample
from ecoleeway.compute.roads.jit.targets import RoadBackend, backend_for
from ecoleeway.compute.roads.traffic.control import Effort, Problem, operate
from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.models.io.raster_grid import RasterGrid
from ecoleeway.models.roads.money import Economy, UnitProfit
from ecoleeway.models.roads.processes import Process
from ecoleeway.models.roads.species import Species

_REGRESSION = "regression"
_GRID = RasterGrid(0.0, 4.0, 1.0, 4, 4)
_LINE = np.array([(0.0, 0.0), (4.0, 3.0)])


def rehearsals(device_kind: str, species: int, levels: int) -> list[Callable[[], None]]:
    """Last first, in the order in which a road's valuation needs them."""
    sizes = device_kind, species, levels
    kernels = paths.follow, paths.recompute, paths.explore, _REGRESSION, simulate_process
    return [*(partial(rehearse_traffic, *sizes, only) for only in kernels), _patches, _moves]


def rehearse_traffic(device_kind: str, species: int, levels: int, only: object = None) -> None:
    """`only` is the step of one path kernel, or `_REGRESSION`."""
    one, first, steady = np.ones(1), np.zeros(1, np.intp), Process(1.0)
    kind = Species("", one, one, 1.0, 0.0, 0.0, 1.0, 0.0, steady, 0.0, 0.0)
    herd = Herd(kind, one, one, one, one, first, first, one, np.zeros((levels, 1)))
    economy = Economy(2, 1.0, tuple(range(levels)), steady, steady)
    problem = Problem([herd] * species, economy, UnitProfit(1.0))
    backend: Any = backend_for(Device(device_kind))
    if only is not None:
        backend = _OneKernel(backend, only)
    operate(problem, Effort(2, queries=4, comparisons=False), 0, backend, Progress())


class _OneKernel:
    """A backend that skips all other kernels, and leaves zeros where they would have written."""

    def __init__(self, backend: RoadBackend, only: object) -> None:
        self._backend, self._only = backend, only

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)

    def empty(self, shape: tuple[int, ...]) -> Any:
        return self._backend.upload(np.zeros(shape, np.float32))

    def run_paths(self, step: paths.Step, *rest: Any) -> None:
        if step is self._only:
            self._backend.run_paths(step, *rest)

    def regress(self, sample: Sample, *rest: Any) -> None:
        if self._only == _REGRESSION:
            self._backend.regress(sample, *rest)


def _patches() -> None:
    find_pairs(_LINE, 1.0)
    Patchwork(np.zeros((_GRID.rows, _GRID.columns), np.uint8), _GRID, 2.0, 0.0)


def _moves() -> None:
    CpuBackend().count_crossings(_LINE.reshape(1, 4), index_road(_LINE))
    flows = Flows(_GRID, np.ones((_GRID.rows, _GRID.columns)), 2.0, (slice(4), slice(4)), 1)
    crossing_moves(flows, _LINE, 0.1, 1)
