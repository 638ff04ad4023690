"""Reads a road scenario from its document, with the user's own files in place of its parts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from ecoleeway.models.documents import Document, ScenarioSource
from ecoleeway.models.errors import refusal, refuse_unknown, unknown_name
from ecoleeway.models.io.files import FilePath, Report, read_text, unreported
from ecoleeway.models.io.raster_grid import Area
from ecoleeway.models.io.tables import folded
from ecoleeway.models.messages import Listed, Message, Name
from ecoleeway.models.roads.densities import DENSITY_SETTINGS
from ecoleeway.models.roads.habitat_classes import CLASSES, check_classes, refuse_names
from ecoleeway.models.roads.landscape import Landscape
from ecoleeway.models.roads.money import BENEFITS
from ecoleeway.models.roads.priced_features import Features
from ecoleeway.models.roads.reading import class_files
from ecoleeway.models.roads.reading.class_files import EVERY_SPECIES, ClassTable
from ecoleeway.models.roads.reading.road_heights import with_usable_heights
from ecoleeway.models.roads.reading.substitution import (
    AREAS,
    Inputs,
    road_document,
    title_on_own_terrain,
)
from ecoleeway.models.roads.road import (
    MAX_KILLS,
    Mitigation,
    Road,
    Roadkill,
    area_within,
    number_rows,
)
from ecoleeway.models.roads.samples import SAMPLE_CLASSES
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.settings import FOLLOWERS, SEED, overlaid, overrides_of_class, resolve
from ecoleeway.models.roads.sources import Sources
from ecoleeway.models.roads.species import read_species

__all__ = [
    "Inputs",
    "load_alternatives",
    "load_scenario",
    "load_usable",
    "title_on_own_terrain",
    "with_class_table",
    "with_features",
    "with_raster_classes",
    "with_roadkill",
]

_SAME_ENDS = 100.0


def load_scenario(
    source: ScenarioSource,
    settings: Mapping[str, Any] | None = None,
    *,
    confined_to: FilePath | None = None,
    report: Report = unreported,
    **inputs: Unpack[Inputs],
) -> RoadScenario:
    """Read a scenario, with `settings` and `inputs` in place of its own.

    Its file names are relative to the scenario's file. For a scenario from an untrusted place,
    `confined_to` is the one folder that they may name files in.
    """
    given = _given(inputs)
    document = road_document(source, confined_to, given)
    scenario = _without_road(document, settings or {}, given, report)
    table, notes = document["road"], list(scenario.reading_notes)
    road = _read_road(document, scenario.landscape, notes)
    if "start" in given or "end" in given:
        road, table = _between_ends(road, given, scenario.landscape), {}
    mitigation = Mitigation.at(*(table.get(key, ()) for key in ("fences", "crossings")))
    return replace(scenario, road=road, mitigation=mitigation, reading_notes=tuple(notes))


def load_usable(
    source: ScenarioSource,
    settings: Mapping[str, Any] | None,
    inputs: Inputs,
    report: Report = unreported,
) -> RoadScenario:
    given: Any = _given(inputs)
    return _usable(load_scenario(source, settings, report=report, **given))


def load_alternatives(
    source: ScenarioSource,
    settings: Mapping[str, Any] | None,
    inputs: Inputs,
    report: Report = unreported,
) -> dict[str, RoadScenario]:
    """A scenario for each road in the road's files, by its name."""
    from ecoleeway.models.roads.features import read_alternatives

    given = _given(inputs)
    document = road_document(source, None, given)
    table = document["road"]
    if "files" not in table or "start" in given or "end" in given:
        raise refusal("nothing_to_compare")
    scenario = _usable(_without_road(document, settings or {}, given, report))
    choice = table.get("layer"), table.get("where")
    roads = read_alternatives(table["files"], table.get("crs"), scenario.landscape, *choice)
    shared = list(scenario.reading_notes)
    ends = {name: one.road.points[[0, -1]] for name, one in roads.items()}
    first, usual = next(iter(ends.items()))
    for name, own in ends.items():
        gap = min(np.hypot(*(way - usual).T).max() for way in (own, own[::-1]))
        if gap > _SAME_ENDS:
            roads[name].notes.append(Message("ends_differ", name=name, first=first, gap=gap))
    if table.get("fences") or table.get("crossings"):
        shared.append(Message("measures_left_out"))
    return {
        name: replace(scenario, road=road, mitigation=measures, reading_notes=(*shared, *notes))
        for name, (road, measures, notes) in roads.items()
    }


