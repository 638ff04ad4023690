"""What can be shown both on a page and in a report: charts, tables and drawings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from markupsafe import Markup

from ecoleeway.dashboard import theme
from ecoleeway.dashboard.charts import Picture, axis, plain
from ecoleeway.dashboard.spreadsheets import to_csv


@dataclass(frozen=True)
class Cell:
    """`value` is what a spreadsheet gets, if not the text. `tone` is "", "good" or "bad"."""

    text: str
    detail: str = ""
    tone: str = ""
    value: float | None = None

    def exact(self) -> float | str:
        return self.text if self.value is None else self.value


@dataclass(frozen=True)
class Table:
    """`trials` maps a row's number to the parts of a snapshot that try that row out."""

    title: str
    reading: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    trials: dict[int, dict[str, Any]] = field(default_factory=dict)

    def to_csv(self) -> bytes:
        rows = ([c.exact() if isinstance(c, Cell) else c for c in row] for row in self.rows)
        return to_csv(self.header, rows)


@dataclass(frozen=True)
class Drawing:
    """A picture that is already HTML, with the data behind it."""

    title: str
    reading: str
    html: Markup
    data: Table

    def to_csv(self) -> bytes:
        return self.data.to_csv()


Exhibit = Picture | Table | Drawing

_MOST_BARS = 10


def tornado(
    title: str, reading: str, along: str, swings: dict[str, tuple[float, float]], step: float
) -> Picture:
    """Each lever's effect when it is lowered and raised by the share `step`, largest first."""
    labels = sorted(swings, key=lambda label: -np.abs(swings[label]).max())[:_MOST_BARS]
    traces = [
        {
            "type": "bar", "orientation": "h", "name": f"Lever {step:.0%} {side}",
            "y": [plain(label) for label in labels], "marker": {"color": colour},
            "x": np.array([swings[label][k] for label in labels]),
            "hovertemplate": "%{y}: %{x:+.3g}",
        }
        for k, (side, colour) in enumerate((("lower", theme.ORANGE), ("higher", theme.BLUE)))
    ]  # fmt: skip
    if labels and np.any(swings[labels[0]]):
        reading = f"“{labels[0]}” matters most. {reading}"
    layout = {
        "xaxis": axis(along, zeroline=True, zerolinecolor=theme.INK),
        "yaxis": axis("", autorange="reversed", type="category", dtick=1, ticklabelstandoff=6),
    }
    return Picture(title, reading, traces, layout)
