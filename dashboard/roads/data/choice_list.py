"""A short list of buttons, of which one may be pressed."""

from collections.abc import Callable
from typing import Any, ClassVar

import param
from panel.custom import JSComponent

from ecoleeway.dashboard.charts.theme import asset


class ChoiceList(JSComponent):
    """A button for each (name, label) in `choices`. The one named `current` is pressed."""

    choices = param.List([])
    current = param.String("")

    _esm = asset("road_choices.js")
    _stylesheets: ClassVar = [asset("road_choices.css")]

    def __init__(self, on_choice: Callable[[str], object], **params: Any) -> None:
        super().__init__(**params)
        self._on_choice = on_choice

    def _handle_msg(self, data: Any) -> None:
        self._on_choice(data)
