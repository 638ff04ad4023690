"""Levers and other controls that edit the question."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import panel as pn
import panel_material_ui as pmui

from ecoleeway.dashboard.levers import Lever, lever_for
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.models.roads.settings import QUANTITIES

# Applies a change to the current question.
Edit = Callable[[Callable[[Question], Question]], None]


class SettingLevers:
    """Makes levers for settings, wherever on the page they go, and keeps them up to date."""

    def __init__(self, edit: Edit) -> None:
        self._edit = edit
        self._levers: dict[str, Lever] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._levers

    def add(self, name: str) -> Lever:
        if name not in self._levers:
            quantity = QUANTITIES[name]
            if quantity.slider is None:
                usual = 2 * abs(quantity.default) or 1
                start, end = max(quantity.low, -usual), min(quantity.high, usual)
                step = 1 if quantity.whole else float(f"{(end - start) / 100:.1g}")
                quantity = replace(quantity, slider=(start, end, step))
            self._levers[name] = lever_for(
                quantity,
                quantity.default,
                lambda value: self._edit(lambda question: question.with_setting(name, value)),
            )
        return self._levers[name]

    def show(self, question: Question, baseline: Question) -> None:
        for name, lever in self._levers.items():
            lever.show(question.setting(name), baseline=baseline.setting(name, question.species))


def column(*parts: Any, **options: Any) -> pn.Column:
    return pn.Column(*parts, sizing_mode="stretch_width", **options)


def button(label: str, on_click: Callable[[], object], variant: str = "outlined") -> pmui.Button:
    return pmui.Button(
        label=label, variant=variant, size="small", sizing_mode="stretch_width", margin=(5, 10),
        on_click=lambda _: on_click(),
    )  # fmt: skip


def select(label: str, options: dict[str, Any], **more: Any) -> pmui.Select:
    return pmui.Select(
        label=label, options=options, size="small", sizing_mode="stretch_width", **more
    )


def text_box(label: str, placeholder: str = "") -> pmui.TextInput:
    return pmui.TextInput(
        label=label, placeholder=placeholder, size="small", sizing_mode="stretch_width"
    )
