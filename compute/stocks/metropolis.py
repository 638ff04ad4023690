"""One Markov chain on the posterior. Each step is a few Metropolis–Hastings moves.

1. Each τ² moves by itself, with the states held.
2. z moves with φ held, by a step that leaves a standard normal alone (Crank–Nicolson).
3. r, K, σ² and the mean of the log τ² move together with z held, so that the states follow them.

z is by the guess of an anchor that each step picks at random. A leap of the third kind may go to
another anchor, which is picked in the same way, so that their weights cancel.
"""

import math
from typing import NamedTuple

import numpy as np

from ecoleeway.compute.runtime.compiling import compiled, shared
from ecoleeway.compute.stocks.posterior import (
    FIRST_INDEX,
    JOINT,
    Guess,
    Problem,
    empty_guess,
    index_density,
    log_density,
    make_guess,
    to_latent,
    to_standard,
)

# Of the Student's t from which a leap is drawn. Its tails must be heavier than the posterior's.
_FREEDOM = 4
_WALK, _STATE_STEPS = 1.2, (1.0, 0.5, 0.15)


class Tuning(NamedTuple):
    """The fields of `Anchor`, each stacked, and the `rounds` that a guess takes."""

    paths: np.ndarray
    emptied: np.ndarray
    middles: np.ndarray
    spreads: np.ndarray
    index_steps: np.ndarray
    weights: np.ndarray
    rounds: int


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
def _pick(weights: np.ndarray, random: np.random.Generator) -> int:
    """The `weights` add up to 1."""
    rest = random.random()
    for k in range(len(weights) - 1):
        rest -= weights[k]
        if rest < 0:
            return k
    return len(weights) - 1


@shared
def _guess_at(
    problem: Problem, tuning: Tuning, anchor: int, phi: np.ndarray, guess: Guess, spare: np.ndarray
) -> float:
    path, emptied = tuning.paths[anchor], tuning.emptied[anchor]
    return make_guess(problem, phi, path, emptied, tuning.rounds, guess, spare)


@shared
def _move_index_variances(
    problem: Problem, steps: np.ndarray, phi: np.ndarray, u: np.ndarray, random: np.random.Generator
) -> None:
    for index in range(len(problem.logs)):
        now = phi[FIRST_INDEX + index]
        tried = now + steps[index] * random.standard_normal()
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
    origin: int,
    target: int,
    phi: np.ndarray,
    leap: bool,
    tried: np.ndarray,
    spare: np.ndarray,
    random: np.random.Generator,
) -> float:
    """A step nearby or a `leap` to anywhere likely for the `target` anchor.

    Gives log q(back) − log q(there).
    """
    now, there = spare[0], spare[1]
    if leap:
        squares = 0.0
        for _ in range(_FREEDOM):
            squares += random.standard_normal() ** 2
        size = math.sqrt(_FREEDOM / squares)
    else:
        size = _WALK * math.exp(-2 * random.random() ** 2)
    middles, spreads = tuning.middles, tuning.spreads
    now_squared = there_squared = widening = 0.0
    for k in range(JOINT):
        rest = joint_of(phi, k) - joint_of(middles[origin], k)
        for j in range(k):
            rest -= spreads[origin, k, j] * now[j]
        now[k] = rest / spreads[origin, k, k]
        there[k] = size * random.standard_normal() + (0 if leap else now[k])
        now_squared, there_squared = now_squared + now[k] ** 2, there_squared + there[k] ** 2
        widening += math.log(spreads[target, k, k] / spreads[origin, k, k])
    for index in range(len(phi)):
        k = min(index, FIRST_INDEX)
        tried[index] = phi[index] + middles[target, index] - middles[origin, index]
        for j in range(k + 1):
            tried[index] += spreads[target, k, j] * there[j] - spreads[origin, k, j] * now[j]
    ratio = (_FREEDOM + there_squared) / (_FREEDOM + now_squared)
    return (_FREEDOM + JOINT) / 2 * math.log(ratio) + widening if leap else 0.0


@compiled
def run_chain(
    problem: Problem,
    tuning: Tuning,
    phi: np.ndarray,
    u: np.ndarray,
    first: int,
    random: np.random.Generator,
    thinning: int,
    draws: np.ndarray,
) -> float:
    """Carries on from `phi` and `u`, and fills each row of `draws` with the two.

    If `u` is NaN, it starts at the middle of the `first` anchor's guess. Gives the mean log density
    of φ and z, which tells roughly how much of the posterior lies where the chain has been.
    """
    guess, tried_phi = empty_guess(problem), np.zeros(len(phi))
    z, spare = np.zeros(len(u)), np.zeros((2, len(u)))
    if math.isnan(u[0]):
        _guess_at(problem, tuning, first, phi, guess, u)
        to_latent(guess, z, u)
    total = 0.0
    for step in range(thinning * len(draws)):
        anchor = _pick(tuning.weights, random)
        _move_index_variances(problem, tuning.index_steps[anchor], phi, u, random)
        stretch = _guess_at(problem, tuning, anchor, phi, guess, spare[0])
        to_standard(guess, u, z)
        density = _move_states(problem, guess, phi, u, z, spare, random) - stretch
        for leap in (True, False):
            target, tried_u = _pick(tuning.weights, random) if leap else anchor, spare[0]
            bias = _propose(tuning, anchor, target, phi, leap, tried_phi, spare, random)
            stretch = _guess_at(problem, tuning, target, tried_phi, guess, tried_u)
            to_latent(guess, z, tried_u)
            tried = log_density(problem, tried_phi, tried_u) - stretch
            if _accepts(random, tried - density + bias):
                density, anchor = tried, target
                _copy(tried_phi, phi)
                _copy(tried_u, u)
        total += density
        _copy(phi, draws[step // thinning])
        _copy(u, draws[step // thinning][len(phi) :])
    return total / max(thinning * len(draws), 1)
