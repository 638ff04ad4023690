"""A made-up stock, fished down and then partly rested, so that its data say much about it."""

import numpy as np

from ecoleeway.models.stocks.production import growth
from ecoleeway.models.stocks.series import StockSeries

NAME = "Simulated stock"
R, CAPACITY, SHAPE = 0.4, 1000.0, 2
_YEARS = np.arange(1985, 2025)
_PROCESS_ERROR = 0.05
# The share of the stock that is caught, at the years between which it changes evenly.
_TAKEN = {1985: 0.03, 2002: 0.34, 2008: 0.34, 2013: 0.13, 2018: 0.15, 2024: 0.24}
# Each index's first year, its value for an unfished stock, and its error.
_INDICES = {"Catch per day": (1985, 8.0, 0.15), "Survey": (2000, 250.0, 0.12)}


def simulated_stock(seed: int = 0) -> tuple[StockSeries, np.ndarray]:
    """Its data, and its true biomass at the start of each year."""
    random = np.random.default_rng(seed)
    taken = np.interp(_YEARS, list(_TAKEN), list(_TAKEN.values()))
    taken *= np.exp(0.08 * random.standard_normal(len(_YEARS)))
    shares = np.ones(len(_YEARS))
    for year, luck in enumerate(_PROCESS_ERROR * random.standard_normal(len(_YEARS) - 1)):
        left = shares[year] * (1 - taken[year]) + R * growth(shares[year], SHAPE)
        shares[year + 1] = left * np.exp(luck)
    indices = np.empty((len(_INDICES), len(_YEARS)))
    for row, (first, scale, error) in zip(indices, _INDICES.values(), strict=True):
        row[:] = scale * shares * np.exp(error * random.standard_normal(len(_YEARS)))
        row[: first - _YEARS[0]] = np.nan
    catches = (CAPACITY * shares * taken).round(1)
    series = StockSeries(_YEARS, catches, tuple(_INDICES), indices.round(2), np.zeros_like(indices))
    return series, CAPACITY * shares
