"""The tab in which users choose, type or open a model."""

from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui

from ecoleeway.dashboard.charts.markup import notice, tag
from ecoleeway.dashboard.components.runner import Stage
from ecoleeway.dashboard.components.widgets import on_choice, put_in, text_pane
from ecoleeway.dashboard.viability.question import MOST_CHARACTERS, Question
from ecoleeway.dashboard.viability.tabs import Tab
from ecoleeway.models.documents import examples, parse_document
from ecoleeway.models.errors import InputError
from ecoleeway.models.io.files import decode_text
from ecoleeway.models.viability.scenario import KINDS, Scenario, load_scenario

# Takes a scenario, and the one that it is an edit of, if any.
Use = Callable[[Scenario, Scenario | None], None]
_OWN = "Your own text"
_GUIDE = (
    "Give each state a range and a `rate` (or `next` in discrete time), each control its bounds, "
    "and any limits. Parameters become sliders. Expressions take + − * / ^, comparisons, "
    "`a if test else b`, and functions such as exp, log, sqrt, min and max."
)


class EditorTab(Tab):
    title = "Edit the model"

    def __init__(self, first_example: str, use: Use, on_typed: Callable[[], Any]) -> None:
        self._use, self._on_typed = use, on_typed
        self.draft = self.solved = examples()[first_example]
        documents = {name: parse_document(text) for name, text in examples().items()}
        self._offered = {d["title"]: name for name, d in documents.items() if d["kind"] in KINDS}
        self._example = pmui.Select(
            label="Start from an example", options=self._offered, value=first_example, size="small",
            width=320,
        )  # fmt: skip
        on_choice(self._example, lambda name: self._open(examples()[name]))
        self._upload = pmui.FileInput(
            label="Open a TOML file",
            accept=".toml,.txt",
            variant="outlined",
            align="center",
            max_file_size=4 * MOST_CHARACTERS,
        )
        self._upload.param.watch(self._uploaded, "value", onlychanged=False)
        self.box = pmui.TextAreaInput(
            label="Model", value=self.draft, rows=11, sizing_mode="stretch_width",
            max_length=MOST_CHARACTERS,
            sx={"& textarea": {"fontFamily": "ui-monospace, Consolas, monospace", "fontSize": 14}},
        )  # fmt: skip
        on_choice(self.box, self._typing)
        # The box gives its `value` only when it is left, which a reload does not wait for.
        self.box.param.watch(lambda event: self._typing(event.new), "value_input")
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

    def restore(self, draft: str, solved: str) -> None:
        """`solved` is the text as it was when last solved."""
        is_new, self.draft, self.solved = draft != self.draft, draft, solved
        if is_new:
            self._problem.object = ""
            put_in(self.box, draft, value_input=draft)
            self._name_the_draft()

    def _name_the_draft(self) -> None:
        """An example that stayed chosen once its text had gone could not be chosen again."""
        same = (name for name in self._offered.values() if examples()[name] == self.draft)
        name = next(same, _OWN)
        if name != self._example.value:
            own = {_OWN: _OWN} if name == _OWN else {}
            put_in(self._example, name, options=self._offered | own)

    def _typing(self, text: str) -> None:
        if text != self.draft:
            self.draft, self._problem.object = text, ""
            self._name_the_draft()
            self._on_typed()

    def _uploaded(self, event: Any) -> None:
        if not event.new:
            return
        try:
            self._open(decode_text(event.new, self._upload.filename))
        except InputError as error:
            self._problem.object = notice(error, "error")
        self._upload.clear()  # Or else the same file could not be opened again.

    def _open(self, text: str) -> None:
        if len(text) > MOST_CHARACTERS:
            raise InputError(f"A model may have {MOST_CHARACTERS:,} characters.")
        self.restore(text, self.solved)
        self._apply(is_edit=False)
        self._on_typed()  # A text that cannot be solved is kept too.

    def _apply(self, is_edit: bool = True) -> None:
        try:
            scenario = load_scenario(parse_document(self.draft, "The model"))
        except InputError as error:
            self._problem.object = notice(error, "error")
        else:
            self._problem.object = ""
            edited_from = (self._last_solved() or scenario) if is_edit else None
            self.solved = self.draft
            self._use(scenario, edited_from)

    def _last_solved(self) -> Scenario | None:
        try:
            return load_scenario(parse_document(self.solved))
        except InputError:  # A link may bring any text.
            return None
