"""The speed benchmark of Brias et al. (2016, §4.1): populations that share one growth rate."""

from collections.abc import Mapping
from typing import Any

from ecoleeway.models.quantity import Quantity

_PAPER = "Brias et al. (2016), §4.1"

SETTINGS = (
    Quantity("populations", 3, "Populations", "", "The model has one more state than this.",
             1, 12, (1, 12, 1), whole=True, source=_PAPER),
    Quantity("max_change", 0.5, "Fastest change of growth", "per year²",
             "The most that the growth rate may change in a year.",
             0, 4, (0, 2, 0.05), source=_PAPER),
)  # fmt: skip


def describe(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The model in the format of a user's own."""
    sizes = {
        f"x_{i}": {"label": f"Population {i}", "min": 0.2, "max": 3, "next": f"x_{i} + x_{i}*y"}
        for i in range(1, settings["populations"] + 1)
    }
    growth = {"label": "Growth rate", "unit": "per year", "min": -2, "max": 2, "next": "y + u"}
    return {
        "time": "discrete",
        "parameters": {"max_change": settings["max_change"]},
        "states": {**sizes, "y": growth},
        "controls": {"u": {"label": "Change of growth", "min": "-max_change", "max": "max_change"}},
    }
