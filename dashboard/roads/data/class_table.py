"""The editable table from cover codes to habitat classes and densities."""

from typing import Any, ClassVar

import param
from panel.custom import JSComponent

from ecoleeway.dashboard.charts.theme import asset
from ecoleeway.dashboard.roads.data.code_densities import densities_now
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.dashboard.roads.setting_levers import Edit
from ecoleeway.models.roads.habitat_classes import CLASSES, check_classes
from ecoleeway.models.roads.landscape import code_of


class ClassTable(JSComponent):
    """A row for each code on the land, commonest first. One without a class is marked.

    Its densities are the chosen species'. A raster of suitability decides them by itself.
    """

    rows = param.List([])
    classes = param.List(list(CLASSES))
    species = param.String("")
    is_fixed = param.Boolean(False)

    _esm = asset("road_classes.js")
    _stylesheets: ClassVar = [asset("text.css"), asset("road_classes.css")]

    def __init__(self, edit: Edit, **params: Any) -> None:
        super().__init__(**params)
        self._edit = edit

    def display(self, question: Question) -> None:
        scenario, landscape = question.scenario, question.scenario.landscape
        species = scenario.species[question.species]
        densities = {code: f"{x:.4g}" for code, x in densities_now(scenario, species).items()}
        shares = sorted(landscape.code_shares.items(), key=lambda item: -item[1])
        rows = [
            [str(code), f"{share:.1%}", scenario.classes.get(code, ""), densities.get(code, "")]
            for code, share in shares
        ]
        self.param.update(rows=rows, species=species.name, is_fixed=landscape.is_suitability)

    def _handle_msg(self, data: Any) -> None:
        if "density" in data:
            self._edit(lambda now: now.with_density(code_of(data["code"]), data["density"]))
        else:
            row = data["code"], data["habitat"]
            ((code, habitat),) = check_classes([row], "The class table").items()
            self._edit(lambda now: now.with_class(code, habitat))
