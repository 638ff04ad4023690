"""The one interface of every method: set it up, then ask it about any states."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ecoleeway.compute.runtime.backends import Backend, DeviceArray
from ecoleeway.compute.runtime.devices import choose_device
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.codes import BROKEN
from ecoleeway.compute.viability.grids import Grid, States
from ecoleeway.compute.viability.jit.model_backend import USUAL, Detail, ModelBackend
from ecoleeway.compute.viability.methods import METHODS
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.compute.viability.methods.rollouts import Policy
from ecoleeway.compute.viability.timing import Timing, choose_timing, within_reach
from ecoleeway.models.messages import Message
from ecoleeway.models.viability.description import Floats
from ecoleeway.models.viability.scenario import Scenario


@dataclass(frozen=True)
class Judged:
    """Flat arrays over some states. A limit breaks ``(fate − BROKEN) × tick`` from the start."""

    stored_fates: DeviceArray
    tick: float
    culprits: NDArray[np.int16] | None = None
    measure_chances: Callable[[], Floats | None] = lambda: None
    notes: tuple[Message, ...] = ()

    @cached_property
    def chances(self) -> Floats | None:
        """Only when asked for: each takes far more futures than its verdict."""
        return self.measure_chances()

    @cached_property
    def fates(self) -> NDArray[np.unsignedinteger]:
        """A grid's fates stay on the GPU until asked for: copying takes longer than solving."""
        return Backend.download(self.stored_fates)

    @property
    def viable(self) -> NDArray[np.bool_]:
        return self.fates < BROKEN

    @property
    def breaks_after(self) -> NDArray[np.float32]:
        """The time until a limit breaks, and NaN where none does."""
        times = (np.arange(int(self.fates.max()) + BROKEN) - BROKEN) * float(self.tick)
        times[:BROKEN] = np.nan
        return times.astype(np.float32)[self.fates]


class Solver(ABC):
    """A method must have a `label` for the page, and `judge`. The rest has a default."""

    label: ClassVar[str]
    uncertainties: ClassVar[tuple[str, ...]] = ("none",)
    # It solves a `grid` over the whole box at once, and gives that `on_grid`.
    fills_grid: ClassVar = False
    # What it calls viable is proved, and it may miss more.
    is_lower_bound: ClassVar = False
    # Its grid, steps and controls are a paper's, and its share is a count of grid points.
    is_as_published: ClassVar = False
    grid: Grid | None = None

    def __init__(
        self,
        scenario: Scenario,
        options: Options,
        progress: Progress,
        spare_bytes: int = 0,
        timing: Timing | None = None,
        detail: Detail = USUAL,
    ) -> None:
        """`spare_bytes` for each grid point must fit in memory too."""
        self.scenario, self.options, self.spare_bytes = scenario, options, spare_bytes
        model = scenario.model.without_noise() if options.uncertainty == "none" else scenario.model
        self.model = model if self.is_as_published else within_reach(model)
        self.device = choose_device(options.device)
        timing = timing or self.choose_steps()
        self.backend = ModelBackend(self.model, timing, self.device, progress, detail=detail)
        self.solve()

    @classmethod
    def objection(cls, scenario: Scenario) -> Message | None:
        """Why it cannot take this scenario, if so."""
        return None

    @classmethod
    def under(cls, uncertainty: str) -> type["Solver"]:
        return cls

    def choose_steps(self) -> Timing:
        return choose_timing(self.model, self.scenario.horizon)

    def solve(self) -> None:  # noqa: B027
        """Any work that serves all later questions."""

    @property
    def on_grid(self) -> Judged | None:
        return None

    @abstractmethod
    def judge(self, starts: States) -> Judged: ...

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
        return other


def open_solver(scenario: Scenario, options: Options, progress: Progress, **how: Any) -> Solver:
    """Set up the method of settled `options`. A grid method solves its whole grid now."""
    return METHODS[options.method].under(options.uncertainty)(scenario, options, progress, **how)
