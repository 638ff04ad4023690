"""The maps and charts of roads in a comparison and a report."""

from collections.abc import Sequence

import numpy as np

from ecoleeway.compute.roads.precision import money
from ecoleeway.compute.roads.valuation import RoadValue
from ecoleeway.dashboard.charts.content import Content
from ecoleeway.dashboard.charts.marks import dots
from ecoleeway.dashboard.charts.picture import Axis, Frame, Picture
from ecoleeway.dashboard.charts.roads import (
    construction_charts,
    earthworks_charts,
    operation_charts,
    value_tables,
)
from ecoleeway.dashboard.charts.roads.map_features import OtherRoad
from ecoleeway.dashboard.charts.roads.map_picture import habitat_picture, risk_pictures
from ecoleeway.dashboard.components import tool_page


def of_one_road(value: RoadValue, station: float | None = None) -> list[Content]:
    """The cross-section is at `station`, or else at the largest earthworks."""
    now = value.assessment
    station = earthworks_charts.shown_station(now, station)
    contents: list[Content] = [
        habitat_picture(now),
        *risk_pictures(now),
        value_tables.species_table(value),
        *(operation_charts.future_picture(value, None, k) for k in range(len(now.herds))),
        earthworks_charts.profile_picture(now, station),
    ]
    if now.construction_cost:
        contents.append(construction_charts.cost_picture(now, now))
    if not value.scenario.settings["already_built"]:
        contents.append(earthworks_charts.section_picture(now, station))
        if now.built.mass_haul.haul:
            contents.append(earthworks_charts.mass_haul_picture(now))
        contents.append(earthworks_charts.works_table(now))
    return contents


def of_several_roads(
    entries: Sequence[tool_page.Entry], values: Sequence[RoadValue]
) -> list[Content]:
    base = values[0].assessment
    place = base.site.scenario.landscape
    roads, same, elsewhere = [], [], []
    for entry, value in zip(entries[1:], values[1:], strict=True):
        landscape, line = value.scenario.landscape, value.assessment.built.vertices
        if (landscape.crs, landscape.grid) != (place.crs, place.grid):
            elsewhere.append(f"“{entry.name}”")
        elif np.array_equal(line, base.built.vertices):
            same.append(f"“{entry.name}”")
        else:
            roads.append(OtherRoad(line, entry.colour, tip=entry.name))
    reading = "The black road, with its moves and hot spots, is the baseline's."
    reading += f" On the same route: {', '.join(same)}." if same else ""
    reading += f" On other terrain, and not drawn: {', '.join(elsewhere)}." if elsewhere else ""
    return [habitat_picture(base, "Roads overlaid", reading, roads), _trade_off(entries, values)]


def _trade_off(entries: Sequence[tool_page.Entry], values: Sequence[RoadValue]) -> Picture:
    marks = []
    for entry, value in zip(entries, values, strict=True):
        deaths, symbol = value.expected_deaths, "diamond" if entry is entries[0] else "circle"
        tip = f"{entry.name}: {deaths:,.0f} deaths, {money(value.net_value)}"
        look = {"size": 17, "symbol": symbol, "hollow": not value.feasible}
        marks.append(dots(entry.name, deaths, value.net_value / 1e6, entry.colour, [tip], **look))
    axes = Axis("Deaths over the road's life", from_zero=True), Axis("Net value ($ million)")
    reading = "Higher and further left is better. A hollow mark cannot be built as drawn."
    return Picture("Money against animals", reading, [Frame(marks, *axes)])
