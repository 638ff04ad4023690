"""The ``ecoleeway road`` commands."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ecoleeway.cli.common import (
    DeviceOption,
    JsonOption,
    ScenarioArgument,
    SchedulerOption,
    SeedOption,
    SetOption,
    print_json,
    print_notes,
    shown_progress,
)
from ecoleeway.cli.road_text import describe_search, describe_value
from ecoleeway.models.errors import InputError
from ecoleeway.models.files import check_destination
from ecoleeway.models.scenario import parse_assignments

if TYPE_CHECKING:
    from ecoleeway.compute.roads.findings import RoadSearch
    from ecoleeway.compute.roads.valuation import RoadValue

app = typer.Typer(no_args_is_help=True, help="Value or search for a road through habitat.")


def _own_data(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Your own data")


Terrain = Annotated[str | None, _own_data("FILE", "Heights: GeoTIFF, ESRI ASCII or IMG.")]
Cover = Annotated[str | None, _own_data("FILE", "Land cover codes, in the same formats.")]
Classes = Annotated[str | None, _own_data("FILE.csv", "A table with the columns code and habitat.")]
RoadFile = Annotated[str | None, _own_data("FILE", "GeoPackage, GeoJSON, shapefile, KML or GPX.")]
NoGo = Annotated[str | None, _own_data("FILE", "Polygons that the road must keep out of.")]
StudyArea = Annotated[str | None, _own_data("FILE", "Polygons whose animals the floor counts.")]
End = Annotated[str | None, _own_data("X,Y", "An end of the road, in the terrain's CRS.")]
Crs = Annotated[str | None, _own_data("CRS", "The file's CRS, such as EPSG:32611.")]
HeightUnit = Annotated[str | None, _own_data("m|ft|us-ft", "The unit of the terrain's heights.")]
Out = Annotated[Path | None, typer.Option(metavar="FILE.gpkg", help="Write a GeoPackage.")]
Generations = Annotated[int | None, typer.Option(metavar="N", help="How many to breed.")]
TimeLimit = Annotated[float | None, typer.Option(metavar="SECONDS", help="For the whole search.")]
Checkpoint = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save each generation, and resume from here.")
]

_INPUTS = (
    "terrain", "cover", "classes", "road", "no_go", "terrain_crs", "cover_crs", "road_crs",
    "height_unit", "study_area",
)  # fmt: skip


def _point(option: str, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        x, y = map(float, text.strip("()[] ").split(","))
    except ValueError:
        raise InputError(f"--{option} must be two numbers, X,Y, not '{text}'.") from None
    return x, y


def own_data_in(options: dict[str, Any]) -> dict[str, Any]:
    """The user's own data, from a command's options by name."""
    ends = {key: _point(key, options[key]) for key in ("start", "end")}
    return {key: options[key] for key in _INPUTS} | ends


def _arguments(options: dict[str, Any]) -> dict[str, Any]:
    """What both commands hand to their function, from their options by name."""
    if options["out"] is not None:
        check_destination(options["out"])
    return {
        "settings": parse_assignments(options["assignments"] or []),
        **{key: options[key] for key in ("device", "seed")},
        **own_data_in(options),
    }


@app.command()
def value(
    context: typer.Context, scenario: ScenarioArgument,
    terrain: Terrain = None, cover: Cover = None, classes: Classes = None, road: RoadFile = None,
    start: End = None, end: End = None, no_go: NoGo = None, terrain_crs: Crs = None,
    cover_crs: Crs = None, road_crs: Crs = None, height_unit: HeightUnit = None, out: Out = None,
    assignments: SetOption = None, device: DeviceOption = "auto", seed: SeedOption = 0,
    study_area: StudyArea = None, as_json: JsonOption = False,
) -> None:  # fmt: skip
    """Value one road: what it costs, what it earns under the floor, and what it kills."""
    from ecoleeway.roads import road_value

    arguments = _arguments(context.params)
    with shown_progress() as progress:
        result = road_value(scenario, progress=progress, **arguments)
    _deliver(result, describe_value(result), out, as_json)


@app.command()
def search(
    context: typer.Context, scenario: ScenarioArgument,
    terrain: Terrain = None, cover: Cover = None, classes: Classes = None, road: RoadFile = None,
    start: End = None, end: End = None, no_go: NoGo = None, terrain_crs: Crs = None,
    cover_crs: Crs = None, road_crs: Crs = None, height_unit: HeightUnit = None, out: Out = None,
    generations: Generations = None, time_limit: TimeLimit = None, checkpoint: Checkpoint = None,
    assignments: SetOption = None, device: DeviceOption = "auto", seed: SeedOption = 0,
    study_area: StudyArea = None, scheduler: SchedulerOption = None, as_json: JsonOption = False,
) -> None:  # fmt: skip
    """Search for the best roads between two ends. Ctrl-C stops with the best so far."""
    from ecoleeway.roads import road_search

    arguments = _arguments(context.params)
    arguments.update(generations=generations, time_limit=time_limit, checkpoint=checkpoint)
    with shown_progress() as progress, _stopped_by_interrupt() as stop:
        result = road_search(
            scenario, stop=stop, scheduler=scheduler, progress=progress, **arguments
        )
    _deliver(result, describe_search(result), out, as_json)


@contextmanager
def _stopped_by_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C sets the event, and a second one ends the program."""
    stop = threading.Event()

    def on_interrupt(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, usual)
        typer.echo("Stopping to value the best roads so far. Ctrl-C again quits.", err=True)

    usual = signal.signal(signal.SIGINT, on_interrupt)
    try:
        yield stop
    finally:
        signal.signal(signal.SIGINT, usual)


def _deliver(result: "RoadValue | RoadSearch", text: str, out: Path | None, as_json: bool) -> None:
    print_notes(result.notes)
    if out is not None:
        result.save(out)
    if as_json:
        print_json(result.to_dict())
    else:
        typer.echo(text)
