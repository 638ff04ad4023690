"""Evaluates expression trees with NumPy, in float64. Conditions are 1 where true, else 0."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ecoleeway.models.viability.expressions import ONE_ARGUMENT, Call, Expression


def _as_number(test: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: test(*operands) * 1.0


_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in (*ONE_ARGUMENT, "pow", "atan2", "hypot", "where")},
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "%": np.mod,
    "neg": np.negative,
    "min": np.minimum,
    "max": np.maximum,
    "<": _as_number(np.less),
    "<=": _as_number(np.less_equal),
    ">": _as_number(np.greater),
    ">=": _as_number(np.greater_equal),
    "==": _as_number(np.equal),
    "!=": _as_number(np.not_equal),
    "and": _as_number(np.logical_and),
    "or": _as_number(np.logical_or),
    "not": _as_number(np.logical_not),
}


def evaluate(expression: Expression, values: Mapping[str, Any]) -> Any:
    """The value of `expression`: NaN or infinite, with no warning, where it is undefined."""
    with np.errstate(all="ignore"):
        return _value(expression, values)


def _value(expression: Expression, values: Mapping[str, Any]) -> Any:
    if isinstance(expression, Call):
        operands = [_value(argument, values) for argument in expression.arguments]
        return _OPERATIONS[expression.operation](*operands)
    return values[expression] if isinstance(expression, str) else expression
