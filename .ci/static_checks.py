"""Runs mypy and the import-direction check on a copy of the source in its installed layout."""

import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONFIG = ROOT / "pyproject.toml"
# Mypy must find this error across two rooms, or it is not seeing the installed layout.
CANARY = "from ecoleeway.models.quantity import finite_number\ntext: str = finite_number('', 1)\n"


def copy_as_installed(site: Path) -> None:
    folders = tomllib.loads(CONFIG.read_text("utf-8"))["tool"]["setuptools"]["package-dir"]
    for package, folder in folders.items():
        target = site.joinpath(*package.split("."))
        shutil.copytree(ROOT / folder, target, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "app.py", site)


def main() -> int:
    mypy = [sys.executable, "-m", "mypy", "--config-file", str(CONFIG)]
    mypy += ["--cache-dir", str(ROOT / ".mypy_cache")]
    import_linter = [str(Path(sys.executable).with_name("lint-imports")), str(CONFIG)]
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder)
        copy_as_installed(site)
        failed = subprocess.run([*mypy, "ecoleeway", "app.py"], cwd=site).returncode
        failed |= subprocess.run([*import_linter, "--no-cache", "--no-logo"], cwd=site).returncode
        canary = site / "ecoleeway" / "compute" / "canary.py"
        canary.write_text(CANARY)
        report = subprocess.run([*mypy, str(canary)], cwd=site, capture_output=True, text=True)
    if "Incompatible types in assignment" not in report.stdout:
        print("mypy missed an error planted across packages:", report.stdout)
        return 1
    return failed


if __name__ == "__main__":
    sys.exit(main())
