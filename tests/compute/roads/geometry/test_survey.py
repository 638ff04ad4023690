"""Earthworks that are measured on the terrain itself, and profiles that are fitted to them."""

import math
from dataclasses import replace

import numpy as np
import pytest
import shapely

from ecoleeway.cli.road_text import describe_value
from ecoleeway.compute.roads.precision import cost_error, money, numerical_error
from ecoleeway.compute.roads.search.genetic import Search
from ecoleeway.compute.roads.setting_out import elements_at, plan_elements, toe_lines
from ecoleeway.compute.roads.site import Site
from ecoleeway.compute.roads.valuation import value_scenario
from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Road, area_within
from tests.compute.roads.builders import made_up
from tests.compute.roads.geometry import oracles
from tests.compute.roads.geometry.steadiness import build, variations

TAN_30 = math.tan(math.radians(30))
WINDING = [(300, 400), (600, 520), (520, 680), (900, 640)]


def crags(x, y):
    """Ridges and gullies that are narrower than a road's slopes, some too steep for them."""
    return 0.2 * y + 22 * np.sin(x / 45) + 7 * np.sin(y / 13 + x / 31) + 3 * np.sin(x / 7)


def ditch(x, y):
    """Level under a road along y = 1000, and 4 m lower from 10 m to its left on."""
    return np.where(y > 1010, -4, 0)


@pytest.fixture(scope="module", params=["highway", "haul", "forest"])
def rough(request):
    settings = {"road_class": request.param, "min_radius": 15, "max_grade": 12}
    scenario = made_up(crags, cell=5, size=(1200, 1000), road=WINDING, **settings)
    return scenario, build(scenario)


def test_on_rough_ground_the_quantities_are_those_of_the_built_surface(rough):
    scenario, built = rough
    errors = oracles.errors_of_quantities(built, scenario.landscape, scenario.settings)
    assert np.abs(errors).max() < 0.02


def test_the_drawn_sections_and_toes_and_the_mass_haul_add_up_to_what_is_priced(rough):
    scenario, built = rough
    gap, sums = built.step / 4, np.zeros(2)
    stations = np.arange(gap / 2, built.length, gap)
    for chainage, arc in zip(
        stations, elements_at(plan_elements(built.plan), stations), strict=True
    ):
        section = built.cross_section(chainage)
        if section.works == "earthworks":
            offsets = np.linspace(*section.built[[0, -1], 0], 200)
            depth = np.interp(offsets, *section.ground.T) - np.interp(offsets, *section.built.T)
            depth *= np.maximum(1 + offsets * arc.turn / arc.length, 0)
            sums += gap * np.trapezoid([depth.clip(0), -depth.clip(None, 0)], offsets)
    assert sums == pytest.approx((built.cut_volume, built.fill_volume), rel=0.02)
    outlines = (np.vstack([left, right[::-1]])[:, :2] for left, right in toe_lines(built))
    within_toes = sum(shapely.Polygon(one).area for one in outlines)
    assert within_toes == pytest.approx(built.footprint_area, rel=0.01)
    haul, compaction = built.mass_haul, 1 - scenario.settings["shrinkage"]
    placed = (built.cut_volume - haul.waste) * compaction + haul.borrow
    assert placed == pytest.approx(built.fill_volume)


def test_a_fill_runs_on_to_ground_that_no_plane_through_the_roadbed_shows():
    road = [(500, 1000, 5), (1500, 1000, 5)]
    built = build(made_up(ditch, cell=2, size=(1600, 1100), road=road, footprint=1))
    left, right = 9 / TAN_30, 5 / TAN_30
    assert built.toes[7] == pytest.approx((7.5 + left, 7.5 + right))
    area = 15 * 5 + 5 * right / 2 + 9 * left / 2 - 4 * 2.5
    assert built.fill_volume == pytest.approx(1000 * area, rel=1e-3)
    assert built.costs["land"] == pytest.approx(500 * 1000 * (15 + left + right))
    ((toe, _),) = toe_lines(built)
    assert toe[:, 2] == pytest.approx(-4)


@pytest.mark.parametrize(("south", "breached"), [(1020.5, True), (1024.5, False)])
def test_a_candidate_is_held_to_its_true_toes(south, breached):
    """They are 23.1 m to the left, and would be 16.2 m on a plane."""
    area = area_within([(1001, south), (1004, south), (1004, south + 1), (1001, south + 1)])
    road = [(500, 1000, 5), (1500, 1000, 5)]
    scenario = made_up(ditch, cell=2, size=(1600, 1100), road=road, footprint=1)
    scenario = replace(scenario, no_go=(area,))
    assert bool(build(scenario, strictly=True).breaches) == breached
    assert bool(build(scenario).breaches) == breached


