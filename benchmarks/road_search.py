"""Times the road search on `koala`, or studies how good its roads are.

    python -m benchmarks.road_search speed [--device cuda] [--population 400] [--against COMMIT]
    python -m benchmarks.road_search gains [--sagehen FOLDER] [--seeds 5] [--processes N]

`speed` takes half a minute, and two more for the release.
`gains` takes about three core-minutes for each landscape and seed.
"""

import argparse
import time
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil

from benchmarks.checkouts import RELEASE, checked_out
from ecoleeway.compute.roads.search import routes
from ecoleeway.compute.roads.search.genetic import Search
from ecoleeway.compute.roads.search.outcome import SearchSoFar
from ecoleeway.compute.roads.valuation import compile_kernels, value_scenario
from ecoleeway.compute.runtime.devices import Device, choose_device
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.scenario import RoadScenario

CPU = Device("cpu")
USEFUL_FRONT = 5
_ON_THE_CELLS = 16  # The detail at which the mesh is the cells themselves.
# By the public API alone, which any release has. The first search compiles.
_TIMED_ELSEWHERE = """
import time
from ecoleeway import Progress, road_search
for generations in (1, {generations}):
    times, settings = [time.perf_counter()], dict(population={population}, generations=generations)
    settings |= dict(finalists=1, paths=4000)
    progress = Progress(lambda _, stage: stage == "Searching" and times.append(time.perf_counter()))
    found = road_search("koala", settings=settings, device="{device}", progress=progress)
print(1000 * (times[-1] - times[0]) / found.candidates)
"""


class RandomSearch(Search):
    """The same founders, surrogate and number of candidates, but every later road is random."""

    def _children(self, random: np.random.Generator) -> np.ndarray:
        size, points = self._settings["population"], self._points
        return np.array([routes.random_bow(self.ends, points, random) for _ in range(size)])


def speed(device: Device, population: int, generations: int) -> None:
    print(f"Device {device.kind}, load {psutil.getloadavg()[0]:.2f}")
    Search(load_scenario("koala", {"population": 8, "generations": 1}), device.kind).run(Progress())
    scenario = load_scenario("koala", {"population": population, "generations": generations})
    timeline: list[tuple[float, SearchSoFar]] = []
    start = time.perf_counter()
    search = Search(scenario, device.kind)
    search.run(Progress(), lambda now: timeline.append((time.perf_counter() - start, now)))
    bred = time.perf_counter() - start
    result = search.finish(Progress())
    total = time.perf_counter() - start
    baseline, best = max(road.net_value for road in result.baselines.values()), result.roads[0]
    halfway = (baseline + best.net_value) / 2
    useful = (
        s
        for s, now in timeline
        if len(now.front) >= USEFUL_FRONT and now.best[0].net_value > halfway
    )
    print(f"{result.candidates:,} candidates, {result.valuations} valuations on the common paths")
    print(f"Breeding and valuing: {bred:.1f} s, {1000 * bred / result.candidates:.2f} ms each")
    print(f"First front of {USEFUL_FRONT} roads, half the final gain: {next(useful, np.nan):.1f} s")
    print(f"With {len(result.roads)} finalists and both baselines in full: {total:.1f} s")
    print(f"Best {best.net_value:,.0f} against {baseline:,.0f}; error {result.surrogate_error:.2%}")


def speed_of(other: str, device: Device, population: int, generations: int) -> None:
    sizes = {"population": population, "generations": generations}
    with checked_out(other) as checkout:
        printed = checkout.run(_TIMED_ELSEWHERE.format(device=device.kind, **sizes)).printed
    print(f"{other}: {float(printed):.2f} ms each")


def one_run(scenario: RoadScenario, kind: type[Search], seed: int) -> list[float]:
    """Net $M of best, straight and least-cost; the gain on the cells and on bands; error."""
    search = kind(scenario.with_settings({"finalists": 1}), "cpu", seed)
    search.run(Progress())
    result = search.finish(Progress())
    roads = [result.roads[0], result.baselines["straight"], result.baselines["least_cost"]]
    values = [road.net_value for road in roads]
    for detail in (_ON_THE_CELLS, 1) if kind is Search else ():
        again = (
            road.scenario.with_settings({"habitat_detail": detail, "paths": 6000})
            for road in roads[::2]
        )
        best, least_cost = (value_scenario(one, CPU, seed, Progress()).net_value for one in again)
        values.append(best - least_cost)
    return [*(value / 1e6 for value in values), 100 * (result.surrogate_error or 0)]


def gains(scenarios: Mapping[str, RoadScenario], seeds: int, processes: int) -> None:
    compile_kernels("cpu")
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        jobs = {
            (name, kind): [pool.submit(one_run, scenario, kind, seed) for seed in range(seeds)]
            for kind in (Search, RandomSearch)
            for name, scenario in scenarios.items()
        }
        for name in scenarios:
            bred, random = (
                np.array([j.result() for j in jobs[name, k]]).T for k in (Search, RandomSearch)
            )
            print(f"{name}: mean (lowest to highest) over {seeds} seeds")
            for label, values in {
                "best road, $M": bred[0],
                "gain over the straight line, $M": bred[0] - bred[1],
                "gain over the least-cost path, $M": bred[0] - bred[2],
                "what remains of it on the cells, %": 100 * bred[3] / bred[4],
                "gain over random search, $M": bred[0] - random[0],
                "surrogate error, %": bred[-1],
            }.items():
                print(
                    f"  {label:<38}{values.mean():8.2f} ({values.min():.2f} to {values.max():.2f})"
                )


def landscapes(sagehen: Path | None) -> dict[str, RoadScenario]:
    scenarios = {name: load_scenario(name) for name in ("koala", "mine")}
    if sagehen is not None:
        scenarios["Sagehen"] = load_scenario(
            "koala", terrain=sagehen / "dem.img", cover=sagehen / "us_140evt_utm.img",
            classes=sagehen / "classes.csv", start=(218200, 4372600), end=(221000, 4368200),
        )  # fmt: skip
    return scenarios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["speed", "gains"], nargs="?", default="speed")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--population", type=int, default=200)
    parser.add_argument("--generations", type=int, default=100)
    parser.add_argument("--against", default=RELEASE, help="a commit or folder, or empty")
    parser.add_argument("--sagehen", type=Path, help="the folder of the Sagehen rasters")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--processes", type=int, default=1)
    options = parser.parse_args()
    if options.study == "speed":
        terms = choose_device(options.device), options.population, options.generations
        speed(*terms)
        if options.against:
            speed_of(options.against, *terms)
    else:
        gains(landscapes(options.sagehen), options.seeds, options.processes)


if __name__ == "__main__":
    main()
