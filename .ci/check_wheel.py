"""Builds the wheel, and runs both jobs and the dashboard from it in a new environment."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import tomllib
import urllib.request
import zipfile
from pathlib import Path

from uv import find_uv_bin

ROOT = Path(__file__).resolve().parent.parent
SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"


def run(*command: object, cwd: Path) -> str:
    return subprocess.check_output(list(map(str, command)), cwd=cwd, encoding="utf-8")


def check_contents(wheel: Path) -> None:
    """It holds each tracked file of the packages, and nothing outside ``ecoleeway``."""
    config = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    expected = {
        f"{package.replace('.', '/')}/{name}"
        for package, folder in config["tool"]["setuptools"]["package-dir"].items()
        for name in run("git", "ls-files", cwd=ROOT / folder).splitlines()
    }
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert packed == expected, packed ^ expected


def check_dashboard(program: Path, folder: Path) -> None:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with subprocess.Popen([program, "serve", "--no-show", f"--port={port}"], cwd=folder) as server:
        try:
            while not is_listening(port):
                assert server.poll() is None, "the server stopped"
                time.sleep(0.2)
            for page in ("fishery", "road", "model"):
                with urllib.request.urlopen(f"http://127.0.0.1:{port}/?page={page}") as answer:
                    assert b"<title>Ecoleeway" in answer.read()
        finally:
            server.kill()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def main() -> None:
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as name:
        folder, uv = Path(name), find_uv_bin()
        # By way of the source archive, so that one is checked too.
        run(uv, "build", "-q", "--out-dir", folder, ROOT, cwd=folder)
        (wheel,) = folder.glob("*.whl")
        check_contents(wheel)
        run(uv, "venv", "-q", "--python", sys.executable, "env", cwd=folder)
        run(uv, "pip", "install", "-q", "--python", folder / "env", wheel, cwd=folder)
        program = folder / "env" / SCRIPTS / "ecoleeway"
        kernel = run(program, "kernel", "fishery", "--out=k.nc", "--json", cwd=folder)
        assert abs(json.loads(kernel)["viable_share"] - 0.448) < 0.01
        small = "--set=paths=300", "--out=r.gpkg", "--json"
        assert (
            json.loads(run(program, "road", "value", "mine", *small, cwd=folder))["net_value"] > 0
        )
        check_dashboard(program, folder)
    print(f"{wheel.name} works.")


if __name__ == "__main__":
    main()
