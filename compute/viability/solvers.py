"""The methods behind one interface: set one up, then ask it about any states."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ecoleeway.compute.devices import Device, choose_device
from ecoleeway.compute.progress import Progress, uncounted
from ecoleeway.compute.viability import witness
from ecoleeway.compute.viability.backend import USUAL, Backend, Detail, DeviceArray
from ecoleeway.compute.viability.chance import (
    ERROR_ON_A_MAP,
    TablePolicy,
    cautious_plans,
    measure_plans,
)
from ecoleeway.compute.viability.grids import (
    Grid,
    even_grid,
    lattice_grid,
    refuse_too_fine,
    sample_box,
)
from ecoleeway.compute.viability.kernels.codes import ALIVE, BROKEN
from ecoleeway.compute.viability.margin import Outlook, solve_outlook
from ecoleeway.compute.viability.nearest import solve_nearest
from ecoleeway.compute.viability.options import MOST_STATES_FOR_AUTO_GRID, Options
from ecoleeway.compute.viability.probes import undefined_step_note
from ecoleeway.compute.viability.rollouts import Policy
from ecoleeway.compute.viability.timing import Timing, choose_timing, within_reach
from ecoleeway.compute.viability.witness import Starts
from ecoleeway.models.viability.description import Floats, Model
from ecoleeway.models.viability.scenario import Scenario

# On some samples, a grid is short if it misses this much of the kernel that plans prove.
_SAMPLES_TO_COMPARE, _VISIBLY_SHORT = 2**12, 0.01
_STATES_AT_ONCE, _BYTES_OF_LAYERS, _BYTES_IF_GENTLE = 2**18, 2**28, 2**25
_SIMULATED = (
    "Each chance comes from simulating the policy on the same futures, with a standard error of "
    f"at most {100 * ERROR_ON_A_MAP:g} points."
)


@dataclass(frozen=True)
class Judged:
    """Flat arrays over some states. A limit breaks ``(fate − BROKEN) × tick`` from the start."""

    stored_fates: DeviceArray
    tick: float
    culprits: NDArray[np.int16] | None = None
    measure_chances: Callable[[], Floats | None] = lambda: None
    notes: tuple[str, ...] = ()

    @cached_property
    def chances(self) -> Floats | None:
        """Only when asked for: each takes far more futures than its verdict."""
        return self.measure_chances()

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
    model = scenario.model.without_noise() if options.uncertainty == "none" else scenario.model
    return model if options.method == "nearest" else within_reach(model)


class Solver(ABC):
    """`grid` and `on_grid` cover the whole box, for the methods that fill a grid."""

    backend: Backend
    grid: Grid | None = None

    def __init__(self, scenario: Scenario, options: Options) -> None:
        self.scenario, self.options = scenario, options
        self.model = solver_model(scenario, options)
        self.device: Device = choose_device(options.device)

    @property
    def on_grid(self) -> Judged | None:
        return None

    @abstractmethod
    def judge(self, starts: Starts) -> Judged: ...

    def viable(self, states: Floats) -> NDArray[np.bool_]:
        return self.judge(states).viable

    def policies(self, states: Floats) -> list[Policy]:
        """Under noise, how each state gets what `judge` says of it."""
        raise NotImplementedError

    def reporting_to(self, progress: Progress) -> Self:
        """The same solved problem, for use in another job."""
        other = copy(self)
        other.backend = copy(self.backend)
        other.backend.progress = progress
        if isinstance(other, GridSolver):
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

    def __init__(
        self, scenario: Scenario, options: Options, progress: Progress, spare_bytes: int = 0
    ) -> None:
        super().__init__(scenario, options)
        points = options.grid_points(self.model)
        refuse_too_fine(
            points, lambda n: (2 + spare_bytes) * even_grid(self.model, n).size, self.device
        )
        timing = choose_timing(self.model, scenario.horizon, points)
        self.backend = Backend(self.model, timing, self.device, progress)
        self.grid = even_grid(self.model, points)
        fates, notes = solve_nearest(self.backend, self.grid)
        self._on_grid = Judged(fates, timing.held, notes=tuple(notes))

    @property
    def on_grid(self) -> Judged:
        return self._on_grid

    def judge(self, starts: Starts) -> Judged:
        states = self._table(starts)
        fates = self.on_grid.fates[_nearest_points(self.grid, states)]
        inside = ((states >= self.model.lows - 1e-9) & (states <= self.model.highs + 1e-9)).all(1)
        fates[~inside] = BROKEN
        return Judged(fates, self.on_grid.tick, notes=self.on_grid.notes)


class GridSolver(Solver):
    """Solves a recursion over the box. Given a `timing`, it takes those steps."""

    grid: Grid
    outlook: Outlook

    def __init__(
        self,
        scenario: Scenario,
        options: Options,
        progress: Progress,
        spare_bytes: int = 0,
        timing: Timing | None = None,
        detail: Detail = USUAL,
        as_policy: bool = False,
    ) -> None:
        """`as_policy` keeps every sweep's outlook, so that a margin can be followed in time."""
        super().__init__(scenario, options)
        model, points = self.model, options.grid_points(self.model)
        is_chance = options.uncertainty == "chance"
        # A chance takes the steps on which futures are simulated.
        steps = timing or (
            choose_timing(model, scenario.horizon)
            if is_chance
            else choose_timing(model, scenario.horizon, min(points, 10**4))
        )
        self.backend = Backend(model, steps, self.device, progress, detail=detail)
        self.grid, control_values = lattice_grid(model, points, steps)
        # Earlier outlooks make a better policy. So few fit within the memory that is held back.
        worth = _BYTES_IF_GENTLE if self.backend.gentle and not model.noises else _BYTES_OF_LAYERS
        needed, few = as_policy or model.timed, 4 * steps.sweeps * self.grid.size <= worth
        keep = (needed or few) and not (steps.forever or is_chance)
        values = 2 + (keep and needed) * steps.sweeps + self.backend.searches * model.level_count
        values += is_chance * (steps.sweeps * model.level_count + 2 * min(steps.steps, 100))
        each = 4 * values + 2 + spare_bytes
        refuse_too_fine(points, lambda n: each * lattice_grid(model, n, steps)[0].size, self.device)
        self.outlook = solve_outlook(self.backend, self.grid, control_values, is_chance, keep)


