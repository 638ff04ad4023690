"""Times Ecoleeway beside its peers, checks that they agree, and rewrites docs/performance.md.

Each group runs in a new process with empty caches. Results are kept in benchmarks/results/, one
file for each device, so that runs on two machines make one page.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.ceilings import ceilings
from ecoleeway.compute.runtime.devices import Device, choose_device
from ecoleeway.compute.runtime.threads import THREADS

RESULTS = Path(__file__).parent / "results"
# Each group is the function of that name in its module.
GROUPS = {
    "nearest": "viability",
    "population": "viability",
    "margin": "viability",
    "witness": "viability",
    "speed_ups": "viability",
    "fishery_page": "fishery_page",
    "crossings": "roads",
    "regression": "roads",
    "valuation": "roads",
    "stages": "roads",
}


def hardware(device: Device) -> str:
    from llvmlite.binding import get_host_cpu_name

    if not device.is_gpu:
        return f"{THREADS} cores ({get_host_cpu_name()})"
    from ecoleeway.compute.runtime.gpu import cuda

    name = cuda.get_current_device().name
    return name.decode() if isinstance(name, bytes) else name


def run_group(group: str, device: Device, folder: Path) -> None:
    path = folder / f"{device.kind}.json"
    stored = json.loads(path.read_text("utf-8")) if path.exists() else {"format": 1, "groups": {}}
    rows = []
    for row in getattr(import_module(f"benchmarks.{GROUPS[group]}"), group)(device):
        print({k: float(f"{v:.3g}") if type(v) is float else v for k, v in row.items()}, flush=True)
        rows.append(row)
        stored["groups"][group] = {"hardware": hardware(device), "rows": rows}
        if "floor_seconds" in row:
            stored["ceilings"] = ceilings()
        path.write_text(json.dumps(stored, indent=1, ensure_ascii=False) + "\n", "utf-8")


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)}, or none"
    )
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--results", type=Path, default=RESULTS, help="the folder for results")
    parser.add_argument("--in-process", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.in_process:
        run_group(options.groups[0], choose_device(options.device), options.results)
        return 0
    if unknown := set(options.groups) - {*GROUPS, "none"}:
        parser.error(f"unknown group {unknown.pop()}")

    options.results.mkdir(exist_ok=True)
    failed = 0
    for group in (name for name in options.groups or GROUPS if name != "none"):
        with tempfile.TemporaryDirectory() as cache:
            env = {"ECOLEEWAY_CACHE_DIR": cache, "NUMBA_CACHE_DIR": cache}
            env |= {"JAX_PLATFORMS": options.device, "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
            command = [sys.executable, "-m", "benchmarks", group, "--in-process"]
            command += ["--device", options.device, "--results", str(options.results)]
            failed |= subprocess.run(command, env=os.environ | env, check=False).returncode
    if options.results == RESULTS:
        import_module("benchmarks.page").write_page(RESULTS)
    return failed


if __name__ == "__main__":
    sys.exit(main())
