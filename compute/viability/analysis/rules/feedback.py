"""A flexible policy whose numbers can be searched for: a curve of each state that is seen, summed.

Each control's level is a weighted sum of 1, the time, and ramps that rise from 0 to 1 between
the knots of each state. Its names contain spaces, which no user's name can.
"""

from collections.abc import Iterator
from functools import partial, reduce

import numpy as np

from ecoleeway.models.viability.description import Floats, Model
from ecoleeway.models.viability.expressions import TIME, Expression, call
from ecoleeway.models.viability.rules import Rule, allowed

_MOST_RAMPS, _MOST_RAMP_WEIGHTS = 4, 24


def _ramps_of_a_state(model: Model) -> int:
    return min(_MOST_RAMP_WEIGHTS // max(len(model.states) * len(model.controls), 1), _MOST_RAMPS)


def _signs(model: Model) -> list[str]:
    """What each ramp is of."""
    return [TIME, *np.repeat(model.state_names, _ramps_of_a_state(model)).tolist()]


def _terms(model: Model, control: int) -> Iterator[Expression]:
    yield f"level {control}"
    for k, sign in enumerate(_signs(model)):
        rise = call("*", call("-", sign, f"foot {k}"), f"slope {k}")
        yield call("*", f"weight {k} of {control}", call("min", call("max", rise, 0.0), 1.0))


def feedback_rule(model: Model) -> Rule:
    formulas = []
    for k, control in enumerate(model.controls):
        level = reduce(partial(call, "+"), _terms(model, k))
        wanted = call("+", control.low, call("*", level, call("-", control.high, control.low)))
        formulas.append(allowed(wanted, control))
    return Rule("", tuple(formulas))


class Ramps:
    """Laid over examples of the `times` and the states `seen`, each across an equal share."""

    def __init__(self, model: Model, times: Floats, seen: Floats) -> None:
        count = _ramps_of_a_state(model)
        knots = np.quantile(seen, np.linspace(0.01, 0.99, count + 1), axis=0).T
        self._feet = np.append(times.min(), knots[:, :-1])
        widths = np.append(np.ptp(times), np.diff(knots))
        self._slopes = np.divide(1, widths, out=np.zeros_like(widths), where=widths > 0)
        signs = np.column_stack([times, seen.repeat(count, axis=1)])
        ramps = ((signs - self._feet) * self._slopes).clip(0, 1)
        self.terms = np.column_stack([np.ones(len(times)), ramps])

    def levers(self, weights: Floats) -> dict[str, float]:
        """For `feedback_rule`, from `weights` by term and control."""
        levers: dict[str, float] = {}
        for k, (foot, slope) in enumerate(zip(self._feet, self._slopes, strict=True)):
            levers |= {f"foot {k}": float(foot), f"slope {k}": float(slope)}
        for control, (level, *rest) in enumerate(weights.T.tolist()):
            levers[f"level {control}"] = level
            levers |= {f"weight {k} of {control}": weight for k, weight in enumerate(rest)}
        return levers


def steady_levers(model: Model, levels: Floats) -> dict[str, float]:
    """Those with which `feedback_rule` holds each control at its level, whatever is seen."""
    flat = Ramps(model, np.zeros(1), np.zeros((1, len(model.states))))
    weights = np.zeros((flat.terms.shape[1], len(levels)))
    weights[0] = levels
    return flat.levers(weights)
