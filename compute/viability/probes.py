"""What the solvers learn about a model by evaluating it at a few hundred states."""

import itertools
from functools import cache

import numpy as np

from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Floats, Model


@cache
def _unit_probes(dimensions: int) -> Floats:
    rng = np.random.default_rng(0)
    corners = rng.integers(0, 2, (128, dimensions))
    return np.vstack([corners, rng.random((384, dimensions))])


def probe_states(model: Model) -> tuple[Floats, Floats]:
    """Fixed states, at corners of the box and within it, each with allowed controls."""
    size = len(model.states)
    unit = _unit_probes(size + len(model.controls))
    states = model.lows + unit[:, :size] * (model.highs - model.lows)
    return states, dynamics.controls_at(model, states, unit[:, size:])


def slack_scales(model: Model) -> Floats:
    """One over each slack's range in the box, which makes different limits comparable."""
    slacks = dynamics.slacks(model, *probe_states(model)).T
    finite = np.isfinite(slacks)
    ordered = np.sort(np.where(finite, slacks, np.inf), axis=1)
    places = np.outer(np.maximum(finite.sum(axis=1) - 1, 0), [0, 0.1, 0.9, 1]).astype(int)
    least, low, high, most = np.take_along_axis(ordered, places, axis=1).T
    with np.errstate(all="ignore"):
        # A slack with a pole has no useful range; its bulk has.
        spread = np.where(high > low, np.minimum(most - least, 5 * (high - low)), most - least)
        spread = np.where(spread > 0, spread, abs(least))
        return np.where(np.isfinite(spread) & (spread > 1e-200), 1 / spread, 1.0)


def neutral_levels(model: Model) -> Floats:
    """The level at which each control is zero, or its middle where zero is not allowed."""
    low, high = dynamics.control_bounds(model, model.start)
    with np.errstate(all="ignore"):
        levels = low / (low - high)
    return np.where((levels >= 0) & (levels <= 1), levels, 0.5)


def control_levels(model: Model, count: int, with_neutral: bool = True) -> Floats:
    """Every combination of `count` even levels a control, gentlest first."""
    even = np.linspace(0, 1, count)
    each = [
        sorted({*even, neutral} if with_neutral else even, key=lambda level: abs(level - neutral))
        for neutral in neutral_levels(model)
    ]
    return np.array(list(itertools.product(*each)))


def steady_speeds(model: Model) -> dict[int, float]:
    """The states that controls alone move, the same way everywhere, and their greatest speeds."""
    states, _ = probe_states(model)
    speeds = np.zeros(len(model.states))
    steady = np.ones(len(model.states), bool)
    for level in (0.0, 1.0):
        controls = dynamics.controls_at(model, states, np.full(len(model.controls), level))
        change = dynamics.formulas(model, states, controls) - (0 if model.continuous else states)
        with np.errstate(all="ignore"):
            steady &= np.ptp(change, axis=0) <= 1e-12 * (model.highs - model.lows)
        speeds = np.maximum(speeds, abs(change[0]))
    return {k: float(speeds[k]) for k in range(len(speeds)) if steady[k] and speeds[k] > 0}


def undefined_step_note(model: Model, state: Floats) -> str:
    """Says which formula gives NaN or infinity at `state` or just after it."""
    states = np.broadcast_to(state, (5, len(state)))
    controls = dynamics.controls_at(model, states, np.linspace(0, 1, 5)[:, None])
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
    subject = f"{culprits[0]} gives" if culprits else "A later step gives"
    return f"{subject} NaN or infinity, for example from {where}. Such steps count as not viable."
