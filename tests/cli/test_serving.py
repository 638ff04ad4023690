"""The ``serve`` command, as a real process on loopback."""

import os
import signal
import subprocess
import sys
import urllib.request

import pytest

from tests.browser.conftest import free_port
from tests.conftest import ROOT

# It prints each address that it would open in a browser.
SERVE = """
import typer, webbrowser
from ecoleeway.cli import main
webbrowser.open = typer.launch = lambda address, **_: print("Opened", address)
main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize(
    ("flag", "windows", "stop"), [("--show", 1, signal.SIGINT), ("--no-show", 0, signal.SIGTERM)]
)
def test_it_opens_a_browser_only_as_told_and_leaves_no_uploads(tmp_path, flag, windows, stop):
    address = f"http://localhost:{(port := free_port())}/"
    with subprocess.Popen(
        [sys.executable, "-c", SERVE, "serve", flag, f"--port={port}"], cwd=ROOT,
        env=os.environ | {"TMPDIR": str(tmp_path)}, stdout=subprocess.PIPE, text=True,
    ) as server:  # fmt: skip
        try:
            assert address in server.stdout.readline()
            urllib.request.urlopen(f"{address}?page=road").close()
            assert list(tmp_path.glob("ecoleeway-uploads-*"))
            server.send_signal(stop)
            server.wait(timeout=120)
        finally:
            server.kill()
        assert server.stdout.read().splitlines() == [f"Opened {address}"] * windows
    assert server.returncode == 0
    assert not list(tmp_path.glob("ecoleeway-uploads-*"))
