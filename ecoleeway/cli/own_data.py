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
    "terrain": ("FILE", "Heights: GeoTIFF, ESRI ASCII or IMG."),
    "cover": ("FILE", "Land cover codes, in the same formats."),
    "classes": ("FILE.csv", "A table with the columns code and habitat."),
    "road": ("FILE", "GeoPackage, GeoJSON, shapefile, KML or GPX."),
    "start": _END,
    "end": _END,
    "no_go": ("FILE", "Polygons that the road must keep out of."),
    "study_area": ("FILE", "Polygons whose animals the floor counts."),
    **dict.fromkeys(("terrain_crs", "cover_crs", "road_crs"), _CRS),
    "height_unit": ("m|ft|us-ft", "The unit of the terrain's heights."),
}


def with_own_data(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command those options, as its ``**inputs``."""

    @wraps(command)
    def run(start: str | None, end: str | None, **values: Any) -> None:
        command(**values, start=_point("start", start), end=_point("end", end))

    *parameters, _ = signature(command).parameters.values()
    for name, (metavar, text) in _OPTIONS.items():
        option = typer.Option(metavar=metavar, help=text, rich_help_panel="Your own data")
        kind = Annotated[str | None, option]
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind))
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return run


def _point(option: str, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        x, y = map(float, text.strip("()[] ").split(","))
    except ValueError:
        raise InputError(f"--{option} must be two numbers, X,Y, not '{text}'.") from None
    return x, y
