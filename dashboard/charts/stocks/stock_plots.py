"""What ``plot()`` draws for a fit and for a comparison of rules."""

from collections.abc import Callable

from ecoleeway.compute.stocks.fit import StockFit
from ecoleeway.compute.viability.analysis.rules.rule_results import RuleComparison
from ecoleeway.dashboard.charts.picture import Picture
from ecoleeway.dashboard.charts.stocks.fit_charts import fit_picture
from ecoleeway.dashboard.charts.stocks.fit_summary import summary_of
from ecoleeway.dashboard.charts.stocks.rule_charts import comparison_picture


def _of_fit(result: StockFit, chart: str = "kobe") -> Picture:
    return fit_picture(summary_of(result), chart)


STOCK_PICTURES: dict[type, Callable[..., Picture]] = {
    StockFit: _of_fit,
    RuleComparison: comparison_picture,
}
