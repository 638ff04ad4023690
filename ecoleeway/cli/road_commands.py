"""The ``ecoleeway road`` commands."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ecoleeway.cli import common
from ecoleeway.cli.own_data import with_own_data
from ecoleeway.cli.road_text import describe_search, describe_value
from ecoleeway.models.documents import parse_assignments
from ecoleeway.models.io.files import check_destination

if TYPE_CHECKING:
    from ecoleeway.compute.roads.search.outcome import RoadSearch
    from ecoleeway.compute.roads.valuation import RoadValue

app = typer.Typer(no_args_is_help=True, help="Value or search for a road through habitat.")


Out = Annotated[Path | None, typer.Option(metavar="FILE.gpkg", help="Write a GeoPackage.")]
Generations = Annotated[int | None, typer.Option(metavar="N", help="How many to breed.")]
TimeLimit = Annotated[float | None, typer.Option(metavar="SECONDS", help="For the whole search.")]
Checkpoint = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save each generation, and resume from here.")
]


@app.command()
@with_own_data
def value(
    scenario: common.ScenarioArgument,
    out: Out = None,
    assignments: common.SetOption = None,
    device: common.DeviceOption = "auto",
    seed: common.SeedOption = 0,
    as_json: common.JsonOption = False,
    **inputs: Any,
) -> None:
    """Value one road: what it costs, what it earns under the floor, and what it kills."""
    from ecoleeway.roads import road_value

    inputs |= _settings(assignments, out)
    with common.shown_progress() as progress:
        result = road_value(scenario, device=device, seed=seed, progress=progress, **inputs)
    _deliver(result, describe_value(result), out, as_json)


@app.command()
@with_own_data
def search(
    scenario: common.ScenarioArgument,
    out: Out = None,
    generations: Generations = None,
    time_limit: TimeLimit = None,
    checkpoint: Checkpoint = None,
    assignments: common.SetOption = None,
    device: common.DeviceOption = "auto",
    seed: common.SeedOption = 0,
    scheduler: common.SchedulerOption = None,
    as_json: common.JsonOption = False,
    **inputs: Any,
) -> None:
    """Search for the best roads between two ends. Ctrl-C stops with the best so far."""
    from ecoleeway.roads import road_search

    inputs |= _settings(assignments, out) | {"device": device, "scheduler": scheduler}
    inputs.update(generations=generations, time_limit=time_limit, checkpoint=checkpoint)
    with common.shown_progress() as progress, _stopped_by_interrupt() as stop:
        result = road_search(scenario, stop=stop, seed=seed, progress=progress, **inputs)
    _deliver(result, describe_search(result), out, as_json)


def _settings(assignments: list[str] | None, out: Path | None) -> dict[str, Any]:
    """Once the place to write to is known to be good."""
    if out is not None:
        check_destination(out)
    return {"settings": parse_assignments(assignments or [])}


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
    common.print_notes(result.notes)
    if out is not None:
        result.save(out)
    if as_json:
        common.print_json(result.to_dict())
    else:
        typer.echo(text)
