"""Putting uploaded files into a scenario. Each one either goes in whole or says why it cannot."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.roads.data.uploads import RASTERS, SIDECARS, VECTORS
from ecoleeway.models.documents import parse_document
from ecoleeway.models.errors import InputError
from ecoleeway.models.io.files import read_text
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.habitat_classes import parse_classes
from ecoleeway.models.roads.reader import load_scenario, title_on_own_terrain
from ecoleeway.models.roads.road import Mitigation
from ecoleeway.models.roads.samples import SAMPLE_CLASSES
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.sources import Sources


@dataclass(frozen=True)
class Stated:
    """What the visitor says of the files, over what they say of themselves."""

    terrain_crs: str | None = None
    height_unit: str | None = None
    cover_crs: str | None = None
    vector_crs: str | None = None


def _with_terrain(scenario: RoadScenario, path: Path, stated: Stated) -> RoadScenario:
    """The cover, road and areas stay only where they still fit the new terrain."""
    old, notes = scenario.sources, list[Message]()
    sources = Sources(
        terrain=str(path), terrain_crs=stated.terrain_crs, height_unit=stated.height_unit
    )
    landscape = sources.load()
    if old.cover is not None:
        covered = replace(sources, cover=old.cover, cover_crs=old.cover_crs)
        try:
            landscape, sources = covered.load(), covered
        except InputError as error:
            notes.append(Message("cover_left_out", why=error))
    scenario, before = replace(scenario, sources=sources, landscape=landscape), scenario.landscape
    if old.sample is not None:
        classes = {} if scenario.classes == SAMPLE_CLASSES else scenario.classes
        scenario = replace(scenario, title=title_on_own_terrain(scenario.title), classes=classes)
    fits = scenario.road is not None and landscape.grid.contains(scenario.road.points).all()
    if old.sample is not None or before.crs != landscape.crs or not fits:
        scenario = replace(scenario, road=None, mitigation=Mitigation(), no_go=(), study_area=())
    return replace(scenario, reading_notes=tuple(notes))


def _with_cover(scenario: RoadScenario, path: Path, stated: Stated) -> RoadScenario:
    if scenario.sources.terrain is None:
        raise InputError(f"{path.name} is waiting for its terrain. Upload that too.")
    sources = replace(scenario.sources, cover=str(path), cover_crs=stated.cover_crs)
    return replace(scenario, sources=sources, landscape=sources.load(), reading_notes=())


def _with_classes(scenario: RoadScenario, path: Path, stated: Stated) -> RoadScenario:
    classes = parse_classes(read_text(path), path.name)
    if scenario.sources.sample and not set(classes) & set(scenario.landscape.codes):
        raise InputError(f"{path.name} has none of this example's cover codes. Upload its terrain.")
    return replace(scenario, classes=classes)


def _with_road(scenario: RoadScenario, path: Path, stated: Stated) -> RoadScenario:
    from ecoleeway.models.roads.features import read_road  # GeoPandas is slow to import.

    road, mitigation, notes = read_road(str(path), stated.vector_crs, scenario.landscape)
    return replace(scenario, road=road, mitigation=mitigation, reading_notes=tuple(notes))


def _with_areas(kind: str, scenario: RoadScenario, path: Path, stated: Stated) -> RoadScenario:
    """No-go areas add up. A study area takes the place of the last."""
    from ecoleeway.models.roads.features import read_areas

    areas, notes = read_areas(str(path), stated.vector_crs, scenario.landscape)
    parts: Any = {kind: (*scenario.no_go, *areas) if kind == "no_go" else areas}
    return replace(scenario, **parts, reading_notes=tuple(notes))


def _as_scenario(scenario: RoadScenario, path: Path, stated: Stated) -> RoadScenario:
    return load_scenario(parse_document(read_text(path), path.name), confined_to=path.parent)


@dataclass(frozen=True)
class Slot:
    """One kind of upload. `companions` may be chosen together with the main file."""

    label: str
    suffixes: tuple[str, ...]
    companions: tuple[str, ...]
    apply: Callable[[RoadScenario, Path, Stated], RoadScenario]

    def main_file(self, batch: Path) -> Path:
        found = [path for path in batch.iterdir() if path.suffix.casefold() in self.suffixes]
        if len(found) != 1:
            kinds = ", ".join(self.suffixes)
            raise InputError(f"Choose one file of these kinds, not {len(found)}: {kinds}.")
        return found[0]


# In the order in which they go in: each may need those before it.
SLOTS = {
    "scenario": Slot("Scenario", (".toml",), (*RASTERS, *VECTORS, *SIDECARS, ".csv"), _as_scenario),
    "terrain": Slot("Terrain", RASTERS, SIDECARS, _with_terrain),
    "cover": Slot("Land cover", RASTERS, SIDECARS, _with_cover),
    "classes": Slot("Class table", (".csv",), (), _with_classes),
    "road": Slot("Road", VECTORS, SIDECARS, _with_road),
    "no_go": Slot("No-go areas", VECTORS, SIDECARS, partial(_with_areas, "no_go")),
    "study_area": Slot("Study area", VECTORS, SIDECARS, partial(_with_areas, "study_area")),
}


def take_in(
    scenario: RoadScenario, batches: Mapping[str, Path], stated: Stated
) -> tuple[RoadScenario, dict[str, str]]:
    """The scenario with each slot's batch of files in it, and the problem with each that is not."""
    problems = {}
    for key, slot in SLOTS.items():
        if key in batches:
            try:
                scenario = slot.apply(scenario, slot.main_file(batches[key]), stated)
            except InputError as error:
                problems[key] = worded(error)
    return scenario, problems
