"""Reads a road scenario from its document, with the user's own files in place of its parts."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, TypedDict, Unpack

import numpy as np

from ecoleeway.models import documents
from ecoleeway.models.errors import refusal, refuse_unknown
from ecoleeway.models.io.files import FilePath, read_text
from ecoleeway.models.io.raster_grid import Area
from ecoleeway.models.messages import Listed, Message, Name
from ecoleeway.models.roads.habitat_classes import check_classes, parse_classes
from ecoleeway.models.roads.landscape import Landscape
from ecoleeway.models.roads.money import BENEFITS
from ecoleeway.models.roads.road import Mitigation, Road, area_within, number_rows
from ecoleeway.models.roads.samples import SAMPLE_CLASSES
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.settings import FOLLOWERS, resolve
from ecoleeway.models.roads.sources import Sources
from ecoleeway.models.roads.species import read_species

_KEYS = {
    "format": int, "kind": str, "title": str, "benefit": str, "species": list, "crs": str,
    "landscape": dict, "classes": dict, "road": dict, "no_go": list, "study_area": list,
    "settings": dict, "published": dict,
}  # fmt: skip
_LANDSCAPE_KEYS = {field.name: str for field in fields(Sources)} | {"seed": int, "max_cells": int}
_ROAD_KEYS = {"points": list, "file": str, "crs": str, "fences": list, "crossings": list}
_AREAS = "no_go", "study_area"
_AREA_KEYS = {"points": list, "holes": list, "file": str, "crs": str}
_KIND_NAMES = {int: "a whole number", str: "text in quotes", list: "a list", dict: "a table"}


class Inputs(TypedDict, total=False):
    """The user's own data, each in place of the scenario's. None leaves the scenario's.

    Coordinates are in the terrain's CRS, with longitude first.
    """

    terrain: FilePath | None
    cover: FilePath | None
    classes: FilePath | Mapping[int, str] | None
    road: FilePath | Sequence[Sequence[float]] | np.ndarray | None
    start: Sequence[float] | None
    end: Sequence[float] | None
    no_go: FilePath | None
    study_area: FilePath | None
    terrain_crs: str | None
    cover_crs: str | None
    road_crs: str | None
    height_unit: str | None


def load_scenario(
    source: documents.ScenarioSource,
    settings: Mapping[str, Any] | None = None,
    *,
    confined_to: FilePath | None = None,
    **inputs: Unpack[Inputs],
) -> RoadScenario:
    """Read a scenario, with `settings` and `inputs` in place of its own.

    Its file names are relative to the scenario's file. For a scenario from an untrusted place,
    `confined_to` is the one folder that they may name files in.
    """
    refuse_unknown("input", inputs, Inputs.__annotations__)
    document = _checked(documents.read_document(source, ["road"]), _KEYS, "the scenario")
    document["landscape"] = _checked(
        document.get("landscape", {}), _LANDSCAPE_KEYS | {"classes": str}, "[landscape]"
    )
    document["road"] = _checked(document.get("road", {}), _ROAD_KEYS, "[road]")
    for key in _AREAS:
        document[key] = [_checked(area, _AREA_KEYS, f"[[{key}]]") for area in document.get(key, [])]
    folder = Path() if isinstance(source, Mapping) else Path(source).parent
    _locate_files(document, Path(confined_to or folder).resolve(), confined_to is not None)
    given = {key: value for key, value in inputs.items() if value is not None}
    _substitute(document, given)

    refuse_unknown("benefit", [benefit := document.get("benefit", "shortcut")], BENEFITS)
    names = tuple(map(str, document.get("species", ())))
    stated = {**document.get("settings", {}), **(settings or {})}
    when_published = {
        k: v for k, v in document.get("published", {}).items() if k not in (settings or {})
    }
    resolve(stated | when_published, len(names))
    notes = [Message("movement_unstated")] * ("movement" not in stated)
    if stated.get("movement") == "published" and when_published:
        stated |= when_published
        changes = [Message("set_to", key=Name(k), value=v) for k, v in when_published.items()]
        notes.append(Message("published_settings", changes=Listed(changes)))
    resolved = resolve(stated, len(names))
    read_species(names, resolved)
    classes = _read_classes(document)
    sources = Sources(**document["landscape"])
    landscape = sources.load()
    road = _read_road(document, landscape, notes)
    if "start" in given or "end" in given:
        road = _between_ends(road, given, landscape)
        document["road"] = {}
    mitigation = Mitigation.at(*(document["road"].get(key, ()) for key in ("fences", "crossings")))
    no_go, study_area = (_read_areas(document, key, landscape, notes) for key in _AREAS)
    title = document.get("title", "A road")
    land = sources, landscape, classes, road, mitigation, no_go, study_area
    unset = FOLLOWERS.difference(stated)
    return RoadScenario(title, benefit, names, resolved, *land, tuple(notes), unset, when_published)


def _checked(table: Any, kinds: Mapping[str, type], where: str) -> documents.Document:
    if not isinstance(table, dict):
        raise refusal("not_a_table", where=where)
    refuse_unknown(f"key in {where}:", table, kinds)
    for key, value in table.items():
        if not isinstance(value, kinds[key]):
            raise refusal(
                "wrong_type_of_key", where=where, key=key, kind_names=_KIND_NAMES[kinds[key]]
            )
    return table


def _locate_files(document: documents.Document, folder: Path, confined: bool) -> None:
    places = [(document["landscape"], key) for key in ("terrain", "cover", "classes")]
    places += [
        (document["road"], "file"),
        *((area, "file") for k in _AREAS for area in document[k]),
    ]
    for table, key in places:
        if key in table:
            path = folder / table[key].replace("\0", "")
            # Judged by its text: on Windows, resolving the name of a network share opens it.
            if confined and not Path(os.path.normpath(path)).is_relative_to(folder):
                raise refusal("file_not_uploaded", table=table[key])
            table[key] = str(path.resolve())


def title_on_own_terrain(title: str) -> str:
    """An example's title says nothing of terrain that replaces its own. A user's title stays."""
    shipped = [documents.parse_document(text)["title"] for text in documents.examples().values()]
    return "Your own landscape" if title in ("", *shipped) else title


def _substitute(document: documents.Document, given: Mapping[str, Any]) -> None:
    """Put the user's inputs in the document, and drop what belonged to those they replace."""
    landscape = document["landscape"]
    if "terrain" in given and landscape.pop("sample", None):
        landscape.pop("seed", None)
        document.pop("crs", None)
        title = title_on_own_terrain(document.get("title", ""))
        document.update(title=title, road={}, no_go=[], study_area=[])
    if "cover" in given and "cover" not in landscape:
        document.pop("classes", None)
    replaced = {"terrain": ("terrain_crs", "height_unit"), "cover": ("cover_crs",)}
    for raster, facts in replaced.items():
        if raster in given:
            landscape[raster] = str(Path(given[raster]).resolve())
        for fact in facts:
            if fact in given:
                landscape[fact] = str(given[fact])
            elif raster in given:
                landscape.pop(fact, None)
    if "classes" in given:
        landscape.pop("classes", None)
        document["classes"] = {}
        if isinstance(given["classes"], Mapping):
            document["classes"] = given["classes"]
        else:
            landscape["classes"] = str(given["classes"])
    if isinstance(road := given.get("road"), str) or hasattr(road, "__fspath__"):
        document["road"] = {"file": str(road)}
    elif road is not None:
        document["road"] = {"points": road, "crs": None}
    if "road_crs" in given:
        document["road"]["crs"] = str(given["road_crs"])
    if "no_go" in given:
        document["no_go"].append({"file": str(given["no_go"])})
    if "study_area" in given:
        document["study_area"] = [{"file": str(given["study_area"])}]


