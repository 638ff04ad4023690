"""The estimate in a long job's notice, beside the time that the job then takes.

    python -m benchmarks.forecasts [--cpu-time] [WORD ...]

Only jobs whose names hold one of the words are run. On a busy machine, give ``--cpu-time`` and set
NUMBA_NUM_THREADS=1 and OPENBLAS_NUM_THREADS=1.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import ecoleeway
from benchmarks.scaling import states_of_the_fishery, stock_data
from ecoleeway.compute.runtime.forecast import Forecast

# A user's model, on whose size no constant was fitted.
OWN = {
    "format": 1,
    "kind": "viability",
    "time": "discrete",
    "horizon": 40,
    "parameters": {"quota": 0.1},
    "states": {
        "prey": {"min": 0.1, "max": 2, "next": "prey*exp(0.6*(1 - prey) - 0.4*hunters + e) - take"},
        "hunters": {"min": 0.1, "max": 2, "next": "hunters*exp(0.5*tanh(prey) - 0.25 - cull)"},
    },
    "controls": {"take": {"min": 0, "max": 0.3}, "cull": {"min": 0, "max": 0.1}},
    "noise": {"e": {"sd": 0.05}},
    "limits": {"income": "take >= 0.03"},
    "rules": {"steady": {"take": "quota", "cull": 0.05}},
}


def _kernel(scenario: Any, size: str, small: int, large: int, **how: Any) -> Callable[[bool], Any]:
    return lambda whole: ecoleeway.kernel(scenario, **{size: large if whole else small}, **how)


# Each is run small first, to compile.
JOBS: dict[str, Callable[[bool], object]] = {
    "kernel, margin": _kernel("fishery", "points", 12, 180),
    "kernel, nearest": _kernel(
        "fishery", "points", 5, 26, method="nearest", settings={"species": 4}
    ),
    "kernel, witness": _kernel("fishery", "samples", 200, 2_000_000, settings={"species": 4}),
    "kernel, chance": _kernel("fishery", "points", 8, 50, uncertainty="chance"),
    "kernel, own model": _kernel(OWN, "points", 12, 900),
    "check": lambda whole: ecoleeway.check(
        "fishery", states_of_the_fishery(12_000 if whole else 50)
    ),
    "rules, own model": lambda whole: ecoleeway.rules(OWN, futures=100_000 if whole else 300),
    "futures": lambda whole: ecoleeway.futures("fishery", {}, runs=200_000 if whole else 300),
    "sweep": lambda whole: ecoleeway.sweep(
        "fishery", {"fixed_cost": f"100:200:{40 if whole else 2}"}
    ),
    "fit": lambda whole: ecoleeway.fit(stock_data(400 if whole else 20)),
    "road value": lambda whole: ecoleeway.road_value(
        "koala", settings={"paths": 400_000 if whole else 500}
    ),
    "road search": lambda whole: ecoleeway.road_search(
        "koala", generations=20 if whole else 1, settings={} if whole else {"paths": 500}
    ),
}


def measure(job: Callable[[bool], object]) -> str:
    estimates: list[tuple[float, float]] = []

    def note(_: Forecast, seconds: float) -> None:
        estimates.append((seconds, time.perf_counter() - began))

    began = time.perf_counter()
    job(False)
    with patch.object(Forecast, "expect", note):
        began = time.perf_counter()
        job(True)
    truth = time.perf_counter() - began
    if not estimates:
        return f"none | | {truth:.0f} |"
    estimate, given_after = estimates[0]
    return f"{given_after:.1f} | {estimate:.0f} | {truth:.0f} | {estimate / truth:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--cpu-time", action="store_true")
    asked = parser.parse_args()
    print("| Job | Estimated after, s | Estimate, s | Truth, s | Ratio |\n|---|--:|--:|--:|--:|")
    clock = time.process_time if asked.cpu_time else time.perf_counter
    with patch.object(time, "perf_counter", clock):
        for name, job in JOBS.items():
            if any(word in name for word in asked.words):
                print(f"| {name} | {measure(job)} |", flush=True)


if __name__ == "__main__":
    main()
