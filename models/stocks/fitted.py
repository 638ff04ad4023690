"""A fitted stock, as much as its future needs: joint draws of its parameters and of today."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ecoleeway.models.documents import ScenarioSource, read_document
from ecoleeway.models.errors import refusal, refuse_newer
from ecoleeway.models.stocks.production import SHAPE, Priors, left_after
from ecoleeway.models.stocks.series import StockSeries

FORMAT = 1
DRAWN = "r", "K", "process_error", "mortality", "biomass"
_RECENT_YEARS, _MOST_TAKEN = 3, 0.95


@dataclass(frozen=True, eq=False)
class FittedStock:
    """`draws` has each of `DRAWN`. The biomass is at the start of `year`, after the last catch.

    The mortality is the fishing mortality of the last three years, and `recent_catch` their mean.
    """

    name: str
    year: int
    shape: float
    recent_catch: float
    draws: dict[str, np.ndarray]
    warnings: tuple[str, ...]
    settings: dict[str, Any]

    def record(self) -> dict[str, Any]:
        """What a scenario keeps under ``[fit]``, beside the draws."""
        facts = {key: value for key, value in vars(self).items() if key != "draws"}
        return {"format": FORMAT, **facts, "warnings": list(self.warnings)}


def fitted_stock(
    name: str,
    series: StockSeries,
    priors: Priors,
    r: np.ndarray,
    capacity: np.ndarray,
    process_error: np.ndarray,
    shares: np.ndarray,
    seed: int,
    warnings: Sequence[str],
) -> FittedStock:
    """`shares` of K are by draw and year."""
    last, recent = shares[:, -1], series.catches[-_RECENT_YEARS:]
    left = left_after(last, r, recent[-1] / capacity, priors.shape)
    luck = np.exp(process_error * np.random.default_rng([seed, 1]).standard_normal(len(r)))
    taken = np.minimum(recent / (shares[:, -_RECENT_YEARS:] * capacity[:, None]), _MOST_TAKEN)
    columns = r, capacity, process_error, -np.log1p(-taken).mean(axis=1), capacity * left * luck
    return FittedStock(
        name=name,
        year=int(series.years[-1]) + 1,
        shape=priors.shape,
        recent_catch=float(recent.mean()),
        draws=dict(zip(DRAWN, columns, strict=True)),
        warnings=tuple(map(str, warnings)),
        settings=priors.to_dict(),
    )


def read_fitted(source: ScenarioSource) -> FittedStock:
    """The one stock in a scenario that a fit wrote."""
    document = read_document(source, ["viability"])
    origin = "The bycatch" if isinstance(source, dict) else source
    try:
        record = document["fit"]
        refuse_newer(origin, record["format"], FORMAT)
        draws = np.array([document["draws"][name] for name in DRAWN], float)
        return FittedStock(
            name=str(record["name"]),
            year=int(record["year"]),
            shape=SHAPE.check(record["shape"]),
            recent_catch=float(record["recent_catch"]),
            draws=dict(zip(DRAWN, draws, strict=True)),
            warnings=tuple(map(str, record["warnings"])),
            settings=dict(record["settings"]),
        )
    except (KeyError, TypeError, ValueError) as error:
        if getattr(error, "code", ""):
            raise
        raise refusal("not_a_single_fit", origin=origin) from None
