"""Where in its range each control is of use, and the levels that solvers try first.

Users give ranges far wider than any limit allows. Scales, scans and random moves are therefore
laid over the useful levels, so that widening a range changes none of them. That is only a guide:
every search still reaches a control's ends.
"""

import itertools
import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ecoleeway.compute.viability.linearity import is_linear, moves_in_a_line, needs_search
from ecoleeway.compute.viability.probes import Probes, once_a_model, probe
from ecoleeway.compute.viability.turns import turning_levels
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Floats, Model

_ROUNDS, _PADDING, _FEW = 4, 0.1, 4
# In continuous time, a useful control moves a state at most this much faster than it drifts.
_TIMES_THE_DRIFT = 8
# A gentle control moves a state by at most this share of its range in a sweep.
_GENTLE = 0.3
_MOST_STEADY_TRIES = 27
_FEWEST_INTERVALS, _MOST_INTERVALS, _MOST_LANDMARKS = 8, 64, 9


@once_a_model
def neutral_levels(model: Model) -> Floats:
    """The level at which each control is zero, or else its middle, or its least listed value."""
    if not model.controls:
        return np.zeros(1)
    low, high = dynamics.control_bounds(model, model.start)
    nearest = dynamics.levels_of(model, model.start, np.zeros(len(model.controls)))
    listed = np.array([bool(control.values) for control in model.controls])
    return np.where(listed | ((low <= 0) & (high >= 0) & (low < high)), nearest, 0.5)


class Survey(NamedTuple):
    """`useful` has two rows, each control's least and most useful level. A scan of them needs so
    many `intervals`. `landmarks` are levels of every control, one of them at a turn of its effect.
    """

    useful: Floats
    intervals: int
    landmarks: tuple[tuple[float, ...], ...]


@once_a_model
def survey_controls(model: Model) -> Survey:
    # In continuous time, a nudge is one that is not much faster than the drift.
    time = _GENTLE / (_TIMES_THE_DRIFT * drift_speed(model) or math.inf) if model.continuous else 1
    if time and is_gentle(model, time):
        return Survey(np.repeat([[0.0], [1.0]], model.level_count, axis=1), _FEWEST_INTERVALS, ())
    useful, neutral = _levels_that_keep_limits(model), neutral_levels(model)
    intervals, landmarks = _FEWEST_INTERVALS, []
    for k in model.acting:
        straight = model.controls[k].values or (is_linear(model) and moves_in_a_line(model))
        if straight or not (turns := turning_levels(model, k, useful, neutral)):
            continue
        # Beyond its outer turns every effect only rises or falls, which needs no scan.
        low, high = min(own[0] for own in turns), max(own[-1] for own in turns)
        useful[:, k] = np.clip([1.5 * low - 0.5 * high, 1.5 * high - 0.5 * low], *useful[:, k])
        nearest = min(np.diff(own).min() for own in turns)
        intervals = max(intervals, math.ceil(2 * np.ptp(useful[:, k]) / nearest))
        for level in max(turns, key=len)[:_MOST_LANDMARKS]:
            landmarks.append(tuple(np.where(np.arange(len(neutral)) == k, level, neutral)))
    return Survey(useful, min(intervals, _MOST_INTERVALS), tuple(landmarks))


def _levels_that_keep_limits(model: Model) -> Floats:
    """The least and the most level of any action seen to keep a step's limits."""
    whole = useful = np.array([[0.0], [1.0]]).repeat(model.level_count, axis=1)
    free = [k for k in model.acting if not model.controls[k].values]
    neutral = neutral_levels(model)
    for turn in range(_ROUNDS if free else 0):
        levels = probe(model, useful).levels
        if turn == 0:  # Windows of any narrowness near doing nothing.
            levels = neutral + (levels - neutral) * _shrinking(*levels.shape)
        kept = _keeps_limits(model, probe(model, levels=levels))
        if kept.sum() < (_FEW if turn else 1):
            break
        low, high = levels[kept].min(axis=0), levels[kept].max(axis=0)
        # The fewer the actions seen, the less their span says.
        padding = (high - low) * max(_PADDING if turn else 1.0, _FEW / kept.sum())
        if turn == 0:
            padding = np.maximum(padding, max(abs(levels[kept] - neutral).max() / kept.sum(), 1e-9))
        before, useful = useful, whole.copy()
        useful[:, free] = np.clip([low - padding, high + padding], 0, 1)[:, free]
        if turn > 0 and np.allclose(
            useful, before, rtol=0, atol=0.2 * np.ptp(before, axis=0).min()
        ):
            break
    return useful


