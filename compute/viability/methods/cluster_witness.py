"""The plan search, with its states shared out among workers.

Every state is searched on its own, with the same seeded moves, so any split gives the same fates.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from ecoleeway.compute.runtime.devices import Device, surviving_gpu_faults
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.runtime.workers import Workers, joint_device
from ecoleeway.compute.viability.grids import Grid, States
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.compute.viability.methods.witness import Searched, WitnessSolver, points_as_searched
from ecoleeway.models.viability.description import Floats
from ecoleeway.models.viability.scenario import Scenario, load_scenario

_PIECES = 256
# A piece should outlast its journey, and be cheap to redo. Chances cost far more for each state.
_FEWEST_STATES, _FEWEST_WITH_CHANCES, _MOST_STATES = 2**14, 2**8, 2**20


@dataclass(frozen=True)
class _PieceSearch:
    """A piece is a table of states, or a range of the points of `grid`."""

    document: Mapping[str, Any]
    options: Options
    grid: Grid | None

    @surviving_gpu_faults
    def __call__(self, piece: Floats | range, progress: Progress) -> tuple[Searched, Device]:
        if isinstance(piece, range):
            assert self.grid is not None
            piece = points_as_searched(self.grid, piece)
        solver = WitnessSolver(load_scenario(self.document), self.options, progress)
        return solver.search(piece), solver.device


class SharedWitnessSolver(WitnessSolver):
    """After a search, `device` tells what the workers used."""

    def __init__(
        self, scenario: Scenario, options: Options, progress: Progress, workers: Workers
    ) -> None:
        super().__init__(scenario, replace(options, device="cpu"), progress)
        self._workers, self._their_options = workers, options

    def search(self, starts: States) -> Searched:
        grid = starts if isinstance(starts, Grid) else None
        whole = range(starts.size) if isinstance(starts, Grid) else starts
        fewest = _FEWEST_WITH_CHANCES if self.options.uncertainty == "chance" else _FEWEST_STATES
        size = min(max(len(whole) // _PIECES, fewest), _MOST_STATES)
        pieces = [whole[a:b] for a, b in pairwise([*range(0, len(whole), size), len(whole)])]

        work = _PieceSearch(self.scenario.document, self._their_options, grid)
        done = dict(self._workers.map(work, pieces, self.backend.progress, "Searching for plans"))
        found, devices = zip(*(done[index] for index in range(len(pieces))), strict=True)
        self.device = joint_device(devices)
        fates, culprits, chances = zip(*found, strict=True)
        return Searched(
            np.concatenate(fates),
            np.concatenate(culprits),
            None if chances[0] is None else np.concatenate(chances),
        )
