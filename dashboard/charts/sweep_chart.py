"""One figure of a sweep against the first setting that it varied."""

from itertools import cycle, product
from typing import Any

import numpy as np

from ecoleeway.compute.sweeps.result import Sweep, columns_of
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.marks import Mark, bars, dots, line
from ecoleeway.dashboard.charts.picture import Axis, Frame, Picture
from ecoleeway.models.errors import refusal, refuse_unknown

# The first that a sweep has is its main figure.
_TITLES = {
    "viable_share": "Viable share",
    "net_value": "Net value ($)",
    "chance": "Chance of keeping every limit",
    "years": "Time for which every limit is kept",
}
_BARS_FILL = 0.8


def sweep_picture(sweep: Sweep, figure: str | None) -> Picture:
    """A series for each combination of the other settings. A run that failed leaves a gap."""
    columns = columns_of(sweep)
    figures = [name for name, x in columns.items() if name not in sweep.varied and _are_numbers(x)]
    if not figures:
        raise refusal("nothing_to_plot")
    figure = figure or next((name for name in _TITLES if name in figures), figures[0])
    refuse_unknown("figure", [figure], figures)
    (first, along), *others = sweep.varied.items()
    title = _TITLES.get(figure, figure.replace("_", " ").capitalize())
    names = [
        ", ".join(f"{key} {x}" for (key, _), x in zip(others, held, strict=True)) or title
        for held in product(*(values for _, values in others))
    ]
    table = np.array(columns[figure], float).reshape(len(along), len(names)).T
    series = list(zip(names, table, cycle(theme.SERIES), strict=False))
    known = sweep._quantities.get(first)
    setting = known.label + f" ({known.unit})" * bool(known.unit) if known else first
    if _are_numbers(along) and np.isfinite(along).all():
        frame = Frame(_curves(np.array(along, float), series), Axis(setting), Axis(title))
    else:
        rows = Axis(setting, names=[str(value) for value in along])
        frame = Frame(_bars(series), Axis(title, from_zero=True), rows)
    return Picture(f"{title} by {first}", "", [frame])


def _are_numbers(values: list[Any]) -> bool:
    present = [value for value in values if value is not None]
    return bool(present) and all(isinstance(value, int | float) for value in present)


def _curves(along: np.ndarray, series: list[tuple[str, np.ndarray, str]]) -> list[Mark]:
    order, marks = along.argsort(), []
    for name, values, colour in series:
        marks.append(line(name, along[order], values[order], colour))
        marks.append(dots(name, along, values, colour, size=8, listed=False))
    return marks


def _bars(series: list[tuple[str, np.ndarray, str]]) -> list[Mark]:
    thickness, marks = _BARS_FILL / len(series), []
    for number, (name, values, colour) in enumerate(series):
        rows = np.arange(len(values)) + (number + 0.5) * thickness - _BARS_FILL / 2
        tips = [f"{name}: {value:,.4g}" for value in values]
        marks.append(bars(name, rows, values, colour, tips, thickness))
    return marks