def _given(inputs: Mapping[str, Any]) -> dict[str, Any]:
    refuse_unknown("input", inputs, Inputs.__annotations__)
    return {key: value for key, value in inputs.items() if value is not None}


def _usable(scenario: RoadScenario) -> RoadScenario:
    if scenario.unmapped and len(scenario.unmapped) == len(scenario.landscape.code_shares):
        raise refusal("no_code_mapped", unmapped=", ".join(map(str, scenario.unmapped))[:400])
    if scenario.roadkill:
        refuse_unknown("species", scenario.roadkill.species, [one.name for one in scenario.species])
    return scenario


def _without_road(
    document: Document, settings: Mapping[str, Any], given: Mapping[str, Any], report: Report
) -> RoadScenario:
    refuse_unknown("benefit", [benefit := document.get("benefit", "shortcut")], BENEFITS)
    names = tuple(map(str, document.get("species", ())))
    stated = overlaid(document.get("settings", {}), settings)
    when_published = {k: v for k, v in document.get("published", {}).items() if k not in settings}
    resolve(stated | when_published, len(names))
    notes = [Message("movement_unstated")] * ("movement" not in stated)
    if stated.get("movement") == "published" and when_published:
        stated |= when_published
        changes = [Message("set_to", key=Name(k), value=v) for k, v in when_published.items()]
        notes.append(Message("published_settings", changes=Listed(changes)))
    resolved = resolve(stated, len(names))
    own = {key: x for key, x in overrides_of_class(resolved).items() if key not in settings}
    if own and "road_class" in settings:
        kept_own = Listed([Message("set_to", key=Name(k), value=v) for k, v in own.items()])
        notes.append(Message("class_overridden", road_class=settings["road_class"], kept=kept_own))
    read_species(names, resolved)
    class_file = document["landscape"].pop("classes", None)
    sources = Sources(**document["landscape"])
    landscape = sources.load(report)
    areas: Any = {key: _read_areas(document, key, landscape, notes) for key in AREAS}
    scenario = RoadScenario(
        *(document.get("title", "A road"), benefit, names, resolved, sources, landscape),
        classes={},
        reading_notes=tuple(notes),
        unset=FOLLOWERS.difference(stated),
        when_published=when_published,
        seed=SEED.check(document["seed"]) if "seed" in document else None,
        **areas,
    )
    # Densities that come with the user's files take the place of the scenario's settings.
    kept = settings if "classes" in given or "density" in given else stated
    scenario = _with_habitat(scenario, document, class_file, kept)
    return _with_own_roadkill(_with_own_features(scenario, document), document)


def _with_habitat(
    scenario: RoadScenario, document: Document, class_file: str | None, kept: Collection[str]
) -> RoadScenario:
    """The document's own tables add to a file's. The settings named in `kept` stay as they are."""
    before, landscape = scenario.settings, scenario.landscape
    if class_file:
        scenario = with_class_table(scenario, read_text(class_file), Path(class_file).name)
    elif "classes" not in document and scenario.sources.density_unit:
        scenario = with_raster_classes(scenario)
    elif "classes" not in document and scenario.sources.sample and not scenario.sources.cover:
        scenario = replace(scenario, classes=dict(SAMPLE_CLASSES))
    elif not document.get("classes"):  # Polygons may name the habitat classes themselves.
        scenario = replace(scenario, classes={c: str(c) for c in landscape.codes if c in CLASSES})
    classes = check_classes(document.get("classes", {}).items(), "[classes]")
    refuse_names(classes, "[classes]", landscape)
    densities = dict(scenario.densities)
    for name, own in class_files.check_densities(document.get("densities", {}), landscape).items():
        densities[name] = {**densities.get(name, {}), **own}
    scenario = scenario.with_classes({**scenario.classes, **classes}, densities)
    return scenario.with_settings({key: before[key] for key in DENSITY_SETTINGS if key in kept})


