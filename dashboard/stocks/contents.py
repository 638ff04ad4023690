"""What each tab shows. The workshop's report shows the same."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.rules.rule_results import RuleComparison
from ecoleeway.dashboard.charts.content import Table
from ecoleeway.dashboard.charts.picture import Picture
from ecoleeway.dashboard.charts.stocks import data_charts, fit_tables, rule_charts
from ecoleeway.dashboard.charts.stocks.figures import amount, flagged
from ecoleeway.dashboard.charts.stocks.fit_charts import fit_picture
from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.stocks import answers
from ecoleeway.dashboard.stocks.case import Case
from ecoleeway.dashboard.stocks.question import Stock

Flat = Picture | Table


def _flagged(case: Case, contents: Sequence[Flat]) -> list[Flat]:
    return [flagged(content, case.weakness) for content in contents]


def named(stock: Stock, contents: Sequence[Flat]) -> list[Flat]:
    return [replace(one, title=f"{stock.name}: {one.title}") for one in contents]


def of_data(stock: Stock) -> list[Flat]:
    if stock.saved:
        return []
    charts = data_charts.catch_picture, data_charts.index_picture, data_charts.series_table
    return [chart(stock.series) for chart in charts]


def of_fit(case: Case, place: int) -> list[Flat]:
    if (fit := case.summary(place)) is None:
        return _flagged(case, [_saved_draws(case)])
    charts = "indices", "priors", "residuals", "retrospective"
    tables = fit_tables.check_table(fit), fit_tables.estimate_table(fit)
    return [*tables, *(fit_picture(fit, chart) for chart in charts)]


def of_status(case: Case, place: int) -> list[Flat]:
    if (fit := case.summary(place)) is None:
        return of_fit(case, place)
    return [fit_picture(fit, chart) for chart in ("kobe", "history")]


def _saved_draws(case: Case) -> Table:
    scenario, rows = case.as_fitted, []
    labels = rule_charts.labels_of(scenario.model) | {x.name: x.label for x in scenario.levers}
    for name, draws in scenario.uncertainty.draws.items():
        middle, low, high = map(amount, np.percentile(draws, (50, 2.5, 97.5)).tolist())
        rows.append([labels[name], middle, f"{low} to {high}"])
    return Table("The saved draws", "", ("", "Median", "95% interval"), rows)


def of_kernel(case: Case, progress: Progress) -> list[Flat]:
    return _flagged(case, [answers.kernel_picture(case, progress)])


def of_rules(outcome: answers.Outcome, comparison: RuleComparison | None) -> list[Flat]:
    """The `comparison` gives the best policy, once it is known."""
    case, years = outcome.case, np.arange(outcome.case.question.horizon)
    best, notes = (comparison.best, comparison.notes) if comparison else (None, ())
    table = rule_charts.rule_table(case.as_fitted.model, outcome.rules, best)
    shown: list[Flat] = [
        replace(table, reading=" ".join([table.reading, *map(worded, notes)])),
        rule_charts.trade_off(outcome.rules, best, "catch", "Catch"),
        rule_charts.futures_picture(case.rule.name, years, outcome.fans),
    ]
    return _flagged(case, shown)


def of_decisions(case: Case, progress: Progress) -> list[Flat]:
    if case.as_fitted.decisions is None:
        return [Table("Decision table", "This scenario asks for none.", (), ())]
    return _flagged(case, [rule_charts.decision_table(answers.comparison_of(case, progress))])