@cache
def _shrinking(count: int, controls: int) -> Floats:
    rng = np.random.default_rng(1)
    alike = rng.random((count, 1)) < 0.5
    powers = np.where(alike, rng.random((count, 1)), rng.random((count, controls)))
    return np.asarray(10.0 ** np.minimum(1.5 - 7.5 * powers, 0))


def _keeps_limits(model: Model, at: Probes) -> np.ndarray:
    """Of the limits that controls move in a step."""
    controls = {control.name for control in model.controls}
    moved = {s.name for s in model.states if model.inputs_of(s.dynamics) & controls}
    now = [bool(model.inputs_of(limit.slack) & controls) for limit in model.limits]
    after = dynamics.formulas(model, at.states, at.controls, time=at.times)
    kept = (dynamics.slacks(model, at.states, at.controls, time=at.times)[:, now] >= 0).all(axis=1)
    if model.continuous:
        drift = drift_speed(model) or math.inf
        speeds = abs(after / (model.highs - model.lows)).max(axis=1)
        return np.asarray(kept & (speeds <= _TIMES_THE_DRIFT * drift))
    later = [
        not model.is_on_action(limit) and bool(model.inputs_of(limit.slack) & moved)
        for limit in model.limits
    ]
    reached = dynamics.slacks(model, after, time=at.times + 1)[:, later]
    return np.asarray(kept & (reached >= 0).all(axis=1))


@once_a_model
def drift_speed(model: Model) -> float:
    """In continuous time, how fast states cross the box if nothing is done."""
    at = probe(model, levels=neutral_levels(model))
    rates = dynamics.formulas(model, at.states, at.controls, time=at.times)
    speeds = abs(rates / (model.highs - model.lows)).max(axis=1)
    return float(np.percentile(np.nan_to_num(speeds, posinf=0), 95))


def is_gentle(model: Model, held: float) -> bool:
    """Whether the one control, held for this time, only nudges the states.

    Then its best level is nearly always one of a few even ones.
    """
    return _strength(model) * held <= _GENTLE


@once_a_model
def _strength(model: Model) -> float:
    """The most that it moves a state in unit time, as a share of that state's range."""
    if needs_search(model):
        return math.inf
    ends = [probe(model, levels=np.full(model.level_count, level)) for level in (0.0, 1.0)]
    low, high = (dynamics.formulas(model, at.states, at.controls) for at in ends)
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(abs(high - low) / (model.highs - model.lows)).max())


def even_levels(
    model: Model, count: int, useful: Floats | None = None, idle_too: bool = False
) -> list[Floats]:
    """For each control: its listed values, or `count` even levels, or its neutral one if idle."""
    each = [np.array([level]) for level in neutral_levels(model)]
    for k in range(len(model.controls)) if idle_too else model.acting:
        low, high = (0, 1) if useful is None else useful[:, k]
        listed = len(model.controls[k].values)
        each[k] = np.linspace(0, 1, listed) if listed else np.linspace(low, high, count)
    return each


def control_levels(model: Model, count: int, useful: Floats | None = None) -> Floats:
    """Every combination of `even_levels`, the ends and the neutral levels, gentlest first."""
    own = even_levels(model, count, useful), even_levels(model, 2), neutral_levels(model)
    each = [
        sorted({*levels, *ends, neutral}, key=lambda level: abs(level - neutral))
        for levels, ends, neutral in zip(*own, strict=True)
    ]
    return np.array(list(itertools.product(*each)))


@once_a_model
def extreme_levels(model: Model) -> Floats:
    """Doing nothing, and the controls' ends: in every combination, or if many, one at a time."""
    each, neutral = even_levels(model, 2), neutral_levels(model)
    if math.prod(len({*own, level}) for own, level in zip(each, neutral, strict=True)) <= (
        _MOST_STEADY_TRIES
    ):
        return control_levels(model, 2)
    alone = np.eye(model.level_count, dtype=bool)[model.acting]
    rows = [neutral, *(np.where(own, end, neutral) for end in (0.0, 1.0) for own in alone)]
    rows += [np.where(alone.any(axis=0), end, neutral) for end in (0.0, 1.0)]
    return np.array(list(dict.fromkeys(map(tuple, rows))))
