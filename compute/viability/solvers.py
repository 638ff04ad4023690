"""The three methods behind one interface: set one up, then ask it about any states."""

import math
from abc import ABC, abstractmethod
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ecoleeway.compute.devices import Device, choose_device
from ecoleeway.compute.progress import Progress
from ecoleeway.compute.viability import witness
from ecoleeway.compute.viability.backend import Backend, DeviceArray
from ecoleeway.compute.viability.chance import least_chances
from ecoleeway.compute.viability.grids import Grid, even_grid, lattice_grid, refuse_too_fine
from ecoleeway.compute.viability.kernels.codes import ALIVE, BROKEN, MARGIN_TOLERANCE
from ecoleeway.compute.viability.margin import solve_outlook
from ecoleeway.compute.viability.nearest import solve_nearest
from ecoleeway.compute.viability.options import Options
from ecoleeway.compute.viability.probes import undefined_step_note
from ecoleeway.compute.viability.timing import Timing, choose_timing
from ecoleeway.compute.viability.witness import Starts
from ecoleeway.models.viability.description import Floats, Model
from ecoleeway.models.viability.scenario import Scenario

_RUNS_FOR_EACH_STATE = 256


@dataclass(frozen=True)
class Judged:
    """Flat arrays over some states. A limit breaks ``(fate − BROKEN) × tick`` from the start."""

    stored_fates: DeviceArray
    tick: float
    culprits: NDArray[np.int16] | None = None
    chances: NDArray[np.floating] | None = None
    notes: tuple[str, ...] = ()

    @cached_property
    def fates(self) -> NDArray[np.unsignedinteger]:
        """A grid's fates stay on the GPU until asked for: copying takes longer than solving."""
        stored = self.stored_fates
        return stored if isinstance(stored, np.ndarray) else stored.copy_to_host()

    @property
    def viable(self) -> NDArray[np.bool_]:
        return self.fates < BROKEN

    @property
    def breaks_after(self) -> NDArray[np.float32]:
        """The time until a limit breaks, and NaN where none does."""
        times = (np.arange(int(self.fates.max()) + BROKEN) - BROKEN) * float(self.tick)
        times[:BROKEN] = np.nan
        return times.astype(np.float32)[self.fates]


def solver_model(scenario: Scenario, options: Options) -> Model:
    return scenario.model.without_noise() if options.uncertainty == "none" else scenario.model


class Solver(ABC):
    """`grid` and `on_grid` cover the whole box, for the methods that fill a grid."""

    backend: Backend
    grid: Grid | None = None
    on_grid: Judged | None = None

    def __init__(self, scenario: Scenario, options: Options) -> None:
        self.scenario, self.options = scenario, options
        self.model = solver_model(scenario, options)
        self.device: Device = choose_device(options.device)

    @abstractmethod
    def judge(self, starts: Starts) -> Judged: ...

    def viable(self, states: Floats) -> NDArray[np.bool_]:
        return self.judge(states).viable

    def reporting_to(self, progress: Progress) -> Self:
        """The same solved problem, for use in another job."""
        other = copy(self)
        other.backend = copy(self.backend)
        other.backend.progress = progress
        if isinstance(other, MarginSolver):
            other.outlook = replace(other.outlook, backend=other.backend)
        return other

    def _table(self, starts: Starts) -> Floats:
        return starts.points(np.arange(starts.size)) if isinstance(starts, Grid) else starts


def _nearest_points(grid: Grid, states: Floats) -> NDArray[np.intp]:
    lows, _, densities, shape, _ = grid.packed
    places = np.floor((states - lows) * densities + 0.5).clip(0, np.array(shape) - 1)
    return np.ravel_multi_index(tuple(places.astype(np.intp).T), grid.shape)


class NearestSolver(Solver):
    grid: Grid
    on_grid: Judged

    def __init__(
        self, scenario: Scenario, options: Options, progress: Progress, spare_bytes: int = 0
    ) -> None:
        super().__init__(scenario, options)
        points, dimensions = options.grid_points(self.model), len(self.model.states)
        refuse_too_fine(points, lambda n: (2 + spare_bytes) * n**dimensions, self.device)
        timing = choose_timing(self.model, scenario.horizon, points)
        self.backend = Backend(self.model, timing, self.device, progress)
        self.grid = even_grid(self.model, points)
        fates, notes = solve_nearest(self.backend, self.grid)
        self.on_grid = Judged(fates, timing.hold * timing.step, notes=tuple(notes))

    def judge(self, starts: Starts) -> Judged:
        states = self._table(starts)
        fates = self.on_grid.fates[_nearest_points(self.grid, states)]
        inside = ((states >= self.model.lows - 1e-9) & (states <= self.model.highs + 1e-9)).all(1)
        fates[~inside] = BROKEN
        return Judged(fates, self.on_grid.tick, notes=self.on_grid.notes)


