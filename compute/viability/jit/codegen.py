"""Turns a model's expression trees into the source of its compiled step.

The source holds only the model's structure. Every number, and every part of an expression that
no state, control or disturbance enters, becomes a slot of the run-time tuple `p`. So changing a
parameter never recompiles, and none of the user's names appears in the source.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2

from ecoleeway.compute.viability import codes
from ecoleeway.compute.viability.linearity import is_linear, needs_search
from ecoleeway.models.errors import refusal
from ecoleeway.models.viability.description import Control, Limit, Model
from ecoleeway.models.viability.dynamics import LAST_STAGE
from ecoleeway.models.viability.expressions import ONE_ARGUMENT, TIME, Call, Expression, call

# CUDA passes at most 4 kB of arguments to a kernel.
MAX_CONSTANTS = 350
_LARGEST_UNROLLED_POWER = 16
# Names for constants that come from the solver. No user's name can contain a space.
TIME_STEP, SCAN_POINTS = "time step", "scan points"

_CODE = {
    **{name: f"math.{name}({{0}})" for name in ONE_ARGUMENT},
    **{sign: f"{{0}} {sign} {{1}}" for sign in "+-*/%"},
    **{sign: f"1.0 if {{0}} {sign} {{1}} else 0.0" for sign in ("<", "<=", ">", ">=", "==", "!=")},
    **{name: f"math.{name}({{0}}, {{1}})" for name in ("pow", "atan2", "hypot")},
    "neg": "-{0}",
    "abs": "abs({0})",
    # These five pass NaN on, as NumPy does, so that an undefined step is never hidden.
    "floor": "1.0 * math.floor({0}) if abs({0}) < 1e15 else {0}",
    "ceil": "1.0 * math.ceil({0}) if abs({0}) < 1e15 else {0}",
    "sign": "1.0 if {0} > 0.0 else (-1.0 if {0} < 0.0 else {0})",
    "min": "{0} if ({0} < {1}) | ({0} != {0}) else {1}",
    "max": "{0} if ({0} > {1}) | ({0} != {0}) else {1}",
    "and": "1.0 if ({0} != 0.0) & ({1} != 0.0) else 0.0",
    "or": "1.0 if ({0} != 0.0) | ({1} != 0.0) else 0.0",
    "not": "1.0 if {0} == 0.0 else 0.0",
    "where": "{1} if {0} != 0.0 else {2}",
}


def scale_name(limit: Limit) -> str:
    """The name of the constant by which a limit's slack is multiplied."""
    return f"scale of {limit.name}"


def useful_names(control: int) -> tuple[str, str]:
    """The names of the constants between which a control's useful levels lie."""
    return f"least useful level {control}", f"most useful level {control}"


def value_names(control: Control) -> list[str]:
    return [f"value {k} of {control.name}" for k in range(len(control.values))]


@dataclass(frozen=True)
class Generated:
    """`layout` fills the template of ``model.py``; `constants` give the slots of `p`."""

    layout: dict[str, Any]
    constants: tuple[Expression, ...]


_generated: dict[tuple[Any, ...], Generated] = {}


