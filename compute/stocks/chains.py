"""Several chains, tuned together and then run until they have said enough."""

import math
from dataclasses import replace

import numpy as np

from ecoleeway.compute.runtime.progress import COMPILING, Progress, uncounted
from ecoleeway.compute.runtime.threads import run_on_cores
from ecoleeway.compute.stocks.anchoring import first_anchors, retuned
from ecoleeway.compute.stocks.draws import Draws, mixing, quantities
from ecoleeway.compute.stocks.metropolis import Tuning, run_chain
from ecoleeway.compute.stocks.posterior import FIRST_INDEX, LOG_K, LOG_R, PROCESS, Problem
from ecoleeway.models.stocks.production import Priors, left_after
from ecoleeway.models.stocks.series import StockSeries

CHAINS, AGREEMENT = 4, 1.01
_DRAWS, _MOST_THINNING = 1000, 64
_TUNING_STEPS, _STEPS_BETWEEN_REPORTS = (100, 100, 200, 400), 1000
_FIRST_ROUNDS, _ROUNDS = 8, 3
# In log density: a part of the posterior this far below another holds a billionth as much.
_STRANDED = 20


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
        self.anchors, self._rounds = first_anchors(problem), _FIRST_ROUNDS
        # They start far apart, and in different stories if there are several.
        self._firsts = [k % len(self.anchors) for k in range(CHAINS)]
        self._phis = np.array([self._start(chain) for chain in range(CHAINS)])
        self._latents = np.full((CHAINS, years + indices), np.nan)
        self._densities = np.zeros(CHAINS)

    def _start(self, chain: int) -> np.ndarray:
        anchor = self.anchors[self._firsts[chain]]
        places = np.minimum(np.arange(len(anchor.middle)), FIRST_INDEX)
        deviations = np.minimum(2 * np.diag(anchor.spread)[places], 0.5)
        return self._randoms[chain].normal(anchor.middle, deviations)

    def run(self, count: int, thinning: int = 1) -> np.ndarray:
        """By chain and draw: φ, then u."""
        draws = np.empty((CHAINS, count, self._phis.shape[1] + self._latents.shape[1]))
        paths, emptied, middles, spreads, steps, weights = map(
            np.array, zip(*self.anchors, strict=True)
        )
        weights /= weights.sum()
        tuning = Tuning(paths, emptied, middles, spreads, steps, weights, self._rounds)

        def some(first: int, last: int) -> None:
            for k in range(first, last):
                own = self._phis[k], self._latents[k], self._firsts[k], self._randoms[k]
                self._densities[k] = run_chain(self.problem, tuning, *own, thinning, draws[k])

        run_on_cores(some, 0, CHAINS)
        return draws

    def tune(self, draws: np.ndarray) -> None:
        """A chain that is stranded where next to none of the posterior lies joins the best one."""
        densities = np.nan_to_num(self._densities, nan=-np.inf)
        best = densities.argmax()
        stranded = densities < densities[best] - _STRANDED
        self._phis[stranded], self._latents[stranded] = self._phis[best], self._latents[best]
        rows, first = draws[~stranded].reshape(-1, draws.shape[-1]), self._phis.shape[1]
        phis, paths = rows[:, :first], rows[:, first : first + len(self.problem.catches)]
        self.anchors, self._rounds = retuned(self.problem, self.anchors, phis, paths), _ROUNDS
        self._firsts = [0] * CHAINS


def sample(
    series: StockSeries,
    priors: Priors,
    effective: float,
    seed: int,
    progress: Progress,
    stage: str = "Fitting",
) -> Draws:
    """It stops once every quantity has so many `effective` draws, or that seems hopeless."""
    last_seen = series.years[np.isfinite(series.indices).any(axis=0)][-1]
    chains = _Chains(_problem(series.until(last_seen), priors), seed)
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
        draws = _carried_on(draws, series, priors, seed)
        errors = np.moveaxis(draws.index_errors, -1, 0)
        watched = *quantities(draws, series, priors).values(), *errors
        sizes, r_hats = np.array([mixing(one) for one in watched]).T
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


def _carried_on(draws: Draws, series: StockSeries, priors: Priors, seed: int) -> Draws:
    """Through the years after the last index. No data bear on them, so they are simulated."""
    shares, random = list(np.moveaxis(draws.shares, -1, 0)), np.random.default_rng([seed, 2])
    for catch in series.catches[len(shares) - 1 : -1]:
        left = left_after(shares[-1], draws.r, catch / draws.capacity, priors.shape)
        shares.append(left * random.lognormal(0, draws.process_error))
    return replace(draws, shares=np.stack(shares, axis=-1))
