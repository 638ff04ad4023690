"""The road kernels beside their peers. Each function yields rows, and checks the answers."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.spatial import cKDTree

from benchmarks.ceilings import floor
from benchmarks.measuring import OURS, Row, measure, median_seconds
from benchmarks.road_plain import plain_valuation
from ecoleeway.compute.devices import Device
from ecoleeway.compute.progress import Progress
from ecoleeway.compute.roads.assessment import Site
from ecoleeway.compute.roads.habitat.crossings import index_road
from ecoleeway.compute.roads.habitat.patches import find_pairs
from ecoleeway.compute.roads.jit.backends import Backend, backend_for
from ecoleeway.compute.roads.traffic.control import Problem, default_neighbours, operate
from ecoleeway.compute.roads.traffic.regression import Sample
from ecoleeway.compute.roads.valuation import full_effort, value_scenario
from ecoleeway.compute.threads import THREADS
from ecoleeway.models.roads.reader import load_scenario

_PLAIN_STATES = 1500


def _timed_backend(device: Device) -> Backend:
    backend = backend_for(device)
    backend.times_stages = True
    return backend


def crossings(device: Device) -> Iterator[Row]:
    """A winding road across 8 km, with moves of about 750 m, or between any two places."""
    random, backend = np.random.default_rng(0), backend_for(device)
    along = np.linspace(0, 8000, 401)
    road = np.column_stack([along, 4000 + 1500 * np.sin(along / 700) + 300 * np.sin(along / 130)])
    for count, kind in ((45_000, "short"), (45_000, "long"), (450_000, "short")):
        starts = random.uniform(0, 8000, (count, 2))
        ends = starts + random.normal(0, 600, starts.shape)
        moves = np.hstack([starts, ends if kind == "short" else random.permutation(starts)])
        work = {"work": f"Crossings, {count:,} {kind} moves × 400 segments"}
        found, row = measure(lambda m=moves: backend.count_crossings(m, index_road(road)), device)
        answer = {"answer": f"{found.sum():,} crossings"}
        yield work | row | answer | {"by": OURS} | floor(device, 36 * count, 8 * count)
        if count == 45_000 and not device.is_gpu:
            expected, seconds = _with_shapely(moves, road)
            assert (expected == found).all(), "the peer disagrees"
            yield work | answer | {"by": "Shapely STRtree", "seconds": seconds}


def _with_shapely(moves: np.ndarray, road: np.ndarray) -> tuple[np.ndarray, float]:
    """Making the geometries is not timed."""
    import shapely

    lines = shapely.linestrings(moves.reshape(-1, 2, 2))
    segments = shapely.linestrings(np.stack([road[:-1], road[1:]], axis=1))

    def count() -> np.ndarray:
        hits = shapely.STRtree(segments).query(lines, predicate="intersects")
        return np.bincount(hits[0], minlength=len(moves))

    return count(), median_seconds(count)


def regression(device: Device) -> Iterator[Row]:
    random, backend = np.random.default_rng(0), _timed_backend(device)
    grid = (np.indices((40, 40)).reshape(2, -1) / 39).astype(np.float32)
    queries, estimates = backend.put(grid), backend.empty(3, 1600)
    for count, k in ((16_667, 32), (16_667, None), (166_670, None)):
        k = k or default_neighbours(count)
        points = random.beta(2, 4, (2, count)).astype(np.float32)
        values = random.normal(points.sum(axis=0), 1, (3, count)).astype(np.float32)
        sample = backend.put(Sample(points, values, np.array([(0, 1)] * 2, np.float32), k))

        def fit(sample: Sample = sample) -> None:
            backend.regress(sample, queries, estimates, 1600)
            backend.end_stage()

        work = {"work": f"Regression, {count:,} points, 1,600 queries, k = {k}"}
        least = floor(device, 20 * count + 20 * 1600, 40 * k * 1600, "float32")
        yield work | measure(fit, device)[1] | least | {"by": OURS}
        if not device.is_gpu:

            def search(points: np.ndarray = points, k: int = k) -> tuple[np.ndarray, np.ndarray]:
                return cKDTree(points.T).query(grid.T, k, workers=THREADS)

            _check_fit(np.asarray(estimates)[0], points, values[0], grid, *search())
            by = "SciPy k-d tree, build and search only"
            yield work | {"by": by, "seconds": median_seconds(search)}


def _check_fit(
    fitted: np.ndarray, points: np.ndarray, values: np.ndarray, grid: np.ndarray,
    distances: np.ndarray, neighbours: np.ndarray,
) -> None:  # fmt: skip
    """Against weighted least squares on SciPy's neighbours, at queries among the data."""
    for query in np.argsort(distances[:, -1])[:200]:
        near, distance = neighbours[query], distances[query]
        roots = np.exp(-0.25 * (distance / distance[-1]) ** 2)
        design = np.column_stack([np.ones(len(near)), points[:, near].T - grid[:, query]])
        expected = np.linalg.lstsq(design * roots[:, None], values[near] * roots)[0][0]
        assert abs(fitted[query] - expected) < 0.01, "the peer disagrees"


