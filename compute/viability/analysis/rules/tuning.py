"""The value of a rule's parameter that gives most at a stated risk."""

from collections.abc import Callable

import numpy as np

from ecoleeway.compute.viability.analysis.rules.rule_results import chance_of, mean_of
from ecoleeway.compute.viability.jit.rule_backend import RuleBackend
from ecoleeway.models.viability.rules import Rule, reported_names

_FIRST_POINTS, _LATER_POINTS, _ZOOMS = 25, 6, 4


def best_between(low: float, high: float, score: Callable[[float], tuple[float, ...]]) -> float:
    """A scan that closes in on the highest score. Chances are steps, and may have a narrow peak."""
    scores = {value: score(value) for value in np.linspace(low, high, _FIRST_POINTS).tolist()}
    for _ in range(_ZOOMS):
        tried = sorted(scores)
        place = tried.index(max(tried, key=scores.__getitem__))
        around = tried[max(place - 1, 0)], tried[min(place + 1, len(tried) - 1)]
        scores |= {x: score(x) for x in np.linspace(*around, _LATER_POINTS + 2)[1:-1].tolist()}
    return max(sorted(scores), key=scores.__getitem__)


def tune(
    backend: RuleBackend, rule: Rule, span: tuple[float, float], aim: str, risk: float
) -> tuple[float, bool]:
    """That value, and whether it keeps to the `risk`. If none does, it is the safest."""
    row = reported_names(backend.model).index(aim)

    def score(value: float) -> tuple[float, ...]:
        backend.progress.report(0, f"Tuning “{rule.name}”")
        followed = backend.follow(rule, {str(rule.lever): value})
        gained = float(np.nan_to_num(mean_of(mean_of(followed.values[row])), nan=-np.inf))
        return min(chance_of(followed) - (1 - risk), 0), gained

    value = best_between(*span, score)
    return value, score(value)[0] >= -1e-12
