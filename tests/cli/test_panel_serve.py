"""Bare ``panel serve app.py``. The server binds loopback, and is told who each peer is."""

import http.client
import urllib.request
from urllib.error import HTTPError

import pytest
from bokeh.util.token import generate_jwt_token
from tornado.httpclient import HTTPClientError
from tornado.websocket import websocket_connect

from ecoleeway.dashboard.components.panel_serve import is_for_this_computer, is_local
from tests.browser.conftest import free_port, serving
from tests.conftest import run_async

ROUTES = [
    "/", "/app", "/app?page=road", "/app/metadata", "/app/autoload.js", "/favicon.ico",
    "/static/js/bokeh.min.js", "/components/anything", "/nothing",
]  # fmt: skip


@pytest.mark.parametrize(
    ("flags", "is_shut"),
    [
        ("", True),
        ("--port 80 --show --warm --dev --use-xheaders", True),
        ("--allow-websocket-origin localhost:8000", True),
        ("--args --address 0.0.0.0", True),
        ("--address 0.0.0.0", False),
        ("--addr=192.0.2.1", False),
        ("--unix-socket app.sock", False),
        ("--allow-websocket-origin localhost --allow-websocket-origin=192.0.2.1:5006", False),
        ("--allow-websocket-origin *", False),
    ],
)
def test_only_a_flag_that_names_other_computers_opens_it(flags, is_shut):
    assert is_for_this_computer(["serve", "app.py", *flags.split()]) == is_shut


def test_so_does_bokehs_variable(monkeypatch):
    monkeypatch.setenv("BOKEH_ALLOW_WS_ORIGIN", "room.example:5006")
    assert not is_for_this_computer(["serve", "app.py"])


def test_this_computer_is_known_by_each_of_its_names():
    assert all(is_local((name, 1)) for name in ("127.0.0.1", "::1", "::ffff:127.0.0.1"))
    assert not any(is_local((name, 1)) for name in ("192.0.2.7", "fe80::1%eth0", "::ffff:10.0.0.1"))


async def open_socket(address):
    token = generate_jwt_token("mine", signed=False)
    await websocket_connect(f"ws{address.removeprefix('http')}/ws", subprotocols=["bokeh", token])


def test_a_stranger_gets_nothing_even_as_the_first_visitor(tmp_path):
    port, peer = free_port(), tmp_path / "peer"
    command = ["tests.cli.pretended_peers", "serve", "app.py", f"--port={port}", "--use-xheaders"]
    peer.write_text("192.0.2.7")
    with serving(command, port, tmp_path / "log.txt", {"PEER_FILE": str(peer)}) as address:
        root = address.removesuffix("/app")
        with pytest.raises(http.client.RemoteDisconnected):
            urllib.request.urlopen(address)
        for route in ROUTES:
            with pytest.raises(HTTPError, match="403") as refused:
                posing = {"X-Real-Ip": "127.0.0.1"}
                urllib.request.urlopen(urllib.request.Request(root + route, headers=posing))
            assert "ecoleeway serve --room" in refused.value.read().decode()
        with pytest.raises(HTTPClientError, match="403"):
            run_async(open_socket(address))
        peer.write_text("127.0.0.1")
        with urllib.request.urlopen(f"{root}/?page=start") as page:
            assert page.url == f"{address}?page=start" and b"Ecoleeway" in page.read()
