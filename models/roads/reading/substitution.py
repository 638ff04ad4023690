"""A road scenario's document, checked, with the user's own files in place of its parts."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from ecoleeway.models import documents
from ecoleeway.models.documents import Document
from ecoleeway.models.errors import refusal, refuse_unknown
from ecoleeway.models.io.files import FilePath
from ecoleeway.models.messages import Name

AREAS = "no_go", "study_area"
RASTER_SUFFIXES = ".tif", ".tiff", ".asc", ".img"

_KEYS = {
    **dict.fromkeys(("format", "seed"), int),
    **dict.fromkeys(("kind", "title", "benefit", "crs"), str),
    **dict.fromkeys(("species", "features", *AREAS), list),
    "roadkill": dict,
    **dict.fromkeys(("landscape", "classes", "densities", "road", "settings", "published"), dict),
}
_OF_TERRAIN = "terrain_crs", "height_unit", "terrain_nodata"
_OF_COVER = "cover_crs", "cover_field", "cover_layer", "density_unit"
_LANDSCAPE_KEYS = {
    **dict.fromkeys(("sample", "cover", "density", "classes", *_OF_TERRAIN, *_OF_COVER), str),
    "terrain": str | list,
    "tiles": list,
    "terrain_nodata": int | float | str,
    "seed": int,
    "max_cells": int,
}
_OF_FILES = {"file": str, "crs": str, "layer": str, "where": dict}
_ROAD_KEYS = {**_OF_FILES, "points": list, "fences": list, "crossings": list}
_AREA_KEYS = {**_OF_FILES, "points": list, "holes": list}
_FEATURE_KEYS = {**_AREA_KEYS, "kind": str, "cost": int | float, "reach": int | float}
_OF_ROADKILL = {"crs": str, "years": int | float, "found": int | float, "species": str | list}
_ROADKILL_KEYS = {**_OF_FILES, **_OF_ROADKILL, "points": list}
_TABLE_KEYS: dict[str, Mapping[str, Any]] = {
    "landscape": _LANDSCAPE_KEYS,
    "road": _ROAD_KEYS,
    "roadkill": _ROADKILL_KEYS,
}
_KIND_NAMES = {
    int: "a whole number",
    str: "text in quotes",
    list: "a list",
    dict: "a table",
    str | list: "a name in quotes, or a list of them",
    int | float: "a number",
    int | float | str: "a number",
}

Files = FilePath | Sequence[FilePath]


class Inputs(TypedDict, total=False):
    """The user's own data, each in place of the scenario's. None leaves the scenario's.

    Coordinates are in the terrain's CRS, with longitude first.
    """

    terrain: Files | None
    cover: FilePath | None
    density: FilePath | None
    classes: FilePath | Mapping[Any, str] | None
    road: Files | Sequence[Sequence[float]] | np.ndarray | None
    layer: str | None
    where: Mapping[str, Any] | str | Sequence[str] | None
    start: Sequence[float] | None
    end: Sequence[float] | None
    no_go: Files | None
    study_area: Files | None
    features: Files | None
    roadkill: FilePath | Sequence[Sequence[float]] | np.ndarray | None
    terrain_crs: str | None
    cover_crs: str | None
    road_crs: str | None
    height_unit: str | None
    terrain_nodata: float | str | None
    cover_field: str | None
    cover_layer: str | None
    density_unit: str | None
    features_crs: str | None
    roadkill_crs: str | None
    roadkill_years: float | None
    roadkill_found: float | None
    roadkill_species: str | None


def road_document(
    source: documents.ScenarioSource, confined_to: FilePath | None, given: Mapping[str, Any]
) -> Document:
    """Every table is there and every file has its whole path. The road has a list of `files`."""
    document = _checked(documents.read_document(source, ["road"]), _KEYS, "the scenario")
    for key, kinds in _TABLE_KEYS.items():
        document[key] = _checked(document.get(key, {}), kinds, f"[{key}]")
    for key, kinds in (dict.fromkeys(AREAS, _AREA_KEYS) | {"features": _FEATURE_KEYS}).items():
        document[key] = [_checked(one, kinds, f"[[{key}]]") for one in document.get(key, [])]
    folder = Path() if isinstance(source, Mapping) else Path(source).parent
    _locate_files(document, Path(confined_to or folder).resolve(), confined_to is not None)
    landscape = document["landscape"]
    _density_as_cover(landscape)
    _substitute_terrain(document, given)
    _substitute_cover(document, given)
    _substitute_road(document, given)
    _add_features(document, given)
    _substitute_roadkill(document, given)
    if "no_go" in given:
        document["no_go"] += [{"file": name} for name in _names(given["no_go"])]
    if "study_area" in given:
        document["study_area"] = [{"file": name} for name in _names(given["study_area"])]
    if files := _rasters_among(landscape.pop("tiles")):
        landscape.update(terrain=files[0], tiles=files[1:])
    return document


def _checked(table: Any, kinds: Mapping[str, Any], where: str) -> Document:
    if not isinstance(table, dict):
        raise refusal("not_a_table", where=where)
    refuse_unknown(f"key in {where}:", table, kinds)
    for key, value in table.items():
        if not isinstance(value, kinds[key]):
            raise refusal(
                "wrong_type_of_key", where=where, key=key, kind_names=_KIND_NAMES[kinds[key]]
            )
    return table


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _names(files: Any) -> list[str]:
    is_several = isinstance(files, Iterable) and not _is_path(files)
    return [str(file) for file in (files if is_several else [files])]


def _locate_files(document: Document, folder: Path, confined: bool) -> None:
    """All the terrain's files become its `tiles`."""

    def located(name: str) -> str:
        path = folder / name.replace("\0", "")
        # Judged by its text: on Windows, resolving the name of a network share opens it.
        if confined and not Path(os.path.normpath(path)).is_relative_to(folder):
            raise refusal("file_not_uploaded", table=name)
        return str(path.resolve())

    landscape = document["landscape"]
    tiles = _names(landscape.pop("terrain", [])) + _names(landscape.get("tiles", []))
    landscape["tiles"] = list(map(located, tiles))
    places = [(landscape, key) for key in ("cover", "density", "classes")]
    places += [(table, "file") for key in (*AREAS, "features") for table in document[key]]
    for table, key in [*places, (document["road"], "file"), (document["roadkill"], "file")]:
        if key in table:
            table[key] = located(table[key])


