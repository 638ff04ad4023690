"""The exact dynamics in NumPy: what confirms every plan, apart from the compiled solvers.

States, controls and disturbances are arrays whose last axis runs over their names. `time` counts
from a plan's start, and may differ from state to state.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ecoleeway.models.viability.description import Floats, Model
from ecoleeway.models.viability.evaluation import evaluate
from ecoleeway.models.viability.expressions import TIME, Expression

# A Runge–Kutta step's last stage stays within the step, and so before a jump at its end.
LAST_STAGE = 1 - 1e-6
Given = Floats | None


def values_at(
    model: Model, states: Floats, controls: Given = None, noise: Given = None, time: Any = 0.0
) -> dict[str, Any]:
    """Every name's value. Controls are NaN, and disturbances at their centres, unless given."""
    values: dict[str, Any] = {**model.parameters, TIME: np.add(model.elapsed, time)}
    values |= {state.name: states[..., k] for k, state in enumerate(model.states)}
    for k, control in enumerate(model.controls):
        values[control.name] = np.nan if controls is None else controls[..., k]
    for k, disturbance in enumerate(model.noises):
        values[disturbance.name] = disturbance.centre if noise is None else noise[..., k]
    for quantity in model.quantities:
        values[quantity.name] = evaluate(quantity.formula, values)
    return values


def _columns(expressions: Iterable[Expression], values: dict[str, Any], states: Floats) -> Floats:
    expressions = list(expressions)
    columns = np.empty((*states.shape[:-1], len(expressions)))
    for k, expression in enumerate(expressions):
        columns[..., k] = evaluate(expression, values)
    return columns


def control_bounds(model: Model, states: Floats, time: ArrayLike = 0.0) -> tuple[Floats, Floats]:
    values = values_at(model, states, time=time)
    return (
        _columns((control.low for control in model.controls), values, states),
        _columns((control.high for control in model.controls), values, states),
    )


def controls_at(model: Model, states: Floats, levels: Floats, time: ArrayLike = 0.0) -> Floats:
    """The controls that lie `levels` (0 to 1) of the way from their lower to their upper bounds.

    Listed values are evenly spaced along the levels, and the nearest is taken.
    """
    low, high = control_bounds(model, states, time)
    with np.errstate(all="ignore"):
        controls = np.minimum(low + levels[..., : len(model.controls)] * (high - low), high)
    for k, control in enumerate(model.controls):
        if control.values:
            own = np.broadcast_to(levels, controls.shape)[..., k]
            controls[..., k] = np.take(
                control.values, (own * (len(control.values) - 1) + 0.5).astype(int), mode="clip"
            )
    return controls


def levels_of(model: Model, states: Floats, controls: Floats, time: ArrayLike = 0.0) -> Floats:
    """The levels that give the allowed controls nearest to `controls`."""
    low, high = control_bounds(model, states, time)
    with np.errstate(all="ignore"):
        levels = np.nan_to_num((controls - low) / (high - low)).clip(0, 1)
    for k, control in enumerate(model.controls):
        if control.values:
            nearest = abs(controls[..., k, None] - control.values).argmin(axis=-1)
            levels[..., k] = nearest / max(1, len(control.values) - 1)
    return levels if model.controls else np.zeros((*levels.shape[:-1], 1))


def slacks(
    model: Model, states: Floats, controls: Given = None, noise: Given = None, time: Any = 0.0
) -> Floats:
    """Each limit's slack, in its own unit. Without `controls`, limits on them are NaN."""
    values = values_at(model, states, controls, noise, time)
    return _columns((limit.slack for limit in model.limits), values, states)


def formulas(
    model: Model, states: Floats, controls: Floats, noise: Given = None, time: Any = 0.0
) -> Floats:
    """Each state's `next` or `rate`."""
    values = values_at(model, states, controls, noise, time)
    return _columns((state.dynamics for state in model.states), values, states)


def advance(
    model: Model, states: Floats, controls: Floats, step: float, noise: Given = None, time: Any = 0
) -> Floats:
    """The states one step on; in continuous time by the classical Runge–Kutta rule."""
    first = formulas(model, states, controls, noise, time)
    if not model.continuous:
        return first
    with np.errstate(all="ignore"):
        second = formulas(model, states + step / 2 * first, controls, noise, time + step / 2)
        third = formulas(model, states + step / 2 * second, controls, noise, time + step / 2)
        fourth = formulas(model, states + step * third, controls, noise, time + step * LAST_STAGE)
        return states + step / 6 * (first + 2 * (second + third) + fourth)
