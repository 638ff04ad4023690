"""Builds the wheel, and runs all three jobs and the dashboard from it in a new environment."""

import argparse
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
from typing import Any

from uv import find_uv_bin

ROOT = Path(__file__).resolve().parent.parent
SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"
GROWTH, CAPACITY = 0.4, 1000.0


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
            for page in ("fishery", "stock", "road", "model"):
                with urllib.request.urlopen(f"http://127.0.0.1:{port}/?page={page}") as answer:
                    assert b"<title>Ecoleeway" in answer.read()
        finally:
            server.kill()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def check_jobs(program: Path, folder: Path) -> None:
    def result_of(line: str) -> Any:
        return json.loads(run(program, *line.split(), "--json", cwd=folder))

    assert abs(result_of("kernel fishery --out=k.nc")["viable_share"] - 0.448) < 0.01
    assert result_of("road value mine --set=paths=300 --out=r.gpkg")["net_value"] > 0
    (folder / "stock.csv").write_text(logistic_stock(), "utf-8")
    msy = result_of("fit stock.csv --out=stock.toml")["estimates"]["msy"]
    assert msy["low"] < GROWTH * CAPACITY / 4 < msy["high"]
    assert all((folder / name).stat().st_size for name in ("k.nc", "r.gpkg", "stock.toml"))


def logistic_stock() -> str:
    """Fished down and left to recover, with an index that is a tenth out, up and down in turn."""
    lines, stock = ["year,catch,cpue"], CAPACITY
    for year in range(24):
        catch = stock * (0.03 * (year + 1) if year < 12 else 0.08)
        lines.append(f"{2000 + year},{catch:.1f},{stock * 1.1 ** (-1) ** year:.1f}")
        stock += GROWTH * stock * (1 - stock / CAPACITY) - catch
    return "\n".join(lines)


def built_wheel(uv: str, folder: Path) -> Path:
    """By way of the source archive, so that one is checked too."""
    run(uv, "build", "-q", "--out-dir", folder, ROOT, cwd=folder)
    (wheel,) = folder.glob("*.whl")
    check_contents(wheel)
    return wheel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--git", action="store_true", help="install the last commit by git+file")
    from_git = parser.parse_args().git
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as name:
        folder, uv = Path(name), find_uv_bin()
        source = f"git+{ROOT.as_uri()}" if from_git else built_wheel(uv, folder)
        run(uv, "venv", "-q", "--python", sys.executable, "env", cwd=folder)
        run(uv, "pip", "install", "-q", "--python", folder / "env", source, cwd=folder)
        program = folder / "env" / SCRIPTS / "ecoleeway"
        check_jobs(program, folder)
        check_dashboard(program, folder)
    print(f"{source} works.")


if __name__ == "__main__":
    main()
