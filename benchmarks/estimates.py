"""Estimates of time and memory beside measured runs: ``python -m benchmarks.estimates``.

Time is that of the CPU, summed over the cores, so that other work on the machine matters little.
"""

import time
import tracemalloc
from dataclasses import replace

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.runtime.threads import THREADS
from ecoleeway.compute.viability.analysis.kernel import solve_kernel
from ecoleeway.compute.viability.methods.estimates import estimate_cost
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.models.viability.scenario import Scenario, load_scenario

# An example, its settings, the method, the points on an axis and the uncertainty.
CASES: list[tuple[str, dict[str, int], str, int | None, str]] = [
    ("fishery", {}, "margin", 48, "none"),
    ("fishery", {}, "margin", 80, "none"),
    ("fishery", {}, "margin", 30, "chance"),
    ("fishery", {}, "margin", 60, "worst"),
    ("fishery", {}, "nearest", 150, "none"),
    ("fishery", {}, "witness", None, "chance"),
    ("fishery", {"species": 2}, "margin", 24, "none"),
    ("fishery", {"species": 4}, "nearest", 20, "none"),
    ("fishery", {"species": 4}, "nearest", 26, "none"),
    ("fishery", {"species": 4}, "witness", None, "none"),
    ("lake", {}, "margin", 201, "none"),
    ("lake", {}, "nearest", 301, "none"),
    ("lake", {"horizon": 20}, "margin", 81, "chance"),
    ("population", {}, "margin", 401, "none"),
    ("consumption", {}, "margin", 401, "none"),
]


def measure(scenario: Scenario, options: Options) -> tuple[float, int]:
    """Seconds of CPU, and the most bytes held. The first run compiles, and loads libraries."""
    solve_kernel(scenario, options, Progress())
    tracemalloc.start()
    began = time.process_time()
    solve_kernel(scenario, options, Progress())
    seconds, (_, peak) = time.process_time() - began, tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return seconds, peak


def main() -> None:
    print("| Work | CPU seconds, estimated | Measured | MB, estimated | Measured |")
    print("|---|--:|--:|--:|--:|")
    for name, settings, method, points, uncertainty in CASES:
        scenario = load_scenario(name, settings)
        options = replace(Options(method, points), uncertainty=uncertainty, device="cpu")
        cost, (seconds, peak) = estimate_cost(scenario, options), measure(scenario, options)
        work = f"{name} {settings or ''} {method} {points or ''} {uncertainty}"
        figures = cost.seconds * THREADS, seconds, cost.bytes / 1e6, peak / 1e6
        print("| " + " | ".join([work, *(f"{x:.3g}" for x in figures)]) + " |", flush=True)


if __name__ == "__main__":
    main()
