"""What an upload leaves for the visitor to say, with the answers that its files allow."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ecoleeway.dashboard.roads.data.importing import EVERY_LAYER, Upload
from ecoleeway.dashboard.roads.data.vector_contents import MOST_VALUES, LayerContents, contents_of
from ecoleeway.models.errors import InputError

_POINTS, _LINES, _POLYGONS = 0, 1, 2
_HEIGHT_UNITS = {"As in the file": None, "Metres": "m", "Feet": "ft", "US survey feet": "us-ft"}
_DENSITY_UNITS = {
    "Judged by its values": "auto",
    "Animals per km²": "per-km2",
    "Suitability, from 0 to 1": "suitability",
}
_OF_MISSING_HEIGHTS = "undeclared_nodata", "unearthly_height"
_CRS_OWNERS = {
    "terrain": "Terrain",
    "cover": "Cover",
    "density": "Cover",
    "road": "Road",
    "no_go": "Area",
    "study_area": "Area",
    "features": "Feature",
    "roadkill": "Roadkill",
}


@dataclass(frozen=True)
class Choice:
    """`options` are by label. Without them the answer is typed."""

    label: str
    options: Mapping[str, Any] | None = None


def choices_for(slot: str, upload: Upload, problem: InputError | None) -> dict[str, Choice]:
    """By the field of `Stated` that each one sets."""
    if slot in ("scenario", "classes"):
        return {}
    found: dict[str, Choice] = {}
    if slot == "terrain":
        found = _missing_heights(upload, problem)
        found["height_unit"] = Choice("Height unit", _HEIGHT_UNITS)
    elif slot == "density":
        found = {"density_unit": Choice("Density unit", _DENSITY_UNITS)}
    elif slot == "road":
        found = _of_road(upload)
    elif slot == "cover":
        found = _of_cover(upload)
    elif slot == "roadkill":
        found = _layer("Layer", _layers_with(_POINTS, upload)[0])
    elif len(layers := contents_of(upload.path)) > 1:
        found = {"layer": Choice("Layer", {"All of them": EVERY_LAYER} | _named(layers))}
    return found | {"crs": Choice(f"{_CRS_OWNERS[slot]} CRS, if missing or wrong")}


def _missing_heights(upload: Upload, problem: InputError | None) -> dict[str, Choice]:
    markers = [upload.stated.nodata]
    if problem is not None and problem.code in _OF_MISSING_HEIGHTS:
        markers.append(float(problem.args[0].facts["value"]))
    if markers == [None]:
        return {}
    options: dict[str, Any] = {"As in the file": None}
    options |= {f"Cells of {one:.8g}": one for one in markers if isinstance(one, float)}
    return {"nodata": Choice("Missing heights", options | {"None: all are real": "none"})}


def _of_cover(upload: Upload) -> dict[str, Choice]:
    layers, chosen = _layers_with(_POLYGONS, upload)
    fields = _named(field for layer in chosen for field in layer.fields)
    found = _layer("Cover layer", layers)
    return found | ({"field": Choice("Cover field", fields)} if fields else {})


def _of_road(upload: Upload) -> dict[str, Choice]:
    from ecoleeway.models.roads.reading.placing import DESIGN_LAYER

    layers, chosen = _layers_with(_LINES, upload)
    if DESIGN_LAYER in layers and len(layers) > 1:  # A saved result: its other lines are no roads.
        return {}
    found = _layer("Layer", layers)
    values: dict[str, list[str]] = {}
    for layer in chosen:
        for field, own in layer.fields.items():
            values[field] = list(dict.fromkeys([*values.get(field, []), *own]))
    if len(chosen) == 1 and chosen[0].size <= MOST_VALUES:
        values.setdefault("number", [str(number + 1) for number in range(chosen[0].size)])
    if fields := _named(field for field, own in values.items() if len(own) > 1):
        found["field"] = Choice("Choose features by", fields)
    if upload.stated.field in fields:
        found["values"] = Choice("Features", _named(values[upload.stated.field]))
    return found


def _layer(label: str, layers: list[str]) -> dict[str, Choice]:
    return {"layer": Choice(label, _named(layers))} if len(layers) > 1 else {}


def _layers_with(dimension: int, upload: Upload) -> tuple[list[str], list[LayerContents]]:
    """The names of all such layers, and the contents of those that are chosen."""
    contents = contents_of(upload.path)
    names = [name for name, layer in contents.items() if dimension in layer.dimensions]
    return names, [contents[name] for name in names if upload.stated.one_layer in (None, name)]


def _named(names: Iterable[str]) -> dict[str, str]:
    return {name: name for name in names}
