"""Charts of the road on the ground: its profile, costs, 3D view and kill hot spots."""

import math

import numpy as np

from ecoleeway.compute.roads.precision import money
from ecoleeway.compute.roads.site import Assessment
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.picture import Picture, Trace, axis, band, line
from ecoleeway.dashboard.charts.roads.map_layers import HOT_SPOT_COLOUR, deaths_per_km
from ecoleeway.dashboard.charts.roads.numbers import amount, kilometres
from ecoleeway.dashboard.charts.roads.relief import HABITAT_COLOURS
from ecoleeway.models.roads.habitat_classes import NODATA
from ecoleeway.models.roads.road import Mitigation

_ALONG = "Distance from the start (km)"
_SURFACE_POINTS = 100
_RELIEF_SHARE = 0.16


def profile_picture(now: Assessment) -> Picture:
    built, limit = now.built, now.site.scenario.settings["max_grade"]
    along, ground, road = built.chainage / 1000, built.ground, built.heights
    depth, level = road - ground, np.zeros(len(along))
    below = {"yaxis": "y2", "opacity": 0.9}
    traces = [
        line("Ground", along, ground, "#b39b78", width=4),
        line("Road", along, road, theme.INK, width=2),
        band("Cut", along, np.minimum(depth, 0), level, theme.VERMILION) | below,
        band("Fill", along, level, np.maximum(depth, 0), theme.BLUE) | below,
    ]
    reading = (
        f"Ground above the road is dug out ({built.cut_volume:,.0f} m³), and hollows are filled "
        f"({built.fill_volume:,.0f} m³). The steepest grade is {np.abs(built.grade).max():.1f}% "
        f"against a limit of {limit:g}%, and the slowest curve allows {built.speed.min():.0f} km/h."
    )
    layout = {
        "xaxis": axis(_ALONG, hoverformat=".2f", anchor="y2"),
        "yaxis": axis("Height (m)", hoverformat=".1f", domain=[0.44, 1]),
        "yaxis2": axis("Cut, fill (m)", domain=[0, 0.36]),
        "hovermode": "x unified",
    }
    return Picture("Long profile, with cut and fill", reading, traces, layout)


def bars(name: str, labels: list[str], dollars: list[float], colour: object) -> Trace:
    return {
        "type": "bar", "orientation": "h", "name": name, "y": labels,
        "x": np.array(dollars) / 1e6, "marker": {"color": colour},
        "text": [money(value) for value in dollars], "textposition": "auto", "textangle": 0,
        "cliponaxis": False, "hovertemplate": "%{y}: %{text}",
    }  # fmt: skip


def cost_picture(now: Assessment, baseline: Assessment) -> Picture:
    items = [item for item, cost in now.costs.items() if cost or baseline.costs[item]]
    labels = [item.capitalize() for item in items]
    traces = [bars("This road", labels, [now.costs[item] for item in items], theme.BLUE)]
    if baseline.costs != now.costs:
        traces.append(bars("Baseline", labels, [baseline.costs[i] for i in items], "#b4c0c6"))
    largest = max(now.costs, key=now.costs.__getitem__)
    reading = (
        f"Of {money(now.construction_cost)} in all, the largest item is {largest}, at "
        f"{money(now.costs[largest])}."
    )
    layout = {"xaxis": axis("Cost ($ million)"), "yaxis": axis("", autorange="reversed")}
    return Picture("What building it costs", reading, traces, layout)