class MarginSolver(GridSolver):
    """Where plans prove visibly more than the grid, they judge all that the grid rejects."""

    @cached_property
    def _core(self) -> DeviceArray:
        return self.outlook.find_core()

    def _by_grid(self, states: Floats) -> NDArray[np.uint16]:
        return self.backend.download(self.outlook.confirmed_fates(states, self._core))

    def _by_plans(self, states: Floats, fates: NDArray[np.uint16]) -> NDArray[np.uint16]:
        """The better of `fates` and the plan search's."""
        found = witness.find_plans(self.backend, states, seed=self.options.seed, span=(1, 1)).fates
        lasted = BROKEN + 1 + (found.astype(int) - BROKEN - 1) // self.backend.timing.hold
        return np.where(found < BROKEN, ALIVE, np.maximum(fates, lasted)).astype(np.uint16)

    @cached_property
    def _missed(self) -> float:
        """The share of the box that has a plan and that the grid rejects, if that is visible."""
        if self.model.noises or len(self.model.states) > MOST_STATES_FOR_AUTO_GRID:
            return 0.0
        with uncounted(self.backend.progress):  # The first draw loads a library.
            count = min(_SAMPLES_TO_COMPARE, Options().sample_count(self.model) // 8)
            samples = sample_box(self.model, count, self.options.seed)
        fates = self._by_grid(samples)
        if not (rejected := fates > BROKEN).any():
            return 0.0
        missed = int((self._by_plans(samples[rejected], fates[rejected]) < BROKEN).sum())
        is_short = missed > _VISIBLY_SHORT * (missed + (fates < BROKEN).sum())
        return missed / len(samples) if is_short else 0.0

    def _with_plans(self, starts: Starts, stored: DeviceArray) -> DeviceArray:
        # With time in the model, sweeps do not tell how long a state lasts, and plans do.
        asks_plans = self._missed or (self.model.timed and not self.model.noises)
        if not asks_plans or self.backend.timing.forever:
            return stored
        fates = stored if isinstance(stored, np.ndarray) else self.backend.download(stored)
        rejected = np.flatnonzero(fates > BROKEN)
        for first in range(0, len(rejected), _STATES_AT_ONCE):
            rows = rejected[first : first + _STATES_AT_ONCE]
            states = starts.points(rows) if isinstance(starts, Grid) else starts[rows]
            fates[rows] = self._by_plans(states, fates[rows])
        return fates

    @property
    def _notes(self) -> tuple[str, ...]:
        timing, notes = self.backend.timing, self.outlook.notes
        if self._missed and timing.forever:
            lasting = self.model.duration(timing.steps * timing.step)
            return *notes, (
                f"Another {self._missed:.1%} of the box has plans that last at least {lasting}. "
                "Those states fail only later, or the grid is too coarse for them."
            )
        if self._missed:
            return *notes, (
                f"The grid alone missed about {self._missed:.1%} of the box, so every state that "
                "it rejected was also searched for a plan."
            )
        return tuple(notes)

    @cached_property
    def on_grid(self) -> Judged:
        fates = self._with_plans(self.grid, self.outlook.confirmed_fates(None, self._core))
        return Judged(fates, self.backend.timing.held, notes=self._notes)

    def policies(self, states: Floats) -> list[Policy]:
        return [self.outlook] * len(states)

    def viable(self, states: Floats) -> NDArray[np.bool_]:
        return np.asarray(self._with_plans(states, self._by_grid(states)) < BROKEN)

    def judge(self, starts: Starts) -> Judged:
        states = self._table(starts)
        fates = self._with_plans(states, self._by_grid(states))
        # The grid may know of a longer way than any that was tried from the state itself.
        nearest = self.on_grid.fates[_nearest_points(self.grid, states)]
        fates = np.where(fates > BROKEN, np.maximum(fates, nearest), fates)
        return Judged(fates, self.on_grid.tick, notes=self._notes)


class ChanceSolver(GridSolver):
    """The recursion finds the policy, and simulation measures it."""

    @property
    def policy(self) -> TablePolicy:
        return TablePolicy(self.outlook)

    def policies(self, states: Floats) -> list[Policy]:
        return [self.policy] * len(states)

    @cached_property
    def on_grid(self) -> Judged:
        return self.judge(self.grid)

    def judge(self, starts: Starts) -> Judged:
        asked = starts, self.options.confidence, self.options.seed
        fates, notes = self.policy.measure(*asked, True).fates, (*self.outlook.notes, _SIMULATED)
        # By then, the job that this solver reports to may be over.
        later = self.reporting_to(Progress()).policy
        tick = self.backend.timing.step
        return Judged(fates, tick, None, lambda: later.measure(*asked, False).chances, notes)

    def at_confidence(self, confidence: float) -> Self:
        """The same policy with another pass mark."""
        other = copy(self)
        other.options = replace(self.options, confidence=confidence)
        vars(other).pop("on_grid", None)
        return other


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
        timing: Timing | None = None,
        detail: Detail = USUAL,
    ) -> None:
        super().__init__(scenario, options)
        self.effort = effort
        timing = timing or choose_timing(self.model, scenario.horizon)
        self.backend = Backend(self.model, timing, self.device, progress, detail=detail)

    def policies(self, states: Floats) -> list[Policy]:
        plans = cautious_plans(self.backend, states, self.options.seed)
        return [witness.PlanPolicy(self.backend, plan) for plan in plans]

    def search(self, starts: Starts) -> Searched:
        backend, options = self.backend, self.options
        found = witness.find_plans(backend, starts, seed=options.seed, effort=self.effort)
        if options.uncertainty != "chance":
            return Searched(found.fates, found.culprits, None)
        if isinstance(starts, Grid):
            starts = points_as_searched(starts, range(starts.size))
        chances, fates = measure_plans(backend, starts, options.confidence, options.seed)
        return Searched(fates, found.culprits, chances)

    def judge(self, starts: Starts) -> Judged:
        timing, notes = self.backend.timing, []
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
            notes.append(f"{_SIMULATED} The policy is a simple one, so they are lower bounds.")
        return Judged(fates, timing.step, culprits, lambda: chances, tuple(notes))


def grid_solver(options: Options) -> type[GridSolver]:
    return ChanceSolver if options.uncertainty == "chance" else MarginSolver


def open_solver(
    scenario: Scenario, options: Options, progress: Progress, spare_bytes: int = 0
) -> Solver:
    """Set up the method of settled `options`. A grid method solves its whole grid now.

    `spare_bytes` for each grid point must fit in memory too.
    """
    if options.method == "witness":
        return WitnessSolver(scenario, options, progress)
    method = NearestSolver if options.method == "nearest" else grid_solver(options)
    return method(scenario, options, progress, spare_bytes)
