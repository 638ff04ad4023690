"""The time from a new process to its first road value, with nothing compiled, beside the release.

    python -m benchmarks.road_start [--device cuda] [--against COMMIT_OR_FOLDER]

Python's own bytecode is there, as pip leaves it. It takes under two minutes.
"""

import argparse
from pathlib import Path

import psutil

from benchmarks.checkouts import RELEASE, ROOT, checked_out

_VALUE = "import ecoleeway; print(ecoleeway.road_value('koala', device='{}').operating_value)"
_IMPORTS = {
    "cpu": "import ecoleeway, numba; ecoleeway.road_value; numba.njit(lambda: 0)()",
    "cuda": "from numba import cuda; cuda.jit(lambda: None)[1, 1]()",
}


def first_values(source: str | Path, device: str) -> str:
    """Cold, and then with what that run compiled."""
    with checked_out(source) as checkout:
        for kind in {"cpu", device}:
            checkout.run(_IMPORTS[kind])
        cold, warm = (checkout.run(_VALUE.format(device)) for _ in range(2))
    return (
        f"{cold.seconds:.1f} s cold ({cold.core_seconds:.1f} s of all cores), "
        f"{warm.seconds:.1f} s warm, ${float(cold.printed) / 1e6:.2f}M"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=list(_IMPORTS), default="cpu")
    parser.add_argument("--against", default=RELEASE, help="empty for nothing")
    options = parser.parse_args()
    print(f"Device {options.device}, load {psutil.getloadavg()[0]:.2f}")
    print("Now:", first_values(ROOT, options.device))
    if options.against:
        print(f"{options.against}:", first_values(options.against, options.device))


if __name__ == "__main__":
    main()
