"""Exhibits on the page, each with a button for its data."""

from collections.abc import Callable, Sequence
from typing import Any

import panel as pn

from ecoleeway.dashboard.board import Board, render
from ecoleeway.dashboard.charts import Chart, Picture, side_by_side
from ecoleeway.dashboard.exhibits import Drawing, Exhibit, Table
from ecoleeway.dashboard.spreadsheets import file_name

_COLUMNS_IN_HALF_A_ROW = 4


class _Sheet:
    """Shows a table or a drawing."""

    def __init__(self, name: str, on_trial: Callable[[dict[str, Any]], object]) -> None:
        self._on_trial = on_trial
        self.board = Board({"csv": self._download, "try": self._try}, name, margin=(2, 10, 10, 10))

    def show(self, exhibit: Table | Drawing) -> None:
        self._exhibit = exhibit
        wide = isinstance(exhibit, Table) and len(exhibit.header) > _COLUMNS_IN_HALF_A_ROW
        self.board.styles = {"flex": f"1 1 {'95%' if wide else '430px'}", "min-width": "0"}
        self.board.display(render("exhibit", exhibit=exhibit))

    def _download(self, *_: Any) -> None:
        self.board.download(file_name(self._exhibit.title, ".csv"), self._exhibit.to_csv())

    def _try(self, row: str, _: Any) -> None:
        if isinstance(self._exhibit, Table) and int(row) in self._exhibit.trials:
            self._on_trial(self._exhibit.trials[int(row)])


class Gallery(pn.viewable.Viewer):
    """Its panes are reused. Each has the CSS class of `name` and its number."""

    def __init__(
        self, name: str, on_trial: Callable[[dict[str, Any]], object] = lambda _: None
    ) -> None:
        super().__init__()
        self._name, self._on_trial = name, on_trial
        self._charts: dict[int, Chart] = {}
        self._sheets: dict[int, _Sheet] = {}
        self._layout = side_by_side()

    def display(self, exhibits: Sequence[Exhibit]) -> None:
        parts: list[Any] = []
        for number, exhibit in enumerate(exhibits):
            name = f"{self._name}-{number}"
            if isinstance(exhibit, Picture):
                if number not in self._charts:
                    self._charts[number] = Chart(name, 380, 430)
                self._charts[number].display(exhibit)
                parts.append(self._charts[number].__panel__())
            else:
                if number not in self._sheets:
                    self._sheets[number] = _Sheet(name, self._on_trial)
                self._sheets[number].show(exhibit)
                parts.append(self._sheets[number].board)
        if parts != self._layout.objects:
            self._layout[:] = parts

    def __panel__(self) -> pn.FlexBox:
        return self._layout
