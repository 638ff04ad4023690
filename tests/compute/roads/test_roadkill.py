"""Observed roadkill, on points drawn from the risk itself and from an even rate."""

import json
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from ecoleeway import InputError
from ecoleeway.compute.roads.roadkill import compare_hot_spots, fit_roadkill, verdict_on
from ecoleeway.models.roads.road import Mitigation
from tests.compute.roads.builders import CALM, CLEAR, OTHER, PRIMARY, assess, made_up
from tests.compute.roads.habitat.naive_cells import Cells, kill_chance

ACROSS = [(0, 610), (2000, 610)]


def wood(x, y):
    return np.where(abs(x - 700) < 300, PRIMARY, OTHER)


def scenario_with(cover=wood, **settings):
    settings = CALM | {"move_range": 300, "years": 10} | settings
    return made_up(cover=cover, size=(2000, 1200), cell=50, road=ACROSS, **settings)


@pytest.fixture(scope="module")
def road():
    return assess(scenario_with())


def kills(road, weights, count, seed=0):
    random = np.random.default_rng(seed)
    segments = random.choice(len(weights), count, p=weights / weights.sum())
    along = (segments + random.random(count)) * road.built.step
    return np.column_stack([along, 610 + random.normal(0, 10, count)])


def anywhere(count):
    return np.column_stack([np.linspace(0, 2000, count), np.full(count, 610)])


def codes(fit):
    return [note.code for note in fit.notes]


def test_points_are_placed_along_a_curve_and_those_off_the_road_are_left_out():
    road = assess(made_up(road=[(500, 500), (2000, 500), (2000, 1800)]))
    radius = road.built.tightest_radius
    mid_curve = np.array([2000 - radius, 500 + radius]) + (radius - 5) * np.sqrt(0.5) * np.array(
        [1, -1]
    )
    points = [(700, 599), mid_curve, (495, 500), (700, 601), (450, 500), (2000, 1850)]
    fit = fit_roadkill(road, points)
    expected = [200, 1500 - radius + math.pi * radius / 4, 0, *[np.nan] * 3]
    np.testing.assert_allclose(fit.chainage, expected, atol=0.2)
    assert (fit.count, fit.notes[0].facts["count"]) == (3, 3)
    assert codes(fit) == ["roadkill_off_road", "roadkill_risk_even"]


def test_kills_drawn_from_the_risk_are_predicted_and_even_ones_are_not(road):
    true = fit_roadkill(road, kills(road, road.hot_spots, 2000))
    even = fit_roadkill(road, kills(road, np.ones(100), 2000))
    assert (codes(true), codes(even)) == (["roadkill_predicted"], ["roadkill_not_predicted"])
    length, predicted, observed = true.hot_spots
    assert length == 0.25
    assert predicted == pytest.approx(np.sort(road.hot_spots)[-25:].sum() / road.deaths)
    assert observed.low < predicted < observed.high < observed.low + 0.05
    assert even.hot_spots.observed.low < 0.25 < even.hot_spots.observed.high


def test_kills_that_follow_the_risk_weakly_or_shun_it_say_so(road):
    weakly = road.hot_spots + road.hot_spots.mean()
    assert codes(fit_roadkill(road, kills(road, weakly, 2000))) == ["roadkill_partly_predicted"]
    assert codes(fit_roadkill(road, kills(road, 1 / road.hot_spots, 300))) == ["roadkill_elsewhere"]


def test_two_kills_on_the_worst_spot_prove_nothing(road):
    fit = fit_roadkill(road, [(700, 610)] * 2)
    assert fit.hot_spots.observed == pytest.approx((1, math.sqrt(0.025), 1))
    assert codes(fit) == ["roadkill_too_few"]


@pytest.mark.parametrize("count", [3, 12, 100])
def test_a_verdict_is_seldom_wrong_however_few_the_kills(road, count):
    """From the exact chance of each number of kills in the riskiest quarter."""
    risk = road.hot_spots
    predicted = np.sort(risk)[-25:].sum() / risk.sum()
    if_true, if_even = Counter(), Counter()
    for hits in range(count + 1):
        segments = np.repeat([risk.argmax(), risk.argmin()], [hits, count - hits])
        code = verdict_on(compare_hot_spots(risk, segments), count).code
        for chances, p in ((if_true, predicted), (if_even, 0.25)):
            chances[code] += math.comb(count, hits) * p**hits * (1 - p) ** (count - hits)
    assert if_even["roadkill_predicted"] + if_even["roadkill_partly_predicted"] <= 0.025
    assert if_true["roadkill_predicted"] + if_true["roadkill_too_few"] >= 0.975
    assert count < 100 or if_true["roadkill_predicted"] > 0.95


