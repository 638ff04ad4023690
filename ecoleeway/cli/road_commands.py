"""The ``ecoleeway road`` commands."""

import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from ecoleeway.cli import common
from ecoleeway.cli.own_data import with_own_data
from ecoleeway.cli.road_text import describe_comparison, describe_search, describe_value
from ecoleeway.models.documents import examples, parse_assignments

if TYPE_CHECKING:
    from ecoleeway.comparing import RoadComparison
    from ecoleeway.compute.roads.search.outcome import RoadSearch
    from ecoleeway.compute.roads.valuation import RoadValue
    from ecoleeway.models.roads.reader import Inputs
    from ecoleeway.models.roads.scenario import RoadScenario

app = typer.Typer(no_args_is_help=True, help="Value, compare or search for roads through habitat.")

_OUT_HELP = (
    "By its ending: GeoPackage (.gpkg), LandXML (.xml), drawing (.dxf), {}, or tables of curves "
    "(.horizontal.csv, .vertical.csv)."
)
_COMPARED = "a row for each road (.csv), stations (.stations.csv)"
Out = Annotated[Path | None, typer.Option(metavar="FILE", help=_OUT_HELP.format("stations (.csv)"))]
ComparisonOut = Annotated[
    Path | None, typer.Option(metavar="FILE", help=_OUT_HELP.format(_COMPARED))
]
RoadClass = Annotated[
    str | None,
    typer.Option(metavar="highway|haul|forest", help="Preset standards, structures and prices."),
]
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
    road_class: RoadClass = None,
    assignments: common.SetOption = None,
    device: common.DeviceOption = "auto",
    seed: common.SeedOption = 0,
    as_json: common.JsonOption = False,
    **inputs: Any,
) -> None:
    """Value one road: what it costs, what it earns under the floor, and what it kills."""
    from ecoleeway.roads import road_value

    _check_out(out, scenario, *inputs.values())
    settings = _settings(assignments, road_class)
    told = _show_reading(scenario, settings, inputs)
    with common.shown_progress() as progress:
        result = road_value(
            scenario, settings=settings, device=device, seed=seed, progress=progress, **inputs
        )
    _deliver(result, describe_value(result), told, out, as_json)


@app.command()
@with_own_data
def compare(
    scenario: common.ScenarioArgument,
    out: ComparisonOut = None,
    road_class: RoadClass = None,
    assignments: common.SetOption = None,
    device: common.DeviceOption = "auto",
    seed: common.SeedOption = 0,
    as_json: common.JsonOption = False,
    **inputs: Any,
) -> None:
    """Value each alternative in the --road file, or in several, and set them side by side."""
    from ecoleeway.models.roads.reader import load_alternatives
    from ecoleeway.roads import road_compare

    _check_out(out, scenario, *inputs.values())
    settings, own = _settings(assignments, road_class), cast("Inputs", inputs)
    with common.shown_progress() as progress:
        alternatives = load_alternatives(scenario, settings, own, progress.report)
    told = _show_summary(alternatives)
    with common.shown_progress() as progress:
        result = road_compare(
            scenario, settings=settings, device=device, seed=seed, progress=progress, **inputs
        )
    _deliver(result, describe_comparison(result), told, out, as_json)


@app.command()
@with_own_data
def summary(
    scenario: common.ScenarioArgument,
    road_class: RoadClass = None,
    assignments: common.SetOption = None,
    as_json: common.JsonOption = False,
    **inputs: Any,
) -> None:
    """Say what a scenario and its files are read as, and solve nothing."""
    from ecoleeway.cli.summary_text import describe_summary
    from ecoleeway.roads import road_summary

    settings = _settings(assignments, road_class)
    with common.shown_progress() as progress:
        result = road_summary(scenario, settings=settings, progress=progress, **inputs)
    common.print_notes(result.notes)
    if as_json:
        common.print_json(result.to_dict())
    else:
        typer.echo(describe_summary(result, result.already_built))


@app.command()
@with_own_data
def search(
    scenario: common.ScenarioArgument,
    out: Out = None,
    generations: Generations = None,
    time_limit: TimeLimit = None,
    checkpoint: Checkpoint = None,
    road_class: RoadClass = None,
    assignments: common.SetOption = None,
    device: common.DeviceOption = "auto",
    seed: common.SeedOption = 0,
    scheduler: common.SchedulerOption = None,
    as_json: common.JsonOption = False,
    **inputs: Any,
) -> None:
    """Search for the best roads between two ends. Ctrl-C stops with the best so far."""
    from ecoleeway.roads import road_search

    _check_out(out, scenario, checkpoint, *inputs.values())
    settings = _settings(assignments, road_class)
    started = time.perf_counter()
    told = _show_reading(scenario, settings, inputs)
    if time_limit is not None and time_limit > 0:
        time_limit = max(time_limit - (time.perf_counter() - started), 0)
    inputs.update(settings=settings, device=device, scheduler=scheduler)
    inputs.update(generations=generations, time_limit=time_limit, checkpoint=checkpoint)
    with common.shown_progress() as progress, _stopped_by_interrupt() as stop:
        result = road_search(scenario, stop=stop, seed=seed, progress=progress, **inputs)
    _deliver(result, describe_search(result), told, out, as_json)


def _check_out(out: Path | None, scenario: str, *inputs: object) -> None:
    from ecoleeway.compute.roads.exports.saving import SUFFIXES

    common.check_out(out, SUFFIXES, scenario, *inputs)


def _settings(assignments: list[str] | None, road_class: str | None) -> dict[str, Any]:
    from ecoleeway.roads import with_road_class

    return with_road_class(parse_assignments(assignments or []), road_class)


def _show_reading(scenario: str, settings: dict[str, Any], inputs: Any) -> Sequence[str]:
    """An example as it ships needs no checking. The landscape is kept for the solve."""
    from ecoleeway.models.roads.reader import load_usable

    if scenario in examples() and not any(inputs.values()):
        return ()
    with common.shown_progress() as progress:
        loaded = load_usable(scenario, settings, inputs, progress.report)
    return _show_summary({"road": loaded})


def _show_summary(scenarios: "dict[str, RoadScenario]") -> Sequence[str]:
    """On standard error. Gives the notes that it has printed."""
    from ecoleeway.cli.summary_text import describe_summary
    from ecoleeway.models.roads.summary import summarise_alternatives

    read = summarise_alternatives(scenarios)
    already_built = any(one.settings["already_built"] for one in scenarios.values())
    typer.echo(f"{describe_summary(read, already_built)}\n", err=True)
    common.print_notes(read.notes)
    return read.notes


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


def _deliver(
    result: "RoadValue | RoadSearch | RoadComparison",
    text: str,
    told: Sequence[str],
    out: Path | None,
    as_json: bool,
) -> None:
    common.print_notes(note for note in result.notes if note.facts.get("note", note) not in told)
    if out is not None:
        result.save(out)
    if as_json:
        common.print_json(result.to_dict())
    else:
        typer.echo(text)
