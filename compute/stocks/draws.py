"""Draws from a stock's posterior, what is reported of them, and how well their chains mix."""

from dataclasses import dataclass

import numpy as np

from ecoleeway.models.stocks.production import Priors
from ecoleeway.models.stocks.series import StockSeries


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


def quantities(draws: Draws, series: StockSeries, priors: Priors) -> dict[str, np.ndarray]:
    """By chain and draw. Those of a year are of the last."""
    msy, depletion = priors.msy(draws.r, draws.capacity), draws.shares[..., -1]
    biomass = depletion / priors.best_share
    return {
        "r": draws.r,
        "K": draws.capacity,
        "msy": msy,
        "depletion": depletion,
        "b_over_bmsy": biomass,
        "f_over_fmsy": series.catches[-1] / (msy * biomass),
        "process_error": draws.process_error,
    }


def mixing(values: np.ndarray) -> tuple[float, float]:
    """The effective number of draws by chain and draw, and their rank-normalised split R-hat."""
    from arviz_stats.base import array_stats

    if not np.ptp(values):  # As is the fishing pressure after a year with no catch.
        return float(values.size), 1.0
    return float(array_stats.ess(values)), float(array_stats.rhat(values))
