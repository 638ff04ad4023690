"""The Road page's sentences, charts and map say what the engine found."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from ecoleeway.compute.roads.precision import money
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.roads import construction_charts, operation_charts
from ecoleeway.dashboard.charts.roads.map_layers import map_layers
from ecoleeway.dashboard.roads import answers, downloads, sentences
from ecoleeway.dashboard.roads.drawing import apply_stroke
from ecoleeway.dashboard.roads.map_view import Stroke
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Mitigation


def koala(**settings):
    return Question.about(load_scenario("koala", {"paths": 600} | settings))


def valued(question):
    return answers.value(question.scenario, 0, Progress())


def drawn(layer, name):
    return ElementTree.fromstring(f"<g>{layer}</g>").findall(f".//*[@class='{name}']")


@pytest.mark.parametrize(
    ("dollars", "text"),
    [(0, "$0"), (-0.2, "$0"), (999, "$999"), (999_999, "$1.00M"), (-62.14e6, "−$62.1M"),
     (128.4e6, "$128M"), (2.5e9, "$2.50B")],
)  # fmt: skip
def test_money(dollars, text):
    assert money(dollars) == text


def test_figures_give_the_change_from_the_baseline():
    before, now = valued(koala()), valued(koala(land_cost=400))
    *_, value, cost, crossings = sentences.key_figures(now, before)
    saving = 100 * 15 * now.value.length_m * 1.05 / 1e6
    assert value.detail == f"▲ ${saving:.1f}M from baseline"
    assert cost.detail == f"▼ ${saving:.2f}M from baseline"
    assert "baseline" not in crossings.detail


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [({"floor": 1}, "population floor"), ({"existing_road": 1}, "Existing road"),
     ({"max_grade": 0.1}, "“Greatest grade”")],
)  # fmt: skip
def test_a_hopeless_road_names_the_limit_to_relax(settings, remedy):
    assert remedy in " ".join(sentences.warnings_of(valued(koala(**settings))))
    assert not sentences.warnings_of(valued(koala()))


def test_the_map_draws_the_crossing_moves_and_widens_the_deadliest():
    now = answers.assess(koala().scenario).assessment
    layers = map_layers(now, now)
    moves = drawn(layers.road, "move")
    assert len(moves) == 300
    widest = max(moves, key=lambda move: float(move.get("stroke-width")))
    assert f"Deaths: {now.encounter.links[0].deaths.max():.2g} koala" in widest.get("data-tip")
    assert len(drawn(layers.road, "patch")) == len(now.encounter.patches)
    # The road starts in the south-west, and the map's y runs down from the north.
    assert drawn(layers.road, "centre-line")[0].get("d").startswith("M412.5,4612.5")


def test_a_road_through_a_no_go_area_is_marked_there():
    question = koala().with_area("no_go", [[2300, 2300], [2700, 2300], [2700, 2700], [2300, 2700]])
    now = answers.assess(question.scenario)
    (mark,) = drawn(map_layers(now.assessment, now.assessment).road, "obstruction")
    place = [float(number) for number in mark.get("d")[1:-2].split(",")]
    assert place == pytest.approx([2512.5, 2512.5], abs=25)
    assert "no-go area" in sentences.lead(now)


def test_charts_add_up_to_the_assessment():
    question = koala().with_mitigation(Mitigation.at([[0, 1000]], [4000]))
    now = answers.assess(question.scenario).assessment
    spots = construction_charts.hot_spot_picture(now)
    assert spots["Deaths"]["y"].sum() * now.built.step / 1000 == pytest.approx(now.deaths)
    assert spots["Unprotected"]["y"].sum() > spots["Deaths"]["y"].sum()
    costs = construction_charts.cost_picture(now, now)["This road"]["x1"]
    assert costs.sum() * 1e6 == pytest.approx(now.construction_cost)


@pytest.mark.parametrize("settings", [{"years": 1}, {"flow_levels": 5}, {"fuel_volatility": 0}])
def test_the_policy_chart_opens_the_road_above_the_floor_in_the_last_year(settings):
    value = valued(koala(**settings)).value
    full = operation_charts.policy_picture(value, 99, 0)["400 an hour"]
    above = full["y"] > value.operation.floors[0]
    assert above.any()
    assert np.array_equal(full["z"] == 1, above)


@pytest.mark.parametrize(
    ("settings", "said"),
    [({}, "cut to keep the koala floor"), ({"floor": 0.2}, "No floor stands in the way"),
     ({"floor": [0.2, 0.96]}, "cut to keep the species 2 floor of 1,932:"),
     ({"existing_road": 1}, "when it does not pay: the road is fully open in 0%")],
)  # fmt: skip
def test_the_future_blames_the_floor_only_where_it_binds(settings, said):
    assert said in operation_charts.future_picture(valued(koala(**settings)).value, None, 0).reading


def test_erasing_a_suggested_measure_keeps_the_rest_and_ends_the_budget():
    question = koala(mitigation_budget=1.5e6)
    shown = answers.assess(question.scenario).assessment
    first, *rest = shown.mitigation.crossings
    click = shown.built.position(np.array([first]))[:, :2]
    edited = apply_stroke(question, shown, Stroke("erase", click, 20)).scenario
    assert edited.mitigation == Mitigation(shown.mitigation.fences, tuple(rest))
    assert edited.settings["mitigation_budget"] == 0


def test_a_title_stays_text_in_the_printed_map():
    question = Question.about(replace(load_scenario("koala"), title="<script>1</script>"))
    page = downloads.map_page(question, Progress()).decode()
    assert "<script" not in page
    assert "&lt;script&gt;" in page