def with_class_table(scenario: RoadScenario, text: str, origin: str) -> RoadScenario:
    """With the classes of a CSV table, and any densities and species that it gives."""
    names, field = [one.name for one in scenario.species], scenario.sources.cover_field
    table = class_files.read_class_table(text, origin, scenario.landscape, names, field)
    if (species := class_files.species_for(table, names, origin)) != tuple(names):
        table.notes.append(Message("species_from_table", origin=origin, species=Listed(species)))
        scenario = replace(scenario, species_names=species).with_settings({})
    return _with_table(scenario, table)


def with_raster_classes(scenario: RoadScenario) -> RoadScenario:
    """With the classes and densities of the raster of density that its landscape was read from."""
    landscape = scenario.landscape
    densities = {} if landscape.is_suitability else {EVERY_SPECIES: dict(landscape.code_means)}
    return _with_table(scenario, ClassTable(dict(SAMPLE_CLASSES), densities, []))


def _with_table(scenario: RoadScenario, table: ClassTable) -> RoadScenario:
    shared, names = table.densities.get(EVERY_SPECIES), [one.name for one in scenario.species]
    densities = {name: own for name in names if (own := table.densities.get(name, shared))}
    notes = [*scenario.reading_notes, *table.notes]
    if densities and (others := [name for name in names if name not in densities]):
        notes.append(Message("no_density_given", species=Listed(others)))
    return replace(scenario, reading_notes=tuple(notes)).with_classes(table.classes, densities)


def with_features(
    scenario: RoadScenario,
    path: FilePath,
    crs: str | None = None,
    layer: str | None = None,
    where: Mapping[str, Any] | None = None,
) -> RoadScenario:
    """With the rivers, existing roads and zones of a GIS file, besides those that it has."""
    from ecoleeway.models.roads.reading.feature_files import read_priced_features

    found, notes = read_priced_features(str(path), crs, scenario.landscape, layer, where)
    features = Features.joined([scenario.features, found])
    return replace(scenario, features=features, reading_notes=(*scenario.reading_notes, *notes))


def with_roadkill(
    scenario: RoadScenario,
    path: FilePath,
    crs: str | None = None,
    layer: str | None = None,
    where: Mapping[str, Any] | None = None,
    *,
    years: float | None = None,
    found: float = 1.0,
    species: Sequence[str] = (),
) -> RoadScenario:
    """With the kills of a CSV table or a GIS file, in place of any that it has."""
    from ecoleeway.models.roads.reading.roadkill_files import read_roadkill

    names, wanted = [one.name for one in scenario.species], _species_named(species, scenario)
    kills, notes = read_roadkill(str(path), crs, scenario.landscape, names, wanted, layer, where)
    notes = [*scenario.reading_notes, *notes]
    return replace(scenario, roadkill=kills.counted(years, found), reading_notes=tuple(notes))


def _species_named(names: Sequence[str], scenario: RoadScenario) -> tuple[str, ...]:
    known = {folded(one.name): one.name for one in scenario.species}
    for name in names:
        if folded(name) not in known:
            raise unknown_name("species", name, known.values())
    return tuple(known[folded(name)] for name in names)


def _with_own_features(scenario: RoadScenario, document: Document) -> RoadScenario:
    landscape, notes, typed, files = scenario.landscape, [*scenario.reading_notes], [], []
    for number, table in enumerate(document["features"], start=1):
        if "file" in table:
            files.append(table)
            continue
        crs = table.pop("crs", document.get("crs"))
        typed.append(_typed_feature(Features.from_tables([table], number), crs, landscape))
        if not typed[-1].may_reach(landscape.grid.bounds):
            notes.append(Message("feature_outside", number=number))
    scenario = replace(scenario, features=Features.joined(typed), reading_notes=tuple(notes))
    for table in files:
        scenario = with_features(scenario, table.pop("file"), **table)
    return scenario


def _typed_feature(feature: Features, crs: str | None, landscape: Landscape) -> Features:
    if _is_on_grid(crs, landscape):
        return feature
    from ecoleeway.models.roads.reading.feature_files import features_onto_grid

    return features_onto_grid(feature, _source_crs(crs, landscape), landscape)