class Formula:
    """Straight-line code for some expressions, with each distinct part computed once.

    `time` is the code for the time, if that is not a slot.
    """

    def __init__(
        self,
        model: Model,
        expressions: Iterable[Expression],
        slots: dict[Expression, int],
        time: str = "",
    ) -> None:
        self._model, self._slots = model, slots
        self.lines: list[str] = []
        self._known: dict[Expression, str] = {
            item.name: f"{letter}[{k}]"
            for letter, items in (("x", model.states), ("u", model.controls), ("w", model.noises))
            for k, item in enumerate(items)
        }
        if time or model.timed:
            self._known[TIME] = time or _slot(TIME, slots)
        expressions = list(expressions)
        available = frozenset().union(*map(model.inputs_of, expressions))
        for quantity in model.quantities:
            inputs = model.inputs_of(quantity.name)
            if inputs and inputs <= available:
                self._known[quantity.name] = self._code(quantity.formula)
        self.results = [self._code(expression) for expression in expressions]

    def __repr__(self) -> str:
        return repr((self.lines, self.results))

    def _code(self, expression: Expression) -> str:
        if expression in self._known:
            return self._known[expression]
        if not isinstance(expression, Call) or not self._model.inputs_of(expression):
            return _slot(expression, self._slots)
        match expression:
            case Call("/", (top, bottom)) if not self._model.inputs_of(bottom):
                return self._code(call("*", top, call("/", 1.0, bottom)))
            case Call("pow", (base, float(power))) if power in range(2, _LARGEST_UNROLLED_POWER):
                half = base if power < 4 else call("pow", base, power // 2)
                square = call("*", half, half)
                return self._code(call("*", square, base) if power % 2 else square)
        code = _CODE[expression.operation].format(*map(self._code, expression.arguments))
        self._known[expression] = name = f"t{len(self.lines)}"
        self.lines.append(f"{name} = {code}")
        return name


def _slot(constant: Expression, slots: dict[Expression, int]) -> str:
    return f"p[{slots.setdefault(constant, len(slots))}]"


def generate(model: Model) -> Generated:
    structure = (
        model.continuous,
        *((state.name, state.dynamics, state.whole) for state in model.states),
        *((*model.controls, *model.quantities, *model.limits)),
        *(noise.name for noise in model.noises),
    )
    if structure not in _generated:
        _generated[structure] = _generate(model)
    return _generated[structure]


def _generate(model: Model) -> Generated:
    slots: dict[Expression, int] = {TIME: 0} if model.timed else {}
    numbered = list(enumerate(model.limits))
    action_limits = [k for k, limit in numbered if model.is_on_action(limit)]
    state_limits = [k for k, _ in numbered if k not in action_limits]
    inner_limits = [k for k in state_limits if model.limits[k].edge_of is None]

    def formula(expressions: Iterable[Expression]) -> Formula:
        return Formula(model, expressions, slots)

    def scaled_slacks(chosen: list[int]) -> Formula:
        limits = (model.limits[k] for k in chosen)
        return formula(call("*", limit.slack, scale_name(limit)) for limit in limits)

    on_state, linear_axes = scaled_slacks(state_limits), _linear_axes(model)
    steered = [_steerable_limits(model, control.name) for control in model.controls]
    listed = [[_slot(name, slots) for name in value_names(c)] for c in model.controls]
    switched = [k for k in model.acting if len(listed[k]) > 1]
    ranges = [(0.0, 0.0) if c.values else (c.low, c.high) for c in model.controls]
    useful = [[_slot(name, slots) for name in useful_names(k)] for k in range(model.level_count)]
    layout = {
        "states": len(model.states),
        "controls": model.level_count,
        "noises": len(model.noises),
        "limits": len(model.limits),
        "continuous": model.continuous,
        "plan_size": codes.LEVELS + 3 * model.level_count,
        "buffer": codes.BUFFER,
        "first_level": codes.LEVELS,
        "switches": (codes.FIRST_SWITCH, codes.SECOND_SWITCH),
        "time_step": _slot(TIME_STEP, slots),
        "centres": [_slot(noise.name, slots) for noise in model.noises],
        "bounds": formula(end for ends in ranges for end in ends),
        "listed": listed or [["0.0"]],
        "switched": switched,
        "combinations": math.prod(len(listed[k]) for k in switched),
        "free": [k for k in model.acting if not listed[k]],
        "useful_lows": [low for low, _ in useful],
        "useful_highs": [high for _, high in useful],
        "scan_points": _slot(SCAN_POINTS, slots),
        "timed": model.timed,
        "last_stage": LAST_STAGE,
        "searches": needs_search(model),
        "linear": is_linear(model),
        "steered_limits": sorted({k for limits in steered for k in limits}),
        "whole_states": [k for k, state in enumerate(model.states) if state.whole],
        "dynamics": formula(state.dynamics for state in model.states),
        "on_state": on_state,
        "on_action": scaled_slacks(action_limits),
        "state_limits": state_limits,
        "action_limits": action_limits,
        "ordered_limits": sorted(range(len(numbered)), key=lambda k: any(k in s for s in steered)),
        "unrounded_limits": [k for k, _ in numbered if model.continuous or k not in inner_limits],
        "linear_axes": linear_axes,
        "simplex_axes": [k for k in range(len(model.states)) if k not in linear_axes],
        "open_states": [
            k
            for k, state in enumerate(model.states)
            if sum(limit.edge_of == state.name and not limit.soft for limit in model.limits) < 2
        ],
        "soft": [k for k, limit in numbered if limit.soft],
        "state_terms": [f"x[{k}]" for k in range(len(model.states))]
        + [on_state.results[state_limits.index(k)] for k in inner_limits],
        "steerable": [{"control": k, "limits": limits} for k, limits in enumerate(steered)],
    }
    layout["slots"] = len(slots)
    if len(slots) > MAX_CONSTANTS:
        raise refusal("too_many_numbers", count=len(slots), most=MAX_CONSTANTS)
    return Generated(layout, tuple(slots))


def _linear_axes(model: Model) -> list[int]:
    """The axes to interpolate multilinearly. The others take a simplex: d + 1 loads, not 2ᵈ.

    Keeping the states that controls move out of the simplex lets all actions share its sorting.
    """
    if len(model.states) <= 3:
        return list(range(len(model.states)))
    controls = {control.name for control in model.controls}
    moved = [k for k, s in enumerate(model.states) if model.inputs_of(s.dynamics) & controls]
    return moved if len(moved) == 1 and not model.continuous else []


def _steerable_limits(model: Model, control: str) -> list[int]:
    """The limits whose slack `control` changes within one step."""
    moved = {state.name for state in model.states if control in model.inputs_of(state.dynamics)}
    return [
        k
        for k, limit in enumerate(model.limits)
        if model.inputs_of(limit.slack) & ({control} if model.is_on_action(limit) else moved)
    ]


def render(name: str, **layout: Any) -> str:
    """Fill the template of the generated file `name`."""
    return _template(name).render(layout, each=_each)


@cache
def _template(name: str) -> jinja2.Template:
    text = (
        files("ecoleeway.compute.viability.jit.per_state")
        .joinpath(f"{name}.jinja")
        .read_text("utf-8")
    )
    return jinja2.Template(text, undefined=jinja2.StrictUndefined)


def _each(count: int, pattern: str) -> str:
    return f"({', '.join(pattern.replace('#', str(k)) for k in range(count))},)"
