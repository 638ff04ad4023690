"""The posterior density of the state-space production model, and a Gaussian guess at its states.

The parameters φ are the logarithms of r, K, σ² and each index's τ². The latent values u are each
year's x = log P, then each index's a = log(qK). Given φ, u is nearly Gaussian. Linearising the
dynamics gives it a precision L·Lᵀ that is tridiagonal in x with a border for a, so that

    u = L⁻ᵀ·(centre + z)

makes z nearly standard normal whatever φ is. The guess decides only how quickly chains mix.
"""

import math
from typing import NamedTuple

import numpy as np

from ecoleeway.compute.runtime.compiling import shared
from ecoleeway.models.stocks.production import LEAST_SHARE

LOG_R, LOG_K, PROCESS, FIRST_INDEX = range(4)
JOINT = FIRST_INDEX + 1
_LOG_LEAST = math.log(LEAST_SHARE)
_LOWEST, _HIGHEST, _LUCKIEST = _LOG_LEAST - 1, 1.5, 1.3


class Problem(NamedTuple):
    """`logs` and `error_variances` are by index and year, with NaN in `logs` for a gap.

    The first three priors are a logarithm's mean and deviation, and the others as in `Priors`.
    """

    catches: np.ndarray
    logs: np.ndarray
    error_variances: np.ndarray
    r_prior: tuple[float, float]
    k_prior: tuple[float, float]
    start_prior: tuple[float, float]
    process_prior: tuple[float, float]
    observation_prior: tuple[float, float]
    shape: float


class Guess(NamedTuple):
    """L by its parts: `diagonal` and `below` for x, `border` and `corner` for a."""

    weights: np.ndarray
    diagonal: np.ndarray
    below: np.ndarray
    border: np.ndarray
    corner: np.ndarray
    centre: np.ndarray


@shared
def empty_guess(problem: Problem) -> Guess:
    indices, years = problem.logs.shape
    return Guess(
        np.zeros((indices, years)),
        np.zeros(years),
        np.zeros(years),
        np.zeros((indices, years)),
        np.zeros((indices, indices)),
        np.zeros(years + indices),
    )


@shared
def _growth(x: float, share: float, r: float, shape: float) -> tuple[float, float]:
    """Next year's P before the catch, and its slope in x."""
    if shape == 1:
        return share * (1 - r * x), share * (1 - r * x - r)
    crowding, rate = share if shape == 2 else math.exp((shape - 1) * x), r / (shape - 1)
    return share * (1 + rate * (1 - crowding)), share * (1 + rate * (1 - shape * crowding))


@shared
def _log_gamma_prior(log_variance: float, prior: tuple[float, float]) -> float:
    return -prior[0] * log_variance - prior[1] * math.exp(-log_variance)


@shared
def index_density(problem: Problem, index: int, log_variance: float, u: np.ndarray) -> float:
    """The logarithm of all that depends on one index's τ²."""
    years, own = len(problem.catches), math.exp(log_variance)
    total, last, log_last = _log_gamma_prior(log_variance, problem.observation_prior), 0.0, 0.0
    for t in range(years):
        if not math.isnan(problem.logs[index, t]):
            variance = own + problem.error_variances[index, t]
            if variance != last:
                last, log_last = variance, math.log(variance)
            miss = problem.logs[index, t] - u[years + index] - u[t]
            total -= 0.5 * (miss * miss / variance + log_last)
    return total


@shared
def log_density(problem: Problem, phi: np.ndarray, u: np.ndarray) -> float:
    years, variance = len(problem.catches), math.exp(phi[PROCESS])
    r, per_capacity = math.exp(phi[LOG_R]), math.exp(-phi[LOG_K])
    first = variance + problem.start_prior[1] ** 2
    squares = ((phi[LOG_R] - problem.r_prior[0]) / problem.r_prior[1]) ** 2
    squares += ((phi[LOG_K] - problem.k_prior[0]) / problem.k_prior[1]) ** 2
    squares += (u[0] - problem.start_prior[0]) ** 2 / first
    for t in range(years - 1):
        grown, _ = _growth(u[t], math.exp(u[t]), r, problem.shape)
        expected = math.log(max(grown - problem.catches[t] * per_capacity, LEAST_SHARE))
        squares += (u[t + 1] - expected) ** 2 / variance
    total = -0.5 * (squares + math.log(first) + (years - 1) * phi[PROCESS])
    for index in range(len(problem.logs)):
        total += index_density(problem, index, phi[FIRST_INDEX + index], u)
    return total + _log_gamma_prior(phi[PROCESS], problem.process_prior)


