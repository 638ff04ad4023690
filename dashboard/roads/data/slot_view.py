"""One kind of upload on the page: its button, its problem, and the choices that it calls for."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import panel_material_ui as pmui

from ecoleeway.dashboard.charts.markup import notice
from ecoleeway.dashboard.components import widgets
from ecoleeway.dashboard.roads.data.choices import Choice
from ecoleeway.dashboard.roads.data.importing import SLOTS, Stated
from ecoleeway.dashboard.roads.data.uploads import MAX_UPLOAD_BYTES
from ecoleeway.models.errors import InputError

_UNCHOSEN = "Choose…"


class SlotView:
    """`controls` are those on show, by the field of `Stated` that each one sets."""

    def __init__(
        self,
        key: str,
        on_files: Callable[[dict[str, bytes]], object],
        on_stated: Callable[[str, Any], object],
    ) -> None:
        slot = SLOTS[key]
        self._on_files, self._on_stated = on_files, on_stated
        self._chooser = pmui.FileInput(
            label=slot.label,
            uploaded_label=slot.label,
            multiple=True,
            variant="outlined",
            size="small",
            accept=",".join(slot.suffixes + slot.companions),
            max_total_file_size=MAX_UPLOAD_BYTES,
            **widgets.styled(f"upload-{key}", margin=(4, 10)),
        )
        self._chooser.param.watch(self._chosen, "value", onlychanged=False)
        self.problem = widgets.text_pane(name=f"problem-{key}", margin=(0, 10))
        self.controls: dict[str, Any] = {}
        self._choices: Mapping[str, Choice] = {}
        self._made: dict[str, Any] = {}
        self._holder = widgets.column(visible=False, margin=(4, 0, 6, 18))
        self.view = widgets.column(self._chooser, self.problem, self._holder)

    def _chosen(self, event: Any) -> None:
        if event.new:
            self._on_files(dict(zip(self._chooser.filename, event.new, strict=True)))
            self._chooser.clear()

    def show_problem(self, problem: InputError | None) -> None:
        self.problem.object = notice(problem, "error") if problem else ""

    def offer(self, choices: Mapping[str, Choice], stated: Stated) -> None:
        self._choices = choices
        self.controls = {fact: self._control(fact, getattr(stated, fact)) for fact in choices}
        self._holder.visible = bool(choices)
        if list(self.controls.values()) != self._holder.objects:
            self._holder[:] = list(self.controls.values())

    def _control(self, fact: str, value: Any) -> Any:
        """Each is made once, so that it keeps the focus. A list's values are its labels."""
        label, options = self._choices[fact].label, self._choices[fact].options
        if fact not in self._made:
            made: Any
            if options is None:
                made = widgets.text_box(label, "EPSG:32611")
            elif fact == "values":
                made = pmui.MultiChoice(label=label, sizing_mode="stretch_width")
            else:
                made = widgets.select(label, {})
            self._made[fact] = widgets.on_choice(made, partial(self._answered, fact))
        control = self._made[fact]
        if options is None:
            widgets.put_in(control, value or "")
        elif fact == "values":
            widgets.put_in(control, list(value), options=list(options))
        else:
            current = next((name for name, one in options.items() if one == value), _UNCHOSEN)
            labels = list(options) if current in options else [current, *options]
            widgets.put_in(control, current, options=labels)
        return control

    def _answered(self, fact: str, answer: Any) -> None:
        if (choice := self._choices.get(fact)) is None:
            return
        if choice.options is None:
            self._on_stated(fact, answer.strip() or None)
        else:
            self._on_stated(fact, tuple(answer) if fact == "values" else choice.options.get(answer))
