"""A stock's catches and indices, as they were read."""

import numpy as np

from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.content import Table
from ecoleeway.dashboard.charts.marks import band, dots, line
from ecoleeway.dashboard.charts.picture import Axis, Frame, Picture
from ecoleeway.dashboard.charts.stocks.figures import amount, look_of
from ecoleeway.models.stocks.series import StockSeries


def catch_picture(series: StockSeries) -> Picture:
    marks = [
        band("", series.years, 0, series.catches, theme.SKY, listed=False),
        line("Catch", series.years, series.catches, theme.BLUE),
    ]
    reading = "Every biomass and catch that follows is in the unit of these catches."
    return Picture("Catches", reading, [Frame(marks, Axis("Year"), Axis("Catch", from_zero=True))])


def index_picture(series: StockSeries) -> Picture:
    marks = []
    for number, (name, index) in enumerate(zip(series.names, series.indices, strict=True)):
        taken = np.isfinite(index)
        years, values = series.years[taken], index[taken]
        tips = [f"{name}, {year}: {value:g}" for year, value in zip(years, values, strict=True)]
        marks.append(dots(name, years, values / values.mean(), tips=tips, **look_of(number)))
    frame = Frame(marks, Axis("Year"), Axis("Index over its own mean", from_zero=True))
    reading = "An index rises and falls with the stock. Only its changes count, and not its unit."
    return Picture("Indices of abundance", reading, [frame])


def series_table(series: StockSeries) -> Table:
    def row(name: str, values: np.ndarray, error: str) -> list[str]:
        taken = np.isfinite(values)
        years, span = series.years[taken], (values[taken].min(), values[taken].max())
        extent = f"{years[0]} to {years[-1]}", str(len(years)), " to ".join(map(amount, span))
        return [name, *extent, error]

    rows = [row("Catch", series.catches, "taken as exact")]
    for name, index, errors in zip(series.names, series.indices, series.errors, strict=True):
        given = f"{errors[np.isfinite(index)].mean():.2f}" if errors.any() else "none given"
        rows.append(row(name, index, given))
    header = "Series", "Years", "Values", "Range", "Mean standard error"
    return Table("What was read", "Check that each column was taken for what it is.", header, rows)
