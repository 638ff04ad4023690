"""A chart's data as CSV, and the names of files to download."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ecoleeway.models.io.spreadsheets import to_csv


def file_name(title: str, suffix: str) -> str:
    return ("-".join(re.findall(r"\w+", title.casefold()))[:60] or "data") + suffix


def chart_csv(traces: Sequence[Mapping[str, Any]], layout: Mapping[str, Any]) -> bytes:
    """A row for each point of each trace, beside the titles of its axes."""
    rows = []
    for trace in traces:
        name, (x_title, y_title, z_title) = _text(trace.get("name", "")), _titles(trace, layout)
        for x, y, z in _points(trace):
            rows.append((name, x_title, _text(x), y_title, _text(y), z_title, z))
    return to_csv(("series", "x is", "x", "y is", "y", "z is", "z"), rows)


def _text(value: Any) -> Any:
    """What Plotly shows of a label."""
    return html.unescape(value.replace("<br>", ", ")) if isinstance(value, str) else value


def _titles(trace: Mapping[str, Any], layout: Mapping[str, Any]) -> list[str]:
    """An axis that shows no title may name itself in the trace's `meta`."""
    titles = []
    for key in "xyz":
        axis = layout.get("scene", layout).get(f"{key}axis{trace.get(f'{key}axis', key)[1:]}", {})
        title = trace.get("meta", {}).get(key) or axis.get("title", {}).get("text", "")
        titles.append(_text(title))
    return titles


def _points(trace: Mapping[str, Any]) -> Iterator[tuple[Any, Any, Any]]:
    x, y = np.asarray(trace["x"]), np.asarray(trace["y"])
    z = np.asarray(trace["z"]) if "z" in trace else np.full(len(x), "")
    if z.ndim == 2:
        x, y = np.meshgrid(x, y)
    for point in zip(x.ravel().tolist(), y.ravel().tolist(), z.ravel().tolist(), strict=True):
        if not any(value is None or value != value for value in point):
            yield point
