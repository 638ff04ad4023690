"""A stock's fit as a result, with what it says of its own worth."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ecoleeway.compute.runtime.plotting import plot_result
from ecoleeway.compute.runtime.progress import Progress, clock
from ecoleeway.compute.stocks import diagnostics
from ecoleeway.compute.stocks.chains import AGREEMENT, sample
from ecoleeway.compute.stocks.diagnostics import Estimate
from ecoleeway.compute.stocks.draws import Draws, quantities
from ecoleeway.models.documents import Document, write_document
from ecoleeway.models.io.files import FilePath, check_destination, check_suffix, replacing
from ecoleeway.models.messages import Listed, Message, notes_to_dict
from ecoleeway.models.stocks.fitted import FittedStock, fitted_stock
from ecoleeway.models.stocks.production import Priors
from ecoleeway.models.stocks.reader import FEWEST_VALUES, FEWEST_YEARS
from ecoleeway.models.stocks.scenarios import rounded, scenario_of
from ecoleeway.models.stocks.series import StockSeries

if TYPE_CHECKING:
    from ecoleeway.compute.runtime.plotting import Plot

_EFFECTIVE, _EFFECTIVE_IN_HINDSIGHT, _PEELS, _DRAWS_KEPT = 1000, 200, 5, 1000
# A posterior that keeps this share of the prior's variance has learned next to nothing.
_MOSTLY_PRIOR, _WIDE_RATIO, _RUNS_LEVEL = 0.6, 4, 0.05
# Hurtado-Ferro et al. (2015), for long-lived stocks.
_USUAL_RHO = -0.15, 0.2


@dataclass(frozen=True, eq=False)
class StockFit:
    """A production model fitted to a stock's catches and indices.

    `estimates` has `r`, `K`, `msy`, `process_error`, and for the start of the last year
    `depletion` (biomass over K), `b_over_bmsy` and `f_over_fmsy`. It has `converged` if each has
    1,000 effective draws and an R-hat of at most 1.01. It is `informative` if the data, and not the
    priors, decide the size of the MSY. `settings` are the priors as used, and `priors` their
    intervals. `indices` has each one's `residuals` by year, its `error` and its runs test's
    `runs_p`. `retrospective` has the depletion in fits on fewer years, and Mohn's `rho`.

    `scenario` is what the other functions take. `seconds` leaves out compiling. `notes` say how the
    tables were read, and where the fit is weak.
    """

    estimates: dict[str, Estimate]
    converged: bool
    informative: bool
    settings: dict[str, Any]
    priors: dict[str, dict[str, float]] = field(repr=False)
    indices: dict[str, dict[str, Any]] = field(repr=False)
    retrospective: dict[str, Any] = field(repr=False)
    scenario: Document = field(repr=False)
    seed: int
    seconds: float
    notes: tuple[Message, ...]
    _series: StockSeries = field(repr=False)
    _priors: Priors = field(repr=False)
    _draws: Draws = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """What ``ecoleeway fit --json`` prints."""
        plain = {x: value for x, value in vars(self).items() if x[0] != "_" and x != "scenario"}
        estimates = {name: asdict(estimate) for name, estimate in self.estimates.items()}
        years = self._series.years[[0, -1]].tolist()
        return plain | {"estimates": estimates, "years": years} | notes_to_dict(self.notes)

    def plot(self, chart: str = "kobe") -> "Plot":
        """The `chart` "kobe", "history", "indices", "residuals", "priors" or "retrospective"."""
        return plot_result(self, chart=chart)

    def save(self, path: FilePath) -> None:
        """Write `scenario` as TOML."""
        check_scenario_path(path)
        with replacing(path) as draft:
            draft.write_text(write_document(self.scenario), "utf-8")


def check_scenario_path(path: FilePath) -> None:
    check_destination(path)
    check_suffix(path, [".toml"])


def fit_stock(
    series: StockSeries,
    priors: Priors,
    name: str,
    bycatch: Sequence[FittedStock],
    seed: int,
    progress: Progress,
    notes: Sequence[Message] = (),
) -> StockFit:
    began = clock(progress)
    draws = sample(series, priors, _EFFECTIVE, seed, progress)
    values = quantities(draws, series, priors)
    estimates = {key: diagnostics.estimate_of(drawn) for key, drawn in values.items()}
    converged = all(x.ess >= _EFFECTIVE and x.r_hat <= AGREEMENT for x in estimates.values())
    beside, msy = diagnostics.beside_priors(values, priors), estimates["msy"]
    informative = beside["msy"]["left"] < _MOSTLY_PRIOR and msy.high < _WIDE_RATIO * msy.low
    indices = _index_checks(draws, series)
    retrospective = _retrospective(draws, series, priors, seed, progress)
    doubts = [*_doubts(estimates, converged, informative, beside, indices, retrospective["rho"])]
    if (year := diagnostics.year_emptied(draws, series, priors)) is not None:
        doubts.append(Message("catch_empties_stock", year=year))
    stock = _as_stock(name, draws, series, priors, seed, doubts)
    scenario, joining = scenario_of(stock, bycatch)
    return StockFit(
        estimates=estimates,
        converged=converged,
        informative=informative,
        settings=priors.to_dict(),
        priors=beside,
        indices=indices,
        retrospective=retrospective,
        scenario=scenario,
        seed=seed,
        seconds=clock(progress) - began,
        notes=(*notes, *doubts, *joining),
        _series=series,
        _priors=priors,
        _draws=draws,
    )


def _as_stock(
    name: str, draws: Draws, series: StockSeries, priors: Priors, seed: int, doubts: list[Message]
) -> FittedStock:
    kept = np.linspace(0, draws.r.size - 1, _DRAWS_KEPT).astype(int)
    r, capacity, error = (x.ravel()[kept] for x in (draws.r, draws.capacity, draws.process_error))
    shares = draws.shares.reshape(draws.r.size, -1)[kept]
    return fitted_stock(name, series, priors, r, capacity, error, shares, seed, doubts)


def _index_checks(draws: Draws, series: StockSeries) -> dict[str, dict[str, Any]]:
    checks, errors = {}, np.median(draws.index_errors, axis=(0, 1)).tolist()
    fitted = diagnostics.predicted_indices(draws)
    for name, seen, (middle, *_), error in zip(
        series.names, series.indices, fitted, errors, strict=True
    ):
        taken = np.isfinite(seen)
        residuals = np.log(seen[taken] / middle[taken])
        checks[name] = {
            "years": series.years[taken].tolist(),
            "residuals": residuals.tolist(),
            "error": error,
            "runs_p": diagnostics.runs_test(residuals),
        }
    return checks


def _retrospective(
    draws: Draws, series: StockSeries, priors: Priors, seed: int, progress: Progress
) -> dict[str, Any]:
    peels = {}
    for last in (series.years[-1] - np.arange(1, _PEELS + 1)).tolist():
        earlier = series.until(last)
        if len(earlier.years) < FEWEST_YEARS or np.isfinite(earlier.indices).sum() < FEWEST_VALUES:
            break
        again = sample(
            earlier, priors, _EFFECTIVE_IN_HINDSIGHT, seed, progress, f"Fitting to {last}"
        )
        peels[last] = np.median(again.shares, axis=(0, 1))
    whole = np.median(draws.shares, axis=(0, 1))
    return {
        "rho": diagnostics.mohns_rho(whole, list(peels.values())) if peels else None,
        "fits": [{"until": last, "depletion": path.tolist()} for last, path in peels.items()],
    }


def _doubts(
    estimates: dict[str, Estimate],
    converged: bool,
    informative: bool,
    beside: dict[str, dict[str, float]],
    indices: dict[str, dict[str, Any]],
    rho: float | None,
) -> Iterator[Message]:
    if not converged:
        r_hat, ess = (
            max(x.r_hat for x in estimates.values()),
            min(x.ess for x in estimates.values()),
        )
        yield Message("chains_disagree", r_hat=r_hat, ess=ess)
    if not informative:
        yield Message(
            "data_say_little",
            low=rounded(estimates["msy"].low, 2),
            high=rounded(estimates["msy"].high, 2),
        )
    for name in ("r", "K"):
        prior, median = beside[name], estimates[name].median
        setting = f"{name.lower()}_prior"
        if not prior["low"] <= median <= prior["high"]:
            yield Message("prior_at_odds", name=name, median=rounded(median, 2), setting=setting)
        elif prior["left"] >= _MOSTLY_PRIOR:
            yield Message("prior_barely_moved", name=name, setting=setting)
    runs = {f"“{name}”": check["runs_p"] for name, check in indices.items()}
    if failing := [name for name, p in runs.items() if p is not None and p < _RUNS_LEVEL]:
        yield Message("residuals_run", names=Listed(failing))
    if rho is not None and not _USUAL_RHO[0] <= rho <= _USUAL_RHO[1]:
        yield Message("hindsight_differs", share=abs(rho), side="higher" if rho > 0 else "lower")