def _with_own_roadkill(scenario: RoadScenario, document: Document) -> RoadScenario:
    table = dict(document["roadkill"])
    if "file" in table:
        return with_roadkill(scenario, table.pop("file"), **table)
    if not table:
        return scenario
    points = number_rows(table["points"], "Roadkill", (2,), "[[x, y], [x, y], ...]")
    if len(points) > MAX_KILLS:
        raise refusal("wrong_kill_count", name="[roadkill]", count=len(points), most=MAX_KILLS)
    points = _onto_grid(points, table.get("crs", document.get("crs")), scenario.landscape)
    if not np.isfinite(points).all():
        scenario.landscape.refuse_outside(points, "The roadkill")
    kills = Roadkill(points, tuple(table.get("species", ())))
    return replace(scenario, roadkill=kills.counted(table.get("years"), table.get("found", 1.0)))


def _is_on_grid(crs: str | None, landscape: Landscape) -> bool:
    """Of coordinates in `crs`, or else in the terrain's."""
    return landscape.crs == (crs or landscape.terrain_crs) or not landscape.terrain_crs


def _source_crs(crs: str | None, landscape: Landscape) -> str | None:
    from ecoleeway.models.io.coordinates import parse_crs

    return parse_crs(crs) if crs else landscape.terrain_crs


def _onto_grid(points: np.ndarray, crs: str | None, landscape: Landscape) -> np.ndarray:
    if _is_on_grid(crs, landscape):
        return points
    from ecoleeway.models.io.coordinates import convert

    return convert(points, _source_crs(crs, landscape), landscape.crs)


def _read_road(document: Document, landscape: Landscape, notes: list[Message]) -> Road | None:
    table = document["road"]
    if "files" in table:
        from ecoleeway.models.roads.features import read_road

        if len(table["files"]) > 1:
            raise refusal("several_road_files", count=len(table["files"]))
        choice = table.get("layer"), table.get("where")
        road, measures, remarks = read_road(table["files"][0], table.get("crs"), landscape, *choice)
        table.setdefault("fences", measures.fences)
        table.setdefault("crossings", measures.crossings)
        notes += remarks
        return road
    if "points" not in table:
        return None
    crs = table.get("crs", document.get("crs"))
    points = _onto_grid(Road.through(table["points"]).coordinates, crs, landscape)
    landscape.refuse_outside(points[:, :2], "The road")
    return Road.through(with_usable_heights(points, landscape, "the road", notes, designed=True))


def _between_ends(road: Road | None, given: Mapping[str, Any], landscape: Landscape) -> Road:
    ends = []
    for key, index in (("start", 0), ("end", -1)):
        if key in given:
            point = _onto_grid(number_rows([given[key]], key, (2,), "X,Y"), None, landscape)
            landscape.refuse_outside(point, f"The road's {key}")
            ends.append(point[0])
        elif road is None:
            raise refusal("end_missing", key=key)
        else:
            ends.append(road.points[index])
    return Road.through(ends)


def _read_areas(
    document: Document, key: str, landscape: Landscape, notes: list[Message]
) -> tuple[Area, ...]:
    areas: list[Area] = []
    for table in document[key]:
        if "file" in table:
            from ecoleeway.models.roads.features import read_areas

            choice = table.get("layer"), table.get("where")
            found, remarks = read_areas(
                table["file"], table.get("crs"), landscape, *choice, lines_block=key == "no_go"
            )
            areas += found
            notes += remarks
        else:
            rings = area_within(table.get("points", []), *table.get("holes", []))
            areas += _typed_area(rings, table.get("crs", document.get("crs")), landscape)
    return tuple(areas)


def _typed_area(area: Area, crs: str | None, landscape: Landscape) -> list[Area]:
    if _is_on_grid(crs, landscape):
        return [area]
    from ecoleeway.models.roads.reading.placing import area_onto_grid

    if not (parts := area_onto_grid(area, _source_crs(crs, landscape), landscape)):
        raise refusal("typed_area_outside", corner=", ".join(f"{x:.8g}" for x in area[0][0]))
    return parts
