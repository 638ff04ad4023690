"""Dynamic programming on a grid, for the margin, the worst case or the chance.

`per_state.values` states the recursions.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ecoleeway.compute.runtime.backends import DeviceArray
from ecoleeway.compute.runtime.memory import ALWAYS_FITS, fits_with_ease
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.arguments import GridSweep, Recursion, Retry
from ecoleeway.compute.viability.codes import (
    LAST_CHANGE,
    MARGIN_TOLERANCE,
    SUCCESSOR_FACTS,
    UNDEFINED_AT,
)
from ecoleeway.compute.viability.controls import (
    control_levels,
    extreme_levels,
    is_gentle,
    neutral_levels,
)
from ecoleeway.compute.viability.grids import Grid, States, lattice_grid, refuse_too_fine
from ecoleeway.compute.viability.jit.model_backend import STARTING, ModelBackend, Phase
from ecoleeway.compute.viability.linearity import needs_search
from ecoleeway.compute.viability.methods.plan_search import pack_starts
from ecoleeway.compute.viability.methods.solver import Solver
from ecoleeway.compute.viability.noise import chance_nodes, worst_case_nodes
from ecoleeway.compute.viability.probes import undefined_step_note
from ecoleeway.compute.viability.timing import Timing, choose_timing
from ecoleeway.models.errors import refusal
from ecoleeway.models.messages import Message
from ecoleeway.models.viability.description import Floats, Model

# Only the margin's zero matters, so it is followed within a band. Points outside it cost little.
_BAND, _BAND_IN_CELLS = 0.1, 2
_MOST_SWEEPS_FOR_EVER = 3000
_SWEEPS_BETWEEN_LOOKS, _POINTS_AT_ONCE = 50, 2**22
_MOST_POINTS_TIMED = 10**4
_INTERVALS_OF_A_STRONG_CONTROL = 96
_ACTIONS_IF_GENTLE = 4  # Usually three or five.
# The policy is tried from this far outside the kernel too, unless steady controls do as well.
_NEARLY_VIABLE = -0.01
_BYTES_OF_LAYERS, _BYTES_IF_GENTLE = 2**28, 2**25
# The table holds each index as a float32, which is exact up to so many points.
_BYTES_OF_SUCCESSORS, _POINTS_WITH_SUCCESSORS = 2**29, 2**24


@dataclass(frozen=True)
class Outlook:
    """A solved recursion.

    `history` holds the outlook for 0, 1, … `sweeps` left, `stride` apart, or with a stride of zero
    only the last. For a chance, `choices` holds the best levels by sweeps left, control and point.
    `fates` are by the grid alone.
    """

    backend: ModelBackend
    grid: Grid
    recursion: Recursion
    history: DeviceArray
    stride: int
    sweeps: int
    choices: DeviceArray
    fates: DeviceArray
    notes: list[Message]

    def layer(self, sweeps_left: int) -> DeviceArray:
        start = max(sweeps_left, 0) * self.stride
        return self.history[start : start + self.grid.size]

    @cached_property
    def last(self) -> DeviceArray:
        return self.layer(self.sweeps)

    def task(self, time: int = 0) -> Recursion:
        return self.recursion._replace(p=self.backend.constants_at(time))

    def levels_for(self, states: Floats, time: int) -> Floats:
        """The policy: the best control levels for `states`, at step `time`."""
        backend = self.backend
        ahead = self.layer(self.sweeps - 1 - time // backend.timing.hold)
        chosen = backend.empty(len(states) * backend.model.level_count, np.float64)
        job = backend.upload(states.T), self.task(time), ahead, chosen
        backend.run("choose_action", len(states), *job, each=backend.work_of_a_choice)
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
            backend.run("fill", self.grid.size, core, -1.0)
        else:
            cells = self.grid.cells
            backend.run("erode", self.grid.size, cells.points, cells, self.last, core)
        return core

    def confirmed_fates(self, states: Floats | None, core: DeviceArray) -> DeviceArray:
        """Of `states`, or of the grid's own points, once `per_state.retries` settles doubts."""
        backend, timing = self.backend, self.backend.timing
        starts: States = self.grid if states is None else states
        count, packed = pack_starts(backend, starts)
        fates = self.fates
        if states is not None:
            fates, cells = backend.empty(count, np.uint16), self.grid.cells
            backend.run("look_up", count, packed, cells, backend.p, self.last, fates)
        hope = 1.0 if backend.gentle and not self.stride else _NEARLY_VIABLE
        if backend.model.noises:  # No steady control is tried, so the policy is more widely.
            hope = 2.0 * float(self.recursion.floor)
        steady = backend.constant(extreme_levels(backend.model).T), timing.steps, not timing.forever
        retry = Retry(*steady, hope, self.history, self.stride, self.sweeps, core, self.last)
        each, phase = timing.steps * backend.work_of_a_choice / 5, Phase("Checking the boundary")
        backend.run("retry_state", count, packed, self.task(), retry, fates, each=each, phase=phase)
        return fates


