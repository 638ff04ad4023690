"""The margin by which the limits can be kept, on a grid, in the worst case of any noise."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ecoleeway.compute.runtime.backends import DeviceArray
from ecoleeway.compute.runtime.progress import uncounted
from ecoleeway.compute.viability.codes import ALIVE, BROKEN
from ecoleeway.compute.viability.grids import Grid, States, as_table, sample_box
from ecoleeway.compute.viability.methods.chance import ChanceSolver
from ecoleeway.compute.viability.methods.options import MOST_STATES_FOR_AUTO_GRID, Options
from ecoleeway.compute.viability.methods.outlook import GridSolver
from ecoleeway.compute.viability.methods.plan_search import find_plans
from ecoleeway.compute.viability.methods.rollouts import Policy
from ecoleeway.compute.viability.methods.solver import Judged, Solver
from ecoleeway.models.messages import Message
from ecoleeway.models.viability.description import Floats
from ecoleeway.models.viability.scenario import FOREVER, Scenario

# On some samples, a grid is short if it misses this much of the kernel that plans prove.
_SAMPLES_TO_COMPARE, _VISIBLY_SHORT = 2**12, 0.01
_STATES_AT_ONCE = 2**18


class MarginSolver(GridSolver):
    """Where plans prove visibly more than the grid, they judge all that the grid rejects."""

    label = "Margin on a grid"

    @classmethod
    def objection(cls, scenario: Scenario) -> Message | None:
        endless = scenario.model.timed and scenario.horizon == FOREVER
        return Message("timed_without_horizon") if endless else None

    @classmethod
    def under(cls, uncertainty: str) -> type[Solver]:
        return ChanceSolver if uncertainty == "chance" else cls

    @cached_property
    def _core(self) -> DeviceArray:
        return self.outlook.find_core()

    def _by_grid(self, states: Floats) -> NDArray[np.uint16]:
        return self.backend.download(self.outlook.confirmed_fates(states, self._core))

    def _by_plans(self, states: Floats, fates: NDArray[np.uint16]) -> NDArray[np.uint16]:
        """The better of `fates` and the plan search's."""
        found = find_plans(self.backend, states, seed=self.options.seed, span=(1, 1)).fates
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

    def _with_plans(self, starts: States, stored: DeviceArray) -> DeviceArray:
        # With time in the model, sweeps do not tell how long a state lasts, and plans do.
        asks_plans = self._missed or (self.model.timed and not self.model.noises)
        if not asks_plans or self.backend.timing.forever:
            return stored
        fates = self.backend.download(stored)
        rejected = np.flatnonzero(fates > BROKEN)
        for first in range(0, len(rejected), _STATES_AT_ONCE):
            rows = rejected[first : first + _STATES_AT_ONCE]
            states = starts.points(rows) if isinstance(starts, Grid) else starts[rows]
            fates[rows] = self._by_plans(states, fates[rows])
        return fates

    @property
    def _notes(self) -> tuple[Message, ...]:
        timing = self.backend.timing
        code = "plans_last_longer" if timing.forever else "plans_filled_in"
        lasting = self.model.duration(timing.steps * timing.step)
        missed = [Message(code, share=self._missed, lasting=lasting)] if self._missed else []
        return *self.outlook.notes, *missed

    @cached_property
    def on_grid(self) -> Judged:
        fates = self._with_plans(self.grid, self.outlook.confirmed_fates(None, self._core))
        return Judged(fates, self.backend.timing.held, notes=self._notes)

    def policies(self, states: Floats) -> list[Policy]:
        return [self.outlook] * len(states)

    def viable(self, states: Floats) -> NDArray[np.bool_]:
        return np.asarray(self._with_plans(states, self._by_grid(states)) < BROKEN)

    def judge(self, starts: States) -> Judged:
        states = as_table(starts)
        fates = self._with_plans(states, self._by_grid(states))
        # The grid may know of a longer way than any that was tried from the state itself.
        nearest = self.on_grid.fates[self.grid.nearest(states)]
        fates = np.where(fates > BROKEN, np.maximum(fates, nearest), fates)
        return Judged(fates, self.on_grid.tick, notes=self._notes)
