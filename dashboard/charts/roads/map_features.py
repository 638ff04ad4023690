"""What a map of a road shows, in the landscape's metres, whichever map draws it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ecoleeway.compute.roads.geometry.ground import OBSTACLES
from ecoleeway.compute.roads.geometry.structures import Structure
from ecoleeway.compute.roads.habitat.herd import merged
from ecoleeway.compute.roads.precision import money, rough_number
from ecoleeway.compute.roads.site import Assessment
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.roads.numbers import amount, kilometres
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.habitat_classes import LIVED_IN
from ecoleeway.models.roads.priced_features import Features
from ecoleeway.models.roads.road import Roadkill

MOVE_COLOUR, HOT_SPOT_COLOUR, FENCE_COLOUR = "#5e2b97", theme.ORANGE, theme.SKY
PATCH_COLOUR, OBSTRUCTION_COLOUR = "#1d4d33", "#a33d00"
RIVER_COLOUR, OLD_ROAD_COLOUR, ZONE_COLOUR, KILL_COLOUR = "#00bcd9", "#7a5c3e", "#b8659b", "#c2001e"
STRUCTURE_COLOURS = {"bridge": "#e0218a", "tunnel": "#00a6a0"}
# Dark enough to carry a white number.
ROAD_COLOURS = theme.BLUE, theme.VERMILION, "#a8508a", "#00795a", "#8a6200"
MOST_MOVES, HOT_SPOT_PIECES, _MOST_PATCHES = 300, 80, 400
_MOST_KILLS = 2000


class Feature(NamedTuple):
    """A point or a line. `share` is its deaths over those of the worst, here or in the baseline."""

    points: np.ndarray
    tip: str
    share: float = 1


@dataclass(frozen=True, eq=False)
class OtherRoad:
    """A road shown beside the one in hand."""

    vertices: np.ndarray
    colour: str
    label: str = ""
    tip: str = ""
    dashed: bool = False


def move_pen(share: float) -> tuple[float, float]:
    """Its width in pixels, and its opacity."""
    return 0.7 + 5 * share, 0.2 + 0.65 * share**0.5


def hot_spot_width(share: float) -> float:
    return 6 + 26 * share


def block_edges(now: Assessment) -> list[np.ndarray]:
    """The edges that, with the classes and the road, bound the patches."""
    blocks = now.site.movement.patchwork.blocks
    ys = blocks.grid.north - blocks.row_edges * blocks.grid.cell
    xs = blocks.grid.west + blocks.column_edges * blocks.grid.cell
    edges = [[(xs[0], y), (xs[-1], y)] for y in ys[1:-1]]
    return list(np.array(edges + [[(x, ys[0]), (x, ys[-1])] for x in xs[1:-1]]))


def patches(now: Assessment) -> Iterator[Feature]:
    """Their centres. Where there are many, only those within the animals' reach of the road."""
    found = now.encounter.patches
    distances, _ = KDTree(now.built.vertices[::5]).query(found.centres)
    shown = np.argsort(distances)[:_MOST_PATCHES]
    if len(found) > _MOST_PATCHES:
        shown = shown[distances[shown] <= max(one.reach for one in now.site.scenario.species)]
    for patch in shown:
        areas = zip(LIVED_IN, found.areas[patch], strict=True)
        kinds = ", ".join(f"{area / 1e4:,.0f} ha {kind}" for kind, area in areas if area)
        animals = _by_species(now, now.encounter.animals_by_patch[:, patch])
        yield Feature(found.centres[patch], f"A patch of habitat: {kinds}. Animals: {animals}")


def _by_species(now: Assessment, numbers: np.ndarray) -> str:
    named = zip(now.site.scenario.species, numbers.tolist(), strict=True)
    return ", ".join(f"{rough_number(n)} {species.name}" for species, n in named)


