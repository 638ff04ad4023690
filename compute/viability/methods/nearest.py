"""The published method: round each successor to the nearest grid point (Brias et al. 2016).

Rounding hides slow declines, so it calls some doomed states viable.
"""

import itertools

import numpy as np

from ecoleeway.compute.viability.arguments import Rounding
from ecoleeway.compute.viability.codes import BROKEN, LAST_CHANGE, UNDEFINED_AT
from ecoleeway.compute.viability.controls import neutral_levels
from ecoleeway.compute.viability.grids import Grid, States, as_table, even_grid, refuse_too_fine
from ecoleeway.compute.viability.jit.model_backend import STARTING, ModelBackend, Phase
from ecoleeway.compute.viability.jit.sweeps import RoundingSweep
from ecoleeway.compute.viability.methods.solver import Judged, Solver
from ecoleeway.compute.viability.probes import steady_speeds, undefined_step_note
from ecoleeway.compute.viability.timing import Timing, choose_timing
from ecoleeway.models.messages import Message, Name
from ecoleeway.models.viability.scenario import Scenario

CONTROL_VALUES = 5  # As in the paper. The kernels take actions in fives.
# Above this many points a fate takes one byte, until the sweeps outnumber what that can count.
_POINTS_FOR_WIDE_FATES = 2**24
_MOST_CONTROLS = 4


class NearestSolver(Solver):
    label = "Nearest: published rounding"
    fills_grid = is_as_published = True
    grid: Grid

    @classmethod
    def objection(cls, scenario: Scenario) -> Message | None:
        if scenario.model.timed or len(scenario.model.controls) > _MOST_CONTROLS:
            return Message("beyond_nearest", most=_MOST_CONTROLS)
        return None

    def choose_steps(self) -> Timing:
        points, each = self.options.grid_points(self.model), 2 + self.spare_bytes
        refuse_too_fine(points, lambda n: each * even_grid(self.model, n).size, self.device)
        return choose_timing(self.model, self.scenario.horizon, points)

    def solve(self) -> None:
        self.grid = even_grid(self.model, self.options.grid_points(self.model))
        self._on_grid = _sweep(self.backend, self.grid)

    @property
    def on_grid(self) -> Judged:
        return self._on_grid

    def judge(self, starts: States) -> Judged:
        states = as_table(starts)
        fates = self.on_grid.fates[self.grid.nearest(states)]
        inside = ((states >= self.model.lows - 1e-9) & (states <= self.model.highs + 1e-9)).all(1)
        fates[~inside] = BROKEN
        return Judged(fates, self.on_grid.tick, notes=self.on_grid.notes)


def fate_type(size: int) -> np.dtype:
    return np.dtype(np.uint8 if size > _POINTS_FOR_WIDE_FATES else np.uint16)


def _sweep(backend: ModelBackend, grid: Grid) -> Judged:
    model, timing = backend.model, backend.timing
    fates = backend.empty(grid.size, fate_type(grid.size))
    status = backend.upload([0, -1], np.int64)
    backend.run("mark_outside", grid.size, grid.packed, backend.p, fates, status, phase=STARTING)

    even = np.linspace(0, 1, CONTROL_VALUES)
    gentlest_first = [even[np.argsort(abs(even - x), kind="stable")] for x in neutral_levels(model)]
    levels = backend.constant(np.array(list(itertools.product(*gentlest_first))).T)
    task, notes = Rounding(grid.packed, backend.p, levels, timing.hold), list[Message]()
    for sweep in range(1, timing.sweeps + 1):
        if BROKEN + sweep > np.iinfo(fates.dtype).max:
            fates = backend.upload(backend.download(fates), np.uint16)
        descends, largest = sweep % 2 == 0, int(np.iinfo(fates.dtype).max)
        this = RoundingSweep(sweep, descends, timing.sweeps, largest, fates, status)
        # The first sweep is about half of the work, whatever the horizon.
        phase = Phase(f"Sweep {sweep}", (sweep - 1) / sweep, sweep / (sweep + 1))
        backend.run("sweep_nearest", grid.size, task, this, each=2 * timing.hold, phase=phase)
        if sweep == 1:  # While a GPU is at its busiest.
            notes = _erased_control_notes(backend, grid)
        # Asking makes the host wait for a GPU, and a sweep too many changes nothing.
        asks = (sweep > 2 and sweep % 2 == 1) or not backend.device.is_gpu
        if asks and backend.download(status)[LAST_CHANGE] < sweep:
            break
    if (undefined := backend.download(status)[UNDEFINED_AT]) >= 0:
        notes.append(undefined_step_note(model, grid.points(undefined)))
    return Judged(fates, timing.held, notes=tuple(notes))


def _erased_control_notes(backend: ModelBackend, grid: Grid) -> list[Message]:
    model, timing = backend.model, backend.timing
    notes = []
    for axis, speed in steady_speeds(model).items():
        state, move = model.states[axis], speed * timing.held
        enough = int(np.ceil((state.high - state.low) / (2 * move) - 1e-9)) + 1
        if grid.shape[axis] < enough:
            notes.append(
                Message(
                    "control_erased", name=Name(state.name, state.label), move=move, enough=enough
                )
            )
    return notes
