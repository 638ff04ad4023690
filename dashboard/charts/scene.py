"""A chart in three dimensions, as Plotly's plain data."""

import html
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.csv_export import points_csv

Trace = dict[str, Any]
# Held to the top of the frame: placed by the plot, it can land on the data when it wraps.
_LEGEND = {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"}


@dataclass(frozen=True)
class Scene:
    """`reading` and `invitation` are as for a `Picture`."""

    title: str
    reading: str
    traces: list[Trace]
    layout: dict[str, Any]
    invitation: str = ""

    def figure(self) -> dict[str, Any]:
        base = {
            "template": {},
            "font": {"family": theme.FONT, "size": 14, "color": theme.INK},
            "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
            "legend": _LEGEND | {"bgcolor": "rgba(0,0,0,0)"},
            # Level, it would cover the legend on a phone.
            "modebar": {"orientation": "v", "remove": ["orbitRotation", "resetCameraLastSave3d"]},
        }
        return {"data": self.traces, "layout": base | self.layout}

    def to_csv(self) -> bytes:
        axes = (self.layout["scene"][f"{key}axis"] for key in "xyz")
        across, along, up = (html.unescape(axis["title"]["text"]) for axis in axes)
        return points_csv(
            (html.unescape(trace["name"]), across, x, along, y, up, z)
            for trace in self.traces
            for x, y, z in _points(trace)
        )


def plain(text: str) -> str:
    """Keeps Plotly from reading tags or templates in a name."""
    return html.escape(text, quote=False).replace("%{", "%&#123;")


def _points(trace: Trace) -> Iterator[tuple[float, float, float]]:
    x, y, z = (np.asarray(trace[key]) for key in "xyz")
    if z.ndim == 2:
        x, y = np.meshgrid(x, y)
    return zip(x.ravel().tolist(), y.ravel().tolist(), z.ravel().tolist(), strict=True)
