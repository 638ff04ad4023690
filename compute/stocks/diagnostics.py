"""How much a fit knows: its estimates beside its priors, its residuals, and its hindsight."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ecoleeway.compute.stocks.draws import Draws, mixing
from ecoleeway.models.stocks.production import LEAST_SHARE, Priors, left_after
from ecoleeway.models.stocks.series import StockSeries

PERCENTILES = 50, 2.5, 97.5
_REACH = NormalDist().inv_cdf(0.975)
_FEWEST_FOR_RUNS = 8


@dataclass(frozen=True)
class Estimate:
    """The `median`, and the 95% from `low` to `high`, with effective draws `ess` and `r_hat`."""

    median: float
    low: float
    high: float
    ess: float
    r_hat: float


def estimate_of(values: np.ndarray) -> Estimate:
    median, low, high = np.percentile(values, PERCENTILES).tolist()
    return Estimate(median, low, high, *mixing(values))


def beside_priors(values: dict[str, np.ndarray], priors: Priors) -> dict[str, dict[str, float]]:
    """Each prior's median and 95% interval, and the share of its logarithm's variance `left`."""
    (r, r_spread), (capacity, k_spread) = priors.r_prior, priors.k_prior
    msy = float(priors.msy(np.array(r), np.array(capacity))), math.hypot(r_spread, k_spread)
    return {
        name: {
            "median": median,
            "low": median * math.exp(-_REACH * spread),
            "high": median * math.exp(_REACH * spread),
            "left": float(np.log(values[name]).var() / spread**2),
        }
        for name, (median, spread) in {"r": priors.r_prior, "K": priors.k_prior, "msy": msy}.items()
    }


def predicted_indices(draws: Draws) -> Iterator[np.ndarray]:
    """For each index, its median and 95% interval by year."""
    for scale in np.moveaxis(draws.scales, -1, 0):
        yield np.percentile(scale[..., None] * draws.shares, PERCENTILES, axis=(0, 1))


def year_emptied(draws: Draws, series: StockSeries, priors: Priors) -> int | None:
    """The first year by which, more likely than not, a catch has taken the whole stock."""
    r, caught = draws.r[..., None], series.catches / draws.capacity[..., None]
    emptied = (left_after(draws.shares, r, caught, priors.shape) <= LEAST_SHARE) & (caught > 0)
    likely = emptied.cumsum(axis=-1).astype(bool).mean(axis=(0, 1)) > 0.5
    return int(series.years[likely][0]) if likely.any() else None


def runs_test(residuals: np.ndarray) -> float | None:
    """The exact chance of so few runs of one sign, were their order random (Wald and Wolfowitz).

    None if they are too few to tell.
    """
    signs = residuals > 0
    above, below = int(signs.sum()), int((~signs).sum())
    if len(signs) < _FEWEST_FOR_RUNS:
        return None
    if not (above and below):
        return 2.0 ** (1 - len(signs))

    def orders(runs: int) -> int:
        longer, shorter = (runs + 1) // 2 - 1, runs // 2 - 1
        return sum(
            math.comb(first - 1, longer) * math.comb(second - 1, shorter)
            for first, second in ((above, below), (below, above))
        )

    seen = 1 + int((signs[1:] != signs[:-1]).sum())
    return sum(map(orders, range(2, seen + 1))) / math.comb(len(signs), above)


def mohns_rho(whole: np.ndarray, peels: list[np.ndarray]) -> float:
    """The mean share by which fits on fewer years overstated their own last year's value."""
    return float(np.mean([peel[-1] / whole[len(peel) - 1] - 1 for peel in peels]))
