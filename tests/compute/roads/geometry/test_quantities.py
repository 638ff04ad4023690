"""Mass haul, volumes, the footprint and the fitted profile, against general methods."""

import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
from scipy.optimize import differential_evolution

from ecoleeway.compute.roads.geometry.mass_haul import haulage_from, plan_haul
from ecoleeway.compute.roads.site import Site
from ecoleeway.models.roads.priced_features import Features
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Road, area_within
from tests.compute.roads.builders import made_up
from tests.compute.roads.geometry import oracles, steadiness
from tests.compute.roads.geometry.steadiness import build

ACROSS = [(500, 1000), (1500, 1000)]
TAN_30 = math.tan(math.radians(30))


def raised(height):
    return [(*point, height) for point in ACROSS]


def hills(tilt, size=8):
    return lambda x, y: tilt * y + size * np.sin(x / 70) + 0.6 * size * np.sin(x / 37 + y / 90)


@pytest.mark.parametrize("seed", range(20))
def test_mass_haul_costs_what_linprog_finds(seed):
    random = np.random.default_rng(seed)
    count, step = random.integers(2, 30), 200.0
    cut, fill = random.exponential(50, (2, count)) * (random.random((2, count)) < 0.6)
    prices = random.uniform(0, 20, 3) * (random.random(3) < 0.85)
    settings = dict(zip(("fill_cost", "waste_cost", "haul_cost"), prices.tolist(), strict=True))
    settings["shrinkage"] = random.uniform(-0.3, 0.4)
    settings["unusable_share"] = float(random.choice([0, 0.2, 0.5, 1]))
    plan = plan_haul(cut, fill, step, haulage_from(settings))
    lengths = np.r_[0.5, np.ones(count - 2), 0.5] * step
    least = oracles.haul_by_linprog(cut * lengths, fill * lengths, step, settings)
    assert prices @ (plan.borrow, plan.waste, plan.haul) == pytest.approx(least, abs=1e-3)
    placed = (cut * lengths - plan.wasted) * (1 - settings["shrinkage"]) + plan.borrowed
    passed_on = np.diff(plan.carried, prepend=0, append=0)
    np.testing.assert_allclose(placed - passed_on, fill * lengths, atol=1e-6)


def test_a_cubic_metre_that_goes_from_cut_to_fill_is_paid_for_once():
    """Two equal wedges, whose centres of mass lie `apart`."""
    settings = {"unusable_share": 0, "shrinkage": 0, "fill_angle": 45, "cut_band": 50}
    built = build(made_up(lambda x, y: (1000 - x) / 125, road=raised(0), haul_cost=2, **settings))
    wedge = 125 * (15 * 4**2 / 2 + 4**3 / 3)
    apart = 2 * 125**2 * (15 * 4**3 / 3 + 4**4 / 4) / wedge
    assert built.costs["cut"] == pytest.approx(40 * wedge, rel=1e-3)
    assert (built.costs["fill"], built.mass_haul.waste) == pytest.approx((0, 0), abs=1)
    assert built.costs["haul"] == pytest.approx(2 * wedge * apart / 1000, rel=2e-3)
    assert built.mass_haul.ordinates[[0, 25, 50]] == pytest.approx((0, wedge, 0), abs=20)


def test_without_reuse_all_cut_is_waste_and_all_fill_is_borrowed():
    built = build(made_up(hills(0.1), road=ACROSS, waste_cost=3))
    plan = built.mass_haul
    assert (plan.waste, plan.borrow, plan.haul) == pytest.approx(
        (built.cut_volume, built.fill_volume, 0)
    )
    assert built.costs["waste"] == pytest.approx(3 * built.cut_volume)


@pytest.mark.parametrize("tilt", [0, 0.25])
def test_volumes_and_footprint_are_those_of_the_built_surface(tilt):
    road = [(500, 900), (1000, 1050), (1500, 950)]
    scenario = made_up(hills(tilt), cell=5, size=(2000, 1500), road=road, road_class="haul")
    errors = oracles.errors_of_quantities(build(scenario), scenario.landscape, scenario.settings)
    assert np.abs(errors).max() < 0.03


@pytest.mark.parametrize("tilt", [0.3, -0.3, 0.9])
@pytest.mark.parametrize("height", [-6, -1, 1.5, 6])
def test_an_outline_encloses_the_priced_areas_and_ends_at_the_toes(tilt, height):
    built = build(made_up(lambda x, y: tilt * (y - 1000), road=raised(height)))
    assert built.tilt == pytest.approx(tilt, rel=1e-4), "north is on the left"
    section = built.cross_section(333)
    assert section.built[[0, -1], 0] == pytest.approx(built.toes[0] * (-1, 1))
    assert section.built[[0, -1], 1] == pytest.approx(
        np.interp(built.toes[0] * (-1, 1), *section.ground.T)
    )
    offsets = np.linspace(*section.built[[0, -1], 0], 20_001)
    gap = np.interp(offsets, *section.ground.T) - np.interp(offsets, *section.built.T)
    areas = [np.trapezoid(np.maximum(side * gap, 0), offsets) for side in (1, -1)]
    assert areas == pytest.approx((built.cut_area[0], built.fill_area[0]), rel=1e-3, abs=1e-3)


