"""The visitor's browser: its storage, its address and its passing messages."""

from typing import ClassVar

import param

from ecoleeway.dashboard.charts.theme import asset
from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.components.action_html import Messenger
from ecoleeway.models.errors import InputError


class Browser(Messenger):
    """Its first action is "arrive", with the stored records. Then come "follow_link", "undo",
    "redo", and "elsewhere", with what another tab has written."""

    page = param.String("")
    type_scale = param.Number(1)

    _esm = asset("plotly_fixes.js") + asset("messages.js") + asset("browser.js")
    _stylesheets: ClassVar = [asset("text.css"), asset("action_html.css")]

    def store(self, keep: dict[str, str], drop: list[str], wipe: bool = False) -> None:
        if keep or drop or wipe:
            self._send_msg({"keep": keep, "drop": drop, "wipe": wipe})

    def send_records(self, action: str) -> None:
        """Have that action called with the records as they are now."""
        self._send_msg({"recordsFor": action})

    def say(self, words: str | InputError, is_problem: bool = False) -> None:
        """A problem stays until it is dismissed."""
        self._send_msg({"words": worded(words), "isProblem": is_problem})
