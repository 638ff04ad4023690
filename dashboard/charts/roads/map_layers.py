"""The editing map as SVG, in metres east and south of the terrain's corner. Widths are in pixels.

An element's `data-tip` is what hovering over it says.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from markupsafe import Markup, escape
from scipy.spatial import KDTree

from ecoleeway.compute.roads.habitat.movement import RiskMap
from ecoleeway.compute.roads.setting_out import beside
from ecoleeway.compute.roads.site import Assessment, Site
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.markup import joined, tag
from ecoleeway.dashboard.charts.roads import map_features as features
from ecoleeway.dashboard.charts.roads.map_features import (
    FENCE_COLOUR,
    HOT_SPOT_COLOUR,
    HOT_SPOT_PIECES,
    KILL_COLOUR,
    MOST_MOVES,
    MOVE_COLOUR,
    OLD_ROAD_COLOUR,
    PATCH_COLOUR,
    RIVER_COLOUR,
    STRUCTURE_COLOURS,
    ZONE_COLOUR,
    OtherRoad,
    hot_spot_width,
    zone_tip,
)
from ecoleeway.dashboard.charts.roads.numbers import kilometres
from ecoleeway.dashboard.charts.roads.relief import (
    HABITAT_COLOURS,
    data_url,
    relief_colours,
    risk_colours,
)
from ecoleeway.models.io.raster_grid import Area, RasterGrid
from ecoleeway.models.roads.habitat_classes import classify
from ecoleeway.models.roads.landscape import Landscape
from ecoleeway.models.roads.priced_features import Features
from ecoleeway.models.roads.road import Roadkill

_MOVES_IN_A_DRAG, _PIECES_IN_A_DRAG = 40, 24
_SECTION_SHARE = 0.035  # Of the map, on each side of the road.
_DOT, _DASH = "M11,8h0", "M3,8h16"
_ZONE_FILL = f"{ZONE_COLOUR}55"


@dataclass(frozen=True)
class MapLayers:
    """From the bottom up. Only `road` changes during a drag."""

    extent: tuple[float, float]
    land: str
    areas: str
    road: str
    legend: str


def to_map(grid: RasterGrid, points: np.ndarray) -> np.ndarray:
    return (points[..., :2] - (grid.west, grid.north)) * (1, -1)


def from_map(grid: RasterGrid, points: np.ndarray) -> np.ndarray:
    return points * (1, -1) + (grid.west, grid.north)


def _path(points: np.ndarray) -> str:
    """One point is drawn as a dot."""
    return "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in points.reshape(-1, 2).tolist()) + "h0"


def _stroke(
    path: str, colour: str, width: float, name: str = "", tip: str = "",
    opacity: float = 1, dashes: str = "", fill: str = "none",
) -> Markup:  # fmt: skip
    # Formatted by hand, as `Markup.format` would take most of a drag's time.
    optional = {"class": name, "data-tip": escape(tip), "stroke-dasharray": dashes}
    extras = "".join(f' {key}="{value}"' for key, value in optional.items() if value)
    look = f'stroke="{colour}" stroke-width="{width:.3g}" stroke-opacity="{opacity:.2g}"'
    return Markup(f'<path d="{path}" fill="{fill}" {look}{extras}/>')


def map_layers(
    now: Assessment, baseline: Assessment, shows_risk: bool = False, is_dragged: bool = False
) -> MapLayers:
    """Widths share a scale with the baseline, so that a safer road looks safer.

    A road that `is_dragged` gets no patches and fewer strokes, which are most of a drag's time.
    """
    scenario = now.site.scenario
    grid = scenario.landscape.grid
    moved = not np.array_equal(now.road.points, baseline.road.points)
    old_line = _path(to_map(grid, baseline.built.vertices))
    before = _stroke(old_line, theme.INK, 2, "baseline", "The baseline road", dashes="2 6")
    if shows_risk:
        land, key = _risk(now.site)
        blocks, animals = "", []
    else:
        land, key = _land(scenario.landscape, tuple(scenario.classes.items())), _habitat_key(now)
        moves, pieces = (
            (_MOVES_IN_A_DRAG, _PIECES_IN_A_DRAG) if is_dragged else (MOST_MOVES, HOT_SPOT_PIECES)
        )
        blocks, animals = (
            _blocks(now),
            [*_hot_spots(now, baseline, pieces), *_moves(now, baseline, moves)],
        )
        animals += [] if is_dragged else _patches(now)
    return MapLayers(
        extent=(grid.columns * grid.cell, grid.rows * grid.cell),
        land=land,
        areas=joined([blocks, _priced(scenario.features, grid), *_areas(now)]),
        road=joined(
            [
                before if moved else "",
                *animals,
                *_road(now),
                *_bridges(now),
                _kills(scenario.roadkill, grid, is_dragged),
                *_obstructions(now),
            ]
        ),
        legend=key + _road_key(now, moved),
    )


@lru_cache(maxsize=4)
def _land(landscape: Landscape, classes: tuple[tuple[int, str], ...]) -> Markup:
    return _image(
        landscape.grid, data_url(relief_colours(landscape, classify(landscape, dict(classes))))
    )


def _image(grid: RasterGrid, image: str) -> Markup:
    element = Markup('<image width="{}" height="{}" preserveAspectRatio="none" href="{}"/>')
    return element.format(grid.columns * grid.cell, grid.rows * grid.cell, image)


def _blocks(now: Assessment) -> Markup:
    grid = now.site.scenario.landscape.grid
    path = "".join(_path(to_map(grid, edge)) for edge in features.block_edges(now))
    return _stroke(path, "white", 1, opacity=0.55)


def _outline(grid: RasterGrid, rings: Area) -> str:
    return "".join(_path(to_map(grid, ring)) + "Z" for ring in rings)


@lru_cache(maxsize=4)
def _priced(priced: Features, grid: RasterGrid) -> Markup:
    zones = joined(
        _stroke(_outline(grid, rings), ZONE_COLOUR, 1.5, "zone", zone_tip(cost), fill=_ZONE_FILL)
        for rings, cost in priced.zones
    )
    rivers = (
        _stroke(_path(to_map(grid, line)), RIVER_COLOUR, 3.5, "river", tip)
        for line, tip, _ in features.rivers(priced)
    )
    roads = (
        _stroke(_path(to_map(grid, line)), OLD_ROAD_COLOUR, 3, "existing-road", tip)
        for line, tip, _ in features.existing_roads(priced)
    )
    filled = Markup('<g fill-rule="evenodd">{}</g>').format(zones) if zones else ""
    return joined([filled, *rivers, *roads])


def _bridges(now: Assessment) -> Iterable[Markup]:
    grid = now.site.scenario.landscape.grid
    for place, tip, _ in features.bridges(now):
        yield _bridge(_path(to_map(grid, place)), tip)


def _bridge(spot: str, tip: str = "") -> Markup:
    frame = _stroke(spot, theme.INK, 15, "bridge", tip)
    return frame + _stroke(spot, "white", 9, "deck", tip)


@lru_cache(maxsize=4)
def _kills(roadkill: Roadkill | None, grid: RasterGrid, is_dragged: bool) -> Markup:
    """In a drag they are one stroke, without tips."""
    spots = [(_path(to_map(grid, place)), tip) for place, tip, _ in features.kills(roadkill)]
    if not spots:
        return Markup()
    every = "".join(spot for spot, _ in spots)
    drawn = [(every, "")] if is_dragged else spots
    dots = (_stroke(spot, KILL_COLOUR, 7, "kill", tip) for spot, tip in drawn)
    return joined([_stroke(every, "white", 10), *dots])


def _areas(now: Assessment) -> Iterable[Markup]:
    scenario = now.site.scenario
    outline = partial(_outline, scenario.landscape.grid)
    for rings in scenario.no_go:
        area = _stroke(outline(rings), theme.INK, 2, "no-go", "No-go area", fill="#17242b66")
        yield Markup('<g fill-rule="evenodd">{}</g>').format(area)
    for rings in scenario.study_area:
        tip = "The study area, whose animals the floor counts"
        yield _stroke(outline(rings), theme.BLUE, 3, "study-area", tip, dashes="9 7")


def _patches(now: Assessment) -> Iterable[Markup]:
    grid = now.site.scenario.landscape.grid
    for centre, tip, _ in features.patches(now):
        yield _stroke(_path(to_map(grid, centre)), PATCH_COLOUR, 5, "patch", tip, opacity=0.75)


def _moves(now: Assessment, baseline: Assessment, count: int) -> Iterable[Markup]:
    grid = now.site.scenario.landscape.grid
    for line, tip, share in features.moves(now, baseline, count):
        width, opacity = features.move_pen(share)
        yield _stroke(_path(to_map(grid, line)), MOVE_COLOUR, width, "move", tip, opacity)


def _hot_spots(now: Assessment, baseline: Assessment, pieces: int) -> Iterable[Markup]:
    grid = now.site.scenario.landscape.grid
    strokes = (
        _stroke(_path(to_map(grid, line)), HOT_SPOT_COLOUR, hot_spot_width(share), "hot-spot", tip)
        for line, tip, share in features.hot_spots(now, baseline, pieces)
    )
    yield Markup('<g opacity="0.85">{}</g>').format(joined(strokes))


def _road(now: Assessment) -> Iterable[Markup]:
    built, grid = now.built, now.site.scenario.landscape.grid
    line = _path(to_map(grid, built.vertices))
    tip = f"The road: {kilometres(built.length)}. Double-click the map to add a bend."
    yield _stroke(line, "white", 6)
    for start, stop in now.mitigation.fences:
        fenced = _path(to_map(grid, built.stretch(start, stop)))
        words = f"Fence from {kilometres(start)} to {kilometres(stop)}"
        yield _stroke(fenced, theme.BLUE, 13, "fence", words) + _stroke(
            fenced, FENCE_COLOUR, 9, tip=words
        )
    yield _stroke(line, theme.INK, 3.5, "centre-line", tip)
    for kind, colour in STRUCTURE_COLOURS.items():
        for stretch, words, _ in features.structures(now, kind):
            yield _structure(_path(to_map(grid, stretch)), colour, kind, words)
    for place in now.mitigation.crossings:
        spot = _path(to_map(grid, built.position(np.array([place]))))
        words = f"Wildlife crossing at {kilometres(place)}"
        yield _stroke(spot, "white", 23, "crossing", words) + _stroke(
            spot, theme.BLUE, 18, tip=words
        )


def _structure(path: str, colour: str, kind: str = "", tip: str = "") -> Markup:
    name = kind and f"{kind}-span"
    return _stroke(path, "white", 13, name, tip) + _stroke(path, colour, 9, tip=tip)


def section_mark(now: Assessment, station: float) -> Markup:
    """A line across the road."""
    grid = now.site.scenario.landscape.grid
    reach = _SECTION_SHARE * max(grid.columns, grid.rows) * grid.cell
    path = _path(to_map(grid, beside(now.built, np.full(2, station), [reach, -reach])))
    tip = f"The cross-section at {station:,.0f} m"
    return _stroke(path, "white", 5) + _stroke(path, theme.INK, 2, "section-mark", tip)


def _obstructions(now: Assessment) -> Iterable[Markup]:
    grid = now.site.scenario.landscape.grid
    for place, tip, _ in features.obstructions(now):
        yield _badge(to_map(grid, place), "✕", features.OBSTRUCTION_COLOUR, tip, "obstruction")


def _badge(spot: np.ndarray, text: str, colour: str, tip: str, name: str = "") -> Markup:
    lettering = Markup('<text x="{:.0f}" y="{:.0f}">{}</text>').format(*spot, text)
    return _stroke(_path(spot), colour, 22, name, tip) + lettering


def other_roads(grid: RasterGrid, roads: Sequence[OtherRoad], handles: np.ndarray) -> Markup:
    lines, labels, taken = [], [], [handles]
    for road in roads:
        points = to_map(grid, road.vertices)
        path, dashes = _path(points), "6 7" if road.dashed else ""
        lines.append(_stroke(path, "white", 5, opacity=0.7))
        lines.append(_stroke(path, road.colour, 3, "other-road", road.tip, dashes=dashes))
        if road.label:
            # A label goes where its road runs furthest from other roads, handles and labels.
            rivals = [other.vertices for other in roads if other is not road]
            spot = KDTree(np.vstack(taken + rivals)).query(road.vertices)[0].argmax()
            taken.append(road.vertices[spot : spot + 1])
            labels.append(_badge(points[spot], road.label, road.colour, road.tip))
    return joined(lines + labels)


def _habitat_key(now: Assessment) -> Markup:
    present = set(now.site.scenario.classes.values()) | {"clear"}
    entries = [
        (f"{name.capitalize()}{' habitat' * (name == 'primary')}", _square(colour))
        for name, colour in HABITAT_COLOURS.items()
        if name in present
    ]
    entries += [
        ("Patch centre", _stroke(_DOT, PATCH_COLOUR, 6)),
        ("Moves across (wider: more deaths)", _stroke(_DASH, MOVE_COLOUR, 3)),
        ("Kill hot spot", _stroke("M7,8h8", HOT_SPOT_COLOUR, 13)),
    ]
    return _key(entries)


def _risk(site: Site) -> tuple[Markup, Markup]:
    """The land's layer, and its key."""
    if (risk := site.movement.risk_map) is None:
        return Markup(), tag("span", "There is no risk map under published movement.")
    return _risk_layer(risk)


