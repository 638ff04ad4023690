"""Sliders made from quantities."""

import math
from collections.abc import Callable
from typing import Any, ClassVar

import param
from panel.custom import JSComponent

from ecoleeway.dashboard.charts.theme import asset
from ecoleeway.models.quantity import Quantity


class Lever(JSComponent):
    """A slider with its name, unit, help, a box for an exact value, and a tick at the baseline.

    The box accepts anything from `low` to `high`, which may reach beyond the slider.
    """

    value = param.Number(0)
    baseline = param.Number(None, allow_None=True)
    start = param.Number(0)
    end = param.Number(1)
    step = param.Number(0.01)
    low = param.Number(None, allow_None=True)
    high = param.Number(None, allow_None=True)
    whole = param.Boolean(False)
    disabled = param.Boolean(False)
    label = param.String("")
    unit = param.String("")
    help = param.String("")

    _esm = asset("lever.js")
    _stylesheets: ClassVar = [asset("lever.css")]

    def display(self, value: float, **others: Any) -> None:
        """Display a value that was set elsewhere, without calling back."""
        self._showing = True
        try:
            self.param.update(value=value, **others)
        finally:
            self._showing = False

    def on_change(self, callback: Callable[[float], object]) -> None:
        """Call back with each value that the user sets."""

        def changed(event: param.parameterized.Event) -> None:
            if not getattr(self, "_showing", False):
                callback(int(event.new) if self.whole else event.new)

        self.param.watch(changed, "value")


def lever_for(quantity: Quantity, value: float, on_change: Callable[[float], object]) -> Lever:
    assert quantity.slider is not None, f"{quantity.name} declares no slider"
    start, end, step = quantity.slider
    source = f"Default: {quantity.default:g} ({quantity.source})." if quantity.source else ""
    lever = Lever(
        value=value,
        start=start,
        end=end,
        step=step,
        low=quantity.low if math.isfinite(quantity.low) else None,
        high=quantity.high if math.isfinite(quantity.high) else None,
        whole=quantity.whole,
        label=quantity.label,
        unit=quantity.unit,
        help=f"{quantity.help} {source}".strip(),
        sizing_mode="stretch_width",
        margin=(3, 10),
    )
    lever.on_change(on_change)
    return lever
