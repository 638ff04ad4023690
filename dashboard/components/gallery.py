"""Contents on the page, each with a button for its data."""

from collections.abc import Callable, Sequence
from typing import Any

import panel as pn

from ecoleeway.dashboard.charts.content import Content, Table
from ecoleeway.dashboard.charts.csv_export import file_name
from ecoleeway.dashboard.components.action_html import ActionHtml, render
from ecoleeway.dashboard.components.chart_pane import Chart, side_by_side

_COLUMNS_IN_HALF_A_ROW = 4


class _Sheet:
    """Shows a table."""

    def __init__(self, name: str, on_trial: Callable[[dict[str, Any]], object]) -> None:
        self._on_trial = on_trial
        self.view = ActionHtml(
            {"csv": self._download, "try": self._try}, name, margin=(2, 10, 10, 10)
        )

    def show(self, content: Table) -> None:
        self._content = content
        wide = len(content.header) > _COLUMNS_IN_HALF_A_ROW
        self.view.styles = {"flex": f"1 1 {'95%' if wide else '430px'}", "min-width": "0"}
        self.view.display(render("content", content=content))

    def _download(self, *_: Any) -> None:
        self.view.download(file_name(self._content.title, ".csv"), self._content.to_csv())

    def _try(self, row: str, _: Any) -> None:
        if int(row) in self._content.trials:
            self._on_trial(self._content.trials[int(row)])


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

    def display(self, contents: Sequence[Content]) -> None:
        parts: list[Any] = []
        for number, content in enumerate(contents):
            name = f"{self._name}-{number}"
            if not isinstance(content, Table):
                if number not in self._charts:
                    self._charts[number] = Chart(name, 380, 430)
                self._charts[number].display(content)
                parts.append(self._charts[number].__panel__())
            else:
                if number not in self._sheets:
                    self._sheets[number] = _Sheet(name, self._on_trial)
                self._sheets[number].show(content)
                parts.append(self._sheets[number].view)
        if parts != self._layout.objects:
            self._layout[:] = parts

    def __panel__(self) -> pn.FlexBox:
        return self._layout
