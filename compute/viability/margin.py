"""Dynamic programming on a grid, for the margin, the worst case or the chance.

`kernels.values` states the recursions.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ecoleeway.compute.viability.backend import Backend, DeviceArray
from ecoleeway.compute.viability.controls import control_levels, extreme_levels, neutral_levels
from ecoleeway.compute.viability.grids import Grid
from ecoleeway.compute.viability.kernels.codes import LAST_CHANGE, MARGIN_TOLERANCE, UNDEFINED_AT
from ecoleeway.compute.viability.noise import chance_nodes, worst_case_nodes
from ecoleeway.compute.viability.probes import undefined_step_note
from ecoleeway.compute.viability.witness import Starts, pack_starts
from ecoleeway.models.errors import InputError
from ecoleeway.models.viability.description import Floats

# Only the margin's zero matters, so it is followed within a band. Points outside it cost little.
_BAND, _BAND_IN_CELLS = 0.1, 2
_MOST_SWEEPS_FOR_EVER = 3000
_INTERVALS_OF_A_STRONG_CONTROL = 96
# The policy is tried from this far outside the kernel too, unless steady controls do as well.
_NEARLY_VIABLE = -0.01


@dataclass(frozen=True)
class Outlook:
    """A solved recursion.

    `history` holds the outlook for 0, 1, … `sweeps` left, `stride` apart, or with a stride of zero
    only the last. For a chance, `choices` holds the best levels by sweeps left, control and point.
    `fates` are by the grid alone.
    """

    backend: Backend
    grid: Grid
    rule: tuple[int, bool, np.float32, np.float32]
    levels: DeviceArray
    nodes: DeviceArray
    history: DeviceArray
    stride: int
    sweeps: int
    choices: DeviceArray
    fates: DeviceArray
    notes: list[str]

    def layer(self, sweeps_left: int) -> DeviceArray:
        start = max(sweeps_left, 0) * self.stride
        return self.history[start : start + self.grid.size]

    @property
    def last(self) -> DeviceArray:
        return self.layer(self.sweeps)

    def task(self, time: int = 0) -> tuple[Any, ...]:
        cells = self.grid.packed_with_cells
        return cells, self.backend.constants_at(time), self.rule, self.levels, self.nodes

    def levels_for(self, states: Floats, time: int) -> Floats:
        """The policy: the best control levels for `states`, at step `time`."""
        backend = self.backend
        ahead = self.layer(self.sweeps - 1 - time // backend.timing.hold)
        chosen = backend.empty(len(states) * backend.model.level_count, np.float64)
        backend.run(
            "choose_action", len(states), backend.upload(states.T), self.task(time), ahead, chosen,
            steps_each=backend.work_of_a_choice, span=(1, 1),
        )  # fmt: skip
        return backend.download(chosen).reshape(-1, len(states)).T

    @property
    def decides_every(self) -> int:
        """For how many steps the policy's choice holds."""
        timing = self.backend.timing
        return 1 if timing.forever and not self.backend.model.noises else timing.hold

    def find_core(self) -> DeviceArray:
        """An outlook that passes a cell further in. With time in the model, none stays so."""
        backend, core = self.backend, self.backend.empty(self.grid.size, np.float32)
        if backend.model.timed:
            backend.run("fill", self.grid.size, core, -1.0, span=(1, 1))
        else:
            cells = self.grid.packed_with_cells
            backend.run("erode", self.grid.size, cells, self.last, core, span=(1, 1))
        return core

    def confirmed_fates(self, states: Floats | None, core: DeviceArray) -> DeviceArray:
        """Of `states`, or of the grid's own points, after `kernels.retries` has settled doubts."""
        backend, timing = self.backend, self.backend.timing
        starts: Starts = self.grid if states is None else states
        count, packed = pack_starts(backend, starts)
        fates = self.fates
        if states is not None:
            fates, cells = backend.empty(count, np.uint16), self.grid.packed_with_cells
            backend.run("look_up", count, packed, cells, backend.p, self.last, fates, span=(1, 1))
        hope = 1.0 if backend.gentle and not self.stride else _NEARLY_VIABLE
        if backend.model.noises:  # No steady control is tried, so the policy is more widely.
            hope = 2.0 * float(self.rule[2])
        retry = backend.upload(extreme_levels(backend.model).T), timing.steps, not timing.forever
        layers = self.history, self.stride, self.sweeps, core, self.last
        backend.run(
            "retry_state", count, packed, self.task(), (*retry, hope), layers, fates,
            steps_each=timing.steps * backend.work_of_a_choice / 5,
            stage="Checking the boundary", span=(1, 1),
        )  # fmt: skip
        return fates


