"""The stock page's tabs, in the order of the work. Only the open one is drawn."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.markup import joined, notice
from ecoleeway.dashboard.components.gallery import Gallery
from ecoleeway.dashboard.components.runner import Stage
from ecoleeway.dashboard.components.widgets import (
    column,
    on_choice,
    put_in,
    select,
    tab_strip,
    text_pane,
)
from ecoleeway.dashboard.stocks import contents
from ecoleeway.dashboard.stocks.case import Case
from ecoleeway.dashboard.stocks.question import Question, Stock
from ecoleeway.dashboard.stocks.sentences import SIMULATED

TITLES = "Data", "Fit", "Status", "Safe space", "Rules", "Decision table"
DATA, FIT, STATUS, KERNEL, RULES, DECISIONS = range(len(TITLES))
_NAMES = "data", "fit", "kobe", "kernel", "rules", "decisions"
_OF_ONE_STOCK = DATA, FIT, STATUS
_SAVED = (
    "A saved fit holds its draws, but not its data. For the diagnostics and the Kobe plot, open "
    "the catches and indices."
)
_WAITING = "This follows once the stock is fitted."


class Tabs:
    """`changed` is called when the visitor opens another tab, or another stock in one."""

    def __init__(self, changed: Callable[[], object]) -> None:
        self._is_opening = False
        self._table_drawn: str | None = None
        self._galleries = [Gallery(name) for name in _NAMES]
        self._notes = [text_pane(name=f"{name}-notes") for name in _NAMES]
        self._holders = [column(gallery) for gallery in self._galleries]
        self._pickers = [
            on_choice(
                select("Show", {"": 0}, max_width=320, margin=(14, 10, 4, 10)),
                partial(self._pick, changed),
            )
            for _ in _OF_ONE_STOCK
        ]
        views = [column(*parts) for parts in zip(self._notes, self._holders, strict=True)]
        for view, picker in zip(views, self._pickers, strict=False):
            view.insert(0, picker)
        self.stock = 0
        self.view = tab_strip(*zip(TITLES, views, strict=True))
        self.view.active = RULES
        self.view.param.watch(lambda _: self._is_opening or changed(), "active")

    def _pick(self, changed: Callable[[], object], stock: int) -> None:
        self.stock = stock
        changed()

    @property
    def active(self) -> int:
        return int(self.view.active)

    def open(self, tab: int, stock: int) -> None:
        self.stock, self._is_opening = stock, True
        try:
            self.view.active = tab
        finally:
            self._is_opening = False

    def display(self, question: Question, is_fitted: bool) -> None:
        """All that needs no fit. An earlier fit's results are taken out of view."""
        self.stock = min(self.stock, len(question.stocks) - 1)
        stock, tab = question.stocks[self.stock], self.active
        roles = zip(question.stocks, ("", " (bycatch)"), strict=False)
        names = {one.name + role: place for place, (one, role) in enumerate(roles)}
        for picker in self._pickers:
            put_in(picker, self.stock, options=names, visible=len(names) > 1)
        self._notes[tab].object = joined(map(notice, _notes_on(tab, stock, is_fitted)))
        for number, holder in enumerate(self._holders):
            holder.visible = number == DATA or (is_fitted and holder.visible)
        if tab == DATA and stock.table != self._table_drawn:
            self._table_drawn = stock.table
            self.show(DATA, contents.of_data(stock))

    def stages(self, case: Case) -> list[Stage[Any]]:
        """For the open tab. The page itself shows the rules."""
        tab, place = self.active, self.stock
        work: dict[int, Callable[[Progress], list[contents.Flat]]] = {
            FIT: lambda _: contents.of_fit(case, place),
            STATUS: lambda _: contents.of_status(case, place),
            KERNEL: partial(contents.of_kernel, case),
            DECISIONS: partial(contents.of_decisions, case),
        }
        return [Stage(work[tab], partial(self.show, tab))] if tab in work else []

    def show(self, tab: int, shown: Sequence[contents.Flat]) -> None:
        """In the open tab alone: Panel restyles a pane in a closed one from its own website."""
        self._galleries[tab].display(shown)
        self._holders[tab].visible = True


def _notes_on(tab: int, stock: Stock, is_fitted: bool) -> list[str]:
    if stock.saved and tab in _OF_ONE_STOCK:
        return [_SAVED]
    if tab == DATA:
        return [SIMULATED] if stock.is_simulated else list(stock.notes)
    return [] if is_fitted else [_WAITING]