class Storage(NamedTuple):
    """Bytes for each grid point. The `optional` ones are few, and fit in what is held back."""

    keeps_layers: bool
    needed: int
    optional: int


def storage_for(
    model: Model, timing: Timing, size: int, is_chance: bool, wants_layers: bool = False
) -> Storage:
    # Earlier outlooks make a better policy.
    is_easy = is_gentle(model, timing.held) and not model.noises
    few = 4 * timing.sweeps * size <= (_BYTES_IF_GENTLE if is_easy else _BYTES_OF_LAYERS)
    must_keep = wants_layers or model.timed
    keep = (must_keep or few) and not (timing.forever or is_chance)
    values = 2 + needs_search(model) * model.level_count
    values += is_chance * (timing.sweeps * model.level_count + 2 * min(timing.steps, 100))
    least, layers = 4 * values + 2, 4 * timing.sweeps * keep
    actions = _ACTIONS_IF_GENTLE if is_easy else _INTERVALS_OF_A_STRONG_CONTROL
    table = 4 * _numbers_to_store(model, size, actions) // size
    if must_keep:
        return Storage(keep, least + layers, table)
    return Storage(keep, least, layers + table)


def _numbers_to_store(model: Model, size: int, actions: int) -> int:
    """For `per_state.successors`: none unless every sweep has the same ones, and they are few."""
    numbers = size * actions * (SUCCESSOR_FACTS + len(model.states))
    are_fixed = not (model.noises or needs_search(model))
    are_few = 4 * numbers <= _BYTES_OF_SUCCESSORS and size <= _POINTS_WITH_SUCCESSORS
    return numbers if are_fixed and are_few else 0


def grid_timing(model: Model, horizon: float, points: int) -> Timing:
    return choose_timing(model, horizon, min(points, _MOST_POINTS_TIMED))


class GridSolver(Solver):
    """Solves a recursion over the box."""

    uncertainties = "none", "chance", "worst"
    fills_grid = True
    grid: Grid

    def choose_steps(self) -> Timing:
        return grid_timing(self.model, self.scenario.horizon, self.options.grid_points(self.model))

    def solve(self) -> None:
        backend, model, steps = self.backend, self.model, self.backend.timing
        points, is_chance = self.options.grid_points(model), self.options.uncertainty == "chance"
        self.grid, control_values = lattice_grid(model, points, steps)
        storage = storage_for(model, steps, self.grid.size, is_chance, backend.detail.keeps_layers)
        each = storage.needed + self.spare_bytes
        refuse_too_fine(points, lambda n: each * lattice_grid(model, n, steps)[0].size, self.device)
        keep = storage.keeps_layers
        self.outlook = _solve_outlook(backend, self.grid, control_values, is_chance, keep)

    def reporting_to(self, progress: Progress) -> Self:
        other = super().reporting_to(progress)
        other.outlook = replace(other.outlook, backend=other.backend)
        return other


def _levels_to_try(backend: ModelBackend, control_values: int) -> Floats:
    """If controls are searched for, only where that starts."""
    model, finer = backend.model, backend.detail.controls
    if backend.searches:
        return neutral_levels(model).clip(*backend.useful)[None]
    if backend.gentle:
        return control_levels(model, finer * (control_values - 1) + 1)
    return control_levels(model, finer * _INTERVALS_OF_A_STRONG_CONTROL + 1, backend.useful)


def _stored_successors(
    backend: ModelBackend, task: Recursion, size: int, actions: int
) -> DeviceArray | None:
    numbers = _numbers_to_store(backend.model, size, actions)
    # A GPU steps the model about as fast as it reads a large table.
    is_wanted = 4 * numbers <= ALWAYS_FITS if backend.device.is_gpu else fits_with_ease(4 * numbers)
    if not (numbers and is_wanted):
        return None
    table, each = backend.empty(numbers, np.float32), actions * backend.timing.hold
    task = task._replace(p=backend.p)
    backend.run("store_successors", size, task, table, each=each, phase=STARTING)
    return table