def terrain_picture(now: Assessment) -> Picture:
    landscape, built = now.site.scenario.landscape, now.built
    grid = landscape.grid
    west, south, east, north = grid.bounds
    every = slice(None, None, math.ceil(max(grid.rows, grid.columns) / _SURFACE_POINTS))
    heights, side = landscape.heights[every, every], max(east - west, north - south)
    low = min(float(np.nanmin(landscape.heights)), built.heights.min())
    relief = max(max(float(np.nanmax(landscape.heights)), built.heights.max()) - low, 1)
    stretch = max(1, round(_RELIEF_SHARE * side / relief))
    colours = [*HABITAT_COLOURS.values(), "#ffffff"]
    surface = {
        "type": "surface", "name": "Terrain", "z": heights.astype(np.float32),
        "x": (grid.x[every] - west) / 1000, "y": (grid.y[every] - south) / 1000,
        "surfacecolor": now.site.habitat.classes[every, every], "cmin": 0, "cmax": NODATA,
        "colorscale": [[index / NODATA, colour] for index, colour in enumerate(colours)],
        "showscale": False, "lighting": {"ambient": 0.45, "diffuse": 0.6, "specular": 0.02},
        "lightposition": {"x": -1e4, "y": 1e4, "z": 1e4},
        "hovertemplate": "Ground at %{z:.0f} m<extra></extra>",
    }  # fmt: skip
    x, y = ((built.vertices - (west, south)) / 1000).T
    z = np.maximum(built.heights, built.ground) + 0.02 * relief
    road = line("Road", x, y, theme.INK, width=7) | {"type": "scatter3d", "z": z}
    ends = {
        "type": "scatter3d", "name": "Ends", "mode": "markers+text", "text": ["Start", "End"],
        "x": x[[0, -1]], "y": y[[0, -1]], "z": z[[0, -1]],
        "marker": {"color": theme.INK, "size": 4},
    }  # fmt: skip
    scene = {
        "xaxis": {"title": {"text": "East (km)"}, "nticks": 4},
        "yaxis": {"title": {"text": "North (km)"}, "nticks": 4},
        "zaxis": {"visible": False},
        "aspectmode": "manual",
        "aspectratio": {
            "x": (east - west) / side,
            "y": (north - south) / side,
            "z": stretch * relief / side,
        },
        "camera": {"eye": {"x": 0.45, "y": -1.25, "z": 0.95}, "center": {"z": -0.2}},
    }
    scale = f"stretched {stretch} times" if stretch > 1 else "true to scale"
    reading = (
        f"Drag to turn the view. Heights run from {low:,.0f} to {low + relief:,.0f} m and are "
        f"{scale}. A road in a cutting is drawn on the surface."
    )
    traces = [surface, road | {"hoverinfo": "skip"}, ends | {"hoverinfo": "skip"}]
    layout = {"scene": scene, "showlegend": False}
    return Picture("The road on the terrain", reading, traces, layout)


def hot_spot_picture(now: Assessment) -> Picture:
    rates = deaths_per_km(now)
    along = (now.built.chainage[:-1] + now.built.step / 2) / 1000
    traces = [line("Deaths", along, rates, HOT_SPOT_COLOUR) | {"fill": "tozeroy"}]
    if now.mitigation:
        bare = deaths_per_km(now.mitigated(Mitigation()))
        traces.append(line("Unprotected", along, bare, theme.MUTED, dash="dot", width=2))
    if fences := now.mitigation.fences:
        ends = np.array([(start, stop, np.nan) for start, stop in fences]).ravel() / 1000
        traces.append(line("Fence", ends, 0 * ends, theme.SKY, width=10))
    if crossings := now.mitigation.crossings:
        places = np.array(crossings) / 1000
        marks = {
            "mode": "markers",
            "marker": {"color": theme.BLUE, "size": 15},
            "cliponaxis": False,
        }
        traces.append(line("Crossing", places, 0 * places, theme.BLUE) | marks)
    reading = "No animal's move crosses this road."
    if rates.any():
        reading = (
            f"The worst place is {kilometres(1000 * along[rates.argmax()])} from the start, with "
            f"{amount(rates.max())} deaths a year for each km at full traffic."
        )
    layout = {
        "xaxis": axis(_ALONG, hoverformat=".2f"),
        "yaxis": axis("Deaths/km a year", rangemode="tozero", hoverformat=".2f"),
    }
    return Picture("Where animals are killed", reading, traces, layout)
