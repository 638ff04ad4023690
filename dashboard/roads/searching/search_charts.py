"""A search's roads on a chart of money against animals, on the map and in a table."""

from itertools import cycle
from typing import Any

import numpy as np

from ecoleeway.compute.roads.precision import money
from ecoleeway.compute.roads.valuation import RoadValue
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.marks import Mark, dots, lettering
from ecoleeway.dashboard.charts.picture import Axis, Frame, Picture
from ecoleeway.dashboard.charts.roads.map_features import ROAD_COLOURS, OtherRoad
from ecoleeway.dashboard.roads.searching.found_roads import FoundRoad, FoundRoads

_BASELINE_SYMBOLS = ("square", "diamond", "triangle")


def describe(one: FoundRoad) -> str:
    caveat = "" if one.feasible else " (breaks a limit)"
    return f"{one.name}{caveat}: {money(one.net_value)}, {one.deaths:,.0f} deaths"


def roads_on_map(results: FoundRoads) -> list[OtherRoad]:
    """The best is drawn last, on top."""
    simple = [(one, theme.MUTED, "") for one in results.baselines]
    coloured = zip(results.best, cycle(ROAD_COLOURS))
    ranked = [(one, colour, str(k)) for k, (one, colour) in enumerate(coloured, start=1)]
    return [
        OtherRoad(one.vertices, colour, label, describe(one), dashed=not label)
        for one, colour, label in simple + ranked[::-1]
        if one.vertices is not None
    ]


def _points(name: str, results: list[FoundRoad], colour: str, **look: Any) -> Mark:
    deaths, millions = [one.deaths for one in results], [one.net_value / 1e6 for one in results]
    return dots(name, deaths, millions, colour, [describe(one) for one in results], **look)


def front_picture(results: FoundRoads, in_hand: RoadValue | None) -> Picture:
    # A simple road that cannot be built may cost so much that it would flatten the chart.
    values = [one.net_value for one in results.best + results.front]
    lowest = min(values) - 2 * max(np.ptp(values), abs(max(values))) if values else -np.inf
    left_out = [one for one in results.baselines if one.net_value < lowest]
    marks = [_points("Estimates", results.front, "#8fa3ad", size=9)]
    marks += [
        _points(one.name.split()[0], [one], theme.INK, size=12, symbol=symbol)
        for one, symbol in zip(results.baselines, cycle(_BASELINE_SYMBOLS))
        if one not in left_out
    ]
    for rank, one in reversed(list(enumerate(results.best))):
        colour = ROAD_COLOURS[rank % len(ROAD_COLOURS)]
        dot = _points(one.name, [one], colour, size=22, listed=False)
        marks += [dot, lettering(dot["x"], dot["y"], [str(rank + 1)], "white")]
    if in_hand is not None and in_hand.net_value >= lowest:
        place = in_hand.expected_deaths, in_hand.net_value / 1e6
        marks.append(dots("Yours", *place, theme.INK, size=30, hollow=True))
    reading = "Up is more money, and left is fewer deaths. Click a point to take that road."
    if not results.best:
        reading = "No road found so far keeps every limit."
    reading += "".join(f" Far below the chart: {describe(one)}." for one in left_out)
    axes = Axis("Animals killed over the road's life"), Axis("Net value ($ million)", padding=0.14)
    return Picture(_gain(results), reading, [Frame(marks, *axes)])


def _gain(results: FoundRoads) -> str:
    if not (results.best and results.baselines):
        return "Money against animals"
    rival = max(results.baselines, key=lambda one: (one.feasible, one.net_value))
    gain = results.best[0].net_value - rival.net_value
    side = "more" if gain >= 0 else "less"
    return f"Road 1 is worth {money(abs(gain))} {side} than the {rival.name.lower()}"


def road_at(results: FoundRoads, deaths: float, millions: float) -> FoundRoad:
    """The offer that a clicked point stands for."""
    return min(
        results.everything,
        key=lambda one: abs(one.deaths - deaths) + abs(one.net_value / 1e6 - millions),
    )
