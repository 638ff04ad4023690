"""Helper processes change nothing but the time."""

import time
from dataclasses import replace

import numpy as np
import psutil
import pytest

from ecoleeway import Cancelled, Progress
from ecoleeway.compute.roads.search import genetic, routes
from ecoleeway.compute.roads.search.batch_operation import BatchOperator
from ecoleeway.compute.roads.search.fitness import Fitness
from ecoleeway.compute.roads.search.measuring import Measurers
from ecoleeway.compute.roads.search.surrogate import Surrogate
from ecoleeway.compute.roads.site import Site
from ecoleeway.compute.runtime.workers import ThisMachine
from ecoleeway.models.roads.priced_features import Features
from tests.compute.roads.builders import PRIMARY, made_up

ENDS = np.array([(200.0, 1000.0), (2800.0, 1000.0)])


def hills(**settings):
    land = made_up(lambda x, y: 9 * np.sin(x / 300 + y / 500), PRIMARY, road=ENDS, **settings)
    river = {"kind": "river", "points": [(1500, 0), (1400, 1100)], "cost": 1e6}
    return replace(land, features=Features.from_tables([river]))


def fitness_of(scenario):
    return Fitness(Site(scenario), BatchOperator(ThisMachine(), "cpu"), 0, 96)


def bows(count):
    random = np.random.default_rng(0)
    return np.clip([routes.random_bow(ENDS, 6, random) for _ in range(count)], 50, (2950, 1950))


def running(before):
    children = set(psutil.Process().children()) - before
    return [child for child in children if child.is_running()]


def wait_for(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never came about")


def assert_same(found, expected):
    for left, right in zip(found, expected, strict=True):
        np.testing.assert_array_equal(left, right)


def test_a_generation_is_the_same_with_a_helper_and_after_it_has_died(monkeypatch):
    scenario, genes, before = hills(), bows(70), set(psutil.Process().children())
    genes[5, 2] = -500
    expected = fitness_of(scenario).measure(genes, lambda: None)
    assert np.isinf(expected.violation).sum() == 1
    fitness, here = fitness_of(scenario), []
    measurers, measure = Measurers(fitness, scenario), fitness.measure

    def slowly(some, report):
        here.append(len(some))
        time.sleep(0.2)
        return measure(some, report)

    monkeypatch.setattr(fitness, "measure", slowly)
    try:
        measurers.hire(1, genes)
        wait_for(lambda: measurers.ready)
        here.clear()
        assert_same(measurers.measure(genes, lambda: None), expected)
        assert sum(here) < len(genes), "the helper did some"
        assert "InputError" in fitness.last_failure
        (helper,) = running(before)
        helper.kill()
        assert_same(measurers.measure(genes, lambda: None), expected)
        wait_for(lambda: not measurers.ready)
    finally:
        measurers.dismiss()
    assert not running(before)


@pytest.mark.slow
def test_a_helper_that_measures_differently_is_not_used():
    before = set(psutil.Process().children())
    measurers = Measurers(fitness_of(hills()), hills(land_cost=1))
    try:
        measurers.hire(1, bows(2))
        wait_for(lambda: not running(before) or measurers.ready)
        assert not measurers.ready
    finally:
        measurers.dismiss()


def test_a_cancelled_search_leaves_no_helper(monkeypatch):
    monkeypatch.setattr(genetic, "helpers_worth_having", lambda _: 2)
    quick = {"search_paths": 96, "years": 3, "population": 20, "generations": 500}
    search, progress, counts = genetic.Search(hills(**quick), "cpu"), Progress(), []
    before = set(psutil.Process().children())

    def on_generation(so_far):
        counts.append(len(running(before)))
        if len(counts) == 2:
            progress.cancel()

    with pytest.raises(Cancelled):
        search.run(progress, on_generation)
    assert counts == [0, 2]
    assert not running(before)


def test_a_surrogate_is_trusted_only_while_it_foretells_open_roads():
    features = np.random.default_rng(0).random((60, 2))
    plane = np.column_stack([100 + features @ (30, -20), features[:, 1]])
    first = Surrogate.untrained(2).refitted(features[:20], plane[:20])
    assert not first.refitted(features[20:30], plane[20:30]).is_trusted, "too few were foretold"
    trusted = first.refitted(features[20:59], plane[20:59])
    assert trusted.is_trusted
    assert not trusted.refitted(features[59:], 1.01 * plane[59:]).is_trusted
    assert not replace(trusted, outcomes=0 * trusted.outcomes).is_trusted
