"""Makes a policy safer by trying it in futures whose parameters and states it does not know."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ecoleeway.compute.viability.analysis.rules.feedback import Ramps, steady_levers
from ecoleeway.compute.viability.analysis.rules.tuning import best_between
from ecoleeway.compute.viability.controls import survey_controls
from ecoleeway.compute.viability.jit.rule_backend import Followed, RuleBackend
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Floats

# A search takes fewer futures the longer each is.
_STEPS_OF_A_TRIAL, _FEWEST_FUTURES = 75_000, 200
_EXAMPLES, _TRIALS_A_WEIGHT, _MOST_TRIALS = 300, 20, 400
_FIRST_STEP, _LEAST_SPREAD = 0.25, 0.05


class Conduct(NamedTuple):
    """Examples of what a policy saw, and the levels of the controls that it then applied."""

    times: Floats
    seen: Floats
    levels: Floats


def conduct_in(followed: Followed, trial: RuleBackend) -> Conduct:
    """In some of the futures in which it broke the fewest limits."""
    model, timing, worlds = trial.model, trial.timing, trial.worlds
    futures = np.argsort(followed.broken.sum(axis=0), kind="stable")[:_EXAMPLES]
    values, count = followed.values[..., futures].T.astype(float), len(model.states)
    states, controls = values[..., :count], values[..., count : count + len(model.controls)]
    seen = states * worlds.factors[futures] + worlds.offsets[futures]
    times = np.broadcast_to(np.arange(seen.shape[1]) * timing.held, seen.shape[:2])
    low, high = dynamics.control_bounds(model, seen, times)
    with np.errstate(all="ignore"):
        levels = np.nan_to_num((controls - low) / (high - low)).clip(0, 1)
    defined = np.isfinite(seen).all(axis=-1)
    return Conduct(times[defined], seen[defined], levels[defined])


def _safety(trial: RuleBackend, levers: Mapping[str, float], futures: int) -> float:
    """The chance. Of two that are equal, that which breaks fewer limits is a shade higher."""
    trial.progress.report(0, "Looking for the safest policy")
    broken = trial.broken_by(trial.rules[-1], levers, futures)
    return float(1 - broken.any(axis=0).mean() - broken.mean() / (broken.shape[1] + 1))


def _futures_to_search(trial: RuleBackend) -> int:
    return max(_STEPS_OF_A_TRIAL // trial.timing.steps, _FEWEST_FUTURES)


def safest_steady(trial: RuleBackend) -> dict[str, float]:
    """Control by control. Where what is seen misleads, holding still can beat reacting."""
    useful = survey_controls(trial.model).useful[:, : len(trial.model.controls)]
    levels = useful.mean(axis=0)

    def score(control: int, level: float) -> tuple[float, ...]:
        levels[control] = level
        return (_safety(trial, steady_levers(trial.model, levels), _futures_to_search(trial)),)

    for control, (low, high) in enumerate(useful.T):
        levels[control] = best_between(low, high, partial(score, control))
    return steady_levers(trial.model, levels)


def refined(trial: RuleBackend, conducts: Sequence[Conduct]) -> dict[str, float] | None:
    """Levers of the feedback rule, which starts as the safest of its likenesses to the `conducts`.

    None if no state in any of them is defined.
    """
    from scipy.optimize import minimize

    futures, starts = _futures_to_search(trial), []
    for conduct in (one for one in conducts if len(one.times)):
        ramps = Ramps(trial.model, conduct.times, conduct.seen)
        weights = np.linalg.lstsq(ramps.terms, conduct.levels, rcond=1e-6)[0].astype(float)
        starts.append((_safety(trial, ramps.levers(weights), futures), ramps, weights, conduct))
    if not starts:
        return None
    _, ramps, weights, conduct = max(starts, key=lambda start: start[0])
    directions, sizes = _directions(ramps.terms), _step_sizes(conduct.levels)

    def levers_at(steps: Floats) -> dict[str, float]:
        return ramps.levers(weights + directions @ steps.reshape(weights.shape) * sizes)

    simplex = np.vstack([np.zeros(weights.size), np.eye(weights.size)])
    most = min(_TRIALS_A_WEIGHT * weights.size, _MOST_TRIALS)
    found = minimize(
        lambda steps: -_safety(trial, levers_at(steps), futures),
        simplex[0],
        method="Nelder-Mead",
        options={"initial_simplex": simplex, "maxfev": most, "xatol": 0.01, "adaptive": True},
    )
    return levers_at(found.x)


def _directions(terms: Floats) -> Floats:
    """Changes of the weights that move the levels about equally, and in unrelated ways."""
    moments = terms.T @ terms / len(terms) + _LEAST_SPREAD**2 * np.eye(terms.shape[1])
    return np.asarray(np.linalg.inv(np.linalg.cholesky(moments)).T)


def _step_sizes(levels: Floats) -> Floats:
    """By control, towards the middle of its range. One that is used near an end moves little."""
    usual = levels.mean(axis=0)
    room = np.maximum(np.minimum(usual, 1 - usual), levels.std(axis=0)).clip(min=0.01)
    return np.asarray(_FIRST_STEP * np.where(usual < 0.5, room, -room))
