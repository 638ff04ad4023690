"""The editable table from cover codes to habitat classes."""

from collections.abc import Callable
from typing import Any, ClassVar

import param
from panel.custom import JSComponent

from ecoleeway.dashboard.charts.theme import asset
from ecoleeway.models.roads.habitat_classes import CLASSES, check_classes
from ecoleeway.models.roads.scenario import RoadScenario


class ClassTable(JSComponent):
    """A row for each code on the land, commonest first. One without a class is marked."""

    rows = param.List([])
    classes = param.List(list(CLASSES))

    _esm = asset("road_classes.js")
    _stylesheets: ClassVar = [asset("text.css"), asset("road_classes.css")]

    def __init__(self, on_choice: Callable[[int, str], object], **params: Any) -> None:
        super().__init__(**params)
        self._on_choice = on_choice

    def display(self, scenario: RoadScenario) -> None:
        shares = sorted(scenario.landscape.code_shares.items(), key=lambda item: -item[1])
        self.rows = [[str(code), f"{s:.1%}", scenario.classes.get(code, "")] for code, s in shares]

    def _handle_msg(self, data: Any) -> None:
        ((code, habitat),) = check_classes([data], "The class table").items()
        self._on_choice(code, habitat)
