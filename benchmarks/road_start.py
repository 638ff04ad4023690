"""The time from a new process to its first road value, with nothing compiled, beside the release.

    python -m benchmarks.road_start [--device cuda] [--against COMMIT_OR_FOLDER]

Python's own bytecode is there, as pip leaves it. It takes about two minutes.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

RELEASE = "e25f0fd"
_ROOT = Path(__file__).parent.parent
_VALUE = "import ecoleeway; print(ecoleeway.road_value('koala', device='{}').operating_value)"
_IMPORTS = "import ecoleeway, numba; ecoleeway.road_value; numba.njit(lambda: 0)()"


def first_values(source: Path, device: str, scratch: Path) -> str:
    """Cold, and then with what that run compiled."""
    inherited = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    cache = tempfile.mkdtemp(dir=scratch)
    env = inherited | {
        "PYTHONPATH": os.pathsep.join([str(source), os.environ.get("PYTHONPATH", "")]),
        "PYTHONPYCACHEPREFIX": str(scratch / "bytecode"),
        "ECOLEEWAY_CACHE_DIR": cache,
        "NUMBA_CACHE_DIR": cache,
        "CUDA_CACHE_PATH": cache,
    }

    def run(program: str) -> tuple[float, float, str]:
        start, before = time.perf_counter(), os.times().children_user
        printed = subprocess.check_output([sys.executable, "-c", program], cwd=source, env=env)
        return time.perf_counter() - start, os.times().children_user - before, printed.decode()

    run(_IMPORTS + (device == "cuda") * "; import numba.cuda")
    (cold, on_cores, value), (warm, *_) = (run(_VALUE.format(device)) for _ in range(2))
    answer = f"${float(value) / 1e6:.1f}M"
    return f"{cold:.1f} s cold ({on_cores:.1f} s of all cores), {warm:.1f} s warm, {answer}"


def _checked_out(commit: str, scratch: Path) -> Path:
    archive = scratch / "source.tar"
    subprocess.run(["git", "archive", "-o", archive, commit], cwd=_ROOT, check=True)
    shutil.unpack_archive(archive, scratch / "source")
    return scratch / "source"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--against", default=RELEASE, help="empty for nothing")
    options = parser.parse_args()
    print(f"Device {options.device}, load {psutil.getloadavg()[0]:.2f}")
    with tempfile.TemporaryDirectory() as name:
        scratch, other = Path(name), options.against
        print("Now:", first_values(_ROOT, options.device, scratch))
        if other:
            source = Path(other).resolve() if Path(other).is_dir() else _checked_out(other, scratch)
            print(f"{other}:", first_values(source, options.device, scratch))


if __name__ == "__main__":
    main()
