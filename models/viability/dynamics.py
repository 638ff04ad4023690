"""The exact dynamics in NumPy: what confirms every plan, apart from the compiled solvers.

States, controls and disturbances are arrays whose last axis runs over their names.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ecoleeway.models.viability.description import Floats, Model
from ecoleeway.models.viability.evaluation import evaluate
from ecoleeway.models.viability.expressions import Expression


def values_at(
    model: Model, states: Floats, controls: Floats | None = None, noise: Floats | None = None
) -> dict[str, Any]:
    """Every name's value. Controls are NaN, and disturbances at their centres, unless given."""
    values: dict[str, Any] = dict(model.parameters)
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


def control_bounds(model: Model, states: Floats) -> tuple[Floats, Floats]:
    values = values_at(model, states)
    return (
        _columns((control.low for control in model.controls), values, states),
        _columns((control.high for control in model.controls), values, states),
    )


def controls_at(model: Model, states: Floats, levels: Floats) -> Floats:
    """The controls that lie `levels` (0 to 1) of the way from their lower to their upper bounds."""
    low, high = control_bounds(model, states)
    with np.errstate(all="ignore"):
        return np.minimum(low + levels * (high - low), high)


def slacks(
    model: Model, states: Floats, controls: Floats | None = None, noise: Floats | None = None
) -> Floats:
    """Each limit's slack, in its own unit. Without `controls`, limits on them are NaN."""
    values = values_at(model, states, controls, noise)
    return _columns((limit.slack for limit in model.limits), values, states)


def formulas(model: Model, states: Floats, controls: Floats, noise: Floats | None = None) -> Floats:
    """Each state's `next` or `rate`."""
    values = values_at(model, states, controls, noise)
    return _columns((state.dynamics for state in model.states), values, states)


def advance(
    model: Model, states: Floats, controls: Floats, step: float, noise: Floats | None = None
) -> Floats:
    """The states one step on; in continuous time by the classical Runge–Kutta rule."""
    first = formulas(model, states, controls, noise)
    if not model.continuous:
        return first
    with np.errstate(all="ignore"):
        second = formulas(model, states + step / 2 * first, controls, noise)
        third = formulas(model, states + step / 2 * second, controls, noise)
        fourth = formulas(model, states + step * third, controls, noise)
        return states + step / 6 * (first + 2 * (second + third) + fourth)
