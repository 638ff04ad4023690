"""Fences and crossings stay where they were put on the land, and combine with a budget."""

import json
from itertools import product

import numpy as np
import pytest

from ecoleeway import road_value
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.roads import answers, downloads, sentences
from ecoleeway.dashboard.roads.drawing import apply_stroke
from ecoleeway.dashboard.roads.map_view import Stroke
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.models.errors import InputError
from ecoleeway.models.roads.mitigation import Measures
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Mitigation
from tests.conftest import settle

EASTWARD = [[500, 2000], [1500, 2000], [2500, 2000], [3000, 2000], [4500, 2000]]
DETOUR = [[500, 2000], [1500, 4000], *EASTWARD[2:]]


def assessed(question):
    return answers.assess(question.scenario).assessment


def drawn(question, tool, *points):
    return apply_stroke(question, assessed(question), Stroke(tool, np.array(points, float), 30))


def places(question):
    """Of the fences' ends and then the crossings, on the road as it is built."""
    road = assessed(question)
    along = np.append(road.mitigation.fences, road.mitigation.crossings)
    return road.built.position(along)[:, :2]


@pytest.fixture
def protected():
    question = Question.about(load_scenario("koala", {"paths": 300})).through(EASTWARD)
    return drawn(drawn(question, "fence", (3900, 2010), (3500, 1990)), "crossing", (4400, 2020))


def test_they_stay_put_when_the_road_before_them_grows_or_shrinks(protected):
    expected = pytest.approx(np.array([[3500, 2000], [3900, 2000], [4400, 2000]]), abs=0.02)
    longer = protected.through(DETOUR)
    assert (
        longer.scenario.mitigation.crossings[0] > protected.scenario.mitigation.crossings[0] + 1000
    )
    shorter = protected.through([[3300, 2000], [4500, 2000]])
    slower = longer.with_setting("design_speed", 30)
    assert slower.scenario.mitigation != longer.scenario.mitigation
    typed = longer.between("1000, 2000", "4800, 2000")
    for question in (protected, longer, shorter, slower, typed):
        assert places(question) == expected
        assert not sentences.displaced_measures(question, assessed(question))


def test_they_follow_a_road_that_leaves_and_return_with_it_after_a_reload(protected, new_page):
    northward = protected.through([[1000, 500], [1000, 4500]])
    assert places(northward).tolist() == [pytest.approx([1000, 2000])]
    page = new_page()
    page.edit(lambda _: northward)
    settle()
    for words in ("1 crossing", "3,400 m away", "No stretch of this road runs along 1 fence"):
        assert words in page._warnings.object
    again = new_page()
    again.restore(json.loads(json.dumps(page.snapshot())))
    settle()
    again.edit(lambda question: question.through(EASTWARD))
    settle()
    assert again.question.scenario.mitigation == protected.scenario.mitigation
    assert "you put" not in again._warnings.object


def test_they_move_to_an_uploaded_road_that_has_none(protected, new_page):
    page, bare = new_page(), protected.through(DETOUR).with_mitigation(Mitigation())
    page.edit(lambda _: protected)
    page.data.receive("road", {"road.gpkg": downloads.geopackage(bare, Progress())})
    settle()
    assert page.question.road.points.tolist() == DETOUR
    assert places(page.question) == pytest.approx(places(protected), abs=0.02)


def test_those_past_the_end_of_a_files_road_are_named(protected):
    beyond = protected.with_mitigation(Mitigation.at([[100, 9000], [9100, 9200]], [50, 9000]))
    assert "road's end: 2 of" in sentences.displaced_measures(beyond, assessed(beyond))[0]


def test_erasing_ones_own_keeps_the_budget_and_the_rest(protected):
    budgeted = protected.with_setting("mitigation_budget", 1e6)
    fenced = drawn(budgeted, "erase", (4400, 2000))
    assert fenced.scenario.mitigation == Mitigation(((3000, 3400),))
    bare = drawn(fenced, "erase", (3700, 2000))
    assert not bare.has_own_measures and bare.setting("mitigation_budget") == 1e6
    with pytest.raises(InputError, match="two different places"):
        drawn(bare, "fence", (3000, 1900), (3000, 2100))


def test_a_budget_pays_for_them_first_on_the_page_and_by_command(protected, tmp_path):
    cost = 400 * 200 + 400_000
    assert assessed(protected.with_setting("mitigation_budget", 1e5)).costs["mitigation"] == cost
    question = protected.with_setting("mitigation_budget", 7e5)
    shown = answers.full_value(question.scenario, 0, Progress())
    plan = shown.assessment.mitigation
    assert plan.crossings == (3900,) and any(a <= 3000 and b >= 3400 for a, b in plan.fences)
    assert 7e5 - 100 * 200 < shown.assessment.costs["mitigation"] <= 7e5
    assert shown.first_year_deaths < assessed(protected).deaths
    assert "The other $220k" in sentences.spending(question, shown.assessment)
    (file := tmp_path / "road.toml").write_bytes(downloads.scenario_file(question, Progress()))
    # A GeoPackage's scenario holds what the budget bought, and the budget too.
    for source in (file, shown.scenario.to_document()):
        again = road_value(source)
        assert (again.net_value, again.assessment.mitigation) == (shown.net_value, plan)


@pytest.mark.parametrize("budget", [70_000, 100_000, 150_000])
def test_the_rest_of_a_budget_is_spent_near_the_best_of_all_plans(budget):
    measures, placed = Measures(200, 0.55, 50_000, 0.8, 70), Mitigation.at([(150, 210)], [500])
    deaths = np.convolve(np.random.default_rng(3).random(34) ** 6, np.ones(5), "valid")
    plans = (
        Mitigation.at(
            [*placed.fences, *((100 * i, 100 * i + 100) for i in np.flatnonzero(pieces))],
            [*placed.crossings, *more],
        )
        for pieces in product([0, 1], repeat=6)
        for more in [[], *([place] for place in range(10, 600, 20))]
    )

    def saved(plan):
        return deaths @ (1 - measures.danger_left(plan, 20, 30))

    best = max(saved(plan) for plan in plans if measures.cost(plan) <= budget)
    suggested = measures.suggest(deaths, 20, budget, placed)
    assert measures.cost(suggested) <= budget and 500 in suggested.crossings
    assert best * (1 + 1e-9) >= saved(suggested) >= 0.97 * best