def _has_settled(
    backend: ModelBackend, before: DeviceArray, after: DeviceArray, sweep: int, sweeps: int
) -> bool:
    """Whether no margin that passes would fail by the horizon, if it kept falling as it does.

    Falls only slow down: no sweep's greatest exceeds the last one's.
    """
    if sweep % _SWEEPS_BETWEEN_LOOKS or sweep > sweeps // 2:
        return False
    for first in range(0, before.size, _POINTS_AT_ONCE):
        part = slice(first, first + _POINTS_AT_ONCE)
        old, new = backend.download(before[part]), backend.download(after[part])
        at_horizon = new - (old - new) * (sweeps - sweep)
        if ((old >= -MARGIN_TOLERANCE) & (at_horizon < -MARGIN_TOLERANCE)).any():
            return False
    return True


def _repeat_layer(backend: ModelBackend, layers: DeviceArray, size: int) -> None:
    """Makes every layer the same as the first."""
    while size < layers.size:
        count = min(size, layers.size - size)
        backend.copy(layers[:count], layers[size : size + count])
        size += count


def _solve_outlook(
    backend: ModelBackend, grid: Grid, control_values: int, is_chance: bool, keep_layers: bool
) -> Outlook:
    """The chance, or else the margin, in the worst case of any noise."""
    model, timing, size = backend.model, backend.timing, grid.size
    if size >= 2**32:  # Interpolation is much faster with 32-bit indices.
        raise refusal("grid_too_large", most=2**32, size=size)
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
    task = Recursion(
        grid.cells, (), *rule, backend.constant(tried.T), backend.constant(disturbances)
    )

    fates, status = backend.empty(size, np.uint16), backend.upload([0, -1], np.int64)
    backend.run("mark_outside", size, grid.packed, backend.p, fates, status, phase=STARTING)
    most = _MOST_SWEEPS_FOR_EVER if timing.forever else timing.sweeps
    history = backend.empty(size * (most + 1 if keep_layers else 1), np.float32)
    ahead, spare = history[:size], backend.empty(0 if keep_layers else size, np.float32)
    backend.run("fill", size, ahead, ceiling, phase=STARTING)
    width = size * model.level_count if is_chance or backend.searches else 0
    choices = backend.empty(width * (max(most, 1) if is_chance else 1), np.float32)
    chosen = choices[:width] if width else choices
    for k in range(width // size):
        backend.run("fill", size, chosen[k * size :], float(tried[0, k]), phase=STARTING)

    successors = _stored_successors(backend, task, size, len(tried))
    notes, sweep = [], 0
    may_settle = not (timing.forever or model.timed or is_chance)
    for sweep in range(1, most + 1):
        outlook = history[sweep * size : (sweep + 1) * size] if keep_layers else spare
        if is_chance and sweep > 1:
            chosen = backend.copy(chosen, choices[(sweep - 1) * width : sweep * width])
        # Sweeps go back from the horizon. With time in the model, only the last is about today.
        task = task._replace(p=backend.constants_at((most - sweep) * timing.hold))
        mark = np.float32(-2.0 if model.timed and sweep < most else -MARGIN_TOLERANCE)
        this = GridSweep(ahead, chosen, outlook, mark, 1 if model.timed else sweep, fates, status)
        each = backend.work_of_a_choice * disturbances.shape[1] * timing.hold * 2
        phase = Phase(f"Sweep {sweep}", *timing.span_of(sweep))
        if successors is None:
            backend.run("sweep_values", size, task, this, each=each, phase=phase)
        else:
            backend.run("sweep_stored", size, task, this, successors, each=len(tried), phase=phase)
        ahead, spare = outlook, ahead
        if timing.forever and backend.download(status)[LAST_CHANGE] < sweep:
            break
        if may_settle and _has_settled(backend, spare, ahead, sweep, most):
            if keep_layers:
                _repeat_layer(backend, history[sweep * size :], size)
            sweep = most
            break
    else:
        if timing.forever:
            notes.append(Message("still_changing", lasting=model.duration(most * timing.held)))
    if len(model.states) > 3:
        notes.append(Message("coarse_grid", count=len(model.states)))
    if (undefined := backend.download(status)[UNDEFINED_AT]) >= 0:
        notes.append(undefined_step_note(model, grid.points(undefined)))
    kept = (history, size) if keep_layers else (ahead, 0)
    return Outlook(backend, grid, task, *kept, sweep, choices, fates, notes)