def _levels_to_try(backend: Backend, control_values: int) -> Floats:
    """If controls are searched for, only where that starts."""
    model, finer = backend.model, backend.detail.controls
    if backend.searches:
        return neutral_levels(model).clip(*backend.useful)[None]
    if backend.gentle:
        return control_levels(model, finer * (control_values - 1) + 1)
    return control_levels(model, finer * _INTERVALS_OF_A_STRONG_CONTROL + 1, backend.useful)


def solve_outlook(
    backend: Backend, grid: Grid, control_values: int, is_chance: bool, keep_layers: bool
) -> Outlook:
    """The chance, or else the margin, in the worst case of any noise."""
    model, timing, size = backend.model, backend.timing, grid.size
    if size >= 2**32:  # Interpolation is much faster with 32-bit indices.
        raise InputError(
            f"The margin method takes at most {2**32:,} grid points, not {size:,}. "
            "Use fewer points, or the witness method."
        )
    finest = [n for n, state in zip(grid.shape, model.states, strict=True) if not state.whole]
    band = min(1.0, max(_BAND, _BAND_IN_CELLS / min(finest, default=np.inf)))
    floor, ceiling = (1e-6, 1.0) if is_chance else (-band, band)
    rule = timing.hold, is_chance, np.float32(floor), np.float32(ceiling)
    tried = _levels_to_try(backend, control_values)
    disturbances = np.zeros((2, 1))
    if model.noises:
        disturbances = (chance_nodes if is_chance else worst_case_nodes)(
            model, backend.detail.noise
        )
    levels, nodes = backend.upload(tried.T), backend.upload(disturbances)

    fates, status = backend.empty(size, np.uint16), backend.upload([0, -1], np.int64)
    backend.run("mark_outside", size, grid.packed, backend.p, fates, status, span=(0, 0))
    most = _MOST_SWEEPS_FOR_EVER if timing.forever else timing.sweeps
    history = backend.empty(size * (most + 1 if keep_layers else 1), np.float32)
    ahead, spare = history[:size], backend.empty(0 if keep_layers else size, np.float32)
    backend.run("fill", size, ahead, ceiling, span=(0, 0))
    width = size * model.level_count if is_chance or backend.searches else 0
    choices = backend.empty(width * (max(most, 1) if is_chance else 1), np.float32)
    chosen = choices[:width] if width else choices
    for k in range(width // size):
        backend.run("fill", size, chosen[k * size :], float(tried[0, k]), span=(0, 0))

    cells, notes, sweep = grid.packed_with_cells, [], 0
    for sweep in range(1, most + 1):
        outlook = history[sweep * size : (sweep + 1) * size] if keep_layers else spare
        if is_chance and sweep > 1:
            chosen = backend.copy(chosen, choices[(sweep - 1) * width : sweep * width])
        # Sweeps go back from the horizon. With time in the model, only the last is about today.
        p = backend.constants_at((most - sweep) * timing.hold)
        pass_mark = -2.0 if model.timed and sweep < most else -MARGIN_TOLERANCE
        backend.run(
            "sweep_values", size, cells, p, rule, levels, nodes, ahead, chosen, outlook,
            np.float32(pass_mark), 1 if model.timed else sweep, fates, status,
            steps_each=backend.work_of_a_choice * disturbances.shape[1] * timing.hold * 2,
            stage=f"Sweep {sweep}", span=timing.span_of(sweep),
        )  # fmt: skip
        ahead, spare = outlook, ahead
        if timing.forever and backend.download(status)[LAST_CHANGE] < sweep:
            break
    else:
        if timing.forever:
            notes.append(
                f"The kernel was still changing after {model.duration(most * timing.held)}: these "
                "states last at least that long."
            )
    if len(model.states) > 3:
        notes.append(
            f"A grid over {len(model.states)} states is coarse, so it finds too little: "
            "read the share as a lower bound."
        )
    if (undefined := backend.download(status)[UNDEFINED_AT]) >= 0:
        notes.append(undefined_step_note(model, grid.points(undefined)))
    kept = (history, size) if keep_layers else (ahead, 0)
    return Outlook(backend, grid, rule, levels, nodes, *kept, sweep, choices, fates, notes)
