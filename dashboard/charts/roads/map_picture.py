"""The map of a road as a chart: for notebooks, comparisons and print."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from ecoleeway.compute.roads.site import Assessment
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.marks import Mark, backdrop, dots, regions, strokes, swatch
from ecoleeway.dashboard.charts.picture import Axis, Frame, Picture
from ecoleeway.dashboard.charts.roads import map_features as features
from ecoleeway.dashboard.charts.roads.map_features import Feature, OtherRoad
from ecoleeway.dashboard.charts.roads.numbers import kilometres
from ecoleeway.dashboard.charts.roads.relief import HABITAT_COLOURS, relief_colours, risk_colours
from ecoleeway.models.roads.habitat_classes import classify
from ecoleeway.models.roads.scenario import RoadScenario

_PIXELS, _WIDTHS = 450, 5


def habitat_picture(
    now: Assessment,
    title: str = "The road and the animals' moves",
    reading: str = "Wider purple lines and orange bands mean more deaths.",
    others: Sequence[OtherRoad] = (),
) -> Picture:
    marks = [
        *_land(now.site.scenario, now.site.habitat.classes),
        strokes("", features.block_edges(now), "white", size=1, opacity=0.55, listed=False),
        *_hot_spots(now),
        *_moves(now),
        _dots("Patches", features.patches(now), features.PATCH_COLOUR, size=6),
    ]
    return _picture(now, title, reading, marks, others)


def risk_pictures(now: Assessment) -> list[Picture]:
    """None under published movement."""
    if (risk := now.site.movement.risk_map) is None:
        return []
    land, colours = risk_colours(risk, _PIXELS)
    marks = [backdrop(land, risk.grid.bounds), *(swatch(*entry) for entry in colours.items())]
    reading = "Colours are deaths a year for a km of road at full traffic, whatever its heading."
    return [_picture(now, "Where a road would kill most", reading, marks, ())]


def summary_picture(scenario: RoadScenario) -> Picture:
    """It needs no solve, and no road."""
    land = _land(scenario, classify(scenario.landscape, scenario.classes))
    roads = []
    if scenario.road is not None:
        points = scenario.road.points
        ends = map(Feature, points[[0, -1]], ("The start", "The end"))
        roads = [
            strokes("Road as drawn", [points], theme.INK, ["The road as drawn"], size=3),
            _dots("Ends", ends, theme.INK, listed=False),
        ]
    reading = "North is up. Check that everything lies where you expect it."
    return _map(scenario, "What was read", reading, land, roads)


def _land(scenario: RoadScenario, habitat: np.ndarray) -> list[Mark]:
    present = {*scenario.classes.values(), "clear"}
    relief = relief_colours(scenario.landscape, habitat, _PIXELS)
    return [
        backdrop(relief, scenario.landscape.grid.bounds),
        *(swatch(name.capitalize(), c) for name, c in HABITAT_COLOURS.items() if name in present),
    ]


def _picture(
    now: Assessment, title: str, reading: str, land: list[Mark], others: Sequence[OtherRoad]
) -> Picture:
    roads = [
        strokes(one.tip, [one.vertices], one.colour, [one.tip], size=3, dash=dash)
        for one in others
        for dash in ["dashed" if one.dashed else "solid"]
    ]
    return _map(now.site.scenario, title, reading, land, [*roads, *_road(now)])


def _map(
    scenario: RoadScenario, title: str, reading: str, land: list[Mark], roads: list[Mark]
) -> Picture:
    priced = scenario.features
    west, south, east, north = scenario.landscape.grid.bounds
    studied = [np.vstack([ring, ring[:1]]) for area in scenario.study_area for ring in area]
    marks = [
        *land,
        regions("Cost zones", [zone.area for zone in priced.zones], features.ZONE_COLOUR),
        _lines("Rivers", features.rivers(priced), features.RIVER_COLOUR),
        _lines("Existing roads", features.existing_roads(priced), features.OLD_ROAD_COLOUR),
        regions("No-go", scenario.no_go, theme.INK),
        strokes("Study area", studied, theme.BLUE, size=3, dash="dashed"),
        *roads,
        _dots("Observed kills", features.kills(scenario.roadkill), features.KILL_COLOUR, size=8),
    ]
    axes = Axis("East (m)", (west, east)), Axis("North (m)", (south, north))
    return Picture(title, reading, [Frame(marks, *axes, to_scale=True)])


def _road(now: Assessment) -> Iterator[Mark]:
    built, measures = now.built, now.mitigation
    fences = [built.stretch(*fence) for fence in measures.fences]
    tips = [f"Fence from {kilometres(a)} to {kilometres(b)}" for a, b in measures.fences]
    yield strokes("Fence", fences, features.FENCE_COLOUR, tips, size=10)
    tip = f"The road: {kilometres(built.length)}"
    for kind, colour in features.STRUCTURE_COLOURS.items():
        yield _lines(kind.capitalize(), features.structures(now, kind), colour, size=11)
    yield strokes("Road", [built.vertices], theme.INK, [tip], size=3.5)
    crossings = (
        Feature(built.position(np.array([place]))[0], f"Wildlife crossing at {kilometres(place)}")
        for place in measures.crossings
    )
    yield _dots("Wildlife crossings", crossings, theme.BLUE, size=18)
    yield _dots(
        "New bridges", features.bridges(now), theme.INK, size=13, symbol="square", hollow=True
    )
    look = {"size": 16, "symbol": "triangle"}
    yield _dots("Obstructions", features.obstructions(now), features.OBSTRUCTION_COLOUR, **look)


def _lines(name: str, found: Iterable[Feature], colour: str, size: float = 3) -> Mark:
    listed = list(found)
    return strokes(
        name, [one.points for one in listed], colour, [one.tip for one in listed], size=size
    )


def _dots(name: str, found: Iterable[Feature], colour: str, **look: Any) -> Mark:
    listed = list(found)
    x, y = np.reshape([one.points[:2] for one in listed], (-1, 2)).T
    return dots(name, x, y, colour, [one.tip for one in listed], **look)


def _by_share(found: Iterable[Feature]) -> Iterator[tuple[float, list[Any], list[str], bool]]:
    """A few widths, each with its lines and tips, and whether it is the first: a line that is
    styled point by point is slow to draw."""

    def rounded(one: Feature) -> float:
        return (min(int(one.share * _WIDTHS), _WIDTHS - 1) + 0.5) / _WIDTHS

    for number, (share, alike) in enumerate(groupby(sorted(found, key=rounded), rounded)):
        lines, tips, _ = zip(*alike, strict=True)
        yield share, [*lines], [*tips], number == 0


def _moves(now: Assessment) -> Iterator[Mark]:
    for share, lines, tips, first in _by_share(features.moves(now, now, features.MOST_MOVES)):
        width, opacity = features.move_pen(share)
        look = {"size": width, "opacity": opacity, "listed": first}
        yield strokes("Moves across", lines, features.MOVE_COLOUR, tips, **look)


def _hot_spots(now: Assessment) -> Iterator[Mark]:
    found = features.hot_spots(now, now, features.HOT_SPOT_PIECES)
    for share, lines, tips, first in _by_share(found):
        look = {"size": features.hot_spot_width(share), "listed": first}
        yield strokes("Kill hot spots", lines, features.HOT_SPOT_COLOUR, tips, **look)
