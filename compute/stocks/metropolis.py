"""One Markov chain on the posterior. Each step is a few Metropolis–Hastings moves.

1. Each τ² moves by itself, with the states held.
2. z moves with φ held, by a step that leaves a standard normal alone (Crank–Nicolson).
3. r, K, σ² and the mean of the log τ² move together with z held, so that the states follow them.
"""

import math
from typing import NamedTuple

import numpy as np

from ecoleeway.compute.runtime.compiling import compiled, shared
from ecoleeway.compute.stocks.posterior import (
    FIRST_INDEX,
    Guess,
    Problem,
    empty_guess,
    index_density,
    log_density,
    make_guess,
    to_latent,
    to_standard,
)

JOINT = FIRST_INDEX + 1
# Of the Student's t from which a leap is drawn. Its tails must be heavier than the posterior's.
_FREEDOM = 4
_WALK, _STATE_STEPS = 1.2, (1.0, 0.5, 0.15)


class Tuning(NamedTuple):
    """Near the posterior's mean `path`, and the `middle` and Cholesky `spread` of `joint_of`."""

    path: np.ndarray
    rounds: int
    middle: np.ndarray
    spread: np.ndarray
    index_steps: np.ndarray


@shared
def joint_of(phi: np.ndarray, k: int) -> float:
    if k < FIRST_INDEX:
        return float(phi[k])
    total = 0.0
    for index in range(FIRST_INDEX, len(phi)):
        total += phi[index]
    return total / (len(phi) - FIRST_INDEX)


@shared
def _accepts(random: np.random.Generator, log_ratio: float) -> bool:
    """A NaN is refused."""
    return math.log(random.random()) < log_ratio


@shared
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for k in range(len(source)):  # A slice's assignment takes seconds to compile.
        target[k] = source[k]


@shared
def _move_index_variances(
    problem: Problem, tuning: Tuning, phi: np.ndarray, u: np.ndarray, random: np.random.Generator
) -> None:
    for index in range(len(problem.logs)):
        now = phi[FIRST_INDEX + index]
        tried = now + tuning.index_steps[index] * random.standard_normal()
        gain = index_density(problem, index, tried, u) - index_density(problem, index, now, u)
        if _accepts(random, gain):
            phi[FIRST_INDEX + index] = tried


@shared
def _move_states(
    problem: Problem,
    guess: Guess,
    phi: np.ndarray,
    u: np.ndarray,
    z: np.ndarray,
    spare: np.ndarray,
    random: np.random.Generator,
) -> float:
    """Gives the density where it ends."""
    density, tried_z, tried_u = log_density(problem, phi, u), spare[0], spare[1]
    for step in _STATE_STEPS:
        kept, change = math.sqrt(1 - step * step), 0.0
        for k in range(len(z)):
            tried_z[k] = kept * z[k] + step * random.standard_normal()
            change += 0.5 * (tried_z[k] ** 2 - z[k] ** 2)
        to_latent(guess, tried_z, tried_u)
        tried = log_density(problem, phi, tried_u)
        if _accepts(random, tried - density + change):
            density = tried
            _copy(tried_z, z)
            _copy(tried_u, u)
    return density


@shared
def _propose(
    tuning: Tuning,
    phi: np.ndarray,
    leap: bool,
    tried: np.ndarray,
    spare: np.ndarray,
    random: np.random.Generator,
) -> float:
    """A step nearby or a `leap` to anywhere likely. Gives log q(back) − log q(there)."""
    now, there = spare[0], spare[1]
    if leap:
        squares = 0.0
        for _ in range(_FREEDOM):
            squares += random.standard_normal() ** 2
        size = math.sqrt(_FREEDOM / squares)
    else:
        size = _WALK * math.exp(-2 * random.random() ** 2)
    now_squared = there_squared = 0.0
    for k in range(JOINT):
        rest = joint_of(phi, k) - tuning.middle[k]
        for j in range(k):
            rest -= tuning.spread[k, j] * now[j]
        now[k] = rest / tuning.spread[k, k]
        there[k] = size * random.standard_normal() + (0 if leap else now[k])
        now_squared, there_squared = now_squared + now[k] ** 2, there_squared + there[k] ** 2
    for index in range(len(phi)):
        k, tried[index] = min(index, FIRST_INDEX), phi[index]
        for j in range(k + 1):
            tried[index] += tuning.spread[k, j] * (there[j] - now[j])
    ratio = (_FREEDOM + there_squared) / (_FREEDOM + now_squared)
    return (_FREEDOM + JOINT) / 2 * math.log(ratio) if leap else 0.0


@compiled
def run_chain(
    problem: Problem,
    tuning: Tuning,
    phi: np.ndarray,
    u: np.ndarray,
    random: np.random.Generator,
    thinning: int,
    draws: np.ndarray,
) -> None:
    """Carries on from `phi` and `u`, and fills each row of `draws` with the two.

    If `u` is NaN, it starts at the guess's middle.
    """
    guess, tried_phi = empty_guess(problem), np.zeros(len(phi))
    z, spare = np.zeros(len(u)), np.zeros((2, len(u)))
    if math.isnan(u[0]):
        make_guess(problem, phi, tuning.path, tuning.rounds, guess, u)
        to_latent(guess, z, u)
    for step in range(thinning * len(draws)):
        _move_index_variances(problem, tuning, phi, u, random)
        stretch = make_guess(problem, phi, tuning.path, tuning.rounds, guess, spare[0])
        to_standard(guess, u, z)
        density = _move_states(problem, guess, phi, u, z, spare, random) - stretch
        for leap in (True, False):
            bias, tried_u = _propose(tuning, phi, leap, tried_phi, spare, random), spare[0]
            stretch = make_guess(problem, tried_phi, tuning.path, tuning.rounds, guess, tried_u)
            to_latent(guess, z, tried_u)
            tried = log_density(problem, tried_phi, tried_u) - stretch
            if _accepts(random, tried - density + bias):
                density = tried
                _copy(tried_phi, phi)
                _copy(tried_u, u)
        _copy(phi, draws[step // thinning])
        _copy(u, draws[step // thinning][len(phi) :])
