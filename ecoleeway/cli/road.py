"""The ``ecoleeway road`` commands."""

import typer

app = typer.Typer(no_args_is_help=True, help="Value or search for a road through habitat.")
