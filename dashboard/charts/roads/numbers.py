"""A road's numbers, as a room reads them."""

from ecoleeway.compute.roads.valuation import RoadValue
from ecoleeway.dashboard.charts.picture import Axis


def amount(number: float) -> str:
    """Three significant figures, or every whole digit."""
    if abs(number) >= 99.95:
        return f"{number:,.0f}"
    return f"{number:.1f}" if abs(number) >= 9.995 else f"{number:.2f}" if number else "0"


def kilometres(metres: float) -> str:
    return f"{metres / 1000:.1f} km"


def distance_axis(length: float) -> Axis:
    return Axis("Distance from the start (km)", (0, length / 1000))


def rule_name(rule: str) -> str:
    names = {
        "learned": "Learned policy",
        "myopic": "Open whenever it pays",
        "no floor": "Ignoring the floor",
        "fixed 0": "Always closed",
    }
    return names.get(rule, f"Up to {rule.removeprefix('fixed ')} an hour")


def cost_of_the_floor(value: RoadValue) -> float:
    return max(0, -value.operation.outcomes["no floor"].shortfall)
