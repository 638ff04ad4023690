"""“What would it take?” answers the goals, and trying a row gives what the row says."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

import ecoleeway
from ecoleeway.compute.roads.precision import money
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.viability.view import view_grid
from ecoleeway.dashboard.components.tool_page import Measure
from ecoleeway.dashboard.roads.appraiser import RoadAppraiser
from ecoleeway.dashboard.roads.data.uploads import Uploads
from ecoleeway.dashboard.viability import answers, leeway, sentences
from ecoleeway.dashboard.viability.appraiser import ViabilityAppraiser
from ecoleeway.dashboard.viability.question import Question
from ecoleeway.dashboard.workshop.views import LeewayView
from ecoleeway.models.viability.scenario import load_scenario
from tests.compute.viability.models import UNSTABLE
from tests.conftest import settle
from tests.dashboard.workshop.conftest import PESTS, pest_snapshot

FISHERY = Question.about(load_scenario("fishery"))


def changes(table):
    return {row[0]: row[2].value for row in table.rows}


def tried(table):
    return [Question(**trial["scenario"] | {"axes": ()}) for trial in table.trials.values()]


@pytest.mark.parametrize(
    ("target", "expected", "title"),
    [
        (
            0.615,
            {"Gain": 1.08, "Most cull": 0.062},
            "brings the viable share to your goal of 61.5%",
        ),
        (0.405, {"Gain": 1.13, "Most cull": 0.04}, "is below your goal of 40.5%"),
    ],
)
def test_a_goal_for_the_share_turns_at_the_first_stop_past_the_formula(target, expected, title):
    goal, _ = ViabilityAppraiser().what_it_takes(
        pest_snapshot(), Progress(), {"viable_share": target}
    )
    assert goal.title.endswith(title) and changes(goal) == expected
    assert "Unused" in goal.reading
    for row, question in zip(goal.rows, tried(goal), strict=True):
        assert row[3].value == answers.answer(question, Progress()).kernel.viable_share


def test_the_view_passes_on_the_goals():
    view = LeewayView(ViabilityAppraiser(), print)
    view.show(pest_snapshot(), {"viable_share": 0.615})
    settle()
    assert "61.5%" in view._takes[0].title


@pytest.mark.parametrize(("method", "points"), [("margin", 16), ("nearest", 20)])
def test_trying_a_remedy_leaves_the_marker_in_the_blue(method, points):
    lost = FISHERY.with_settings(bycatch_ratio=0.4).moved_to({"effort": 0.7})
    table = leeway.for_where_we_are(replace(lost, method=method, points=points), Progress())
    assert len(table.rows) > 4
    for question in tried(table):
        flat = view_grid(question, 2, 120)
        under_the_marker = flat.points(flat.nearest(question.state[None]))
        assert answers.verdict_here(question, Progress()).viable
        assert answers.answer(question, Progress()).solver.viable(under_the_marker)[0]


def test_under_noise_a_remedy_must_hold_with_the_noise():
    """In the worst case, starts up to (reach − 0.2) / (gain − 1) are viable."""
    question = Question.about(load_scenario(UNSTABLE)).moved_to({"x": 1.4})
    question = question.with_uncertainty("worst")
    table = leeway.for_where_we_are(question, Progress())
    assert table.title.endswith("viable, even with the worst luck")
    gain, reach = changes(table)["Gain"], changes(table)["Reach"]
    assert 1.4 < 0.6 / (gain - 1) < 1.5 and 1.4 < (reach - 0.2) / 0.5 < 1.5
    verdict, shown = (
        answers.verdict_here(question, Progress()),
        answers.is_on_the_map(question, Progress()),
    )
    assert sentences.verdict_figure(question, verdict, shown).detail.endswith("it is not safe")


@pytest.mark.parametrize("horizon", ["forever", 2.5, 3])
def test_the_lake_offers_no_horizon_of_one_year(horizon):
    lake = Question.about(load_scenario("lake", {"max_change": 0.02}, horizon))
    lake = lake.moved_to({"load": 0.8})
    verdict = answers.verdict_here(lake, Progress())
    assert 1 < verdict.years < 2
    assert leeway._with_horizon_that_holds(lake, verdict, Progress()) is None


def test_a_long_enough_horizon_is_a_remedy():
    """From 0.6, the pests are at 0.5 + 0.1 × 1.1ⁿ, which passes 1 in the 17th year."""
    question = Question.about(load_scenario(PESTS, horizon=20)).moved_to({"pests": 0.6})
    assert changes(leeway.for_where_we_are(question, Progress()))["Horizon (years)"] == 16


def test_a_roads_goals_are_met_by_the_least_change_that_a_valuation_confirms(road_snapshot):
    def valued(document, **settings):
        return ecoleeway.road_value(document, settings=settings)

    now = road_snapshot["scenario"]
    now = now | {"settings": now["settings"] | {"paths": 200, "years": 8}}
    snapshot, usual = road_snapshot | {"scenario": now, "files": {}}, valued(now)
    targets = {
        "expected_deaths": round(usual.expected_deaths / 2),
        "net_value": usual.net_value - 3e6,
    }
    table, _ = RoadAppraiser(Uploads()).what_it_takes(snapshot, Progress(), targets)

    as_it_is, best, *_ = table.rows
    assert [cell.tone for cell in as_it_is[3:]] == ["bad", "good"]
    assert best[0].startswith("Mitigation budget") and {c.tone for c in best[3:]} == {"good"}
    for number, trial in table.trials.items():
        value = valued(trial["scenario"])
        figures = [cell.value for cell in table.rows[number][3:]]
        assert figures == pytest.approx([value.expected_deaths, value.net_value])
        assert round(value.expected_deaths) <= targets["expected_deaths"]
    a_stop_less = valued(now, mitigation_budget=best[2].value - 1e5)
    assert round(a_stop_less.expected_deaths) > targets["expected_deaths"]


@pytest.mark.parametrize(
    ("now", "before", "detail"),
    [
        (0.0326, 0.4474, "−41.4 points from the baseline's 44.7%"),
        (0.39451, 0.39449, "+0.1 points from the baseline's 39.4%"),
        (0.39451, 0.39549, "the same as the baseline"),
        (0.00254, 0.447, "−44.45 points from the baseline's 44.7%"),
    ],
)
def test_a_difference_is_that_of_the_figures_as_shown(now, before, detail):
    facts = {"method": "witness", "viable_states": 1, "states": 2}
    kernels = (SimpleNamespace(viable_share=share, **facts) for share in (now, before))
    assert sentences.kernel_figures(*kernels)[0].detail == detail


@pytest.mark.parametrize(
    ("form", "values", "gap"),
    [
        ("{:.1f} km".format, (5.94, 6.58), "0.7 km"),
        (money, (62.14e6, 68.56e6), "$6.5M"),
        (money, (-2e6, 950e3), "$2.95M"),
        ("{:,.0f}".format, (2.4, 1500.6), "1,499"),
    ],
)
def test_a_difference_is_that_of_the_figures_beside_it(form, values, gap):
    first, second = (Measure("", "", value, form) for value in values)
    assert first.gap_to(second) == second.gap_to(first) == gap
