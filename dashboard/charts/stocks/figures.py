"""How a stock's numbers and series are written and drawn, the same in every chart."""

from dataclasses import replace
from typing import Any, TypeVar

from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.content import Table
from ecoleeway.dashboard.charts.picture import Picture

_COLOURS = theme.VERMILION, theme.GREEN, theme.PURPLE, theme.ORANGE, theme.BLUE
_SYMBOLS = "circle", "square", "triangle", "diamond"
Titled = TypeVar("Titled", Picture, Table, Picture | Table)


def amount(value: float | None) -> str:
    """To three figures, in whatever unit the catches have."""
    if value is None:
        return "–"
    return f"{float(f'{value:.3g}'):,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def look_of(number: int) -> dict[str, Any]:
    """For the dots of one of many series. The first twenty all differ."""
    return {"colour": _COLOURS[number % len(_COLOURS)], "symbol": _SYMBOLS[number % len(_SYMBOLS)]}


def flagged(content: Titled, weakness: str) -> Titled:
    """A weak fit is named in the title, which goes wherever the chart or table does."""
    return replace(content, title=f"{content.title} (the fit {weakness})") if weakness else content
