"""The tab in which users choose, type or open a model."""

from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui

from ecoleeway.dashboard.charts.markup import notice, tag
from ecoleeway.dashboard.components.runner import Stage
from ecoleeway.dashboard.components.widgets import on_choice, text_pane
from ecoleeway.dashboard.viability.question import MOST_CHARACTERS, Question
from ecoleeway.dashboard.viability.tabs import Tab
from ecoleeway.models.documents import examples, parse_document
from ecoleeway.models.errors import InputError
from ecoleeway.models.io.files import decode_text
from ecoleeway.models.viability.scenario import KINDS, Scenario, load_scenario

_GUIDE = (
    "Give each state a range and a `rate` (or `next` in discrete time), each control its bounds, "
    "and any limits. Parameters become sliders. Expressions take + − * / ^, comparisons, "
    "`a if test else b`, and functions such as exp, log, sqrt, min and max."
)


class EditorTab(Tab):
    title = "Edit the model"

    def __init__(
        self, first_example: str, use: Callable[[Scenario], None], on_typed: Callable[[str], Any]
    ) -> None:
        self._use = use
        documents = {name: parse_document(text) for name, text in examples().items()}
        offered = {d["title"]: name for name, d in documents.items() if d["kind"] in KINDS}
        self._example = pmui.Select(
            label="Start from an example", options=offered, value=first_example, size="small",
            width=320,
        )  # fmt: skip
        self._example.param.watch(lambda event: self._open(examples()[event.new]), "value")
        self._upload = pmui.FileInput(
            label="Open a TOML file",
            accept=".toml,.txt",
            variant="outlined",
            align="center",
            max_file_size=4 * MOST_CHARACTERS,
        )
        self._upload.param.watch(self._uploaded, "value")
        self.box = pmui.TextAreaInput(
            label="Model", value=examples()[first_example], rows=11, sizing_mode="stretch_width",
            max_length=MOST_CHARACTERS,
            sx={"& textarea": {"fontFamily": "ui-monospace, Consolas, monospace", "fontSize": 14}},
        )  # fmt: skip
        on_choice(self.box, on_typed)
        solve = pmui.Button(
            label="Solve this model", align="center", on_click=lambda _: self._apply()
        )
        self._problem = text_pane(name="model-problem")
        self.view = pn.Column(
            pn.FlexBox(
                self._example, self._upload, solve, sizing_mode="stretch_width", margin=(8, 0, 0, 0)
            ),
            self._problem,
            self.box,
            text_pane(tag("p", _GUIDE, "muted")),
            sizing_mode="stretch_width",
        )

    def stages(self, question: Question, baseline: Question) -> list[Stage[Any]]:
        return []

    def _uploaded(self, event: Any) -> None:
        try:
            self._open(decode_text(event.new, self._upload.filename))
        except InputError as error:
            self._problem.object = notice(error, "error")

    def _open(self, text: str) -> None:
        if len(text) > MOST_CHARACTERS:
            raise InputError(f"A model may have {MOST_CHARACTERS:,} characters.")
        self.box.value = text
        self._apply()

    def _apply(self) -> None:
        try:
            scenario = load_scenario(parse_document(self.box.value, "The model"))
        except InputError as error:
            self._problem.object = notice(error, "error")
        else:
            self._problem.object = ""
            self._use(scenario)
