"""The Pella–Tomlinson production model, and what is believed of it before the data.

With P the biomass over K at the start of a year, and m the shape, the year adds
r/(m − 1)·P·(1 − P^(m−1)) and takes the catch over K. At m = 1 that growth is −r·P·log P.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ecoleeway.models.errors import refusal, refuse_unknown
from ecoleeway.models.quantity import Quantity, finite_number
from ecoleeway.models.stocks.series import StockSeries

# What is left of a stock that the catch would exceed.
LEAST_SHARE = 0.001
SHAPE = Quantity(
    "shape",
    2,
    "Shape of the production curve",
    help="2 is Schaefer's, and 1 is Fox's.",
    low=0.2,
    high=6,
    source="Schaefer (1954)",
)
_CAPACITY_IN_GREATEST_CATCHES = 8

Pair = tuple[float, float]


def best_share(shape: float) -> float:
    """B_MSY over K."""
    return math.exp(-1) if shape == 1 else float(shape ** (-1 / (shape - 1)))


def growth(share: np.ndarray, shape: float) -> np.ndarray:
    """What a year adds to P, over r."""
    return share * (-np.log(share) if shape == 1 else (1 - share ** (shape - 1)) / (shape - 1))


def left_after(share: np.ndarray, r: np.ndarray, caught: np.ndarray, shape: float) -> np.ndarray:
    """Next year's P before its luck, where the catch over K is `caught`."""
    return np.maximum(share + r * growth(share, shape) - caught, LEAST_SHARE)


@dataclass(frozen=True)
class Priors:
    """The first three are a median and the deviation of its logarithm.

    The next two are the shape and rate of a gamma distribution of 1/variance.
    """

    r_prior: Pair
    k_prior: Pair
    start_prior: Pair
    process_prior: Pair
    observation_prior: Pair
    shape: float

    def to_dict(self) -> dict[str, Any]:
        return {key: list(x) if isinstance(x, tuple) else x for key, x in asdict(self).items()}

    @property
    def best_share(self) -> float:
        return best_share(self.shape)

    def msy(self, r: np.ndarray, capacity: np.ndarray) -> np.ndarray:
        return r * capacity * self.best_share / self.shape


def read_priors(settings: Mapping[str, Any], series: StockSeries) -> Priors:
    """Those not given are wide, and K's follows the greatest catch, in whatever unit."""
    wide = {
        "r_prior": (0.3, 0.8),
        "k_prior": (_CAPACITY_IN_GREATEST_CATCHES * float(series.catches.max()), 1.0),
        "start_prior": (0.9, 0.25),
        "process_prior": (4.0, 0.01),
        "observation_prior": (1.0, 0.01),
    }
    refuse_unknown("setting", settings, [*wide, SHAPE.name])
    pairs = {name: _pair(name, settings.get(name, usual)) for name, usual in wide.items()}
    return Priors(**pairs, shape=SHAPE.check(settings.get(SHAPE.name, SHAPE.default)))


def _pair(name: str, given: object) -> Pair:
    is_gamma = name in ("process_prior", "observation_prior")
    bad = refusal("bad_gamma_prior" if is_gamma else "bad_lognormal_prior", name=name, given=given)
    if isinstance(given, str) or not isinstance(given, Sequence | np.ndarray) or len(given) != 2:
        raise bad
    first, second = (finite_number(name, number) for number in given)
    # The first year's biomass may be known but for process error.
    if first <= 0 or second < 0 or (second == 0 and name != "start_prior"):
        raise bad
    return first, second
