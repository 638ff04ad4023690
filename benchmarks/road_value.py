"""Times each stage of valuing the `koala` road, and the three kernels beside their peers.

    python -m benchmarks.road_value [--device cuda] [--no-peers] [--scale 10]

Times are warm medians. Peers run on the CPU, and their answers are checked against ours.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import psutil
from scipy.spatial import cKDTree

from benchmarks.road_plain import plain_valuation
from ecoleeway.compute.devices import Device, choose_device
from ecoleeway.compute.progress import Progress
from ecoleeway.compute.roads.assessment import Site
from ecoleeway.compute.roads.backends import Backend, backend_for
from ecoleeway.compute.roads.control import Problem, default_neighbours, operate
from ecoleeway.compute.roads.crossings import index_road
from ecoleeway.compute.roads.patches import find_pairs
from ecoleeway.compute.roads.regression import Sample
from ecoleeway.compute.roads.valuation import compile_kernels, full_effort, value_scenario
from ecoleeway.compute.threads import THREADS
from ecoleeway.models.roads.scenario import RoadScenario, load_scenario

PLAIN_STATES = 1500


def median_seconds(work: Callable[[], Any], budget: float = 0.5) -> float:
    work()
    times: list[float] = []
    while len(times) < 3 or sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def show(label: str, seconds: float, ours: float | None = None) -> None:
    ratio = f"{seconds / ours:8.1f}× ours" if ours else ""
    print(f"{label:<62}{1000 * seconds:12.3f} ms{ratio}", flush=True)


def timed_backend(device: Device) -> Backend:
    backend = backend_for(device)
    backend.times_stages = True
    return backend


def stages(scenario: RoadScenario, device: Device, peers: bool) -> None:
    site, road = Site(scenario), scenario.road
    assessment = site.assess(road)
    vertices, backend = assessment.built.vertices, backend_for(device)
    lines = find_pairs(assessment.patches.centres, site.reach)[3]
    print(f"koala: {len(assessment.patches)} patches, {assessment.transitions} moves")
    for label, work in {
        "Alignment, profile and earthworks": lambda: site.builder.build(road),
        "Patches": lambda: site.patchwork.cut(vertices),
        "Road crossings": lambda: backend.count_crossings(lines, index_road(vertices)),
        "A drag: cost, crossings and hot spots": lambda: site.assess(road).hot_spots,
        "Preview value": lambda: value_scenario(scenario, device, 0, Progress(), preview=True),
    }.items():
        show(label, median_seconds(work))
    full = median_seconds(lambda: value_scenario(scenario, device, 0, Progress()))
    show(f"Full valuation, {scenario.settings['paths']:,} paths", full)
    problem = Problem(assessment.herds, site.economy, assessment.profit)
    learned = operate(problem, full_effort(scenario), 0, timed_backend(device), Progress())
    for stage, seconds in learned.stage_seconds.items():
        show(f"  {stage}", seconds)
    print(f"Value {learned.learned.value:,.0f} ± {learned.learned.value_se:,.0f}")
    print(f"Peak memory of the process so far: {peak_megabytes():.0f} MB")
    if peers:
        seconds, values = plain_valuation(problem, learned, PLAIN_STATES)
        error = values.std() / np.sqrt(len(values))
        assert abs(values.mean() - learned.learned.value) < 4 * error, "the peer disagrees"
        scale = scenario.settings["paths"] / 3 / PLAIN_STATES
        show(
            f"Plain Numba on one thread, scaled from {3 * PLAIN_STATES:,} paths",
            seconds * scale,
            full,
        )


def peak_megabytes() -> float:
    if psutil.WINDOWS:
        return psutil.Process().memory_info().peak_wset / 1e6
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if psutil.MACOS else 1e3)


def crossings(device: Device, peers: bool, scale: int) -> None:
    """A winding road across 8 km, with short moves and with moves between any two places."""
    random, count, backend = np.random.default_rng(0), 45_000 * scale, timed_backend(device)
    along = np.linspace(0, 8000, 401)
    road = np.column_stack([along, 4000 + 1500 * np.sin(along / 700) + 300 * np.sin(along / 130)])
    starts = random.uniform(0, 8000, (count, 2))
    for kind, ends in {
        "short": starts + random.normal(0, 600, starts.shape),
        "long": random.uniform(0, 8000, starts.shape),
    }.items():
        moves = np.hstack([starts, ends])
        ours = median_seconds(lambda moves=moves: backend.count_crossings(moves, index_road(road)))
        show(f"Crossings, {count:,} {kind} moves × 400 segments", ours)
        if device.is_gpu:
            show("  without copying to and from the card", on_the_card(backend, moves, road))
        if peers:
            import shapely

            lines = shapely.linestrings(moves.reshape(-1, 2, 2))
            segments = shapely.linestrings(np.stack([road[:-1], road[1:]], axis=1))

            def with_shapely(lines: Any = lines, segments: Any = segments) -> np.ndarray:
                hits = shapely.STRtree(segments).query(lines, predicate="intersects")
                return np.bincount(hits[0], minlength=count)

            assert (with_shapely() == backend.count_crossings(moves, index_road(road))).all()
            show(
                "  Shapely STRtree, on geometries already made", median_seconds(with_shapely), ours
            )


def on_the_card(backend: Backend, moves: np.ndarray, road: np.ndarray) -> float:
    from ecoleeway.compute.roads.cuda_backend import launch_crossings

    arrays = [backend.put(a) for a in (moves, index_road(road), np.empty(len(moves), np.int32))]

    def count() -> None:
        launch_crossings(*arrays)
        backend.end_stage()

    return median_seconds(count)


def regression(device: Device, peers: bool, scale: int) -> None:
    random, count, backend = np.random.default_rng(0), 16_667 * scale, timed_backend(device)
    points = random.beta(2, 4, (2, count)).astype(np.float32)
    values = random.normal(points.sum(axis=0), 1, (3, count)).astype(np.float32)
    grid = (np.indices((40, 40)).reshape(2, -1) / 39).astype(np.float32)
    frame = np.array([(0, 1)] * 2, np.float32)
    queries, estimates = backend.put(grid), backend.empty(3, 1600)
    for k in (32, default_neighbours(count)):
        sample = backend.put(Sample(points, values, frame, k))

        def fit(sample: Sample = sample) -> None:
            backend.regress(sample, queries, estimates, 1600)
            backend.end_stage()

        ours = median_seconds(fit)
        show(f"Regression, {count:,} points, 1,600 queries, k = {k}", ours)
        if peers:
            search = median_seconds(lambda k=k: cKDTree(points.T).query(grid.T, k, workers=THREADS))
            show("  SciPy k-d tree on all cores, build and search only", search, ours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--peers", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--scale", type=int, default=1, help="multiplies paths, moves and points")
    options = parser.parse_args()
    device, start = choose_device(options.device), time.perf_counter()
    print(f"Device {device.kind}, {THREADS} threads, load {psutil.getloadavg()[0]:.2f}")
    compile_kernels(device.kind)
    show("Compiling, or loading from the cache", time.perf_counter() - start)
    stages(load_scenario("koala", {"paths": 50_000 * options.scale}), device, options.peers)
    crossings(device, options.peers, options.scale)
    regression(device, options.peers, options.scale)


if __name__ == "__main__":
    main()