@lru_cache(maxsize=4)
def _risk_layer(risk: RiskMap) -> tuple[Markup, Markup]:
    pixels, colours = risk_colours(risk)
    title = tag("span", "Deaths a year for a km of road, at full traffic:")
    return _image(risk.grid, data_url(pixels)), title + _key(
        (label, _square(c)) for label, c in colours.items()
    )


def _road_key(now: Assessment, shows_baseline: bool) -> Markup:
    scenario = now.site.scenario
    entries = [
        (shows_baseline, "Baseline", _stroke(_DASH, theme.INK, 2, dashes="2 6")),
        (now.mitigation.fences, "Fence", _stroke("M5,8h12", FENCE_COLOUR, 9)),
        (now.mitigation.crossings, "Crossing", _stroke(_DOT, theme.BLUE, 14)),
        (now.built.bridge_length, "Bridge", _structure("M7,8h8", STRUCTURE_COLOURS["bridge"])),
        (now.built.tunnel_length, "Tunnel", _structure("M7,8h8", STRUCTURE_COLOURS["tunnel"])),
        (scenario.features.rivers, "River", _stroke(_DASH, RIVER_COLOUR, 3.5)),
        (len(now.built.new_bridges), "New bridge", _bridge(_DOT)),
        (scenario.features.roads, "Existing road", _stroke(_DASH, OLD_ROAD_COLOUR, 3)),
        (scenario.features.zones, "Cost zone", _square(_ZONE_FILL)),
        (scenario.roadkill, "Observed kill", _stroke(_DOT, KILL_COLOUR, 7)),
        (scenario.no_go, "No-go", _square("#17242b66")),
        (scenario.study_area, "Study area", _stroke(_DASH, theme.BLUE, 3, dashes="5 6")),
    ]
    return _key((label, swatch) for shown, label, swatch in entries if shown)


def _square(colour: str) -> Markup:
    return _stroke("M4,1h14v14h-14Z", theme.MUTED, 0.5, fill=colour)


def _key(entries: Iterable[tuple[str, Markup]]) -> Markup:
    entry = Markup('<span><svg viewBox="0 0 22 16">{}</svg>{}</span>')
    return joined(entry.format(swatch, label) for label, swatch in entries)
