"""A chart as plain data, and the marks and axes that charts are made of."""

import html
from dataclasses import dataclass
from typing import Any

import numpy as np

from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.csv_export import chart_csv

Trace = dict[str, Any]
# Held to the top of the frame: placed by the plot, it can land on the data when it wraps.
LEGEND = {
    "orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top",
    "bgcolor": "rgba(0,0,0,0)",
}  # fmt: skip


@dataclass(frozen=True)
class Picture:
    """`reading` says how to read it, and `invitation` what can be done with it on a page."""

    title: str
    reading: str
    traces: list[Trace]
    layout: dict[str, Any]
    invitation: str = ""

    def figure(self) -> dict[str, Any]:
        base = {
            "template": {},
            "font": {"family": theme.FONT, "size": 14, "color": theme.INK},
            "colorway": theme.SERIES,
            "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
            "legend": LEGEND,
        }
        return {"data": self.traces, "layout": base | self.layout}

    def to_csv(self) -> bytes:
        return chart_csv(self.traces, self.layout)


def plain(text: str) -> str:
    """Keeps Plotly from reading tags or templates in a name."""
    return html.escape(text, quote=False).replace("%{", "%&#123;")


def axis(title: str, **options: Any) -> dict[str, Any]:
    """A 2D axis."""
    look = {"gridcolor": theme.RULE, "zeroline": False, "automargin": True}
    return {"title": {"text": plain(title), "standoff": 8, "font": {"size": 15}}, **look, **options}


def line(name: str, x: np.ndarray, y: np.ndarray, colour: str, **style: object) -> Trace:
    look = {"color": colour, "width": 2.5} | style
    return {"type": "scatter", "mode": "lines", "name": name, "x": x, "y": y, "line": look}


def band(name: str, x: np.ndarray, low: np.ndarray, high: np.ndarray, colour: str) -> Trace:
    """`colour` is "#rrggbb"."""
    outline = line(name, np.append(x, x[::-1]), np.append(low, high[::-1]), colour, width=0)
    return outline | {"fill": "toself", "fillcolor": colour, "opacity": 0.45, "hoverinfo": "skip"}