def test_land_is_bought_to_the_toes_at_each_zones_price():
    width = 15 + 2 * 5 / TAN_30
    zone = {"kind": "zone", "cost": 100, "points": shapely.box(0, 0, 900, 2000).exterior.coords[:]}
    scenario = made_up(road=raised(5), footprint=1)
    assert build(scenario).costs["land"] == pytest.approx(500 * width * 1000)
    assert build(scenario).footprint_area == pytest.approx(width * 1000)
    zoned = build(replace(scenario, features=Features.from_tables([zone])))
    assert zoned.costs["land"] == pytest.approx(width * (100 * 400 + 500 * 600))


def test_a_bridge_takes_the_land_under_its_deck_and_a_tunnel_none():
    settings = {"footprint": 1, "bridges": 1, "tunnels": 1, "max_cut": 9, "max_fill": 9}
    bridge, tunnel = (build(made_up(road=raised(x), **settings)) for x in (30, -30))
    assert (bridge.costs["land"], tunnel.costs["land"]) == pytest.approx((500 * 15 * 1000, 0))
    assert bridge.footprint_area == tunnel.footprint_area == 0
    assert tunnel.cross_section(0).works == "tunnel"
    assert bridge.cross_section(1000).built.tolist() == [[-7.5, 30], [7.5, 30]]


@pytest.mark.parametrize(
    ("south", "breached"), [(1011, True), (1031, True), (1036, False), (961, False)]
)
def test_a_slope_may_not_reach_into_a_no_go_area(south, breached):
    """The toes are 33.5 m from the centre line, and the area is one cell of 5 m."""
    area = area_within([(1001, south), (1004, south), (1004, south + 3), (1001, south + 3)])
    scenario = replace(made_up(cell=5, size=(1600, 1100), road=raised(15)), no_go=(area,))
    assert not build(scenario).breaches
    found = build(scenario.with_settings({"footprint": 1})).breaches
    assert found == ({"no_go": pytest.approx(5, abs=1e-3)} if breached else {})


def test_on_a_plain_hillside_the_profile_settles_where_cut_and_fill_cost_least():
    """Each is a constant times the square of its edge's height, and the two edges add up to 3 m."""
    scenario = made_up(lambda x, y: 0.2 * y, road=[(100, 1000), (2900, 1000)], cut_band=50)
    cut, fill = 40 * (1 / 0.2 + 1 / 0.8), 24.65 * (1 / 0.2 + 1 / (TAN_30 - 0.2))
    built = build(scenario.with_settings({"tilted_profile": 1}))
    middle = len(built.heights) // 2
    depth = built.ground[middle] - built.heights[middle]
    assert depth == pytest.approx(3 * fill / (cut + fill) - 1.5, abs=0.02)


REUSE = {"road_class": "haul", "bridges": 0, "tunnels": 0, "max_cut": 0, "max_fill": 0}


@pytest.mark.parametrize("settings", [{"tilted_profile": 1, "design_speed": 50}, REUSE])
@pytest.mark.parametrize("tilt", [0, 0.35])
def test_the_profile_is_within_2_percent_of_a_general_optimisers(tilt, settings):
    site = Site(made_up(hills(tilt), cell=20, size=(2000, 1200), **settings))
    built = site.builder.build(Road.through([(500, 1000), (1300, 1000)]))
    own = oracles.beyond_the_roadbed(built, site.scenario.settings)
    best = min(oracles.best_by_slsqp(site, built, start) for start in (None, built.profile.heights))
    assert own == pytest.approx(best, rel=0.02)


@pytest.mark.slow
@pytest.mark.parametrize(("tilt", "size"), [(0, 25), (0.3, 35), (0.3, 50)])
def test_with_structures_it_is_within_2_percent_of_a_global_optimisers(tilt, size):
    site = Site(made_up(hills(tilt, size), cell=20, size=(2000, 1200), road_class="haul"))
    built = site.builder.build(Road.through([(440, 1000), (1080, 1000)]))
    (chainage, heights), settings = built.profile, site.scenario.settings
    points, most = built.position(chainage)[:, :2], 0.1 * np.diff(chainage)[:-1]

    def cost(rises):
        levels = np.r_[heights[0] + np.r_[0, np.cumsum(rises)], heights[-1]]
        other = site.builder.build(Road(points, levels))
        return oracles.beyond_the_roadbed(other, settings) + 1e8 * other.violation

    bounds = np.column_stack([-most, most])
    best = differential_evolution(cost, bounds, popsize=10, maxiter=50, polish=False, rng=0).fun
    assert built.structures and not built.breaches
    assert oracles.beyond_the_roadbed(built, settings) <= 1.02 * best


@pytest.mark.parametrize("road_class", ["highway", "haul", "forest"])
def test_the_cost_holds_still_when_a_numerical_choice_changes(road_class):
    scenario = load_scenario("mine", {"road_class": road_class})
    usual = sum(build(scenario).costs.values())
    bounds = {"reversed": 1e-3, "map shifted": 1e-3, "lattices 1.7× finer": 0.02}
    for label, built in steadiness.variations(scenario).items():
        assert sum(built.costs.values()) == pytest.approx(usual, rel=bounds.get(label, 0.05)), label
