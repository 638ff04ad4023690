"""Options and output that every computing command shares."""

import io
import json
import logging
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as ProgressBar

from ecoleeway.compute.runtime.forecast import LOG
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.models.documents import files_of
from ecoleeway.models.errors import refusal
from ecoleeway.models.io.files import check_destination, check_suffix, is_same_file
from ecoleeway.models.roads.settings import NO_SEED


def _seed_if_given(context: typer.Context, seed: int) -> int:
    source = context.get_parameter_source("seed")
    return NO_SEED if source is not None and source.name == "DEFAULT" else seed


ScenarioArgument = Annotated[str, typer.Argument(help="An example's name or a TOML file.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting (a TOML value). Repeatable."),
]
DeviceOption = Annotated[str, typer.Option(metavar="auto|cpu|cuda", help="Where to compute.")]
SeedOption = Annotated[
    int, typer.Option(min=0, callback=_seed_if_given, help="Seed of every random draw.")
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Compute on this Dask scheduler's workers.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

_SECONDS_BETWEEN_LINES = 2.0


def check_out(
    out: Path | None, suffixes: Sequence[str], scenario: str | None, *inputs: object
) -> None:
    """Refuse, before the work, an ``--out`` that cannot be written or would replace an input.

    `inputs` are the values of the command's other options: any that may name a file or several.
    With no `suffixes`, any name will do.
    """
    if out is None:
        return
    check_destination(out)
    given = [one for value in inputs for one in (value if isinstance(value, list) else [value])]
    if scenario is not None and out.exists():
        given += files_of(scenario)
    for name in given:
        if isinstance(name, str | Path) and is_same_file(out, name):
            raise refusal("out_is_an_input", path=out, other=name)
    if suffixes:
        check_suffix(out, suffixes)


@contextmanager
def shown_progress() -> Iterator[Progress]:
    """Progress on standard error: a bar in a terminal, else a line now and then."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn()
    how: dict[str, Any] = {"console": console, "disable": not console.is_terminal}
    bar = ProgressBar(*columns, TimeElapsedColumn(), transient=True, **how)
    with bar, _notices_as_notes():
        task = bar.add_task("Starting", total=1)
        last_line, printed_at = "", time.perf_counter()

        def show(fraction: float, stage: str) -> None:
            nonlocal last_line, printed_at
            bar.update(task, completed=fraction, description=stage)
            line = f"{stage}: {fraction:.0%}"
            is_due = time.perf_counter() - printed_at > _SECONDS_BETWEEN_LINES
            if bar.disable and is_due and line != last_line:
                last_line, printed_at = line, time.perf_counter()
                typer.echo(line, err=True)

        progress = Progress(show)
        yield progress


@contextmanager
def _notices_as_notes() -> Iterator[None]:
    """While a bar is shown, standard error is its own stream, which prints above it."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("Note: %(message)s"))
    LOG.addHandler(handler)
    try:
        yield
    finally:
        LOG.removeHandler(handler)


def print_notes(notes: Iterable[str]) -> None:
    """Warnings and caveats go to standard error, so that standard output stays parseable."""
    for note in notes:
        typer.echo(f"Note: {note}", err=True)


def print_json(result: Mapping[str, Any]) -> None:
    """Joined in a buffer: `dumps` would hold every small piece of a long table at once."""
    text = io.StringIO()
    json.dump(result, text, indent=2, allow_nan=False)
    typer.echo(text.getvalue())
