"""The visitor's browser: its storage, its address and its passing messages."""

from typing import Any, ClassVar

import param
from bokeh.model import DataModel
from panel.custom import JSComponent
from panel.io import unlocked

from ecoleeway.dashboard.charts.theme import asset
from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.components.action_html import Actions, Messenger
from ecoleeway.models.errors import InputError


class Browser(Messenger):
    """Its first action is "arrive", with the stored records. Then come "follow_link", "undo",
    "redo", and "elsewhere", with what another tab has written."""

    page = param.String("")
    type_scale = param.Number(1)

    _esm = asset("chart_fixes.js") + asset("messages.js") + asset("browser.js")
    _stylesheets: ClassVar = [asset("text.css"), asset("action_html.css")]

    def __init__(self, actions: Actions, **options: Any) -> None:
        super().__init__(actions, **options)
        self._defined = set(param.descendents(DataModel))  # These come with the page.

    def define_new_components(self) -> None:
        """Before any is shown. Each tool is imported late, and Panel would send the definitions of
        its components to one visitor at most. For the others the page would stop."""
        if new := [kind for kind in param.descendents(DataModel) if kind not in self._defined]:
            self._defined.update(new)
            for component in param.descendents(JSComponent):
                component._data_model__initialized = True  # Sent twice at once, it is refused.
            with unlocked():  # A lever's callback does not hold the document's lock.
                for model, _ in self._models.values():
                    model._defs = new

    def store(self, keep: dict[str, str], drop: list[str], wipe: bool = False) -> None:
        if keep or drop or wipe:
            self._send_msg({"keep": keep, "drop": drop, "wipe": wipe})

    def send_records(self, action: str) -> None:
        """Have that action called with the records as they are now."""
        self._send_msg({"recordsFor": action})

    def say(self, words: str | InputError, is_problem: bool = False) -> None:
        """A problem stays until it is dismissed."""
        self._send_msg({"words": worded(words), "isProblem": is_problem})
