"""The road kernels beside their peers. Each function yields rows, and checks the answers."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial import cKDTree

from benchmarks.ceilings import floor
from benchmarks.measuring import OURS, Row, measure, median_seconds
from benchmarks.road_plain import plain_valuation
from ecoleeway.compute.roads.jit.crossings import index_road
from ecoleeway.compute.roads.jit.regression import Sample
from ecoleeway.compute.roads.jit.targets import RoadBackend, backend_for
from ecoleeway.compute.roads.site import Site
from ecoleeway.compute.roads.traffic.control import default_neighbours, operate
from ecoleeway.compute.roads.valuation import RoadValue, problem_of, value_scenario
from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.runtime.threads import THREADS
from ecoleeway.models.io.raster_grid import RasterGrid
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.scenario import RoadScenario

_PLAIN_STATES = 1500


def _timed_backend(device: Device) -> RoadBackend:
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
    queries, estimates = backend.upload(grid), backend.empty((3, 1600))
    for count, k in ((16_667, 32), (16_667, None), (166_670, None)):
        k = k or default_neighbours(count)
        points = random.beta(2, 4, (2, count)).astype(np.float32)
        values = random.normal(points.sum(axis=0), 1, (3, count)).astype(np.float32)
        sample = backend.upload(Sample(points, values, np.array([(0, 1)] * 2, np.float32), k))

        def fit(sample: Sample = sample) -> None:
            backend.regress(sample, queries, estimates, 1600)
            backend.wait()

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
    def valued(scenario: RoadScenario) -> tuple[RoadValue, Row]:
        small = scenario.with_settings({"paths": 900})
        work, warm_up = (
            partial(value_scenario, s, device, 0, Progress()) for s in (scenario, small)
        )
        result, row = measure(work, device, warm_up)
        return result, row | {"answer": _answer(result.operating_value, result.operating_value_se)}

    for paths in (50_000, 500_000):
        scenario = load_scenario("koala", {"paths": paths})
        result, row = valued(scenario)
        problem = problem_of(result.assessment)
        # Recomputing a path takes 465 years in all, each with every flow and every band's growth.
        operations = (
            paths * 465 * (2 * len(problem.herds[0].share) + 8 * len(problem.herds[0].start))
        )
        work = {"work": f"`koala` valuation, {paths:,} paths"}
        yield work | row | floor(device, 0, operations, "float32") | {"by": OURS}
        if paths == 50_000:
            yield work | valued(scenario.as_published())[1] | {"by": "`published` movement"}
        yield (
            work | valued(_ten_times_the_area(scenario))[1] | {"by": "Ours, on ten times the area"}
        )
        if paths == 50_000 and not device.is_gpu:
            seconds, values = plain_valuation(problem, result.operation, _PLAIN_STATES)
            error = values.std() / np.sqrt(len(values))
            assert abs(values.mean() - result.operating_value) < 4 * error, "the peer disagrees"
            yield work | {
                "by": f"Plain Numba, one thread, scaled from {3 * _PLAIN_STATES:,} paths",
                "seconds": seconds * paths / 3 / _PLAIN_STATES,
                "answer": _answer(values.mean(), error),
            }


def _answer(value: float, error: float) -> str:
    return f"${value / 1e6:.1f}M ± {error / 1e6:.1f}"


def _ten_times_the_area(scenario: RoadScenario) -> RoadScenario:
    """Mirrored on every side, with a floor that allows the same loss of animals."""
    land, grid = scenario.landscape, scenario.landscape.grid
    cells = round(grid.rows * (np.sqrt(10) - 1) / 2)
    heights, cover = (np.pad(raster, cells, "symmetric") for raster in (land.heights, land.cover))
    margin = cells * grid.cell
    wider = RasterGrid(grid.west - margin, grid.north + margin, grid.cell, *cover.shape)
    larger = replace(scenario, landscape=replace(land, grid=wider, heights=heights, cover=cover))
    return larger.with_settings({"floor": 1 - (1 - scenario.settings["floor"]) / 10})


def stages(device: Device) -> Iterator[Row]:
    """As in Table 2 of Davey et al."""
    scenario, backend = load_scenario("koala"), backend_for(device)
    site, road = Site(scenario), scenario.road
    assessment = site.assess(road)
    built, problem = assessment.built, problem_of(assessment)

    def for_a_drag() -> object:
        encounter = site.assess(road).encounter
        return encounter.hot_spots, encounter.links

    for label, work in {
        "Alignment, profile and earthworks": lambda: site.builder.build(road),
        "Road crossings": lambda: site.movement.meet(built, backend),
        "Road crossings, mesh and bands": lambda: site.movement.meet(built, backend).herds,
        "All that a drag needs": for_a_drag,
        "Full valuation, once the bands are known": lambda: operate(
            problem, site.effort, 0, backend, Progress()
        ),
        "Preview value": lambda: value_scenario(scenario, device, 0, Progress(), preview=True),
    }.items():
        work()
        yield {"work": label, "seconds": median_seconds(work)}
    runs = [
        operate(problem, site.effort, 0, _timed_backend(device), Progress()).stage_seconds
        for _ in range(3)
    ]
    for stage in runs[0]:
        seconds = float(np.median([run[stage] for run in runs]))
        yield {"work": f"Full valuation: {stage.lower()}", "seconds": seconds}
