"""As much of a fit as its charts and tables need, in plain numbers that can be stored."""

from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from ecoleeway.compute.stocks.diagnostics import PERCENTILES, Estimate
from ecoleeway.compute.stocks.draws import quantities
from ecoleeway.compute.stocks.fit import StockFit
from ecoleeway.dashboard.charts.wording import worded

_DRAWS_SHOWN, _DIGITS = 1000, 4

# The median, and the two ends of the 95% interval, each by year.
Track = tuple[list[float], list[float], list[float]]


class IndexFit(BaseModel):
    """`shares` are its values as shares of the unfished biomass."""

    years: list[int]
    shares: list[float]
    residuals: list[float]
    error: float
    runs_p: float | None


class FitSummary(BaseModel):
    """`draws` are joint, and of the last year. `doubts` are the fit's notes, each with its code."""

    # The R-hat of a quantity that never varies is NaN.
    model_config = ConfigDict(ser_json_inf_nan="constants")

    years: list[int]
    estimates: dict[str, Estimate]
    converged: bool
    informative: bool
    priors: dict[str, dict[str, float]]
    draws: dict[str, list[float]]
    depletion: Track
    b_over_bmsy: Track
    f_over_fmsy: Track
    indices: dict[str, IndexFit]
    earlier_fits: dict[int, list[float]]
    rho: float | None
    doubts: list[tuple[str, str]]

    @property
    def weakness(self) -> str:
        """Why nothing that follows from it can be relied on, or nothing."""
        if not self.converged:
            return "has not converged"
        return "" if self.informative else "knows little"


def _rounded(values: np.ndarray) -> list[float]:
    return [float(f"{value:.{_DIGITS}g}") for value in values.tolist()]


def _track(values: np.ndarray) -> Any:
    return [_rounded(row) for row in np.percentile(values, PERCENTILES, axis=(0, 1))]


def summary_of(fit: StockFit) -> FitSummary:
    series, priors, draws = fit._series, fit._priors, fit._draws
    shown = np.linspace(0, draws.r.size - 1, _DRAWS_SHOWN).astype(int)
    values = quantities(draws, series, priors)
    biomass, middle = draws.shares / priors.best_share, np.median(draws.shares, axis=(0, 1))

    def index_fit(check: dict[str, Any]) -> IndexFit:
        fitted = middle[np.array(check["years"]) - series.years[0]]
        return IndexFit(**check, shares=_rounded(fitted * np.exp(check["residuals"])))

    return FitSummary(
        years=series.years.tolist(),
        estimates=fit.estimates,
        converged=fit.converged,
        informative=fit.informative,
        priors=fit.priors,
        draws={name: _rounded(drawn.ravel()[shown]) for name, drawn in values.items()},
        depletion=_track(draws.shares),
        b_over_bmsy=_track(biomass),
        f_over_fmsy=_track(series.catches / (values["msy"][..., None] * biomass)),
        indices={name: index_fit(check) for name, check in fit.indices.items()},
        earlier_fits={one["until"]: one["depletion"] for one in fit.retrospective["fits"]},
        rho=fit.retrospective["rho"],
        doubts=[(note.code, worded(note)) for note in fit.notes],
    )
