"""What ``panel serve app.py`` lacks: a door that is shut to strangers, and ``?page=`` after ``/``.

Panel has opened its port before it runs any of an app, which it first does for the first visit.
"""

import argparse
import ipaddress
import logging
import sys
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from typing import Any

import panel as pn
from bokeh.server.tornado import BokehTornado
from bokeh.settings import settings
from panel.io.server import RootHandler
from tornado.web import Application, RequestHandler

_ADVICE = (
    "Ecoleeway answers only the computer that it runs on. To let a room join, start it with "
    "“ecoleeway serve --room --password ...”, or give “panel serve” an --address."
)
_LOCAL_NAMES = "localhost", "127.0.0.1"


def admit_visitor() -> bool:
    """Whether to serve the visit under way. Later strangers do not get as far as the app."""
    RootHandler.redirect = _redirect_with_query  # type: ignore[method-assign, assignment]
    if not is_for_this_computer(sys.orig_argv):  # An app's `argv` is its own.
        return True
    _shut_the_door()
    context: Any = pn.state.curdoc and pn.state.curdoc.session_context
    connection = getattr(context and context.request, "server_connection", None)
    if connection is None or is_local(connection.context.address):  # There is none under --warm.
        return True
    connection.stream.close()
    return False


def is_for_this_computer(command: Sequence[str]) -> bool:
    """Whether this is a ``serve`` command that has not been told where others may come from."""
    if "serve" not in command:
        return False
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--address", "--unix-socket")
    parser.add_argument("--allow-websocket-origin", action="append", default=[])
    flags = takewhile(lambda word: word != "--args", command[command.index("serve") :])
    given, _ = parser.parse_known_args(list(flags))
    origins = [*given.allow_websocket_origin, *settings.allowed_ws_origin()]
    hosts = (origin.partition(":")[0] for origin in origins)
    return given.address is None and all(host in _LOCAL_NAMES for host in hosts)


def is_local(peer: tuple[Any, ...]) -> bool:
    """`peer` is the socket's own word for it. No header can change that."""
    address = ipaddress.ip_address(peer[0])
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


class _Refusal(RequestHandler):
    def check_xsrf_cookie(self) -> None:
        pass

    def prepare(self) -> None:
        self.set_status(403)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(_ADVICE)


def _find_handler(server: BokehTornado, request: Any, **options: Any) -> Any:
    if is_local(request.connection.context.address):
        return Application.find_handler(server, request, **options)
    return server.get_handler_delegate(request, _Refusal)


@cache
def _shut_the_door() -> None:
    """On every route, websockets and static files too."""
    BokehTornado.find_handler = _find_handler  # type: ignore[method-assign, assignment]
    logging.getLogger("bokeh").info(_ADVICE)


def _redirect_with_query(handler: RootHandler, url: str, *rest: Any, **options: Any) -> None:
    if handler.request.query and "?" not in url:
        url = f"{url}?{handler.request.query}"
    super(RootHandler, handler).redirect(url, *rest, **options)
