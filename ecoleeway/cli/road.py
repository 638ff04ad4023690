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
End = Annotated[str | None, _own_data("X,Y", "An end of the road, in the terrain's CRS.")]
Crs = Annotated[str | None, _own_data("CRS", "The file's CRS, such as EPSG:32611.")]
HeightUnit = Annotated[str | None, _own_data("m|ft|us-ft", "The unit of the terrain's heights.")]
Out = Annotated[Path | None, typer.Option(metavar="FILE.gpkg", help="Write a GeoPackage.")]
Generations = Annotated[int | None, typer.Option(metavar="N", help="How many to breed.")]
TimeLimit = Annotated[float | None, typer.Option(metavar="SECONDS", help="Stop breeding then.")]
Checkpoint = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save each generation, and resume from here.")
]

_INPUTS = (
    "terrain", "cover", "classes", "road", "no_go", "terrain_crs", "cover_crs", "road_crs",
    "height_unit",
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


def _millions(dollars: float) -> str:
    return f"{'−' * (dollars < 0)}${abs(dollars) / 1e6:,.2f}M"


@app.command()
def value(
    context: typer.Context, scenario: ScenarioArgument,
    terrain: Terrain = None, cover: Cover = None, classes: Classes = None, road: RoadFile = None,
    start: End = None, end: End = None, no_go: NoGo = None, terrain_crs: Crs = None,
    cover_crs: Crs = None, road_crs: Crs = None, height_unit: HeightUnit = None, out: Out = None,
    assignments: SetOption = None, device: DeviceOption = "auto", seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:  # fmt: skip
    """Value one road: what it costs, what it earns under the floor, and what it kills."""
    from ecoleeway.roads import road_value

    arguments = _arguments(context.params)
    with shown_progress() as progress:
        result = road_value(scenario, progress=progress, **arguments)
    _deliver(result, _describe_value(result), out, as_json)


@app.command()
def search(
    context: typer.Context, scenario: ScenarioArgument,
    terrain: Terrain = None, cover: Cover = None, classes: Classes = None, road: RoadFile = None,
    start: End = None, end: End = None, no_go: NoGo = None, terrain_crs: Crs = None,
    cover_crs: Crs = None, road_crs: Crs = None, height_unit: HeightUnit = None, out: Out = None,
    generations: Generations = None, time_limit: TimeLimit = None, checkpoint: Checkpoint = None,
    assignments: SetOption = None, device: DeviceOption = "auto", seed: SeedOption = 0,
    scheduler: SchedulerOption = None, as_json: JsonOption = False,
) -> None:  # fmt: skip
    """Search for the best roads between two ends. Ctrl-C stops with the best so far."""
    from ecoleeway.roads import road_search

    arguments = _arguments(context.params)
    arguments.update(generations=generations, time_limit=time_limit, checkpoint=checkpoint)
    with shown_progress() as progress, _stopped_by_interrupt() as stop:
        result = road_search(
            scenario, stop=stop, scheduler=scheduler, progress=progress, **arguments
        )
    _deliver(result, _describe_search(result), out, as_json)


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


def _describe_search(result: "RoadSearch") -> str:
    roads = {f"road {rank}": road for rank, road in enumerate(result.roads, 1)} | result.baselines
    lines = [f"{'':<12}{'km':>6}{'Construction':>14}{'Net value':>12}{'At risk':>9}{'Deaths':>10}"]
    lines += [
        f"{name:<12}{road.length_m / 1000:>6.2f}{_millions(road.construction_cost):>14}"
        f"{_millions(road.net_value):>12}{road.animals_at_risk:>9.2%}{road.expected_deaths:>10,.1f}"
        + "  not feasible"
        * (not road.feasible)
        for name, road in roads.items()
    ]
    lines += ["", "The front of money against animals", f"{'Net value':>12}{'Deaths':>10}"]
    lines += [f"{_millions(road.net_value):>12}{road.deaths:>10,.1f}" for road in result.front]
    lines += [
        "",
        f"{result.candidates:,} roads in {result.generations} generations"
        f"{' (stopped early)' * result.stopped_early} on {result.device} in {result.seconds:.0f} s",
    ]
    if result.surrogate_error is not None:
        lines.append(f"Surrogate error on roads it had not seen: {result.surrogate_error:.2%}")
    return "\n".join(lines)


def _describe_value(result: "RoadValue") -> str:
    error, mitigation = _millions(result.operating_value_se), result.assessment.mitigation
    rows = {
        "Length": f"{result.length_m / 1000:.2f} km",
        "Construction": _millions(result.construction_cost),
        "Operating value": f"{_millions(result.operating_value)} ± {error}",
        "Net value": _millions(result.net_value),
        "Habitat": f"{result.patches:,} patches, {result.transitions:,} moves, "
        f"{result.crossings:,} road crossings",
        "Animals at risk": f"{result.animals_at_risk:.2%} a year at full traffic",
    }
    if mitigation:
        rows["Mitigation"] = (
            f"{mitigation.fenced_length:,.0f} m of fence, "
            f"{len(mitigation.crossings)} wildlife crossings"
        )
    lines = [result.scenario.title, *(f"{label:<17}{text}" for label, text in rows.items())]
    lines += ["", f"{'Traffic rule':<14}{'Value':>12}{'Deaths':>10}{'Below floor':>13}"]
    lines += [
        f"{name:<14}{_millions(rule.value):>12}{rule.deaths:>10,.1f}{rule.chance_below_floor:>13.0%}"
        for name, rule in result.operation.outcomes.items()
    ]
    lines += ["", f"{result.paths:,} paths on {result.device} in {result.seconds:.2f} s"]
    return "\n".join(lines)
