"""What the solvers learn about a model by evaluating it at a few hundred states."""

from collections.abc import Callable
from functools import cache, wraps
from typing import NamedTuple, TypeVar, cast

import numpy as np

from ecoleeway.models.messages import Message
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Floats, Model

_LATEST = 30
Learnt = TypeVar("Learnt")


def once_a_model(work: Callable[[Model], Learnt]) -> Callable[[Model], Learnt]:
    """Keeps the answer with the model, which cannot be hashed. Callers must not change it."""

    @wraps(work)
    def kept(model: Model) -> Learnt:
        if (key := f"{work.__module__}.{work.__name__}") not in vars(model):
            vars(model)[key] = work(model)
        return cast(Learnt, vars(model)[key])

    return kept


class Probes(NamedTuple):
    states: Floats
    levels: Floats
    controls: Floats
    times: Floats


@cache
def _unit_probes(dimensions: int) -> Floats:
    rng = np.random.default_rng(0)
    corners = rng.integers(0, 2, (128, dimensions))
    return np.vstack([corners, rng.random((384, dimensions))])


def probe(model: Model, useful: Floats | None = None, levels: Floats | None = None) -> Probes:
    """Fixed states, at corners of the box and within it, each with an action and a time.

    The actions are `levels`, or else spread over the `useful` ones, or else over all.
    """
    size = len(model.states)
    unit = _unit_probes(size + model.level_count)
    states, times = model.in_box(unit[:, :size]), np.resize(np.arange(_LATEST + 1.0), len(unit))
    if levels is None:
        levels = unit[:, size:]
        levels = levels if useful is None else useful[0] + levels * (useful[1] - useful[0])
    return Probes(states, levels, dynamics.controls_at(model, states, levels, times), times)


def slack_scales(model: Model, useful: Floats) -> Floats:
    """One over each slack's range in the box, which makes different limits comparable."""
    at = probe(model, useful)
    slacks = dynamics.slacks(model, at.states, at.controls, time=at.times).T
    finite = np.isfinite(slacks)
    ordered = np.sort(np.where(finite, slacks, np.inf), axis=1)
    places = np.outer(np.maximum(finite.sum(axis=1) - 1, 0), [0, 0.1, 0.9, 1]).astype(int)
    least, low, high, most = np.take_along_axis(ordered, places, axis=1).T
    with np.errstate(all="ignore"):
        # A slack with a pole has no useful range; its bulk has.
        spread = np.where(high > low, np.minimum(most - least, 5 * (high - low)), most - least)
        spread = np.where(spread > 0, spread, abs(least))
        return np.where(np.isfinite(spread) & (spread > 1e-200), 1 / spread, 1.0)


@once_a_model
def steady_speeds(model: Model) -> dict[int, float]:
    """The states that controls alone move, the same way everywhere, and their greatest speeds."""
    speeds = np.zeros(len(model.states))
    steady = np.array([not state.whole for state in model.states])
    for level in (0.0, 1.0):
        at = probe(model, levels=np.full(model.level_count, level))
        change = dynamics.formulas(model, at.states, at.controls, time=at.times)
        change -= 0 if model.continuous else at.states
        with np.errstate(all="ignore"):
            steady &= np.ptp(change, axis=0) <= 1e-12 * (model.highs - model.lows)
        speeds = np.maximum(speeds, abs(change[0]))
    return {k: float(speeds[k]) for k in range(len(speeds)) if steady[k] and speeds[k] > 0}


def undefined_step_note(model: Model, state: Floats) -> Message:
    """Says which formula gives NaN or infinity at `state` or just after it."""
    states = np.broadcast_to(state, (5, len(state)))
    controls = dynamics.controls_at(model, states, np.linspace(0, np.ones(model.level_count), 5))
    formulas = dynamics.formulas(model, states, controls)
    culprits = [
        f"The {kind} '{item.name}'"
        for kind, items, values in (
            ("formula of", model.states, formulas),
            ("limit", model.limits, dynamics.slacks(model, states, controls)),
        )
        for item, column in zip(items, values.T, strict=True)
        if not np.isfinite(column).all()
    ]
    where = ", ".join(f"{n} = {v:.4g}" for n, v in zip(model.state_names, state, strict=True))
    return Message("undefined_step", culprit=[*culprits, "A later step"][0], where=where)
