"""The map as SVG, in metres east and south of the terrain's corner. Widths are in pixels.

An element's `data-tip` is what hovering over it says.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from markupsafe import Markup, escape
from scipy import ndimage
from scipy.spatial import KDTree

from ecoleeway.compute.roads.assessment import Assessment
from ecoleeway.compute.roads.ground import OBSTACLES
from ecoleeway.dashboard import theme
from ecoleeway.dashboard.roads.relief import HABITAT_COLOURS, relief_image
from ecoleeway.dashboard.roads.sentences import amount, kilometres
from ecoleeway.dashboard.text import joined
from ecoleeway.models.roads.habitat import LIVED_IN, classify
from ecoleeway.models.roads.landscape import Grid, Landscape

MOVE_COLOUR, HOT_SPOT_COLOUR, FENCE_COLOUR = "#5e2b97", theme.ORANGE, theme.SKY
_MOST_MOVES, _MOST_PATCHES, _HOT_SPOT_PIECES = 300, 400, 80
_WIDEST_MOVE, _WIDEST_HOT_SPOT = 5, 26


@dataclass(frozen=True)
class MapLayers:
    """From the bottom up. Only `road` changes during a drag."""

    extent: tuple[float, float]
    land: str
    areas: str
    road: str
    legend: str


@dataclass(frozen=True, eq=False)
class OtherRoad:
    """A road shown beside the one in hand."""

    vertices: np.ndarray
    colour: str
    label: str = ""
    tip: str = ""
    dashed: bool = False


def to_map(grid: Grid, points: np.ndarray) -> np.ndarray:
    return (points[..., :2] - (grid.west, grid.north)) * (1, -1)


def from_map(grid: Grid, points: np.ndarray) -> np.ndarray:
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


def map_layers(now: Assessment, baseline: Assessment) -> MapLayers:
    """Widths share a scale with the baseline, so that a safer road looks safer."""
    scenario = now.site.scenario
    grid = scenario.landscape.grid
    moved = not np.array_equal(now.road.points, baseline.road.points)
    old_line = _path(to_map(grid, baseline.built.vertices))
    before = _stroke(old_line, theme.INK, 2, "baseline", "The baseline road", dashes="2 6")
    parts = [
        before if moved else "",
        *_hot_spots(now, baseline),
        *_moves(now, baseline),
        *_patches(now),
        *_road(now),
        *_obstructions(now),
    ]
    return MapLayers(
        extent=(grid.columns * grid.cell, grid.rows * grid.cell),
        land=_land(scenario.landscape, tuple(scenario.classes.items())),
        areas=joined([_blocks(now), *_no_go(now)]),
        road=joined(parts),
        legend=_legend(now, moved),
    )


@lru_cache(maxsize=4)
def _land(landscape: Landscape, classes: tuple[tuple[int, str], ...]) -> Markup:
    grid, image = landscape.grid, relief_image(landscape, classify(landscape, dict(classes)))
    element = Markup('<image width="{}" height="{}" preserveAspectRatio="none" href="{}"/>')
    return element.format(grid.columns * grid.cell, grid.rows * grid.cell, image)


def _blocks(now: Assessment) -> Markup:
    """The edges that, with the classes and the road, bound the patches."""
    blocks = now.site.patchwork.blocks
    downs, acrosses = blocks.row_edges * blocks.grid.cell, blocks.column_edges * blocks.grid.cell
    lines = [f"M0,{down:.0f}H{acrosses[-1]:.0f}" for down in downs[1:-1]]
    lines += [f"M{across:.0f},0V{downs[-1]:.0f}" for across in acrosses[1:-1]]
    return _stroke("".join(lines), "white", 1, opacity=0.55)


def _no_go(now: Assessment) -> Iterable[Markup]:
    scenario = now.site.scenario
    for rings in scenario.no_go:
        outline = "".join(_path(to_map(scenario.landscape.grid, ring)) + "Z" for ring in rings)
        area = _stroke(outline, theme.INK, 2, "no-go", "No-go area", fill="#17242b66")
        yield Markup('<g fill-rule="evenodd">{}</g>').format(area)


def _patches(now: Assessment) -> Iterable[Markup]:
    patches, grid = now.patches, now.site.scenario.landscape.grid
    distances, _ = KDTree(now.built.vertices[::5]).query(patches.centres)
    animals, centres = np.sum([herd.start for herd in now.herds], 0), to_map(grid, patches.centres)
    shown = np.argsort(distances)[:_MOST_PATCHES]
    if len(patches) > _MOST_PATCHES:
        shown = shown[distances[shown] <= now.site.reach]
    for patch in shown:
        areas = patches.areas[patch]
        tip = (
            f"A patch of {LIVED_IN[areas.argmax()]} habitat: {areas.sum() / 1e4:,.0f} ha, "
            f"{amount(animals[patch])} animals"
        )
        yield _stroke(_path(centres[patch]), "#1d4d33", 5, "patch", tip, opacity=0.75)


def _moves(now: Assessment, baseline: Assessment) -> Iterable[Markup]:
    deaths, grid = now.deaths_by_pair, now.site.scenario.landscape.grid
    most = max(deaths.max(initial=0), baseline.deaths_by_pair.max(initial=0))
    centres = to_map(grid, now.patches.centres)
    for pair in np.argsort(deaths)[-_MOST_MOVES:]:
        if deaths[pair] > 0:
            ends = centres[[now.pairs.first[pair], now.pairs.second[pair]]]
            tip = f"Moves between these two patches: {deaths[pair]:.2g} deaths a year"
            share = deaths[pair] / most
            width, opacity = 0.7 + _WIDEST_MOVE * share, 0.35 + 0.5 * share
            yield _stroke(_path(ends), MOVE_COLOUR, width, "move", tip, opacity)


def deaths_per_km(assessment: Assessment) -> np.ndarray:
    return assessment.hot_spots * 1000 / assessment.built.step


def _hot_spots(now: Assessment, baseline: Assessment) -> Iterable[Markup]:
    rates, line = deaths_per_km(now), to_map(now.site.scenario.landscape.grid, now.built.vertices)
    most = max(rates.max(), deaths_per_km(baseline).max())
    strokes = []
    for piece in np.array_split(np.arange(len(rates)), min(_HOT_SPOT_PIECES, len(rates))):
        if (rate := rates[piece].mean()) > 0:
            place = kilometres(piece.mean() * now.built.step)
            tip = f"At {place}: {amount(rate)} deaths a year for each km"
            width = 6 + _WIDEST_HOT_SPOT * rate / most
            path = _path(line[piece[0] : piece[-1] + 2])
            strokes.append(_stroke(path, HOT_SPOT_COLOUR, width, "hot-spot", tip))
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
    for place in now.mitigation.crossings:
        spot = _path(to_map(grid, built.position(np.array([place]))))
        words = f"Wildlife crossing at {kilometres(place)}"
        yield _stroke(spot, "white", 23, "crossing", words) + _stroke(
            spot, theme.BLUE, 18, tip=words
        )


def _obstructions(now: Assessment) -> Iterable[Markup]:
    """A cross in the middle of each stretch that runs where no road may."""
    if not now.built.breaches.keys() & set(OBSTACLES):
        return
    grid = now.site.scenario.landscape.grid
    points = now.built.position(np.arange(0, now.built.length, min(grid.cell, now.built.step) / 4))
    columns, rows = (to_map(grid, points) // grid.cell).astype(int).T
    kinds = now.site.builder.obstacles[
        rows.clip(0, grid.rows - 1), columns.clip(0, grid.columns - 1)
    ]
    for (stretch,) in ndimage.find_objects(ndimage.label(kinds)[0])[:_MOST_PATCHES]:
        middle = (stretch.start + stretch.stop) // 2
        tip = f"The road runs through {OBSTACLES[kinds[middle] - 1]} here"
        yield _badge(to_map(grid, points[middle]), "✕", "#a33d00", tip, "obstruction")


def _badge(spot: np.ndarray, text: str, colour: str, tip: str, name: str = "") -> Markup:
    lettering = Markup('<text x="{:.0f}" y="{:.0f}">{}</text>').format(*spot, text)
    return _stroke(_path(spot), colour, 22, name, tip) + lettering


def other_roads(grid: Grid, roads: Sequence[OtherRoad], handles: np.ndarray) -> Markup:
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


def _legend(now: Assessment, shows_baseline: bool) -> Markup:
    dot, dash = "M11,8h0", "M3,8h16"
    present = set(now.site.scenario.classes.values()) | {"clear"}
    entries = [
        (f"{name.capitalize()}{' habitat' * (name == 'primary')}",
         _stroke("M4,1h14v14h-14Z", theme.MUTED, 0.5, fill=colour))
        for name, colour in HABITAT_COLOURS.items() if name in present
    ]  # fmt: skip
    entries += [
        ("Patch centre", _stroke(dot, "#1d4d33", 6)),
        ("Moves across (wider: more deaths)", _stroke(dash, MOVE_COLOUR, 3)),
        ("Kill hot spot", _stroke("M7,8h8", HOT_SPOT_COLOUR, 13)),
    ]
    optional = [
        (shows_baseline, "Baseline", _stroke(dash, theme.INK, 2, dashes="2 6")),
        (now.mitigation.fences, "Fence", _stroke("M5,8h12", FENCE_COLOUR, 9)),
        (now.mitigation.crossings, "Crossing", _stroke(dot, theme.BLUE, 14)),
        (
            now.site.scenario.no_go,
            "No-go",
            _stroke("M4,1h14v14h-14Z", theme.INK, 1, fill="#17242b66"),
        ),
    ]
    entries += [(label, swatch) for shown, label, swatch in optional if shown]
    entry = Markup('<span><svg viewBox="0 0 22 16">{}</svg>{}</span>')
    return joined(entry.format(swatch, label) for label, swatch in entries)
