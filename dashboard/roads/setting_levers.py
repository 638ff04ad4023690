"""Levers and other controls that edit the question."""

from collections.abc import Callable
from dataclasses import replace

import panel_material_ui as pmui

from ecoleeway.dashboard.components.levers import Lever, lever_for
from ecoleeway.dashboard.components.widgets import on_choice, put_in
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.models.quantity import Quantity
from ecoleeway.models.roads.settings import QUANTITIES

_MILLION = 1_000_000

# Applies a change to the current question.
Edit = Callable[[Callable[[Question], Question]], None]


class SettingLevers:
    """Makes levers for settings, wherever on the page they go, and keeps them up to date."""

    def __init__(self, edit: Edit) -> None:
        self._edit = edit
        self._levers: dict[str, Lever | pmui.Switch] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._levers

    def add(self, name: str) -> Lever | pmui.Switch:
        if name not in self._levers:
            quantity = QUANTITIES[name]
            is_switch = quantity.whole and (quantity.low, quantity.high) == (0, 1)
            self._levers[name] = self._switch(quantity) if is_switch else self._slider(quantity)
        return self._levers[name]

    def _set(self, name: str, value: float) -> None:
        self._edit(lambda question: question.with_setting(name, value))

    def _switch(self, quantity: Quantity) -> pmui.Switch:
        switch = pmui.Switch(label=quantity.label, size="small", margin=(4, 20))
        return on_choice(switch, lambda is_on: self._set(quantity.name, int(is_on)))

    def _slider(self, quantity: Quantity) -> Lever:
        if quantity.slider is None:
            usual = 2 * abs(quantity.default) or 1
            start, end = max(quantity.low, -usual), min(quantity.high, usual)
            step = 1 if quantity.whole else float(f"{(end - start) / 100:.1g}")
            quantity = replace(quantity, slider=(start, end, step))
        scale = _scale_of(quantity.name)
        return lever_for(
            quantity if scale == 1 else _in_millions(quantity),
            quantity.default / scale,
            lambda value: self._set(quantity.name, value * scale),
        )

    def show(self, question: Question, baseline: Question) -> None:
        for name, lever in self._levers.items():
            now, before = question.setting(name), baseline.setting(name, question.species)
            if isinstance(lever, Lever):
                put_in(lever, now / _scale_of(name), baseline=before / _scale_of(name))
            else:
                put_in(lever, bool(now))


def _scale_of(name: str) -> int:
    """Whole sums of money are shown in millions, which a room can read."""
    return _MILLION if QUANTITIES[name].unit == "$" else 1


def _in_millions(quantity: Quantity) -> Quantity:
    assert quantity.slider is not None
    numbers = (quantity.default, quantity.low, quantity.high, *quantity.slider)
    default, low, high, start, end, step = (number / _MILLION for number in numbers)
    slider = start, end, step
    return replace(quantity, unit="$ million", default=default, low=low, high=high, slider=slider)
