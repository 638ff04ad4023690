"""Whether a model is linear in its controls, which spares a search for the best."""

from collections.abc import Mapping

from ecoleeway.compute.viability.probes import once_a_model
from ecoleeway.models.viability.description import Model
from ecoleeway.models.viability.expressions import Call, Expression


@once_a_model
def is_linear(model: Model) -> bool:
    """Whether at most one control acts, over a range, and the next step's slacks are linear in it.

    A step of continuous time is so short that any limit on the states is.
    """
    if len(model.acting) != 1:
        return not model.acting
    control = model.controls[model.acting[0]]
    now = _degrees(model, {control.name: 1})
    after = _degrees(model, {state.name: _degree(state.dynamics, now) for state in model.states})
    degrees = [_degree(x.slack, now) for x in model.limits if model.is_on_action(x)]
    if model.continuous:
        degrees += [after[name] for name in model.state_names]
    else:
        degrees += [_degree(x.slack, after) for x in model.limits if not model.is_on_action(x)]
    return not control.values and max(degrees) <= 1


def needs_search(model: Model) -> bool:
    """Whether sweeps optimise the controls. A list of levels will do for one that moves the states
    in proportion, and on which no limit is put.
    """
    acting = {model.controls[k].name for k in model.acting}
    return (
        model.timed
        or len(acting) > 1
        or any(model.controls[k].values for k in model.acting)
        or any(model.inputs_of(limit.slack) & acting for limit in model.limits)
        or not moves_in_a_line(model)
    )


def moves_in_a_line(model: Model) -> bool:
    """Whether every state's formula is linear in the controls."""
    degrees = _degrees(model, {control.name: 1 for control in model.controls})
    return all(_degree(state.dynamics, degrees) <= 1 for state in model.states)


def _degrees(model: Model, given: dict[str, int]) -> dict[str, int]:
    for quantity in model.quantities:
        given[quantity.name] = _degree(quantity.formula, given)
    return given


def _degree(expression: Expression, of_names: Mapping[str, int]) -> int:
    """As a polynomial: 0, 1, or more for anything else."""
    if not isinstance(expression, Call):
        return of_names.get(expression, 0) if isinstance(expression, str) else 0
    parts = [_degree(argument, of_names) for argument in expression.arguments]
    match expression.operation, parts:
        case "+" | "-" | "neg", _:
            return max(parts)
        case "*", _:
            return sum(parts)
        case ("/", [_, 0]) | ("where", [0, _, _]):
            return max(parts)
    return 2 if any(parts) else 0