def valuation(device: Device) -> Iterator[Row]:
    for paths in (50_000, 500_000):
        scenario = load_scenario("koala", {"paths": paths})
        small = partial(
            value_scenario, load_scenario("koala", {"paths": 900}), device, 0, Progress()
        )
        result, row = measure(
            partial(value_scenario, scenario, device, 0, Progress()), device, small
        )
        site, learned = Site(scenario), result.operation
        assessment = site.assess(scenario.road)
        # Recomputing a path takes 465 years in all, each with every move and every patch's growth.
        operations = paths * 465 * (2 * assessment.transitions + 8 * len(assessment.patches))
        work = {"work": f"`koala` valuation, {paths:,} paths"}
        answer = f"${learned.learned.value / 1e6:.1f}M ± {learned.learned.value_se / 1e6:.1f}"
        least = floor(device, 0, operations, "float32")
        yield work | row | least | {"by": OURS, "answer": answer}
        if paths == 50_000 and not device.is_gpu:
            problem = Problem(assessment.herds, site.economy, assessment.profit)
            seconds, values = plain_valuation(problem, learned, _PLAIN_STATES)
            error = values.std() / np.sqrt(len(values))
            assert abs(values.mean() - learned.learned.value) < 4 * error, "the peer disagrees"
            yield work | {
                "by": f"Plain Numba, one thread, scaled from {3 * _PLAIN_STATES:,} paths",
                "seconds": seconds * paths / 3 / _PLAIN_STATES,
                "answer": f"${values.mean() / 1e6:.1f}M ± {error / 1e6:.1f}",
            }


def stages(device: Device) -> Iterator[Row]:
    """As in Table 2 of Davey et al."""
    scenario, backend = load_scenario("koala"), backend_for(device)
    site, road = Site(scenario), scenario.road
    assessment = site.assess(road)
    vertices = assessment.built.vertices
    lines = find_pairs(assessment.patches.centres, site.reach)[3]
    for label, work in {
        "Alignment, profile and earthworks": lambda: site.builder.build(road),
        "Patches": lambda: site.patchwork.cut(vertices),
        "Road crossings": lambda: backend.count_crossings(lines, index_road(vertices)),
        "All that a drag needs": lambda: site.assess(road).hot_spots,
        "Preview value": lambda: value_scenario(scenario, device, 0, Progress(), preview=True),
    }.items():
        work()
        yield {"work": label, "seconds": median_seconds(work)}
    problem = Problem(assessment.herds, site.economy, assessment.profit)
    runs = [
        operate(problem, full_effort(scenario), 0, _timed_backend(device), Progress()).stage_seconds
        for _ in range(3)
    ]
    for stage in runs[0]:
        seconds = float(np.median([run[stage] for run in runs]))
        yield {"work": f"Full valuation: {stage.lower()}", "seconds": seconds}