@shared
def make_guess(
    problem: Problem,
    phi: np.ndarray,
    path: np.ndarray,
    emptied: np.ndarray,
    rounds: int,
    guess: Guess,
    u: np.ndarray,
) -> float:
    """Fills `guess` by Gauss–Newton `rounds` from `path`, and gives log det L. It spoils `u`.

    A year that is `emptied` is taken to start from the least share, whatever went before.
    """
    indices, years = problem.logs.shape
    for index in range(indices):
        own = math.exp(phi[FIRST_INDEX + index])
        for t in range(years):
            missing = math.isnan(problem.logs[index, t])
            guess.weights[index, t] = (
                0 if missing else 1 / (own + problem.error_variances[index, t])
            )
    for t in range(years):
        u[t] = path[t]
    for done in range(rounds):
        if done:
            for k in range(len(u)):
                u[k] = 0
            to_latent(guess, u, u)
        _linearise(problem, phi, u, emptied, guess)
        _factorise(guess)
    log_determinant = 0.0
    for t in range(years):
        log_determinant += math.log(guess.diagonal[t])
    for index in range(indices):
        log_determinant += math.log(guess.corner[index, index])
    return log_determinant


@shared
def _linearise(
    problem: Problem, phi: np.ndarray, u: np.ndarray, emptied: np.ndarray, guess: Guess
) -> None:
    """Puts the precision in L's place, and the precision times the mean in `centre`."""
    indices, years = problem.logs.shape
    r, per_capacity = math.exp(phi[LOG_R]), math.exp(-phi[LOG_K])
    precision = math.exp(-phi[PROCESS])
    guess.diagonal[0] = 1 / (1 / precision + problem.start_prior[1] ** 2)
    guess.centre[0] = guess.diagonal[0] * problem.start_prior[0]
    next_x = min(max(u[0], _LOWEST), _HIGHEST)
    next_share = math.exp(next_x)
    for t in range(years - 1):
        x, share = next_x, next_share
        next_x = min(max(u[t + 1], _LOWEST), _HIGHEST)
        next_share = math.exp(next_x)
        slope, offset = 0.0, _LOG_LEAST
        if not emptied[t + 1]:
            grown, rise = _growth(x, share, r, problem.shape)
            left = grown - problem.catches[t] * per_capacity
            # Near a collapse, what is left is a small difference of large numbers, and may be
            # negative. So its logarithm is expanded about a value near next year's share.
            about = min(max(left, next_share / _LUCKIEST), next_share * _LUCKIEST)
            slope = rise / about
            offset = math.log(about) + left / about - 1 - slope * x
        guess.diagonal[t] += precision * slope * slope
        guess.centre[t] -= precision * slope * offset
        guess.diagonal[t + 1], guess.centre[t + 1] = precision, precision * offset
        guess.below[t + 1] = -precision * slope
    for index in range(indices):
        guess.corner[index, index] = guess.centre[years + index] = 0
        for t in range(years):
            weight = guess.weights[index, t]
            if weight > 0:
                guess.diagonal[t] += weight
                guess.corner[index, index] += weight
                guess.centre[t] += weight * problem.logs[index, t]
                guess.centre[years + index] += weight * problem.logs[index, t]


@shared
def _factorise(guess: Guess) -> None:
    """Cholesky's, in place, with the forward substitution of `centre`."""
    indices, years = guess.border.shape
    diagonal, below, border, corner, centre = guess[1:]
    for t in range(years):
        before = max(t - 1, 0)
        below[t] = below[t] / diagonal[before] if t else 0
        diagonal[t] = math.sqrt(diagonal[t] - below[t] ** 2)
        scale = 1 / diagonal[t]
        centre[t] = (centre[t] - below[t] * centre[before]) * scale
        for i in range(indices):
            carried = below[t] * border[i, before] if t else 0
            border[i, t] = (guess.weights[i, t] - carried) * scale
    for i in range(indices):
        for j in range(i + 1):
            entry = corner[i, i] if i == j else 0.0
            for t in range(years):
                entry -= border[i, t] * border[j, t]
            for k in range(j):
                entry -= corner[i, k] * corner[j, k]
            corner[i, j] = math.sqrt(entry) if i == j else entry / corner[j, j]
        rest = centre[years + i]
        for t in range(years):
            rest -= border[i, t] * centre[t]
        for k in range(i):
            rest -= corner[i, k] * centre[years + k]
        centre[years + i] = rest / corner[i, i]


@shared
def to_latent(guess: Guess, z: np.ndarray, u: np.ndarray) -> None:
    """`u` may be `z` itself."""
    indices, years = guess.border.shape
    for i in range(indices - 1, -1, -1):
        rest = guess.centre[years + i] + z[years + i]
        for k in range(i + 1, indices):
            rest -= guess.corner[k, i] * u[years + k]
        u[years + i] = rest / guess.corner[i, i]
    for t in range(years - 1, -1, -1):
        rest = guess.centre[t] + z[t]
        if t < years - 1:
            rest -= guess.below[t + 1] * u[t + 1]
        for i in range(indices):
            rest -= guess.border[i, t] * u[years + i]
        u[t] = rest / guess.diagonal[t]


@shared
def to_standard(guess: Guess, u: np.ndarray, z: np.ndarray) -> None:
    indices, years = guess.border.shape
    for t in range(years):
        z[t] = guess.diagonal[t] * u[t] - guess.centre[t]
        if t < years - 1:
            z[t] += guess.below[t + 1] * u[t + 1]
        for i in range(indices):
            z[t] += guess.border[i, t] * u[years + i]
    for i in range(indices):
        z[years + i] = -guess.centre[years + i]
        for k in range(i, indices):
            z[years + i] += guess.corner[k, i] * u[years + k]
