"""A controlled system with limits: all that the solvers know about any model."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ecoleeway.models.viability.expressions import TIME, Expression, names_in

Floats = NDArray[np.float64]
UNDEFINED = "undefined"  # A step that gives NaN or infinity.


@dataclass(frozen=True, kw_only=True)
class Named:
    name: str
    label: str
    unit: str = ""

    @property
    def family(self) -> str:
        """The name without its number: what `bycatch_1` and `bycatch_2` share."""
        return re.sub(r"_\d+(?=_|$)", "", self.name)

    @property
    def family_label(self) -> str:
        return self.label if self.family == self.name else re.sub(r" \d+\b", "", self.label)

    @property
    def title(self) -> str:
        """The label with its unit, as on an axis."""
        return f"{self.label} ({self.unit})" if self.unit else self.label


@dataclass(frozen=True, kw_only=True)
class State(Named):
    """`dynamics` is the next value, or in continuous time the rate of change.

    `start` is where slices are cut unless told otherwise, and `view` the range that they show.
    A `whole` state takes whole values only.
    """

    low: float
    high: float
    dynamics: Expression
    start: float
    view: tuple[float, float]
    whole: bool = False


@dataclass(frozen=True, kw_only=True)
class Control(Named):
    """It takes any value from `low` to `high`, or if they are listed, only `values`, in order."""

    low: Expression
    high: Expression
    values: tuple[float, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Derived(Named):
    """A named intermediate quantity."""

    formula: Expression


@dataclass(frozen=True, kw_only=True)
class Limit(Named):
    """Holds where `slack` is zero or more. A `soft` one may be broken on the way back.

    `edge_of` names the state whose range it closes, if it is an edge of the box.
    """

    slack: Expression
    soft: bool = False
    edge_of: str | None = None


@dataclass(frozen=True, kw_only=True)
class Noise(Named):
    """A disturbance drawn afresh each step: normal with deviation `spread`, or else uniform.

    The worst case takes it anywhere within `reach` of `centre`.
    """

    centre: float
    spread: float
    reach: float
    normal: bool


@dataclass(frozen=True, kw_only=True)
class Model:
    """`quantities` are ordered so that each uses only earlier ones.

    In continuous time, `step` is how long a control and a disturbance are held, if stated.
    `noise_settings` names the parameters that size the disturbances. `elapsed` is the time that
    has passed before a plan's first step.
    """

    title: str
    continuous: bool
    parameters: Mapping[str, float]
    states: tuple[State, ...]
    controls: tuple[Control, ...]
    quantities: tuple[Derived, ...]
    limits: tuple[Limit, ...]
    noises: tuple[Noise, ...] = ()
    noise_settings: frozenset[str] = frozenset()
    step: float | None = None
    time_unit: str = "year"
    elapsed: float = 0.0

    @property
    def level_count(self) -> int:
        """How many levels make an action. With no control there is one, which does nothing."""
        return max(1, len(self.controls))

    @cached_property
    def timed(self) -> bool:
        """Whether anything changes with time."""
        bounds = (end for control in self.controls for end in (control.low, control.high))
        return any(TIME in self.inputs_of(formula) for formula in (*self._formulas, *bounds))

    @cached_property
    def acting(self) -> list[int]:
        """The controls that anything depends on."""
        used = frozenset().union(*map(self.inputs_of, self._formulas))
        return [k for k, control in enumerate(self.controls) if control.name in used]

    @property
    def _formulas(self) -> list[Expression]:
        return [*(state.dynamics for state in self.states), *(x.slack for x in self.limits)]

    @property
    def state_names(self) -> list[str]:
        return [state.name for state in self.states]

    @property
    def control_names(self) -> list[str]:
        return [control.name for control in self.controls]

    @property
    def culprit_names(self) -> list[str]:
        """What can end a plan, in the order by which solvers number it."""
        return [*(limit.name for limit in self.limits), UNDEFINED]

    @property
    def lows(self) -> Floats:
        return np.array([state.low for state in self.states])

    @property
    def highs(self) -> Floats:
        return np.array([state.high for state in self.states])

    @property
    def start(self) -> Floats:
        return np.array([state.start for state in self.states])

    def in_box(self, shares: Floats) -> Floats:
        """The states that lie `shares` of the way across. Whole values get equal parts of it."""
        whole, widths = np.array([state.whole for state in self.states]), self.highs - self.lows
        states = self.lows + shares * widths
        if whole.any():
            counts = np.minimum(np.floor(shares * (widths + 1)), widths)
            states[..., whole] = (self.lows + counts)[..., whole]
        return states

    def duration(self, time: float) -> str:
        """Such as "30 years"."""
        return f"{time:.4g} {self.time_unit}{'' if time == 1 else 's'}"

    def after(self, time: float) -> "Model":
        """The same model, for plans that begin this much later."""
        return replace(self, elapsed=self.elapsed + time)

    def without_noise(self) -> "Model":
        """The same model with each disturbance held at its centre."""
        centres = {noise.name: noise.centre for noise in self.noises}
        return replace(self, parameters={**self.parameters, **centres}, noises=())

    def inputs_of(self, expression: Expression) -> frozenset[str]:
        """Which of the states, controls, disturbances and time it uses, through quantities too."""
        return _inputs_of(expression, self._inputs)

    def is_on_action(self, limit: Limit) -> bool:
        """Whether `limit` concerns a step (its controls or disturbances) and not a state alone."""
        return not self.inputs_of(limit.slack) <= {*self.state_names, TIME}

    @cached_property
    def _inputs(self) -> dict[str, frozenset[str]]:
        varying = (TIME, *(item.name for item in (*self.states, *self.controls, *self.noises)))
        inputs = {name: frozenset([name]) for name in varying}
        for quantity in self.quantities:
            inputs[quantity.name] = _inputs_of(quantity.formula, inputs)
        return inputs


def _inputs_of(expression: Expression, inputs: Mapping[str, frozenset[str]]) -> frozenset[str]:
    return frozenset().union(*(inputs.get(name, ()) for name in names_in(expression)))
