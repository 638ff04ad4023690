"""What can be shown both on a page and in a report: charts and tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ecoleeway.dashboard.charts.picture import Picture
from ecoleeway.dashboard.charts.scene import Scene
from ecoleeway.models.io.spreadsheets import to_csv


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


Content = Picture | Scene | Table
