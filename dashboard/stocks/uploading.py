"""The buttons that take a stock's files, and a bycatch's."""

from collections.abc import Callable
from functools import partial
from typing import Any

import panel_material_ui as pmui

from ecoleeway.compute.runtime.job_queue import Urgency
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.markup import notice
from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.components.runner import Runner, Stage
from ecoleeway.dashboard.components.widgets import text_pane
from ecoleeway.dashboard.stocks.importing import (
    MOST_BYTES,
    TABLES,
    Files,
    Imported,
    holds_errors,
    import_stock,
)
from ecoleeway.dashboard.stocks.question import Stock
from ecoleeway.models.errors import InputError

_HALF_A_STOCK = "no_index", "no_catches"


class Uploader(Runner):
    """For one stock. Catches without an index wait for the next file, and the other way round.

    `chooser` takes the data, `errors_chooser` their standard errors, and `status` shows any fault.
    """

    def __init__(
        self,
        name: str,
        labels: tuple[str, str],
        present: Callable[[], Stock | None],
        on_load: Callable[[Imported], object],
    ) -> None:
        """`name` starts its CSS classes. `on_load` may refuse a stock."""
        super().__init__()
        self._present, self._on_load = present, on_load
        self._half: Files = {}
        self._read: dict[str, Files] = {}  # The latest data's files, by the table that they gave.
        self.status = text_pane(name=f"{name}-problem", visible=False)
        self.chooser = _chooser(f"{name}-data", labels[0], (*TABLES, ".toml"), self.receive)
        self.errors_chooser = _chooser(f"{name}-errors", labels[1], TABLES, self.receive_errors)

    def receive(self, files: Files) -> None:
        self.start(Stage(partial(self._import, files), self._show, Urgency.PREVIEW))

    def receive_errors(self, errors: Files) -> None:
        stock = self._present()
        if stock is None or stock.table not in self._read:
            self.fail("Choose the stock's catches and indices first, and then their errors.")
            return
        data = self._read[stock.table]
        self.start(Stage(lambda _: _attempt(data, errors), self._show, Urgency.PREVIEW))

    def _import(self, files: Files, _: Progress) -> tuple[Files, Imported | InputError]:
        found = _attempt(*_sorted(files))
        if _is_half(found[1]) and self._half.keys() - files.keys():
            files = {**self._half, **files}
            found = _attempt(*_sorted(files))
        return (files, found[1]) if _is_half(found[1]) else found

    def _show(self, found: tuple[Files, Imported | InputError]) -> None:
        files, read = found
        self._half = files if _is_half(read) else {}
        if isinstance(read, InputError):
            more = " If that is in another file, choose it now." if self._half else ""
            self.fail(worded(read) + more)
            return
        self._on_load(read)
        self._read = {read.stock.table: files} if read.stock.table else {}
        self.status.visible = False

    def fail(self, message: str | InputError) -> None:
        self.cancel()
        self.status.param.update(object=notice(message, "error"), visible=True)


def _is_half(read: Imported | InputError) -> bool:
    return isinstance(read, InputError) and read.code in _HALF_A_STOCK


def _sorted(files: Files) -> tuple[Files, Files]:
    """The data, and the files whose names say that they hold its standard errors."""
    data = {name: content for name, content in files.items() if not holds_errors(name)} or files
    return data, {name: content for name, content in files.items() if name not in data}


def _attempt(data: Files, errors: Files) -> tuple[Files, Imported | InputError]:
    try:
        return data, import_stock(data, errors)
    except InputError as error:
        return data, error


def _chooser(
    name: str, label: str, suffixes: tuple[str, ...], receive: Callable[[Files], None]
) -> pmui.FileInput:
    chooser = pmui.FileInput(
        label=label,
        uploaded_label=label,
        multiple=True,
        variant="outlined",
        accept=",".join(suffixes),
        max_total_file_size=MOST_BYTES,
        css_classes=[name],
        sizing_mode="stretch_width",
        margin=(5, 10),
    )

    def chosen(event: Any) -> None:
        if event.new:
            receive(dict(zip(chooser.filename, event.new, strict=True)))
            chooser.clear()

    chooser.param.watch(chosen, "value", onlychanged=False)
    return chooser
