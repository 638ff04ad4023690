import numpy as np
import pytest

from ecoleeway import Cancelled, Progress
from ecoleeway.compute.roads.jit import regression
from ecoleeway.compute.roads.jit.cpu_backend import CpuBackend
from ecoleeway.compute.roads.jit.regression import Sample
from ecoleeway.compute.roads.traffic.control import Effort, default_neighbours, operate
from ecoleeway.models.roads.reader import load_scenario
from tests.compute.roads import naive
from tests.compute.roads.builders import problem_of


def fit(backend, points, values, queries, k, report=None):
    """Arrays have a row for each point or query."""

    def columns(rows):
        return np.ascontiguousarray(np.transpose(rows), np.float32)

    frame = np.array([(0, 1)] * points.shape[1], np.float32)
    sample = backend.upload(Sample(columns(points), columns(values), frame, k))
    estimates = backend.upload(np.full((values.shape[1], len(queries)), np.nan, np.float32))
    backend.regress(sample, backend.upload(columns(queries)), estimates, len(queries), report)
    return backend.download(estimates).T


def wavy_case(axes, count, queries):
    random = np.random.default_rng(axes)
    points = (random.random((count, axes)) ** 2).astype(np.float32).astype(float)
    values = np.sin(5 * points.sum(axis=1))[:, None] + random.normal(0, 0.3, (count, 3))
    return points, values, random.random((queries, axes)).astype(np.float32).astype(float)


@pytest.mark.parametrize(("axes", "k"), [(1, 20), (2, 32), (2, 512), (3, 100), (5, 200)])
def test_regression_agrees_with_a_naive_one(backend, axes, k):
    case = wavy_case(axes, 3001, 150)
    np.testing.assert_allclose(fit(backend, *case, k), naive.local_linear(*case, k), atol=2e-4)


def test_a_small_regression_agrees_with_a_naive_one(small_backend):
    case = wavy_case(2, 50, 3)
    np.testing.assert_allclose(
        fit(small_backend, *case, 12), naive.local_linear(*case, 12), atol=1e-4
    )


def test_a_regression_in_pieces_reports_each_and_is_the_same(small_backend, monkeypatch):
    case, shares = wavy_case(2, 50, 4), []
    whole = fit(small_backend, *case, 12)
    small_backend.work_between_reports = 1
    monkeypatch.setattr(regression, "_WORK_BETWEEN_REPORTS", 1)
    monkeypatch.setattr(regression, "THREADS", 1)
    np.testing.assert_array_equal(fit(small_backend, *case, 12, shares.append), whole)
    assert shares == [0.25, 0.5, 0.75, 1]


def test_a_thread_may_have_more_points_than_it_lists_at_once(small_backend):
    case = wavy_case(1, 70 * getattr(small_backend, "query_threads", 4), 1)
    k = len(case[0]) - 9
    np.testing.assert_allclose(
        fit(small_backend, *case, k), naive.local_linear(*case, k), atol=1e-5
    )


def test_a_huge_regression_can_be_stopped_early(monkeypatch):
    progress, fitted, fit_queries = Progress(), [], regression._fit_queries

    def counting(first, last, *rest):
        progress.cancel()
        fitted.append(last - first)
        fit_queries(first, last, *rest)

    problem = problem_of(load_scenario("koala", {"years": 3}))
    monkeypatch.setattr(regression, "_fit_queries", counting)
    with pytest.raises(Cancelled):
        operate(problem, Effort(300_000, 1_000_000, 40_000), 0, CpuBackend(), progress)
    assert 0 < sum(fitted) < 200 * regression.THREADS


def test_a_plane_is_reproduced_even_outside_the_points(backend):
    random = np.random.default_rng(0)
    points, queries = random.integers(0, 1024, (2000, 2)) / 1024, random.uniform(-1, 2, (300, 2))
    slopes = np.array([[3.0], [-2.0]])
    estimates = fit(backend, points, 5 + points @ slopes, queries, 40)
    np.testing.assert_allclose(estimates, 5 + queries @ slopes, atol=2e-6)


def test_identical_points_give_their_plain_mean(small_backend):
    values = np.arange(40.0)[:, None] ** 2
    estimates = fit(small_backend, np.full((40, 2), 0.25), values, [(0.25, 0.25), (1, 0)], 5)
    np.testing.assert_allclose(estimates, values.mean(), rtol=1e-6)


@pytest.mark.parametrize("slope", [0, 1], ids=["a flat axis", "a diagonal"])
def test_points_on_a_line_are_fitted_along_it(small_backend, slope):
    along = np.repeat(np.arange(16) / 16, 2)
    points = np.column_stack([along, slope * along])
    estimates = fit(small_backend, points, 7 * along[:, None], [(0.3, slope * 0.3)], 100)
    np.testing.assert_allclose(estimates, 2.1, rtol=1e-5)


LONGSTAFF_SCHWARTZ = {
    36: (4.478, 4.840, 7.101, 8.508),
    40: (2.314, 2.885, 5.312, 6.920),
    44: (1.110, 1.690, 3.948, 5.647),
}
PUTS = [
    (spot, volatility, years, value)
    for spot, values in LONGSTAFF_SCHWARTZ.items()
    for (volatility, years), value in zip(
        [(0.2, 1), (0.2, 2), (0.4, 1), (0.4, 2)], values, strict=True
    )
]


@pytest.mark.parametrize(("spot", "volatility", "years", "published"), PUTS)
def test_american_puts_of_longstaff_and_schwartz(spot, volatility, years, published):
    strike, rate, step, count = 40, 0.06, 1 / 50, 16_667
    shocks = np.random.default_rng(1).standard_normal((50 * years, count))
    drift = (rate - volatility**2 / 2) * step
    prices = spot * np.exp(np.cumsum(drift + volatility * np.sqrt(step) * shocks, axis=0))
    cash = np.maximum(strike - prices[-1], 0)
    for price in prices[-2::-1]:
        cash *= np.exp(-rate * step)
        live = np.flatnonzero(price < strike)
        if len(live) < 50:
            continue
        points = price[live, None] / strike
        grid = np.linspace(points.min(), points.max(), 40)[:, None]
        waiting = fit(CpuBackend(), points, cash[live, None], grid, default_neighbours(count))
        stops = live[strike - price[live] > np.interp(points[:, 0], grid[:, 0], waiting[:, 0])]
        cash[stops] = strike - price[stops]
    cash *= np.exp(-rate * step)
    assert abs(cash.mean() - published) <= 0.01 * published + 3 * cash.std() / np.sqrt(count)