class MarginSolver(Solver):
    grid: Grid
    on_grid: Judged

    def __init__(
        self,
        scenario: Scenario,
        options: Options,
        progress: Progress,
        spare_bytes: int = 0,
        timing: Timing | None = None,
    ) -> None:
        """Given a `timing`, it keeps what `outlook` needs to serve as a policy on those steps."""
        super().__init__(scenario, options)
        points, keep_layers = options.grid_points(self.model), timing is not None
        steps = timing or choose_timing(self.model, scenario.horizon, min(points, 10**4))
        layers = 2 + (steps.sweeps if keep_layers and not steps.forever else 0)

        def bytes_for(count: int) -> int:
            return (4 * layers + 2 + spare_bytes) * lattice_grid(self.model, count, steps)[0].size

        refuse_too_fine(points, bytes_for, self.device)
        self.backend = Backend(self.model, steps, self.device, progress)
        self.grid, control_values = lattice_grid(self.model, points, steps)
        confidence = options.confidence if options.uncertainty == "chance" else None
        self.outlook = solve_outlook(
            self.backend, self.grid, control_values, confidence, keep_layers
        )
        fates, chances = self.outlook.fates, None
        if confidence is not None:
            chances = self.backend.download(self.outlook.layers[-1]).clip(0, 1)
            chances[self.backend.download(fates) == BROKEN] = 0
        tick = steps.hold * steps.step
        self.on_grid = Judged(fates, tick, chances=chances, notes=tuple(self.outlook.notes))

    def viable(self, states: Floats) -> NDArray[np.bool_]:
        return self.outlook.passes(self.outlook.values_of(states))

    def at_confidence(self, confidence: float) -> Self:
        """The same chances with another pass mark. It needs the layers that a policy keeps."""
        passed = sum(
            self.backend.download(layer) >= confidence - MARGIN_TOLERANCE
            for layer in self.outlook.layers
        )
        fates = np.where(passed == len(self.outlook.layers), ALIVE, BROKEN + passed)
        fates[self.on_grid.fates == BROKEN] = BROKEN
        other = copy(self)
        other.options = replace(self.options, confidence=confidence)
        other.outlook = replace(self.outlook, pass_mark=confidence)
        other.on_grid = replace(self.on_grid, stored_fates=self.backend.upload(fates, np.uint16))
        return other

    def judge(self, starts: Starts) -> Judged:
        states = self._table(starts)
        values = self.outlook.values_of(states)
        # When a limit breaks is known only at grid points; the last sweep stands in beside them.
        fates = self.on_grid.fates[_nearest_points(self.grid, states)]
        fates[fates < BROKEN] = max(self.on_grid.fates.max(), BROKEN + 1)
        fates[self.outlook.passes(values)] = ALIVE
        chances = None if self.on_grid.chances is None else values.clip(0, 1)
        return Judged(fates, self.on_grid.tick, chances=chances, notes=self.on_grid.notes)


class Searched(NamedTuple):
    """What the plan search finds for each state. `chances` are None unless asked for."""

    fates: NDArray[np.uint16]
    culprits: NDArray[np.int16]
    chances: Floats | None


def points_as_searched(grid: Grid, part: range) -> Floats:
    """Some of a grid's points, rounded as the search rounds them. `Grid.points` may differ."""
    lows, spacings, *_ = grid.packed
    places = np.unravel_index(np.arange(part.start, part.stop), grid.shape)
    return np.array(lows) + np.column_stack(places) * np.array(spacings)


class WitnessSolver(Solver):
    def __init__(
        self,
        scenario: Scenario,
        options: Options,
        progress: Progress,
        effort: tuple[int, int] = witness.QUICK,
    ) -> None:
        super().__init__(scenario, options)
        self.effort = effort
        timing = choose_timing(self.model, scenario.horizon)
        self.backend = Backend(self.model, timing, self.device, progress)

    def search(self, starts: Starts) -> Searched:
        backend, options = self.backend, self.options
        found = witness.find_plans(backend, starts, seed=options.seed, effort=self.effort)
        if options.uncertainty != "chance":
            return Searched(found.fates, found.culprits, None)
        if isinstance(starts, Grid):
            starts = points_as_searched(starts, range(starts.size))
        chances = least_chances(backend, starts, found.fates, _RUNS_FOR_EACH_STATE, options.seed)
        return Searched(found.fates, found.culprits, chances)

    def judge(self, starts: Starts) -> Judged:
        options, timing, notes = self.options, self.backend.timing, []
        fates, culprits, chances = self.search(starts)
        if timing.forever:
            lasting = self.model.duration(timing.steps * timing.step)
            notes.append(f"A plan cannot show 'forever': these states last at least {lasting}.")
        if (undefined := np.flatnonzero(culprits == len(self.model.limits))).size:
            state = (
                starts.points(undefined[0]) if isinstance(starts, Grid) else starts[undefined[0]]
            )
            notes.append(undefined_step_note(self.model, state))
        if chances is not None:
            fates = np.where(fates < BROKEN, BROKEN + timing.steps, fates).astype(np.uint16)
            fates[chances >= options.confidence] = ALIVE
            error = math.sqrt(options.confidence * (1 - options.confidence) / _RUNS_FOR_EACH_STATE)
            notes.append(
                f"Chances are lower bounds, from {_RUNS_FOR_EACH_STATE} futures of a simple policy "
                f"(standard error {error:.0%} at the confidence level)."
            )
        return Judged(fates, timing.step, culprits, chances, tuple(notes))


def open_solver(
    scenario: Scenario, options: Options, progress: Progress, spare_bytes: int = 0
) -> Solver:
    """Set up the method of settled `options`. A grid method solves its whole grid now.

    `spare_bytes` for each grid point must fit in memory too.
    """
    if options.method == "witness":
        return WitnessSolver(scenario, options, progress)
    method = NearestSolver if options.method == "nearest" else MarginSolver
    return method(scenario, options, progress, spare_bytes)
