"""How well a valuation's figures are known, and writing them to no more digits than that."""

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ecoleeway.compute.roads.valuation import RoadValue

_SUFFIXES = (1e9, "B"), (1e6, "M"), (1e3, "k"), (1, "")
_MOST_FIGURES = 3
_VISIBLE = 0.005


def sampling_error(value: "RoadValue") -> float:
    """Of the net value: two standard errors."""
    return 2 * value.operating_value_se


def _operating_error(value: "RoadValue") -> float:
    """Published movement states none."""
    return (value.numerical_error or 0) * abs(value.operating_value)


def numerical_error(value: "RoadValue") -> float:
    """Of the net value."""
    return _operating_error(value) + value.construction_error


def known_operating_value(value: "RoadValue") -> str:
    return money(value.operating_value, sampling_error(value) + _operating_error(value))


def cost_error(value: "RoadValue") -> str:
    """As it follows the cost, unless it would not show in the figures of that."""
    is_visible = value.construction_error > max(_VISIBLE * value.construction_cost, 1)
    return f" ± {rough_money(value.construction_error)}" * is_visible


def known_net_value(value: "RoadValue") -> str:
    return money(value.net_value, sampling_error(value) + numerical_error(value))


def known_deaths(value: "RoadValue", deaths: float) -> str:
    return number_within(deaths, deaths * (value.numerical_error or 0))


def number_within(number: float, error: float = 0) -> str:
    """To the place of the error's first digit, and to one to three figures."""
    if not number:
        return "0"
    first = math.floor(math.log10(abs(number)))
    last = first + 1 - _MOST_FIGURES
    if error > 0:
        last = min(max(last, math.floor(math.log10(error))), first)
    rounded = round(number, -last)
    if abs(rounded) >= 10 ** (last + _MOST_FIGURES):
        last += 1
    return f"{rounded:,.{max(-last, 0)}f}"


def money(dollars: float, error: float = 0) -> str:
    size = abs(dollars)
    if size < 0.5:
        return "$0"
    unit, suffix = next((u, s) for u, s in _SUFFIXES if size >= 0.9995 * u or u == 1)
    return f"{'−' * (dollars < 0)}${number_within(size / unit, max(error, 1) / unit)}{suffix}"


def rough_number(number: float) -> str:
    """To two figures."""
    return number_within(number, number / 10)


def rough_money(dollars: float) -> str:
    """To two figures."""
    return money(dollars, dollars / 10)
