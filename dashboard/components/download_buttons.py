"""Buttons for files, each of which is made on the worker when it is asked for."""

import tempfile
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from markupsafe import Markup

from ecoleeway.dashboard.charts.markup import joined, tag
from ecoleeway.dashboard.components.action_html import ActionHtml
from ecoleeway.dashboard.components.runner import Runner, Stage
from ecoleeway.dashboard.components.widgets import column

# A button's label, ``write(subject, progress)``, and what gives the subject when it is pressed.
File = tuple[str, Callable[..., bytes], Callable[[], object]]

_BUTTON = Markup('<button data-action="make" data-key="{}">{}</button>')


class Downloads:
    def __init__(self, files: Mapping[str, File]) -> None:
        self._files, self._runner = files, Runner("saving")
        self._html = ActionHtml({"make": self._make})
        self.offer()
        self.view = column(self._html, self._runner)

    def offer(self, without: Collection[str] = ()) -> None:
        offered = (name for name in self._files if name not in without)
        buttons = (_BUTTON.format(name, self._files[name][0]) for name in offered)
        self._html.display(tag("div", joined(buttons), "stacked"))

    def forget(self) -> None:
        """For when the subject has changed, and a refusal to save it may no longer hold."""
        self._runner.forget()

    def _make(self, name: str, _: Any) -> None:
        _, write, subject = self._files[name]
        self._runner.start(Stage(partial(write, subject()), partial(self._html.download, name)))

    def close(self) -> None:
        self._runner.cancel()


def written(name: str, write: Callable[[Path], object]) -> bytes:
    """What ``write(path)`` puts in a file of this name."""
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder) / name)
        return path.read_bytes()