def test_a_short_hot_spot_is_not_padded_with_road_of_no_risk():
    risk = np.append(np.zeros(90), np.ones(10))
    assert compare_hot_spots(risk, np.array([95, 5]))[:2] == (0.1, 1)
    assert compare_hot_spots(1 - risk, np.array([95, 5]))[:2] == (0.9, 1)


def on_the_cells(scenario, chances, years):
    cells = Cells.of(scenario)
    surviving = cells.surviving_flow(assess(scenario).built.vertices, chances)
    return cells.years([surviving] * years, 0.014)[0]


@pytest.mark.parametrize("scale", [0.3, 4])
def test_the_scale_that_made_the_kills_is_found_again(scale):
    """Ten years at four times the danger kill far less than four times as many."""
    scenario = scenario_with(primary_density=17280, other_density=4320)
    count = round(on_the_cells(scenario, scale * kill_chance(400), 10).sum())
    fit = fit_roadkill(assess(scenario), anywhere(count), years=10)
    assert fit.expected == pytest.approx(
        on_the_cells(scenario, kill_chance(400), 10).sum(), rel=0.01
    )
    assert fit.scale.estimate == pytest.approx(scale, rel=0.02)
    assert fit.scale.low < fit.scale.estimate < fit.scale.high
    assert codes(fit)[-1] == "roadkill_scale"
    (exposure,), (speed,) = fit.settings.values()
    chance = kill_chance(400, exposure, speed)
    assert chance == pytest.approx(fit.scale.estimate * kill_chance(400))


@pytest.mark.parametrize("movement", ["balanced", "published"])
def test_the_settings_match_the_count_for_one_species_on_a_fenced_road(movement):
    scenario = scenario_with(movement=movement, primary_density=[5000, 300])
    scenario = replace(scenario, mitigation=Mitigation.at([(500, 800)]))
    before = assess(scenario)
    fit = fit_roadkill(before, anywhere(10), years=0.5, found=0.5, species="koala")
    after = assess(scenario.with_settings(fit.settings)).encounter.tolls
    assert 0.5 * 0.5 * after[0].deaths == pytest.approx(10, rel=0.005)
    assert after[1].deaths == before.encounter.tolls[1].deaths


def test_no_kills_give_an_upper_bound_by_the_poisson_law():
    road = assess(scenario_with(primary_density=17280))
    fit = fit_roadkill(road, [], years=1)
    assert fit.scale == pytest.approx((0, 0, -math.log(0.025) / road.deaths), rel=0.01)
    assert (fit.settings, codes(fit)) == ({}, ["roadkill_none", "roadkill_scale_below"])


def test_a_count_within_chance_of_the_expected_one_agrees(road):
    fit = fit_roadkill(road, anywhere(round(road.deaths) + 1), years=1)
    assert codes(fit)[-1] == "roadkill_count_agrees"


@pytest.mark.parametrize("cover", [wood, CLEAR])
def test_more_kills_than_any_danger_explains_give_no_scale(cover):
    fit = fit_roadkill(assess(scenario_with(cover)), anywhere(500), years=1)
    assert (fit.settings, codes(fit)[-1]) == ({}, "roadkill_beyond_reach")
    assert json.loads(json.dumps(fit.to_dict(), allow_nan=False))["scale"]["estimate"] is None


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        ([(-120.2, 39.4)], {}, "Check their CRS"),
        ([(1, math.nan)], {}, "Roadkill"),
        ([], {"years": 0}, "roadkill_years .* must be between"),
        ([], {"found": 1.5}, "roadkill_found .* must be between"),
        ([], {"species": "kola"}, "koala"),
    ],
)
def test_bad_records_are_refused(road, points, options, message):
    with pytest.raises(InputError, match=message):
        fit_roadkill(road, points, **options)
