"""Fences and wildlife crossings, and where a budget puts them."""

from itertools import product

import numpy as np
import pytest

from ecoleeway.models.roads.mitigation import Measures
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Mitigation
from tests.compute.roads.builders import assess


@pytest.fixture(scope="module", params=["balanced", "published"])
def koala(request):
    return assess(load_scenario("koala", {"movement": request.param}))


def test_a_fence_along_the_whole_road_scales_every_crossing(koala):
    fenced = koala.mitigated(Mitigation.at([(0, 1e5)]))
    assert fenced.deaths == pytest.approx(
        0.45 * koala.deaths, rel=0.04 * koala.site.scenario.is_published + 1e-6
    )
    assert fenced.construction_cost - koala.construction_cost == pytest.approx(
        200 * koala.built.length
    )


def test_suggestions_keep_the_budget_and_beat_even_spacing(koala):
    last = koala.deaths
    for budget in (1e5, 4e5, 1e6, 3e6):
        mitigated = assess(koala.site.scenario.with_settings({"mitigation_budget": budget}))
        assert mitigated.costs["mitigation"] <= budget
        assert mitigated.hot_spots.sum() == pytest.approx(mitigated.deaths)
        starts = np.linspace(0, koala.built.length, 10, endpoint=False)
        even = Mitigation.at(np.column_stack([starts, starts + budget / 200 / 10]))
        assert mitigated.deaths < min(last, koala.mitigated(even).deaths)
        last = mitigated.deaths
    assert mitigated.mitigation.crossings


@pytest.mark.parametrize("budget", [30_000, 65_000, 95_000])
def test_suggestion_is_near_the_best_of_all_plans(budget):
    measures = Measures(200, 0.55, 50_000, 0.8, 70)
    deaths = np.convolve(np.random.default_rng(3).random(34) ** 6, np.ones(5), "valid")
    plans = (
        Mitigation.at([(100 * i, 100 * i + 100) for i in np.flatnonzero(pieces)], crossing)
        for pieces in product([0, 1], repeat=6)
        for crossing in [[], *([place] for place in range(10, 600, 20))]
    )

    def saved(plan):
        return deaths @ (1 - measures.danger_left(plan, 20, 30))

    best = max(saved(plan) for plan in plans if measures.cost(plan) <= budget)
    assert saved(measures.suggest(deaths, 20, budget)) >= 0.97 * best


def test_overlapping_fences_are_paid_for_once():
    assert Mitigation.at([(300, 100), (200, 400), (600, 700)]).fences == ((100, 400), (600, 700))