def _rasters_among(names: list[str]) -> list[str]:
    """A folder stands for the rasters in it."""
    files = []
    for path in map(Path, names):
        if not path.is_dir():
            files.append(path)
            continue
        inside = [file for file in sorted(path.iterdir()) if not file.name.startswith(".")]
        if not (rasters := [file for file in inside if file.suffix.casefold() in RASTER_SUFFIXES]):
            raise refusal("no_rasters_in_folder", path=path)
        files += rasters
    return list(dict.fromkeys(map(str, files)))


def _density_as_cover(table: dict[str, Any]) -> None:
    if "density" in table:
        if "cover" in table or "classes" in table:
            raise refusal("density_and_cover")
        table["cover"] = table.pop("density")
        table.setdefault("density_unit", "auto")


def title_on_own_terrain(title: str) -> str:
    """An example's title says nothing of terrain that replaces its own. A user's title stays."""
    shipped = [documents.parse_document(text)["title"] for text in documents.examples().values()]
    return "Your own landscape" if title in ("", *shipped) else title


def _restate(
    landscape: Document, facts: Sequence[str], given: Mapping[str, Any], is_replaced: bool
) -> None:
    """What was said of a file goes with it."""
    for fact in facts:
        if fact in given:
            landscape[fact] = str(given[fact])
        elif is_replaced:
            landscape.pop(fact, None)


def _substitute_terrain(document: Document, given: Mapping[str, Any]) -> None:
    landscape = document["landscape"]
    _restate(landscape, _OF_TERRAIN, given, "terrain" in given)
    if "terrain" not in given:
        return
    landscape["tiles"] = [str(Path(name).resolve()) for name in _names(given["terrain"])]
    if landscape.pop("sample", None):
        landscape.pop("seed", None)
        document.pop("crs", None)
        title = title_on_own_terrain(document.get("title", ""))
        document.update(title=title, road={}, no_go=[], study_area=[], features=[], roadkill={})