@pytest.mark.parametrize("tilt", [0.3, -0.9])
@pytest.mark.parametrize("height", [-6, 1.5, 6])
def test_on_a_plane_the_survey_gives_the_closed_forms_even_where_slopes_are_steepened(tilt, height):
    road = [(500, 1000, height), (600, 1000, height)]
    scenario = made_up(lambda x, y: tilt * (y - 1000), road=road)
    plane, surveyed = build(scenario), build(scenario.with_settings({"tilted_profile": 1}))
    assert plane.survey is None and surveyed.survey is not None
    assert surveyed.costs == pytest.approx(plane.costs, rel=1e-5)
    np.testing.assert_allclose(surveyed.toes, plane.toes, rtol=1e-5)


def test_the_outside_of_a_curve_takes_more_earth_than_the_inside():
    """By Pappus, a fill's volume is its area times the path of its centroid."""
    road = [(500, 1000, 5), (600, 1000, 5), (600, 1100, 5)]
    settings = {"footprint": 1, "design_speed": 30, "min_radius": 50}
    built = build(made_up(road=road, **settings))
    half = 7.5 + 5 / TAN_30
    assert built.fill_volume == pytest.approx(built.length * 5 * (7.5 + half))
    left, right = built.step * built.widths_taken.sum(axis=0)
    assert right - left == pytest.approx(half**2 * math.pi / 2, rel=0.03)


def test_a_shortlisted_road_has_its_true_cost_in_place_of_the_estimate():
    scenario = load_scenario("mine", {"road_class": "haul", "search_paths": 100})
    fitness, true = Search(scenario, "cpu")._fitness, sum(build(scenario).costs.values())
    roads = fitness.measure(scenario.road.points[None], lambda: None)
    assert roads.cost[0] != pytest.approx(true, rel=1e-3)
    assert fitness.value(roads, [0], lambda: None, in_full=True) == [0]
    assert roads.cost[0] == pytest.approx(true)


def test_long_vertical_curves_do_not_mislead_the_shifts():
    site = Site(load_scenario("koala", {"road_class": "highway", "movement": "published"}))
    built = site.builder.build(Road.through([(361, 3886), (1355, 3992)]))
    own = oracles.beyond_the_roadbed(built, site.scenario.settings)
    assert own <= 1.01 * oracles.best_by_slsqp(site, built, built.profile.heights)


def test_the_profile_suits_the_terrain_and_not_its_planes():
    def trough(x, y):
        return 0.6 * np.abs(y - 500) + 2 * np.sin(x / 60)

    settings = {"road_class": "haul", "bridges": 0, "tunnels": 0, "movement": "published"}
    site = Site(made_up(trough, cell=10, size=(1200, 1000), **settings))
    built = site.builder.build(Road.through([(300, 500), (900, 500)]))
    own = oracles.beyond_the_roadbed(built, site.scenario.settings)
    assert own <= 1.02 * oracles.best_by_slsqp(site, built, built.profile.heights)


@pytest.mark.parametrize("settings", [{}, {"tilted_profile": 1}], ids=["planes", "terrain"])
def test_a_note_says_where_slopes_are_steepened_and_to_what_angle(settings):
    def notes(tilt):
        road, angles = [(500, 1000), (1500, 1000)], {"cut_angle": 45, "fill_angle": 45}
        scenario = made_up(lambda x, y: tilt * y, road=road, **angles, **settings)
        return [note for note in build(scenario).notes if note.code == "slopes_steepened"]

    assert not notes(0.7)
    (note,) = notes(1.0)
    # It runs four times as far as the edge is high, and so gains a quarter on the hillside.
    assert f"up to {math.degrees(math.atan(1.25)):.0f}°" in note and "Along 1,000 m" in note


def test_a_valuation_says_how_far_its_cost_moves_with_closer_stations():
    def valued(heights):
        settings = {"road_class": "haul", "min_radius": 15, "paths": 200, "years": 2}
        scenario = made_up(heights, cell=5, size=(1200, 1000), road=WINDING, **settings)
        value = value_scenario(scenario, Device("cpu"), 0, Progress())
        return value, sum(variations(scenario)["stations 2× closer"].costs.values())

    level, _ = valued(0.0)
    assert level.construction_error < 1 and "±" not in cost_error(level)
    rough, closer = valued(crags)
    assert rough.to_dict()["construction_error"] == abs(closer - rough.construction_cost)
    assert numerical_error(rough) >= rough.construction_error > 0.005 * closer
    assert f" {money(rough.construction_cost)} ± $" in describe_value(rough)
