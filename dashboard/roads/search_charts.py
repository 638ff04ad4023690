"""A search's roads on a chart of money against animals, on the map and in a table."""

from itertools import cycle

import numpy as np

from ecoleeway.compute.roads.valuation import RoadValue
from ecoleeway.dashboard import theme
from ecoleeway.dashboard.charts import LEGEND, Picture, Trace, axis, plain
from ecoleeway.dashboard.roads.map_layers import OtherRoad
from ecoleeway.dashboard.roads.offers import Offer, Offers
from ecoleeway.dashboard.roads.sentences import money

# Dark enough to carry a white number.
_ROAD_COLOURS = (theme.BLUE, theme.VERMILION, "#a8508a", "#00795a", "#8a6200")
_BASELINE_SYMBOLS = ("square", "diamond", "triangle-up")


def describe(offer: Offer) -> str:
    caveat = "" if offer.feasible else " (breaks a limit)"
    return f"{offer.name}{caveat}: {money(offer.net_value)}, {offer.deaths:,.0f} deaths"


def roads_on_map(offers: Offers) -> list[OtherRoad]:
    """The best is drawn last, on top."""
    simple = [(offer, theme.MUTED, "") for offer in offers.baselines]
    coloured = zip(offers.best, cycle(_ROAD_COLOURS))
    found = [(offer, colour, str(k)) for k, (offer, colour) in enumerate(coloured, start=1)]
    return [
        OtherRoad(offer.vertices, colour, label, describe(offer), dashed=not label)
        for offer, colour, label in simple + found[::-1]
        if offer.vertices is not None
    ]


def _points(name: str, offers: list[Offer], **marker: object) -> Trace:
    return {
        "type": "scatter", "mode": "markers", "name": plain(name), "marker": marker,
        "x": [offer.deaths for offer in offers], "y": [offer.net_value / 1e6 for offer in offers],
        "hovertext": [plain(describe(offer)) for offer in offers], "hoverinfo": "text",
    }  # fmt: skip


def front_picture(offers: Offers, in_hand: RoadValue | None) -> Picture:
    # A simple road that cannot be built may cost so much that it would flatten the chart.
    values = [offer.net_value for offer in offers.best + offers.front]
    lowest = min(values) - 2 * max(np.ptp(values), abs(max(values))) if values else -np.inf
    left_out = [offer for offer in offers.baselines if offer.net_value < lowest]
    traces = [_points("Estimates", offers.front, color="#8fa3ad", size=8)]
    ranks = range(len(offers.best))[::-1]
    colours = [_ROAD_COLOURS[rank % len(_ROAD_COLOURS)] for rank in ranks]
    numbers = {
        "mode": "markers+text", "text": [str(rank + 1) for rank in ranks], "showlegend": False,
        "textfont": {"color": "white", "weight": 700},
    }  # fmt: skip
    traces.append(_points("Best roads", offers.best[::-1], color=colours, size=22) | numbers)
    traces += [
        _points(offer.name.split()[0], [offer], color=theme.INK, size=11, symbol=symbol)
        for offer, symbol in zip(offers.baselines, cycle(_BASELINE_SYMBOLS))
        if offer not in left_out
    ]
    if in_hand is not None and in_hand.net_value >= lowest:
        own = Offer(
            "Your road", in_hand.assessment.road, in_hand.net_value, in_hand.expected_deaths
        )
        ring = {"symbol": "circle-open", "size": 30, "color": theme.INK, "line": {"width": 2}}
        traces.append(_points("Yours", [own], **ring) | {"hoverinfo": "skip"})
    reading = "Up is more money, and left is fewer deaths. Click a point to take that road."
    if not offers.best:
        reading = "No road found so far keeps every limit."
    reading += "".join(f" Far below the chart: {describe(offer)}." for offer in left_out)
    layout = {
        "xaxis": axis("Animals killed over the road's life"),
        "yaxis": axis("Net value ($ million)"),
        "hovermode": "closest",
        "legend": LEGEND | {"x": 1, "xanchor": "right", "font": {"size": 13}},
    }
    return Picture(_gain(offers), reading, traces, layout)


def _gain(offers: Offers) -> str:
    if not (offers.best and offers.baselines):
        return "Money against animals"
    rival = max(offers.baselines, key=lambda offer: (offer.feasible, offer.net_value))
    gain = offers.best[0].net_value - rival.net_value
    side = "more" if gain >= 0 else "less"
    return f"Road 1 is worth {money(abs(gain))} {side} than the {rival.name.lower()}"


def offer_at(offers: Offers, deaths: float, millions: float) -> Offer:
    """The offer that a clicked point stands for."""
    return min(
        offers.everything,
        key=lambda offer: abs(offer.deaths - deaths) + abs(offer.net_value / 1e6 - millions),
    )
