"""What was read, for people to check before anything is solved."""

import itertools
from collections.abc import Iterable

import numpy as np

from ecoleeway.models.io.raster_grid import describe_extent
from ecoleeway.models.roads.summary import DrawnRoad, RoadSummary

_MARKS = "▓▒░.~ "  # For each class of land, in the order of a summary.
_MAP_ROWS, _MAP_COLUMNS = 12, 56
_FILES_LISTED = 4
_FEATURES = {
    "river": ("Rivers", "km", "a bridge"),
    "road": ("Old roads", "km", "a metre to upgrade"),
    "zone": ("Cost zones", "km²", "a square metre"),
}


def describe_summary(summary: RoadSummary, already_built: bool) -> str:
    west, south, east, north = summary.bounds
    size = f"{(east - west) / 1000:,.2f} × {(north - south) / 1000:,.2f} km"
    crs = summary.crs or "local metres"
    areas = summary.class_areas_km2.items()
    animals = ", ".join(f"{count:,.0f} {name}" for name, count in summary.animals.items())
    rows = [
        ("Files", _listed(summary.files) or "an example"),
        ("Extent", f"{size}, in cells of {summary.cell_m:.3g} m"),
        ("", f"{describe_extent(summary.bounds)}, in {crs if len(crs) < 20 else 'its own CRS'}"),
        ("Heights", f"{_span(summary.height_range_m)}, read as {summary.height_unit}"),
        ("Land (km²)", ", ".join(f"{area:,.2f} {name}" for name, area in areas if area)),
        ("Animals", f"{animals}, before a road takes any habitat"),
    ]
    for label, polygons in (("No-go", summary.no_go), ("Study area", summary.study_area)):
        if polygons:
            rows.append((label, f"{len(polygons):,} polygon{'s' * (len(polygons) > 1)}"))
    for kind, shapes in summary.features.items():
        label, unit, each = _FEATURES[kind]
        costs = " to ".join(dict.fromkeys(map(_dollars, shapes.cost_range)))
        rows.append((label, f"{shapes.count:,}, {shapes.size:,.2f} {unit}, at {costs} {each}"))
    if summary.roadkill:
        rows.append(("Roadkill", f"{summary.roadkill:,} animals"))
    for mark, road in zip(_road_marks(summary), summary.roads, strict=False):
        named = f"{road.name}: " * (len(summary.roads) > 1)
        rows.append((f"Road {mark}", named + _describe_road(road, already_built)))
    key = (f"{mark} {name}" for mark, (name, area) in zip(_MARKS, areas, strict=True) if area)
    lines = [f"{label:<12}{text}" for label, text in rows]
    return "\n".join([*lines, "", *_small_map(summary), "  ".join(key)])


def _listed(files: tuple[str, ...]) -> str:
    if len(files) <= _FILES_LISTED:
        return ", ".join(files)
    return f"{files[0]}, {len(files) - 2:,} more, {files[-1]}"


def _dollars(cost: float) -> str:
    return f"${cost:,.0f}" if cost >= 1000 else f"${cost:.4g}"


def _span(metres: tuple[float, float]) -> str:
    return f"{round(metres[0]):,} to {round(metres[1]):,} m"


def _describe_road(road: DrawnRoad, already_built: bool) -> str:
    above = road.above_ground_m
    unstated = "as it lies" if already_built else "heights to be fitted"
    heights = f"{_span(above)} above it" if above else unstated
    drawn = f"{road.length_m / 1000:.2f} km as drawn, {len(road.points):,} points"
    return f"{drawn}, on ground of {_span(road.ground_range_m)}, {heights}"


def _road_marks(summary: RoadSummary) -> Iterable[str]:
    return "#" if len(summary.roads) == 1 else itertools.cycle("123456789")


def _small_map(summary: RoadSummary) -> list[str]:
    """North is up. A letter is about twice as tall as it is wide."""
    west, south, east, north = summary.bounds
    step = max((east - west) / _MAP_COLUMNS, (north - south) / _MAP_ROWS / 2)
    shape = np.maximum(np.rint([(north - south) / step / 2, (east - west) / step]), 1).astype(int)
    rows, columns = (
        ((np.arange(count) + 0.5) * cells / count).astype(int)
        for count, cells in zip(shape, summary.habitat.shape, strict=True)
    )
    letters = np.array(list(_MARKS))[summary.habitat[np.ix_(rows, columns)]]
    for mark, road in zip(_road_marks(summary), summary.roads, strict=False):
        for start, stop in itertools.pairwise(road.points):
            x, y = np.linspace(start, stop, 2 * _MAP_COLUMNS).T
            shares = np.column_stack([(north - y) / (north - south), (x - west) / (east - west)])
            letters[*np.minimum((shares * shape).astype(int), shape - 1).T] = mark
    return ["".join(row) for row in letters]
