"""Several chains, tuned together and then run until they have said enough."""

import math
from dataclasses import dataclass

import numpy as np

from ecoleeway.compute.runtime.progress import COMPILING, Progress, uncounted
from ecoleeway.compute.runtime.threads import run_on_cores
from ecoleeway.compute.stocks.metropolis import JOINT, Tuning, run_chain
from ecoleeway.compute.stocks.posterior import FIRST_INDEX, LOG_K, LOG_R, PROCESS, Problem
from ecoleeway.models.stocks.production import Priors
from ecoleeway.models.stocks.series import StockSeries

CHAINS, AGREEMENT = 4, 1.01
_DRAWS, _MOST_THINNING = 1000, 64
_TUNING_STEPS, _STEPS_BETWEEN_REPORTS = (100, 100, 200, 400), 1000
_FIRST_ROUNDS, _ROUNDS = 8, 3


@dataclass(frozen=True, eq=False)
class Draws:
    """Arrays by chain and draw. `shares` of K are also by year, and the last two by index.

    `scales` turn a share into an index. The errors are deviations of logarithms.
    """

    r: np.ndarray
    capacity: np.ndarray
    process_error: np.ndarray
    shares: np.ndarray
    index_errors: np.ndarray
    scales: np.ndarray


def mixing(values: np.ndarray) -> tuple[float, float]:
    """The effective number of draws by chain and draw, and their rank-normalised split R-hat."""
    from arviz_stats.base import array_stats

    if not np.ptp(values):  # As is the fishing pressure after a year with no catch.
        return float(values.size), 1.0
    return float(array_stats.ess(values)), float(array_stats.rhat(values))


def _problem(series: StockSeries, priors: Priors) -> Problem:
    lognormal = priors.r_prior, priors.k_prior, priors.start_prior
    r, capacity, start = ((math.log(median), spread) for median, spread in lognormal)
    arrays = series.catches, np.log(series.indices), series.errors**2
    catches, logs, variances = (np.array(one, float, order="C") for one in arrays)
    gamma = priors.process_prior, priors.observation_prior
    return Problem(catches, logs, variances, r, capacity, start, *gamma, float(priors.shape))


class _Chains:
    """Each has its own random numbers, so the draws do not depend on the number of cores."""

    def __init__(self, problem: Problem, seed: int) -> None:
        self.problem = problem
        indices, years = problem.logs.shape
        self._randoms = np.random.default_rng(seed).spawn(CHAINS)
        self._phis = np.array([self._start(random) for random in self._randoms])
        self._latents = np.full((CHAINS, years + indices), np.nan)
        spread = np.diag([problem.r_prior[1], problem.k_prior[1], 1, 1]) / 2
        steps = 2.4 * np.sqrt(2 / np.isfinite(problem.logs).sum(axis=1)).clip(0.1, 1)
        middle = self._phis[:, :JOINT].mean(axis=0)
        self.tuning = Tuning(np.zeros(years), _FIRST_ROUNDS, middle, spread, steps)

    def _start(self, random: np.random.Generator) -> list[float]:
        """Far apart, with K on the high side, where the stock surely survives its catches."""
        problem = self.problem
        log_r = problem.r_prior[0] + min(problem.r_prior[1], 0.5) * random.normal()
        log_k = max(problem.k_prior[0], math.log(problem.catches.sum())) + abs(random.normal()) / 2
        return [log_r, log_k, *random.normal(math.log(0.03), 0.5, 1 + len(problem.logs))]

    def run(self, count: int, thinning: int = 1) -> np.ndarray:
        draws = np.empty((CHAINS, count, self._phis.shape[1] + self._latents.shape[1]))

        def some(first: int, last: int) -> None:
            for k in range(first, last):
                own = self._phis[k], self._latents[k], self._randoms[k]
                run_chain(self.problem, self.tuning, *own, thinning, draws[k])

        run_on_cores(some, 0, CHAINS)
        return draws

    def tune(self, draws: np.ndarray) -> None:
        phis, latents = np.hsplit(draws.reshape(-1, draws.shape[-1]), [self._phis.shape[1]])
        variances = phis[:, FIRST_INDEX:]
        joint = np.column_stack([phis[:, :FIRST_INDEX], variances.mean(axis=1)])
        # Chains that have not moved must still be able to.
        spread = np.linalg.cholesky(np.cov(joint.T) + 1e-6 * np.eye(JOINT))
        path = np.median(latents[:, : len(self.problem.catches)], axis=0)
        steps = 2 * variances.std(axis=0) + 0.05
        self.tuning = Tuning(path, _ROUNDS, joint.mean(axis=0), spread, steps)


def sample(
    series: StockSeries,
    priors: Priors,
    effective: float,
    seed: int,
    progress: Progress,
    stage: str = "Fitting",
) -> Draws:
    """It stops once every quantity has so many `effective` draws, or that seems hopeless."""
    chains = _Chains(_problem(series, priors), seed)
    if not run_chain.overloads:  # type: ignore[attr-defined]
        progress.report(0, COMPILING)
        with uncounted(progress):
            chains.run(0)
            mixing(np.arange(16.0).reshape(2, 8))  # It loads a library.
    for steps in _TUNING_STEPS:
        progress.report(0, stage)
        chains.tune(chains.run(steps)[:, steps // 2 :])
    thinning, share = 1, 0.0
    while True:
        batch, parts = max(_STEPS_BETWEEN_REPORTS // thinning, 1), []
        for done in range(0, _DRAWS, batch):
            progress.report(share + (1 - share) * done / _DRAWS, stage)
            parts.append(chains.run(min(batch, _DRAWS - done), thinning))
        draws = _named(np.concatenate(parts, axis=1), len(series.names))
        sizes, r_hats = np.array([mixing(one) for one in _watched(draws)]).T
        share = float(np.nan_to_num(sizes.min() / effective))
        if (share >= 1 and r_hats.max() <= AGREEMENT) or thinning == _MOST_THINNING:
            return draws
        # Each attempt also tunes the next, and so is not kept.
        chains.tune(np.concatenate(parts, axis=1))
        share = min(share, 0.7)
        thinning = min(math.ceil(1.5 * thinning / max(share, 0.15)), _MOST_THINNING)


def _named(draws: np.ndarray, indices: int) -> Draws:
    values, first_state = np.exp(draws), FIRST_INDEX + indices
    return Draws(
        r=values[..., LOG_R],
        capacity=values[..., LOG_K],
        process_error=np.sqrt(values[..., PROCESS]),
        shares=values[..., first_state:-indices],
        index_errors=np.sqrt(values[..., FIRST_INDEX:first_state]),
        scales=values[..., -indices:],
    )


def _watched(draws: Draws) -> list[np.ndarray]:
    """All that is reported of the stock is in proportion to one of these, or to its inverse."""
    surplus, last = draws.r * draws.capacity, draws.shares[..., -1]
    main = draws.r, draws.capacity, surplus, last, surplus * last
    return [*main, draws.process_error, *np.moveaxis(draws.index_errors, -1, 0)]
