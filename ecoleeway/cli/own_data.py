"""The options by which users give their own landscape, for every command that takes one."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer

from ecoleeway.models.errors import InputError

_CRS = "CRS", "The file's CRS, such as EPSG:32611."
_END = "X,Y", "An end of the road, in the terrain's CRS."
_OPTIONS = {
    "terrain": ("FILE", "Heights: GeoTIFF, ESRI ASCII or IMG. For tiles, repeat or give a folder."),
    "cover": ("FILE", "Land cover: a raster of codes, or polygons."),
    "cover_field": ("NAME", "The column that holds the class of the cover's polygons."),
    "cover_layer": ("NAME", "Which layer of the cover's file."),
    "classes": ("FILE.csv", "A table with the columns code, and habitat or density."),
    "density": ("FILE", "A raster of animals per km² or of suitability, in place of cover."),
    "density_unit": ("per-km2|suitability", "Which of those it holds."),
    "road": ("FILE", "GeoPackage, GeoJSON, shapefile, KML, GPX or LandXML."),
    "layer": ("NAME", "Which layer of the road's file."),
    "where": ("FIELD=VALUE", "Which lines of the road's file. Repeatable."),
    "start": _END,
    "end": _END,
    "no_go": ("FILE", "Polygons and lines that the road must keep off. Repeatable."),
    "study_area": ("FILE", "Polygons whose animals the floor counts. Repeatable."),
    "features": ("FILE", "Rivers, existing roads and zones, with kind and cost. Repeatable."),
    "roadkill": ("FILE", "Kills found on the road: points, or a CSV with lon and lat or x and y."),
    "roadkill_years": ("YEARS", "How long they were counted."),
    "roadkill_found": ("SHARE", "The share of all kills that was recorded, up to 1."),
    "roadkill_species": ("NAME", "Whose kills they are, or which of them to use."),
    **dict.fromkeys(("terrain_crs", "cover_crs", "road_crs", "features_crs", "roadkill_crs"), _CRS),
    "height_unit": ("m|ft|us-ft", "The unit of the terrain's heights."),
    "terrain_nodata": ("VALUE|none", "What marks missing heights, if the file does not say."),
}
_REPEATABLE = "terrain", "road", "where", "no_go", "study_area", "features"


def with_own_data(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command those options, as its ``**inputs``."""

    @wraps(command)
    def run(**values: Any) -> None:
        command(**values | {name: _value_of(name, values[name]) for name in _OPTIONS})

    *parameters, _ = signature(command).parameters.values()
    for name, (metavar, text) in _OPTIONS.items():
        option = typer.Option(metavar=metavar, help=text, rich_help_panel="Your own data")
        # Each is a list, or Typer would keep only the last of several.
        kind = Annotated[list[str] | None, option]
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind))
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return run


def _value_of(name: str, given: list[str] | None) -> Any:
    if not (texts := list(dict.fromkeys(given or ()))):
        return None
    if name in _REPEATABLE:
        return texts
    if len(texts) > 1:
        raise InputError(f"--{name.replace('_', '-')} is given {len(texts)} times. Give it once.")
    if name in ("roadkill_years", "roadkill_found"):
        return _number(name, texts[0])
    return _point(name, texts[0]) if name in ("start", "end") else texts[0]


def _number(option: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"--{option.replace('_', '-')} must be a number, not '{text}'.") from None


def _point(option: str, text: str) -> tuple[float, float]:
    try:
        x, y = map(float, text.strip("()[] ").split(","))
    except ValueError:
        raise InputError(f"--{option} must be two numbers, X,Y, not '{text}'.") from None
    return x, y
