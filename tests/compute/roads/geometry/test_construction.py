"""Alignment, earthworks and running costs, against figures worked out by hand."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint, minimize

from ecoleeway import InputError
from ecoleeway.compute.roads.geometry.earthworks import cost_by_depth, cross_sections, fit_profile
from ecoleeway.compute.roads.site import Site
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Road, area_within
from tests.compute.roads.builders import BARRIER, CLEAR, assess, made_up

ACROSS = [(500, 1000), (2500, 1000)]
TAN_30 = math.tan(math.radians(30))


def build(*arguments, **options):
    return assess(made_up(*arguments, **options)).built


def test_a_level_6_km_road_costs_61_million():
    assessment = assess(made_up(size=(6000, 500), road=[(0, 250), (6000, 250)]))
    assert assessment.construction_cost == pytest.approx(6000 * 15 * 650 * 1.05)
    assert (assessment.built.cut_volume, assessment.built.fill_volume) == (0, 0)


def test_a_level_road_into_a_slope_cuts_and_fills_a_wedge():
    """Ground rises 1 in 250, so that the road is 4 m above it at one end and below at the other."""
    built = build(lambda x, y: (x - 1500) / 250, road=[(*point, 0) for point in ACROSS])

    def wedge(depth, side_slope):
        return 250 * (15 * depth**2 / 2 + depth**3 / (3 * side_slope))

    assert built.cut_volume == pytest.approx(wedge(4, 1), rel=1e-4)
    assert built.fill_volume == pytest.approx(wedge(4, TAN_30), rel=1e-4)
    bands = 40 * (wedge(4, 1) - wedge(2.5, 1)) + 57.6 * (wedge(2.5, 1) - wedge(1, 1))
    assert built.costs["cut"] == pytest.approx(bands + 72.8 * wedge(1, 1), rel=1e-3)
    assert built.costs["fill"] == pytest.approx(24.65 * wedge(4, TAN_30), rel=1e-4)


def test_a_road_along_a_hillside_cuts_one_half_and_fills_the_other():
    built = build(lambda x, y: 0.2 * y, road=ACROSS)
    edge = 0.2 * 7.5
    assert built.cut_volume == pytest.approx(2000 * (7.5 * edge + edge**2 / 0.8) / 2, rel=1e-4)
    fill = 2000 * (7.5 * edge + edge**2 / (TAN_30 - 0.2)) / 2
    assert built.fill_volume == pytest.approx(fill, rel=1e-4)


def test_a_bend_is_a_circle_of_the_design_radius():
    radius = (100 / 3.6) ** 2 / (9.8 * (0.08 + 0.15 - 0.05 * 20 / 30))
    built = build(road=[(0, 0), (2000, 0), (2000, 2000)])
    assert built.length == pytest.approx(4000 - 2 * radius + math.pi * radius / 2)
    x, y = built.vertices.T
    bend = (x > 2000 - radius) & (y < radius)
    np.testing.assert_allclose(np.hypot(x[bend] - 2000 + radius, y[bend] - radius), radius)
    assert set(built.speed) == {100}
    assert 19.8 < built.step <= 20


def test_curves_that_would_overlap_shrink_and_slow_the_road():
    built = build(road=[(0, 500), (1000, 500), (1000, 800), (2000, 800)], min_radius=200)
    assert built.tightest_radius == pytest.approx(150)
    assert built.speed.min() == pytest.approx(3.6 * math.sqrt(150 * 9.8 * 0.23), rel=1e-3)
    assert built.speed[0] == built.speed[-1] == 100
    assert built.breaches == {"min_radius": pytest.approx(50)}


@pytest.mark.parametrize("peak", [30, -30], ids=["crest", "sag"])
def test_a_change_of_grade_is_a_parabola_long_enough_to_see_over(peak):
    speed = 100 / 3.6
    sight = 2.5 * speed + speed**2 / 6.8
    length = 6 * sight**2 / (658 if peak > 0 else 120 + 3.5 * sight)
    built = build(road=[(500, 1000, 0), (1500, 1000, peak), (2500, 1000, 0)])
    assert abs(built.heights[50]) == pytest.approx(30 - 0.06 * length / 8)
    assert built.speed.min() == pytest.approx(100)


def test_a_crest_without_room_slows_the_road():
    built = build(road=[(500, 1000, 0), (600, 1000, 5), (700, 1000, 0)])
    speed = built.speed.min() / 3.6
    assert 10 * (2.5 * speed + speed**2 / 6.8) ** 2 / 658 == pytest.approx(200)


POINTS = st.lists(st.tuples(*[st.integers(0, 50)] * 2), min_size=2, max_size=8, unique=True)


@pytest.fixture(scope="module")
def koala():
    return Site(load_scenario("koala"))


@given(POINTS)
def test_any_road_is_finite_continuous_and_within_its_grade(koala, points):
    assessment = koala.assess(Road.through(np.array(points) * 100))
    built = assessment.built
    assert np.isfinite([assessment.construction_cost, assessment.unit_profit]).all()
    assert np.abs(built.grade).max() <= 5 + 1e-6
    assert np.hypot(*np.diff(built.vertices, axis=0).T).max() <= built.step + 1e-6
    assert assessment.hot_spots.sum() == pytest.approx(assessment.deaths)
    if "max_grade" not in built.breaches:
        np.testing.assert_allclose(built.heights[[0, -1]], built.ground[[0, -1]], atol=0.011)


@pytest.mark.parametrize("seed", range(3))
def test_fitted_profile_is_as_cheap_as_a_general_optimiser_finds(koala, seed):
    ground = np.cumsum(np.random.default_rng(seed).normal(0, 3, 121))
    ground -= np.linspace(0, ground[-1], 121)
    knots, section = np.arange(0, 121, 10), koala.builder.section

    def cost(inner):
        depth = ground - np.interp(np.arange(121), knots, [ground[0], *inner, ground[-1]])
        return cross_sections(depth, np.zeros(121), section)[2].sum() / 1e4

    ends = np.zeros(12)
    ends[[0, -1]] = ground[0], -ground[-1]
    rises = LinearConstraint(np.diff(np.eye(13), axis=0)[:, 1:-1], ends - 6, ends + 6)
    reference = minimize(cost, np.zeros(11), constraints=rises, method="SLSQP")
    fitted = fit_profile(ground, knots, 0.6, cost_by_depth(section))
    assert reference.success
    assert np.abs(np.diff(fitted)).max() <= 6 + 1e-6
    assert cost(fitted[1:-1]) <= 1.02 * reference.fun


def test_ends_too_far_apart_in_height_are_reported():
    built = build(lambda x, y: 0.08 * x, road=ACROSS)
    assert built.breaches == {"max_grade": pytest.approx(0.03 * 2000)}
    np.testing.assert_allclose(built.grade, 5)


def test_obstacles_are_measured_however_thin():
    scenario = made_up(
        lambda x, y: np.where((x > 2000) & (x < 2100), np.nan, 50),
        lambda x, y: np.where((x > 1005) & (x < 1010), BARRIER, CLEAR),
        cell=5, size=(3000, 100), road=[(500, 50), (2500, 50)],
    )  # fmt: skip
    fence = area_within([(1501, 0), (1502, 0), (1502, 100), (1501, 100)])
    built = assess(replace(scenario, no_go=(fence,))).built
    expected = {"barrier": 5, "no_data": 100, "no_go": 5}
    assert built.breaches == pytest.approx(expected, abs=1e-3)
    assert built.cut_volume == built.fill_volume == 0, "a hole in the data is not a pit"


def test_a_road_outside_the_terrain_shows_both_extents():
    with pytest.raises(InputError, match=r"x 500 to 3500, y 1 to 9.*x 0 to 3000, y 0 to 2000"):
        build(road=[(500, 1), (3500, 9)])


def test_unit_profit_by_hand():
    """Loaded trucks climb 2% for 2 km at 100 km/h, and come back down empty."""
    fleet = {"small_share": 0, "medium_share": 0, "large_share": 1}
    scenario = made_up(lambda x, y: 0.02 * x, road=ACROSS, **fleet)
    level = 1198.9 - 14.47 * 100 + 0.081 * 100**2
    trip = 2 * (1.2 * (1.3 * (level + 2 * 70.23) + level) / 2000 + 35.28 / 100)
    existing = 15 * (1.2 * 2.3 * level / 2000 + 35.28 / 100)
    assert assess(scenario).unit_profit == pytest.approx(6570 * (existing - trip))
    ore = replace(scenario, benefit="ore")
    assert assess(ore).unit_profit == pytest.approx(6570 * (20 / 2 * (30 - 27) - trip))