def moves(now: Assessment, baseline: Assessment, count: int) -> Iterator[Feature]:
    """The deadliest of those that cross the road."""
    links, by_species = merged(now.encounter.links)
    most = max(one.deaths.max(initial=0) for one in (links, merged(baseline.encounter.links)[0]))
    shown = np.argsort(links.deaths)[-count:]
    shown = shown[links.deaths[shown] > 0]
    lines = now.lines_between(links.first[shown], links.second[shown])
    for link, line in zip(shown, lines, strict=True):
        tip = (
            f"{amount(links.animals[link])} animals a year cross between these patches. "
            f"Deaths: {_by_species(now, by_species[:, link])}"
        )
        yield Feature(line, tip, links.deaths[link] / most)


def deaths_per_km(assessment: Assessment) -> np.ndarray:
    return assessment.hot_spots * 1000 / assessment.built.step


def hot_spots(now: Assessment, baseline: Assessment, pieces: int) -> Iterator[Feature]:
    rates = deaths_per_km(now)
    most = max(rates.max(), deaths_per_km(baseline).max())
    for piece in np.array_split(np.arange(len(rates)), min(pieces, len(rates))):
        if (rate := rates[piece].mean()) > 0:
            place = kilometres(piece.mean() * now.built.step)
            tip = f"At {place}: {amount(rate)} deaths a year for each km"
            yield Feature(now.built.vertices[piece[0] : piece[-1] + 2], tip, rate / most)


def obstructions(now: Assessment) -> Iterator[Feature]:
    """The middle of each stretch that runs where no road may."""
    if not now.built.breaches.keys() & set(OBSTACLES):
        return
    grid = now.site.scenario.landscape.grid
    points = now.built.position(np.arange(0, now.built.length, min(grid.cell, now.built.step) / 4))
    columns, rows = ((points[:, :2] - (grid.west, grid.north)) * (1, -1) // grid.cell).astype(int).T
    kinds = now.site.builder.obstacles[
        rows.clip(0, grid.rows - 1), columns.clip(0, grid.columns - 1)
    ]
    for (stretch,) in ndimage.find_objects(ndimage.label(kinds)[0])[:_MOST_PATCHES]:
        middle = (stretch.start + stretch.stop) // 2
        obstacle = Message(OBSTACLES[kinds[middle] - 1])
        yield Feature(points[middle], f"The road runs through {obstacle} here")


def rivers(priced: Features) -> Iterator[Feature]:
    for line, cost in priced.rivers:
        yield Feature(line, f"A river: {money(cost)} for a bridge")


def existing_roads(priced: Features) -> Iterator[Feature]:
    for line, cost, _ in priced.roads:
        yield Feature(line, f"An existing road: ${cost:,.6g} a metre to upgrade")


def zone_tip(cost: float) -> str:
    return f"Land at ${cost:,.6g} a square metre"


def bridges(now: Assessment) -> Iterator[Feature]:
    along = now.built.new_bridges
    for place, point in zip(along, now.built.position(along), strict=True):
        yield Feature(point, f"A new bridge at {kilometres(place)}")


def structure_tip(structure: Structure) -> str:
    kind, start, stop = structure
    return f"A {kind} of {stop - start:,.0f} m at {kilometres(start)}, which animals pass unharmed"


def structures(now: Assessment, kind: str) -> Iterator[Feature]:
    for one in now.built.structures:
        if one.kind == kind:
            yield Feature(now.built.stretch(one.start, one.stop), structure_tip(one))


def kills(roadkill: Roadkill | None) -> Iterator[Feature]:
    """Those at one place are one dot. Where there are many, so are those that lie close."""
    if roadkill is None:
        return
    points, apart = roadkill.points, 0.5
    while True:
        _, firsts, counts = np.unique(
            points // apart, return_index=True, return_counts=True, axis=0
        )
        if len(firsts) <= _MOST_KILLS:
            break
        apart *= 2
    for point, count in zip(points[firsts], counts, strict=True):
        yield Feature(point, f"{count:,} observed kill{'s' * int(count > 1)}")
