"""States that only count, such as the year of a three-year quota. They take whole values."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ecoleeway.models.errors import refusal
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Limit, Model, State
from ecoleeway.models.viability.expressions import call

_MOST_VALUES, _PROBES = 1000, 256
_FRACTION = 0.381966  # No formula makes this by chance.


def with_counters(model: Model, stated: Mapping[str, bool]) -> Model:
    """Marks the states that are `stated` to be whole, and those of the rest that count."""
    whole = []
    for k, state in enumerate(model.states):
        if stated.get(state.name) and not _can_be_whole(model, state):
            raise refusal("cannot_be_whole", name=state.name, most=_MOST_VALUES)
        if stated.get(state.name, _can_be_whole(model, state) and _counts(model, k)):
            whole.append(state.name)
    if not whole:
        return model
    return replace(
        model,
        states=tuple(_made_whole(s) if s.name in whole else s for s in model.states),
        limits=tuple(_no_edge_to_near(x) if x.edge_of in whole else x for x in model.limits),
    )


def _can_be_whole(model: Model, state: State) -> bool:
    ends_are_whole = state.low.is_integer() and state.high.is_integer()
    return not model.continuous and ends_are_whole and state.high - state.low <= _MOST_VALUES


def _counts(model: Model, k: int) -> bool:
    """Whole values stay whole, and any other is moved by whole steps or set to a whole one."""
    rng, state = np.random.default_rng(0), model.states[k]
    states = rng.uniform(model.lows, model.highs, (_PROBES, len(model.states)))
    on_whole = (model.lows % 1 == 0) & (rng.random(states.shape) < 0.5)
    states = np.where(on_whole, states.round(), states)
    states[:, k] = counts = rng.integers(int(state.low), int(state.high) + 1, _PROBES)
    times = rng.integers(0, 30, _PROBES)
    controls = dynamics.controls_at(model, states, rng.random((_PROBES, model.level_count)), times)
    after = dynamics.formulas(model, states, controls, time=times)[:, k]
    if not np.isfinite(after).all() or (after % 1).any() or (after == counts).all():
        return False
    states[:, k] += _FRACTION
    with np.errstate(invalid="ignore"):
        rests = dynamics.formulas(model, states, controls, time=times)[:, k] % 1
    carried = np.isclose(rests, _FRACTION) | np.isclose(rests, 1 - _FRACTION)
    by_itself = model.inputs_of(state.dynamics) == {state.name}
    return bool((carried | (rests == 0)).all() and (carried.any() or by_itself))


def _made_whole(state: State) -> State:
    view = float(np.floor(state.view[0])), float(np.ceil(state.view[1]))
    return replace(state, whole=True, start=float(np.floor(state.start)), view=view)


def _no_edge_to_near(edge: Limit) -> Limit:
    """A count at the end of its range is in no danger, so its slack is the same all over it."""
    return replace(edge, slack=call("where", call(">=", edge.slack, 0.0), 1.0, -1.0))
