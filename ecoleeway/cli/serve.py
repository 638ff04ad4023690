"""The ``serve`` command."""

import errno
from typing import Annotated

import typer

from ecoleeway.models.errors import InputError


def serve(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 5006,
    show: Annotated[bool, typer.Option(help="Open the dashboard in a browser.")] = True,
) -> None:
    """Start the dashboard, on this computer only."""
    import panel

    from ecoleeway.dashboard.shell import Shell

    def open_dashboard() -> Shell:
        return Shell()

    try:
        panel.serve(
            {"/": open_dashboard, "/app": open_dashboard},
            port=port,
            address="127.0.0.1",
            websocket_origin=[f"localhost:{port}", f"127.0.0.1:{port}"],
            show=show,
            title="Ecoleeway",
        )
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        raise InputError(f"Port {port} is in use. Choose another with --port.") from None