def _read_classes(document: documents.Document) -> dict[int, str]:
    landscape = document["landscape"]
    own_cover = "sample" in landscape and "cover" not in landscape
    classes = dict(SAMPLE_CLASSES) if own_cover and "classes" not in document else {}
    if file := landscape.pop("classes", None):
        classes = parse_classes(read_text(file), Path(file).name)
    return classes | check_classes(document.get("classes", {}).items(), "[classes]")


def _onto_grid(points: np.ndarray, crs: str | None, landscape: Landscape) -> np.ndarray:
    """Points in `crs`, or else in the terrain's, in the coordinates of the landscape's grid."""
    if landscape.crs in (None, crs or landscape.terrain_crs):
        return points
    from ecoleeway.models.io.coordinates import convert, parse_crs

    return convert(points, parse_crs(crs) if crs else landscape.terrain_crs, landscape.crs)


def _read_road(
    document: documents.Document, landscape: Landscape, notes: list[Message]
) -> Road | None:
    table = document["road"]
    if "file" in table and "points" in table:
        raise refusal("points_and_file")
    if "file" in table:
        from ecoleeway.models.roads.features import read_road

        road, mitigation, remarks = read_road(table["file"], table.get("crs"), landscape)
        table.setdefault("fences", mitigation.fences)
        table.setdefault("crossings", mitigation.crossings)
        notes += remarks
        return road
    if "points" not in table:
        return None
    crs = table.get("crs", document.get("crs"))
    points = _onto_grid(Road.through(table["points"]).coordinates, crs, landscape)
    landscape.refuse_outside(points[:, :2], "The road")
    return Road.through(points)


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
    document: documents.Document, key: str, landscape: Landscape, notes: list[Message]
) -> tuple[Area, ...]:
    areas: list[Area] = []
    for table in document[key]:
        if "file" in table:
            from ecoleeway.models.roads.features import read_areas

            found, remarks = read_areas(table["file"], table.get("crs"), landscape)
            areas += found
            notes += remarks
        else:
            rings = area_within(table.get("points", []), *table.get("holes", []))
            crs = table.get("crs", document.get("crs"))
            areas.append(tuple(_onto_grid(ring, crs, landscape) for ring in rings))
    return tuple(areas)


def load_usable(
    source: documents.ScenarioSource, settings: Mapping[str, Any] | None, inputs: Inputs
) -> RoadScenario:
    scenario = load_scenario(source, settings, **inputs)
    if scenario.unmapped and len(scenario.unmapped) == len(scenario.landscape.code_shares):
        raise refusal("no_code_mapped", unmapped=", ".join(map(str, scenario.unmapped))[:400])
    return scenario
