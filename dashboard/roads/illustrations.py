"""The maps and charts of roads in a comparison and a report."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from ecoleeway.compute.roads.site import Assessment
from ecoleeway.compute.roads.valuation import RoadValue
from ecoleeway.dashboard.charts.content import Cell, Content, Drawing, Table
from ecoleeway.dashboard.charts.markup import joined, tag
from ecoleeway.dashboard.charts.picture import Picture, axis, plain
from ecoleeway.dashboard.charts.roads import construction_charts, operation_charts, value_tables
from ecoleeway.dashboard.charts.roads.map_layers import OtherRoad, map_layers, other_roads
from ecoleeway.dashboard.charts.roads.still_map import still_map
from ecoleeway.dashboard.components import tool_page

_KEY = Markup('<span style="margin-right: 1em"><b style="color: {}">━━</b> {}</span>')


def of_one_road(value: RoadValue) -> list[Content]:
    now = value.assessment
    reading = "Wider purple lines and orange bands mean more deaths."
    data = _lines_of({"Road": now})
    return [
        Drawing("The road and the animals' moves", reading, still_map(map_layers(now, now)), data),
        *_risk_drawing(now),
        value_tables.species_table(value),
        *(operation_charts.future_picture(value, None, k) for k in range(len(now.herds))),
        construction_charts.profile_picture(now),
    ]


def of_several_roads(
    entries: Sequence[tool_page.Entry], values: Sequence[RoadValue]
) -> list[Content]:
    base = values[0].assessment
    place = base.site.scenario.landscape
    roads, lines, same, elsewhere = [], {entries[0].name: base}, [], []
    for entry, value in zip(entries[1:], values[1:], strict=True):
        landscape, line = value.scenario.landscape, value.assessment.built.vertices
        if (landscape.crs, landscape.grid) != (place.crs, place.grid):
            elsewhere.append(f"“{entry.name}”")
        elif np.array_equal(line, base.built.vertices):
            same.append(f"“{entry.name}”")
        else:
            roads.append(OtherRoad(line, entry.colour, tip=entry.name))
            lines[entry.name] = value.assessment
    reading = "The black road, with its moves and hot spots, is the baseline's."
    reading += f" On the same route: {', '.join(same)}." if same else ""
    reading += f" On other terrain, and not drawn: {', '.join(elsewhere)}." if elsewhere else ""
    others = other_roads(place.grid, roads, base.road.points[[0, -1]])
    key = (_KEY.format(road.colour, road.tip) for road in roads)
    drawn = tag("p", joined(key)) + still_map(map_layers(base, base), others)
    return [
        Drawing("Roads overlaid", reading, drawn, _lines_of(lines)),
        _trade_off(entries, values),
    ]


def _risk_drawing(road: Assessment) -> list[Drawing]:
    if road.site.movement.risk_map is None:
        return []
    reading = "Darker land is where a road would kill more, whatever its heading."
    drawn = still_map(map_layers(road, road, shows_risk=True))
    return [Drawing("Where a road would kill most", reading, drawn, _lines_of({"Road": road}))]


def _lines_of(roads: dict[str, Assessment]) -> Table:
    rows: list[list[Cell | str]] = [
        [name, *(Cell("", value=number) for number in point[:2])]
        for name, road in roads.items()
        for point in road.built.vertices.tolist()
    ]
    return Table("", "", ["road", "x (m)", "y (m)"], rows)


def _trade_off(entries: Sequence[tool_page.Entry], values: Sequence[RoadValue]) -> Picture:
    traces = []
    for entry, value in zip(entries, values, strict=True):
        symbol = ("diamond" if entry is entries[0] else "circle") + "-open" * (not value.feasible)
        traces.append(
            {"type": "scatter", "mode": "markers", "name": plain(entry.name),
             "x": [value.expected_deaths], "y": [value.net_value / 1e6],
             "marker": {"size": 17, "color": entry.colour, "symbol": symbol},
             "hovertemplate": "%{x:,.0f} deaths, $%{y:,.1f} million"}
        )  # fmt: skip
    layout = {
        "xaxis": axis("Deaths over the road's life", rangemode="tozero"),
        "yaxis": axis("Net value ($ million)"),
        "showlegend": True,
    }
    reading = "Higher and further left is better. A hollow mark cannot be built as drawn."
    return Picture("Money against animals", reading, traces, layout)
