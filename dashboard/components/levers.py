"""Sliders made from quantities."""

import math
from collections.abc import Callable
from typing import ClassVar

import param
from panel.custom import JSComponent

from ecoleeway.dashboard.charts.theme import asset
from ecoleeway.dashboard.components.widgets import on_choice, styled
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
    note = param.String("", doc="Always in view, under the slider.")

    _debounce = 0  # Panel would wait 50 ms for more changes. The script spaces them out itself.
    _esm = asset("lever.js")
    _stylesheets: ClassVar = [asset("lever.css")]


def lever_for(quantity: Quantity, value: float, on_change: Callable[[float], object]) -> Lever:
    assert quantity.slider is not None, f"{quantity.name} declares no slider"
    start, end, step = quantity.slider
    source = f"Default: {quantity.default:g} ({quantity.source})." if quantity.source else ""
    low, high = (bound if math.isfinite(bound) else None for bound in (quantity.low, quantity.high))
    span = {"start": start, "end": end, "step": step, "low": low, "high": high}
    text = {"label": quantity.label, "unit": quantity.unit}
    text["help"] = f"{quantity.help} {source}".strip()
    lever = Lever(value=value, whole=quantity.whole, **span, **text, **styled("", margin=(3, 10)))
    return on_choice(lever, lambda new: on_change(int(new) if quantity.whole else new))
