"""A search's roads on a chart of money against animals, on the map and in a table."""

from itertools import cycle

import numpy as np

from ecoleeway.compute.roads.precision import money
from ecoleeway.compute.roads.valuation import RoadValue
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.picture import LEGEND, Picture, Trace, axis, plain
from ecoleeway.dashboard.charts.roads.map_layers import OtherRoad
from ecoleeway.dashboard.roads.searching.found_roads import FoundRoad, FoundRoads

# Dark enough to carry a white number.
_ROAD_COLOURS = (theme.BLUE, theme.VERMILION, "#a8508a", "#00795a", "#8a6200")
_BASELINE_SYMBOLS = ("square", "diamond", "triangle-up")


def describe(one: FoundRoad) -> str:
    caveat = "" if one.feasible else " (breaks a limit)"
    return f"{one.name}{caveat}: {money(one.net_value)}, {one.deaths:,.0f} deaths"


def roads_on_map(results: FoundRoads) -> list[OtherRoad]:
    """The best is drawn last, on top."""
    simple = [(one, theme.MUTED, "") for one in results.baselines]
    coloured = zip(results.best, cycle(_ROAD_COLOURS))
    ranked = [(one, colour, str(k)) for k, (one, colour) in enumerate(coloured, start=1)]
    return [
        OtherRoad(one.vertices, colour, label, describe(one), dashed=not label)
        for one, colour, label in simple + ranked[::-1]
        if one.vertices is not None
    ]


def _points(name: str, results: list[FoundRoad], **marker: object) -> Trace:
    return {
        "type": "scatter", "mode": "markers", "name": plain(name), "marker": marker,
        "x": [one.deaths for one in results], "y": [one.net_value / 1e6 for one in results],
        "hovertext": [plain(describe(one)) for one in results], "hoverinfo": "text",
    }  # fmt: skip


def front_picture(results: FoundRoads, in_hand: RoadValue | None) -> Picture:
    # A simple road that cannot be built may cost so much that it would flatten the chart.
    values = [one.net_value for one in results.best + results.front]
    lowest = min(values) - 2 * max(np.ptp(values), abs(max(values))) if values else -np.inf
    left_out = [one for one in results.baselines if one.net_value < lowest]
    traces = [_points("Estimates", results.front, color="#8fa3ad", size=8)]
    ranks = range(len(results.best))[::-1]
    colours = [_ROAD_COLOURS[rank % len(_ROAD_COLOURS)] for rank in ranks]
    numbers = {
        "mode": "markers+text", "text": [str(rank + 1) for rank in ranks], "showlegend": False,
        "textfont": {"color": "white", "weight": 700},
    }  # fmt: skip
    traces.append(_points("Best roads", results.best[::-1], color=colours, size=22) | numbers)
    traces += [
        _points(one.name.split()[0], [one], color=theme.INK, size=11, symbol=symbol)
        for one, symbol in zip(results.baselines, cycle(_BASELINE_SYMBOLS))
        if one not in left_out
    ]
    if in_hand is not None and in_hand.net_value >= lowest:
        own = FoundRoad(
            "Your road", in_hand.assessment.road, in_hand.net_value, in_hand.expected_deaths
        )
        ring = {"symbol": "circle-open", "size": 30, "color": theme.INK, "line": {"width": 2}}
        traces.append(_points("Yours", [own], **ring) | {"hoverinfo": "skip"})
    reading = "Up is more money, and left is fewer deaths. Click a point to take that road."
    if not results.best:
        reading = "No road found so far keeps every limit."
    reading += "".join(f" Far below the chart: {describe(one)}." for one in left_out)
    layout = {
        "xaxis": axis("Animals killed over the road's life"),
        "yaxis": axis("Net value ($ million)"),
        "hovermode": "closest",
        "legend": LEGEND | {"x": 1, "xanchor": "right", "font": {"size": 13}},
    }
    return Picture(_gain(results), reading, traces, layout)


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
