"""The public functions from a stock's data to a choice of harvest rules."""

from collections.abc import Mapping
from typing import Any

from ecoleeway.argument_types import checking_arguments
from ecoleeway.compute.runtime.devices import surviving_gpu_faults
from ecoleeway.compute.runtime.forecast import foretold
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.stocks.fit import StockFit, fit_stock
from ecoleeway.compute.viability.analysis.pilots import foretold_futures
from ecoleeway.compute.viability.analysis.rules.rule_results import RuleComparison
from ecoleeway.compute.viability.analysis.rules.side_by_side import FUTURES, compare_rules
from ecoleeway.models.documents import ScenarioSource
from ecoleeway.models.messages import Message
from ecoleeway.models.quantity import SEED
from ecoleeway.models.stocks.fitted import read_fitted
from ecoleeway.models.stocks.production import read_priors
from ecoleeway.models.stocks.reader import name_of, read_stock
from ecoleeway.models.viability.scenario import Horizon, Scenario, load_scenario


@checking_arguments
def fit(
    data: Any,
    *,
    se: Any = None,
    bycatch: Any = None,
    name: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> StockFit:
    """A Bayesian production model of the stock in `data`, which holds its catches and indices.

    `data` is a CSV file, a workbook, a data frame or a mapping of columns, or a list of those. `se`
    is a table of the indices' standard errors. `settings` are the priors and the shape. `bycatch`
    is another fit's scenario or a list of them, which then join this stock under one effort.
    """
    series, notes = read_stock(data, se)
    priors = read_priors(settings or {}, series)
    others = [read_fitted(getattr(one, "scenario", one)) for one in _listed(bycatch)]
    called, seed = name or name_of(_listed(data)[0]), SEED.check(seed)
    progress = foretold(progress, Message("fit_fewer_data"))
    return fit_stock(series, priors, called, others, seed, progress, notes)


def _listed(given: Any) -> list[Any]:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


@checking_arguments
@surviving_gpu_faults
def rules(
    scenario: ScenarioSource,
    *,
    settings: Mapping[str, Any] | None = None,
    horizon: Horizon | None = None,
    futures: int = 10_000,
    risk: float | None = None,
    aim: str | None = None,
    device: str = "auto",
    seed: int = 0,
    progress: Progress | None = None,
) -> RuleComparison:
    """The scenario's rules on the same `futures`, beside the safest policy that can be found.

    With a `risk`, each rule's own parameter is first tuned to give the most of the `aim` with no
    greater chance of breaking a limit. The aim is "catch" if there is one, or the first control.
    """
    loaded, futures = load_scenario(scenario, settings, horizon), FUTURES.check(futures)

    def compare(scenario: Scenario, futures: int, progress: Progress) -> RuleComparison:
        return compare_rules(scenario, futures, risk, aim, device, seed, progress)

    return compare(loaded, futures, foretold_futures(progress, loaded, compare, futures=futures))
