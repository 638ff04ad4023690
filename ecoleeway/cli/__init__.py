"""The ``ecoleeway`` command. Each command imports its heavy libraries when it runs."""

import gc
import io
import sys
from typing import Annotated

import typer

from ecoleeway import __version__
from ecoleeway.cli import (
    road_commands,
    serve_command,
    stock_commands,
    sweep_command,
    viability_commands,
)
from ecoleeway.models import documents
from ecoleeway.models.errors import InputError, refuse_unknown

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(serve_command.serve)
app.command()(viability_commands.kernel)
app.command()(viability_commands.check)
app.command()(stock_commands.fit)
app.command()(stock_commands.rules)
app.command()(sweep_command.sweep)
app.add_typer(road_commands.app, name="road")


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """How much room is left to use nature without breaking it."""


@app.command()
def examples(name: Annotated[str | None, typer.Argument()] = None) -> None:
    """List the examples, or print one as TOML."""
    shipped = documents.examples()
    if name is None:
        for key, text in shipped.items():
            typer.echo(f"{key:<13}{documents.parse_document(text)['title']}")
    else:
        refuse_unknown("example", [name], shipped)
        typer.echo(shipped[name], nl=False)


def main() -> None:
    gc.set_threshold(50_000, 1, 1)  # Fewer, fuller collections take a quarter off the imports.
    for stream in (sys.stdout, sys.stderr):  # Windows would write to a file in its own code page.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="ecoleeway")
    except InputError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except MemoryError:
        typer.echo("Error: Out of memory. Use fewer points, samples or paths.", err=True)
        sys.exit(2)
