"""A real server on loopback, and Chromium to drive it."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from tests.conftest import ROOT

# The first solve of a model compiles it.
PATIENCE_MS = 120_000
LOOPBACK = "localhost", "127.0.0.1"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, port, log, env=None):
    """Runs `python -m <command>` until it answers on `port`, and stops it afterwards."""
    with log.open("a") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", *command],
            cwd=ROOT,
            # A killed server leaves its uploads, so they go beside the log.
            env={**os.environ, "TMPDIR": str(log.parent), **(env or {})},
            stdout=output,
            stderr=output,
        )
    try:
        for _ in range(600):
            assert process.poll() is None, log.read_text()
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://localhost:{port}/app"
    finally:
        process.kill()
        process.wait()
    assert not faults_in(log.read_text()), log.read_text()


def faults_in(log):
    """Tracebacks, but for those of writing to a page that has just been closed."""
    closed = ("tornado.iostream.StreamClosedError", "tornado.websocket.WebSocketClosedError")
    errors = re.findall(r"^Traceback .*\n(?: .*\n)*(.*)", log, re.MULTILINE)
    return [error for error in errors if not error.startswith(closed)]


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The address of `panel serve app.py`."""
    port = free_port()
    command = ["panel", "serve", "app.py", "--address", "127.0.0.1", "--port", str(port)]
    log = tmp_path_factory.mktemp("server") / "log.txt"
    with serving(command, port, log, {"NUMBA_THREADING_LAYER": "workqueue"}) as address:
        yield address


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import Error, sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    with sync_playwright() as playwright:
        try:
            chromium = playwright.chromium.launch(executable_path=path, args=QUIET)
        except Error:
            if os.environ.get("CI"):
                raise
            pytest.skip("no Chromium found: put it on PATH or name it in CHROMIUM")
        yield chromium
        chromium.close()


@pytest.fixture
def new_page(browser):
    """Makes 1366 × 768 pages, each in a browser profile of its own.

    The test fails on any page error or request to another host.
    """
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE_MS)
    contexts, faults = [], []

    def note_request(request):
        address = urlsplit(request.url)
        if address.scheme in ("http", "https") and address.hostname not in LOOPBACK:
            faults.append(f"outside request: {request.url}")

    def make(**options):
        context = browser.new_context(viewport={"width": 1366, "height": 768}, **options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.on("request", note_request)
        context.on("weberror", lambda error: faults.append(f"page error: {error.error}"))
        return context.new_page()

    yield make
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(new_page):
    return new_page()