def _substitute_cover(document: Document, inputs: Mapping[str, Any]) -> None:
    landscape, given = document["landscape"], dict(inputs)
    has_density = "density" in given or ("density_unit" in landscape and "cover" not in given)
    if "density_unit" in given and not has_density:
        raise refusal("option_without_file", option=Name("density_unit"), file=Name("density"))
    _density_as_cover(given)
    if "cover" in given:
        if "density_unit" in given:
            landscape.pop("classes", None)
        if "cover" not in landscape or "density_unit" in given or "density_unit" in landscape:
            document.pop("classes", None)
            document.pop("densities", None)
        landscape["cover"] = str(Path(given["cover"]).resolve())
    _restate(landscape, _OF_COVER, given, "cover" in given)
    for fact in ("cover_field", "cover_layer"):
        if fact in landscape and ("cover" not in landscape or "density_unit" in landscape):
            raise refusal("option_without_file", option=Name(fact), file=Name("cover"))
    if "classes" in given:
        landscape.pop("classes", None)
        document.update(classes={}, densities={})
        if isinstance(given["classes"], Mapping):
            document["classes"] = given["classes"]
        else:
            landscape["classes"] = str(given["classes"])
    if "classes" in landscape and "density_unit" in landscape:
        raise refusal("density_and_cover")


def _substitute_road(document: Document, given: Mapping[str, Any]) -> None:
    if "file" in document["road"]:
        document["road"]["files"] = [document["road"].pop("file")]
    road = given.get("road")
    if _is_path(road) or (isinstance(road, list | tuple) and road and all(map(_is_path, road))):
        document["road"] = {"files": _names(road)}
    elif road is not None:
        document["road"] = {"points": road, "crs": None}
    table = document["road"]
    if "files" in table and "points" in table:
        raise refusal("points_and_file")
    if "road_crs" in given:
        table["crs"] = str(given["road_crs"])
    if "layer" in given:
        table["layer"] = str(given["layer"])
    if "where" in given:
        table["where"] = parse_where(given["where"])
    for key in ("layer", "where"):
        if key in table and "files" not in table:
            raise refusal("option_without_file", option=Name(key), file=Name("road"))


def _add_features(document: Document, given: Mapping[str, Any]) -> None:
    stated = {"crs": str(given["features_crs"])} if "features_crs" in given else {}
    if stated and "features" not in given:
        raise refusal("option_without_file", option=Name("features_crs"), file=Name("features"))
    for table in document["features"]:
        if "file" in table:
            refuse_unknown("key beside a file in [[features]]:", table, _OF_FILES)
    document["features"] += [{"file": name} | stated for name in _names(given.get("features", []))]


def _substitute_roadkill(document: Document, given: Mapping[str, Any]) -> None:
    """What was said of the scenario's records goes with them."""
    if _is_path(kills := given.get("roadkill")):
        document["roadkill"] = {"file": str(kills)}
    elif kills is not None:
        document["roadkill"] = {"points": kills, "crs": None}
    table = document["roadkill"]
    table |= {key: given[f"roadkill_{key}"] for key in _OF_ROADKILL if f"roadkill_{key}" in given}
    if "file" in table and "points" in table:
        raise refusal("kills_and_file")
    if table and "file" not in table and "points" not in table:
        option = Name(f"roadkill_{next(iter(table))}")
        raise refusal("option_without_file", option=option, file=Name("roadkill"))
    if "species" in table:
        table["species"] = _names(table["species"])


def parse_where(where: Mapping[str, Any] | str | Sequence[str]) -> dict[str, Any]:
    """From texts of the form FIELD=VALUE. A field that is repeated may have any of its values."""
    if isinstance(where, Mapping):
        return {str(field): value for field, value in where.items()}
    found: dict[str, Any] = {}
    for text in _names(where):
        field, equals, value = (part.strip() for part in text.partition("="))
        if not (field and equals):
            raise refusal("not_a_condition", text=text)
        if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
            value = value[1:-1]
        found.setdefault(field, []).append(value)
    return found
