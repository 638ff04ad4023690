"""What ten times each input costs, and how soon a size past the limit is refused.

    python -m benchmarks.scaling [WORD ...]

Only rows whose names hold one of the words are run. Each has its own process, which on Linux is
capped at 4 GB. Time is the CPU's, summed over the cores. Memory is the most that is added to the
process's resident size.
"""

import gc
import multiprocessing
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil

import ecoleeway

CAP = 4 * 10**9
# Less memory than this is lost among what the allocator keeps from earlier work.
_LEAST_MEGABYTES = 20

Job = Callable[[], object]


class Scaled(NamedTuple):
    """`prepare` makes the input of some size, which is not timed, and gives the job."""

    prepare: Callable[[int], Job]
    tiny: int
    usual: int
    past_the_limit: int


def states_of_the_fishery(count: int) -> dict[str, np.ndarray]:
    from ecoleeway.models.viability.scenario import load_scenario

    model = load_scenario("fishery").model
    states = np.random.default_rng(0).uniform(model.lows, model.highs, (count, len(model.states)))
    return dict(zip(model.state_names, states.T, strict=True))


def stock_data(years: int) -> dict[str, np.ndarray]:
    """A stock that is fished down and recovers every 40 years."""
    random, stock = np.random.default_rng(0), np.full(years, 1000.0)
    taken = 0.16 - 0.14 * np.cos(np.arange(years) * 2 * np.pi / 40)
    for year, luck in enumerate(random.lognormal(0, 0.05, years - 1)):
        stock[year + 1] = luck * stock[year] * (1 + 0.4 * (1 - stock[year] / 1000) - taken[year])
    index = stock * random.lognormal(0, 0.15, years)
    return {"year": np.arange(2025 - years, 2025), "catch": stock * taken, "cpue": index}


def _kernel(**how: Any) -> Job:
    return partial(ecoleeway.kernel, "fishery", **how)


def _grid(count: int, method: str) -> Job:
    return _kernel(method=method, points=round(count ** (1 / 3)))


def _states_file(rows: int) -> str:
    import pandas

    pandas.DataFrame(states_of_the_fishery(rows)).round(4).to_csv("states.csv", index=False)
    return "states.csv"


def _reading(rows: int) -> Job:
    from ecoleeway.models.viability.scenario import load_scenario
    from ecoleeway.models.viability.states import read_table

    return partial(read_table, load_scenario("fishery"), _states_file(rows))


def _road(**settings: int) -> Job:
    return partial(ecoleeway.road_value, "koala", settings=settings)


def _on_terrain(columns: int, rows: int, cell: float) -> Job:
    """A road that winds from west to east over rolling land, all of it habitat."""
    import rasterio

    corner = rasterio.Affine(cell, 0, 500_000, 0, -cell, 5_000_000)
    names = f"terrain{columns}.tif", f"cover{columns}.tif"
    how = {"tiled": True, "sparse_ok": True, "bigtiff": "yes"}
    for name in names:
        with rasterio.open(
            name, "w", "GTiff", columns, rows, 1, "EPSG:32611", corner, "float32", **how
        ) as raster:
            if columns * rows < 10**8:  # A larger one is left empty, since it must never be read.
                y, x = np.indices((rows, columns)) * cell
                heights = 500 + 10 * np.sin(x / 400) + 10 * np.cos(y / 500)
                raster.write(heights if name == names[0] else np.ones_like(x), 1)
    east = np.arange(400, columns * cell - 399, 700)
    road = np.column_stack([500_000 + east, 5_000_000 - rows * cell / 2 + 200 * np.sin(east / 900)])
    inputs = {"terrain": names[0], "cover": names[1], "classes": {1: "primary"}, "road": road}
    return partial(ecoleeway.road_value, "koala", settings={"paths": 5000}, **inputs)


def _cells(count: int) -> Job:
    side = round(count**0.5)
    return _on_terrain(side, side, 5000 / side)


ROWS = {
    "points, margin": Scaled(partial(_grid, method="margin"), 12**3, 48**3, 700**3),
    "points, nearest": Scaled(partial(_grid, method="nearest"), 12**3, 150**3, 1500**3),
    "samples": Scaled(lambda n: _kernel(method="witness", samples=n), 256, 2**16, 3 * 10**7),
    "rows, checked": Scaled(
        lambda n: partial(ecoleeway.check, "fishery", _states_file(n)), 50, 1000, 10**6
    ),
    "rows, only read": Scaled(_reading, 50, 10**5, 2 * 10**6),
    "horizon, margin": Scaled(lambda n: _kernel(horizon=n), 2, 30, 10**6),
    "horizon, witness": Scaled(lambda n: _kernel(method="witness", horizon=n), 2, 30, 10**6),
    "futures": Scaled(
        lambda n: partial(ecoleeway.futures, "fishery", {}, runs=n), 100, 10**4, 2 * 10**6
    ),
    "years of catches": Scaled(lambda n: partial(ecoleeway.fit, stock_data(n)), 20, 40, 1000),
    "paths": Scaled(lambda n: _road(paths=n), 500, 50_000, 10**7),
    "years of a road": Scaled(lambda n: _road(years=n, paths=10_000), 3, 10, 1000),
    "cells": Scaled(_cells, 100**2, 400**2, 10**10),
    "road length, km": Scaled(lambda km: _on_terrain(km * 20 + 20, 60, 50), 2, 6, 600),
}


def cost_of(job: Job) -> tuple[float, float]:
    """Seconds and megabytes."""
    gc.collect()
    process, done = psutil.Process(), threading.Event()
    sizes, watching = [process.memory_info().rss], [0.0]

    def watch() -> None:
        while not done.wait(0.005):
            sizes.append(process.memory_info().rss)
        watching[0] = time.thread_time()

    watcher, began = threading.Thread(target=watch), time.process_time()
    watcher.start()
    try:
        job()
    finally:
        done.set()
        watcher.join()
    return time.process_time() - began - watching[0], (max(sizes) - sizes[0]) / 1e6


def refusal_of(job: Job) -> str:
    began = time.process_time()
    try:
        job()
    except ecoleeway.InputError as error:
        return f"{time.process_time() - began:.1f} s, `{error.code}`"
    except MemoryError:
        return "**out of memory**"
    return "**accepted**"


def measure(name: str) -> str:
    if sys.platform == "linux":
        psutil.Process().rlimit(psutil.RLIMIT_DATA, (CAP, CAP))
    prepare, tiny, usual, past = ROWS[name]
    with tempfile.TemporaryDirectory() as folder, chdir(Path(folder)):
        prepare(tiny)()
        (seconds, size), (longer, larger) = (cost_of(prepare(n)) for n in (usual, 10 * usual))
        refusal = refusal_of(prepare(past))
    times = f"{seconds:.2f} → {longer:.2f} | {longer / seconds:.1f}"
    sizes = f"{size:.0f} → {larger:.0f} | {larger / max(size, _LEAST_MEGABYTES):.1f}"
    return f"| {name} | {usual:,} | {times} | {sizes} | {past:,}: {refusal} |"


def main() -> None:
    print("| Input | Usual size | Seconds | × | MB | × | Refusal |\n|---|--:|--:|--:|--:|--:|---|")
    words = sys.argv[1:] or [""]
    for name in (name for name in ROWS if any(word in name for word in words)):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            print(process.submit(measure, name).result(), flush=True)


if __name__ == "__main__":
    main()
