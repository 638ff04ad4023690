"""What was read, in the figures by which a wrong reading shows at a glance."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ecoleeway.models.io.raster_grid import Area, Bounds
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.habitat_classes import CLASSES, LIVED_IN, NODATA, classify
from ecoleeway.models.roads.landscape import Landscape
from ecoleeway.models.roads.priced_features import Features
from ecoleeway.models.roads.road import Road
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.sources import METRES_PER_UNIT

LAND = (*CLASSES, "no data")
_UNIT_NAMES = dict(zip(("metres", "feet", "US survey feet"), METRES_PER_UNIT.values(), strict=True))


@dataclass(frozen=True)
class DrawnRoad:
    """A road before it is built. Heights are in metres, and None where they will be fitted."""

    name: str
    points: list[list[float]]
    length_m: float
    ground_range_m: tuple[float, float]
    above_ground_m: tuple[float, float] | None


@dataclass(frozen=True)
class PricedShapes:
    """All the features of one kind."""

    count: int
    size: float
    cost_range: tuple[float, float]


@dataclass(frozen=True, eq=False)
class RoadSummary:
    """What a scenario and its files were read as. Nothing is solved for it.

    The land spans `bounds` (west, south, east, north) in `crs`, which is None for local metres, in
    cells of `cell_m`. `files` are the terrain's and the cover's. `height_unit` is the files' own,
    and `height_range_m` the lowest and highest ground. `class_areas_km2` is by habitat class, and
    `animals` by species, on the whole map at the start. Each of the `roads` has its `name`, its
    `points`, its `length_m` as drawn, and under those points the `ground_range_m` and the least and
    most that it is `above_ground_m`, or None if it has no heights. `features` gives, for each kind
    that there is, its `count`, its `size` in km (km² for zones) and its `cost_range`. `roadkill` is
    the number of kills.

    For a map, `habitat` holds each cell's place in `class_areas_km2`, with the north in row 0, and
    `no_go` and `study_area` hold each polygon's rings.
    """

    title: str
    files: tuple[str, ...]
    crs: str | None
    bounds: Bounds
    cell_m: float
    height_unit: str
    height_range_m: tuple[float, float]
    class_areas_km2: dict[str, float]
    animals: dict[str, float]
    roads: tuple[DrawnRoad, ...]
    features: dict[str, PricedShapes]
    roadkill: int
    notes: tuple[Message, ...]
    habitat: np.ndarray
    no_go: tuple[Area, ...]
    study_area: tuple[Area, ...]

    def __repr__(self) -> str:
        return f"RoadSummary(files={self.files}, crs={self.crs!r}, animals={self.animals})"


def summarise(scenario: RoadScenario) -> RoadSummary:
    return summarise_alternatives({"road": scenario})


def summarise_alternatives(scenarios: Mapping[str, RoadScenario]) -> RoadSummary:
    """Of scenarios that differ only in their roads, by name."""
    scenario = next(iter(scenarios.values()))
    landscape, grid = scenario.landscape, scenario.landscape.grid
    habitat = classify(landscape, scenario.classes)
    areas = np.bincount(habitat.ravel(), minlength=NODATA + 1) * grid.cell**2 / 1e6
    animals = {}
    for one in scenario.species:
        weights = landscape.weights(one.code_weights).ravel()
        cells = np.bincount(habitat.ravel(), weights, NODATA + 1)[: len(LIVED_IN)]
        animals[one.name] = float(cells @ one.density) * grid.cell**2 * one.start_share
    return RoadSummary(
        title=scenario.title,
        files=tuple(Path(name).name for name in scenario.sources.files),
        crs=landscape.crs,
        bounds=grid.bounds,
        cell_m=grid.cell,
        height_unit=" and ".join(sorted(set(map(_unit_name, landscape.height_units)))),
        height_range_m=_range_of(landscape.heights),
        class_areas_km2=dict(zip(LAND, areas.tolist(), strict=True)),
        animals=animals,
        roads=tuple(_drawn(name, s.road, landscape) for name, s in scenarios.items() if s.road),
        features=_priced(scenario.features),
        roadkill=len(scenario.roadkill.points) if scenario.roadkill else 0,
        notes=tuple(dict.fromkeys(note for one in scenarios.values() for note in one.notes)),
        habitat=habitat,
        no_go=scenario.no_go,
        study_area=scenario.study_area,
    )


def _unit_name(metres: float) -> str:
    named = (name for name, unit in _UNIT_NAMES.items() if abs(metres / unit - 1) < 1e-6)
    return next(named, f"units of {metres:.6g} m")


def _range_of(values: np.ndarray) -> tuple[float, float]:
    return float(np.nanmin(values)), float(np.nanmax(values))


def _drawn(name: str, road: Road, landscape: Landscape) -> DrawnRoad:
    ground = landscape.ground_at(road.points)
    above = None if road.heights is None else _range_of(road.heights - ground)
    return DrawnRoad(name, road.points.tolist(), _length(road.points), _range_of(ground), above)


def _length(line: np.ndarray) -> float:
    return float(np.hypot(*np.diff(line, axis=0).T).sum())


def _area(rings: Area) -> float:
    offsets = ((ring - ring[0]).T for ring in rings)
    outer, *holes = (abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 for x, y in offsets)
    return float(outer - sum(holes))


def _priced(features: Features) -> dict[str, PricedShapes]:
    sizes_and_costs = {
        "river": [(_length(line) / 1e3, cost) for line, cost in features.rivers],
        "road": [(_length(line) / 1e3, cost) for line, cost, _ in features.roads],
        "zone": [(_area(rings) / 1e6, cost) for rings, cost in features.zones],
    }
    tables = {kind: np.array(rows) for kind, rows in sizes_and_costs.items() if rows}
    return {
        kind: PricedShapes(len(table), float(table[:, 0].sum()), _range_of(table[:, 1]))
        for kind, table in tables.items()
    }
