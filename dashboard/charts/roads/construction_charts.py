"""Charts of the road on the ground: its costs, 3D view and kill hot spots."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ecoleeway.compute.roads.precision import money
from ecoleeway.compute.roads.setting_out import stations_between
from ecoleeway.compute.roads.site import Assessment
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.marks import Mark, band, bar_labels, bars, dots, line, strokes
from ecoleeway.dashboard.charts.picture import Axis, Frame, Picture
from ecoleeway.dashboard.charts.roads.map_features import (
    HOT_SPOT_COLOUR,
    STRUCTURE_COLOURS,
    deaths_per_km,
    structure_tip,
)
from ecoleeway.dashboard.charts.roads.numbers import amount, distance_axis, kilometres
from ecoleeway.dashboard.charts.roads.relief import HABITAT_COLOURS
from ecoleeway.dashboard.charts.scene import Scene, Trace
from ecoleeway.models.roads.habitat_classes import NODATA
from ecoleeway.models.roads.road import Mitigation

_SURFACE_POINTS = 100
_RELIEF_SHARE = 0.16


def money_bars(
    name: str, rows: ArrayLike, dollars: Sequence[float], colour: str, **look: Any
) -> list[Mark]:
    millions, texts = np.array(dollars) / 1e6, [money(value) for value in dollars]
    return [bars(name, rows, millions, colour, texts, **look), bar_labels(rows, millions, texts)]


def cost_picture(now: Assessment, baseline: Assessment) -> Picture:
    every = now.costs | baseline.costs
    items = [item for item in every if now.costs.get(item) or baseline.costs.get(item)]
    roads = [("This road", now, theme.BLUE), ("Baseline", baseline, "#b4c0c6")]
    roads = roads[: 1 + (baseline.costs != now.costs)]
    marks, thickness = [], 0.8 / len(roads)
    for number, (name, road, colour) in enumerate(roads):
        rows = np.arange(len(items)) + thickness * (number + 0.5) - 0.4
        dollars = [road.costs.get(item, 0) for item in items]
        marks += money_bars(name, rows, dollars, colour, thickness=thickness)
    largest = max(now.costs, key=now.costs.__getitem__)
    reading = "Nothing is spent on this road."
    if now.construction_cost:
        reading = (
            f"Of {money(now.construction_cost)} in all, the largest item is {largest}, at "
            f"{money(now.costs[largest])}."
        )
    names = Axis(names=[item.capitalize() for item in items])
    frame = Frame(marks, Axis("Cost ($ million)", from_zero=True), names)
    exists = now.site.scenario.settings["already_built"]
    return Picture("What is spent on it" if exists else "What building it costs", reading, [frame])


def terrain_picture(now: Assessment) -> Scene:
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
    road = {"type": "scatter3d", "mode": "lines", "name": "Road", "x": x, "y": y, "z": z}
    road["line"] = {"color": theme.INK, "width": 7}
    ends = {
        "type": "scatter3d", "name": "Ends", "mode": "markers+text", "text": ["Start", "End"],
        "x": x[[0, -1]], "y": y[[0, -1]], "z": z[[0, -1]],
        "marker": {"color": theme.INK, "size": 4},
    }  # fmt: skip
    scene = {
        "xaxis": {"title": {"text": "East (km)"}, "nticks": 4},
        "yaxis": {"title": {"text": "North (km)"}, "nticks": 4},
        "zaxis": {"title": {"text": "Height (m)"}, "visible": False},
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
        f"{scale}. A road in a cutting or a tunnel is drawn on the surface."
    )
    plain = {"hoverinfo": "skip", "showlegend": False}
    structures = _structure_traces(now, (x, y, z + 0.01 * relief))
    traces = [surface, road | plain, ends | plain, *structures]
    layout = {"scene": scene, "showlegend": bool(structures)}
    return Scene("The road on the terrain", reading, traces, layout)


def _structure_traces(now: Assessment, road: tuple[np.ndarray, ...]) -> list[Trace]:
    """`road` has the x, y and z at which each vertex is drawn. A gap parts two of a kind."""
    built, traces = now.built, []
    for kind, colour in STRUCTURE_COLOURS.items():
        along, tips = [], []
        for one in (one for one in built.structures if one.kind == kind):
            stations = [*stations_between(built, one.start, one.stop), np.nan]
            along += stations
            tips += [structure_tip(one)] * len(stations)
        if along:
            x, y, z = (np.interp(along, built.chainage, axis) for axis in road)
            trace = {"type": "scatter3d", "mode": "lines", "name": kind.capitalize()}
            look = {"line": {"color": colour, "width": 16}, "text": tips, "hoverinfo": "text"}
            traces.append(trace | look | {"x": x, "y": y, "z": z})
    return traces


def hot_spot_picture(now: Assessment) -> Picture:
    rates = deaths_per_km(now)
    along = (now.built.chainage[:-1] + now.built.step / 2) / 1000
    marks = [
        band("", along, 0, rates, HOT_SPOT_COLOUR, listed=False),
        line("Deaths", along, rates, HOT_SPOT_COLOUR),
    ]
    if now.mitigation:
        bare = deaths_per_km(now.mitigated(Mitigation()))
        marks.append(line("Unprotected", along, bare, theme.MUTED, dash="dotted", size=2))
    fences = [[(start / 1000, 0), (stop / 1000, 0)] for start, stop in now.mitigation.fences]
    marks.append(strokes("Fence", fences, theme.SKY, size=10))
    if crossings := now.mitigation.crossings:
        marks.append(dots("Crossing", np.array(crossings) / 1000, 0, theme.BLUE, size=15))
    reading = "No animal's move crosses this road."
    if rates.any():
        reading = (
            f"The worst place is {kilometres(1000 * along[rates.argmax()])} from the start, with "
            f"{amount(rates.max())} deaths a year for each km at full traffic."
        )
    frame = Frame(marks, distance_axis(now.built.length), Axis("Deaths/km a year", from_zero=True))
    return Picture("Where animals are killed", reading, [frame], along_road=True)
