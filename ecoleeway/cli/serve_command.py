"""The ``serve`` command."""

import errno
import gc
import ipaddress
import secrets
import signal
import socket
from importlib.resources import files
from typing import Annotated, Any

import typer

from ecoleeway.compute.runtime.sharing.ahead import compile_ahead
from ecoleeway.models.errors import InputError

_LOOPBACK = "localhost", "127.0.0.1"
_EVERY_INTERFACE = "0.0.0.0"


def serve(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 5006,
    show: Annotated[bool, typer.Option(help="Open the dashboard in a browser.")] = True,
    room: Annotated[
        bool, typer.Option("--room", help="Let other devices on this network join.")
    ] = False,
    password: Annotated[
        str | None, typer.Option(envvar="ECOLEEWAY_PASSWORD", help="Ask every visitor for this.")
    ] = None,
) -> None:
    """Start the dashboard, on this computer only unless --room is given."""
    if password is not None and not password.strip():
        raise InputError("The password is empty. Give one, or leave --password out.")
    hosts = network_addresses() if room else []
    if room and not hosts:
        raise InputError("This computer is on no network. Join the room's, then start again.")
    run_server(hosts, show, server_options(port, hosts, password))


def network_addresses() -> list[str]:
    """This computer's IPv4 addresses, with the likeliest to be a room's first."""
    import psutil

    states = psutil.net_if_stats()
    found = [
        ipaddress.IPv4Address(entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if entry.family == socket.AF_INET and name in states and states[name].isup
    ]
    # 172.16.0.0/12 is mostly containers' and virtual machines'.
    ranked = sorted(found, key=lambda address: (address.is_link_local, address.packed[0] == 172))
    return [str(address) for address in ranked if not address.is_loopback]


def server_options(port: int, hosts: list[str], password: str | None) -> dict[str, Any]:
    """For Panel's server. `hosts` are the addresses by which other devices may come."""
    options: dict[str, Any] = {
        "port": port,
        "address": _EVERY_INTERFACE if hosts else "127.0.0.1",
        "websocket_origin": [f"{host}:{port}" for host in (*_LOOPBACK, *hosts)],
        # Visitors cannot choose a session's name, and so cannot share one.
        "sign_sessions": True,
        "secret_key": secrets.token_bytes(32),
        # A slow device has this long to load the page. A closed tab's work goes on as long.
        "unused_session_lifetime_milliseconds": 45_000,
    }
    if password is not None:
        options |= {
            "basic_auth": password,
            "cookie_secret": secrets.token_urlsafe(32),
            "login_template": str(files("ecoleeway.assets") / "templates" / "login.html"),
        }
    return options


def run_server(hosts: list[str], show: bool, options: dict[str, Any]) -> None:
    compile_ahead()
    gc.disable()  # The libraries make no garbage, and need never be searched for any.
    import panel

    from ecoleeway.dashboard.shell import Shell
    from ecoleeway.dashboard.workshop.tools import load_tools

    if hosts:  # Or else the first visitor to each tool would hold up the room.
        load_tools()
    gc.freeze()
    gc.enable()
    room = tuple(f"http://{host}:{options['port']}/" for host in hosts)

    def open_dashboard() -> Shell:
        return Shell(room)

    try:
        pages: Any = dict.fromkeys(("/", "/app"), open_dashboard)
        options = options | {"start": False, "show": False, "verbose": False}
        server = panel.serve(pages, title="Ecoleeway", **options)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        raise InputError(f"Port {options['port']} is in use. Choose another with --port.") from None
    address = f"http://localhost:{options['port']}/"
    typer.echo(f"Ecoleeway is at {address}. Press Ctrl+C to stop it.")
    if room:
        guard = "with the password" if "basic_auth" in options else "with no password"
        typer.echo(f"Anyone on this network can join, {guard}, at {' or '.join(room)}")
    loop = server.io_loop.asyncio_loop
    # An orderly exit deletes visitors' uploads.
    for request in (signal.SIGINT, signal.SIGTERM):
        signal.signal(request, lambda *_: loop.call_soon_threadsafe(loop.stop))
    server.start()
    if show:
        server.io_loop.add_callback(typer.launch, address)
    server.io_loop.start()
