"""Bridges and tunnels, against closed forms and every choice tried in turn."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from ecoleeway.compute.roads.geometry.structures import Options, cheapest_works
from ecoleeway.models.roads.priced_features import Features
from ecoleeway.models.roads.road import Road
from tests.compute.roads.builders import made_up
from tests.compute.roads.geometry import steadiness

ACROSS = [(1200, 100), (1800, 100)]
LEVEL = [(*point, 0) for point in ACROSS]
TAN_30 = math.tan(math.radians(30))
FLAT_RATE = {f"cut_cost_{band}": 40 for band in range(1, 7)}
BRIDGES = {"bridges": 1, "bridge_cost": 20_000, "abutment_cost": 500_000, "contingency": 0}
TUNNELS = {"tunnels": 1, "tunnel_cost": 50_000, "portal_cost": 2e6, "contingency": 0} | FLAT_RATE


def block(height, width=200):
    """A ridge or a valley with upright sides, which lie midway between stations."""
    return lambda x, y: np.where((x > 1410) & (x < 1410 + width), height, 0)


def build(heights, road=LEVEL, features=(), **settings):
    scenario = made_up(heights, size=(3000, 200), cell=5, road=road, **settings)
    return steadiness.build(replace(scenario, features=Features.from_tables(features)))


def depth_with_area(area, side_slope):
    return side_slope / 2 * (math.sqrt(15**2 + 4 * area / side_slope) - 15)


@pytest.mark.parametrize("road", [LEVEL, ACROSS], ids=["given", "fitted"])
def test_the_depth_of_valley_at_which_a_bridge_wins(road):
    """A grade of 0.1% lets a fitted road dip by 1% of that depth."""
    cost = 200 * 20_000 + 2 * 500_000
    even = depth_with_area(cost / 200 / 24.65, TAN_30)
    filled, bridged = (
        build(block(-share * even), road, max_grade=0.1, **BRIDGES) for share in (0.995, 1.02)
    )
    assert filled.structures == ()
    assert filled.costs["fill"] == pytest.approx(cost, rel=0.04)
    assert bridged.structures == (("bridge", 210, 410),)
    assert bridged.costs["bridges"] == cost
    assert (bridged.bridge_length, bridged.tunnel_length) == (200, 0)
    # Each side falls over one cell of 5 m, whose upper half lies behind the abutment.
    height = 1.02 * even / 2
    wedges = 5 * (15 * height / 2 + height**2 / 3 / TAN_30)
    assert bridged.fill_volume == pytest.approx(wedges, abs=100)


@pytest.mark.parametrize("road", [LEVEL, ACROSS], ids=["given", "fitted"])
def test_the_height_of_ridge_at_which_a_tunnel_wins(road):
    cost = 200 * 50_000 + 2 * 2e6
    even = depth_with_area(cost / 200 / 40, 1)
    cut, bored = (
        build(block(share * even), road, max_grade=0.1, **TUNNELS) for share in (0.995, 1.02)
    )
    assert cut.structures == ()
    assert cut.costs["cut"] == pytest.approx(cost, rel=0.04)
    assert bored.structures == (("tunnel", 210, 410),)
    assert bored.costs["tunnels"] == cost


def test_abutments_stand_where_the_fill_costs_as_much_as_the_deck_or_reaches_its_limit():
    def valley(x, y):
        return np.minimum(np.abs(x - 1500) / 5 - 50, 0)

    for limit, height in ((0, depth_with_area(20_000 / 24.65, TAN_30)), (8.5, 8.5)):
        built = build(valley, max_fill=limit, **BRIDGES)
        assert built.bridge_length == pytest.approx(2 * 5 * (50 - height), abs=built.step)
        assert not built.breaches


@pytest.mark.parametrize("seed", range(12))
def test_the_works_are_the_cheapest_of_all_that_are_long_enough(seed):
    random = np.random.default_rng(seed)
    costs = random.exponential(1, (3, 8)) * np.array([[2], [1], [1]])
    costs[1:][random.random((2, 8)) < 0.15] = np.inf
    ends, least = (0.0, *random.uniform(0, 20, 2)), (0, *random.integers(1, 5, 2))

    def total(works):
        runs = [(kind, len([*run])) for kind, run in itertools.groupby(works)]
        if any(length < least[kind] for kind, length in runs):
            return np.inf
        return costs[works, range(8)] @ [5, *[10] * 6, 5] + sum(ends[kind] for kind, _ in runs)

    unused = (0.0,) * 3
    options = Options(
        unused, tuple(map(float, ends)), tuple(10.0 * int(n) for n in least), unused, unused
    )
    works, cost = cheapest_works(costs, 10.0, options)
    assert cost == pytest.approx(total(works))
    assert cost == pytest.approx(min(map(total, itertools.product(range(3), repeat=8))))


def test_a_gully_gets_the_shortest_bridge_allowed():
    for road in (LEVEL, ACROSS):
        built = build(block(-40, 20), road, max_fill=10, shortest_bridge=100, **BRIDGES)
        assert (built.bridge_length, built.breaches) == (100, {})


def test_a_fitted_road_dives_to_give_a_tunnel_its_cover():
    """Over the ridge it cannot climb, and through it at ground level it is too shallow."""
    settings = TUNNELS | {"max_cut": 19, "tunnel_cover": 19, "max_fill": 0.1, "design_speed": 40}
    ridge = block(18)
    assert build(ridge, **settings | {"max_cut": 17}).breaches == {"max_cut": pytest.approx(1)}
    built = build(ridge, ACROSS, **settings | {"max_cut": 6, "max_grade": 3})
    assert (built.tunnel_length, built.breaches) == (200, {})
    assert built.heights[built.works == 2].max() <= -1


@pytest.mark.parametrize(("limit", "height"), [("max_cut", 35), ("max_fill", -35)])
def test_too_high_a_cut_or_fill_is_a_breach_or_else_a_note(limit, height):
    limited, free = build(block(height), **{limit: 20}), build(block(height))
    assert limited.breaches == {limit: 15}
    assert limited.problems[0].facts == {"metres": 15, "height": 35, "at": 220}
    assert limit in limited.problems[0]
    assert (limited.notes, free.breaches) == ([], {})
    assert [note.code for note in free.notes] == [f"no_{limit}"]


def test_a_fitted_profile_keeps_the_limits_even_at_a_price():
    free, limited = (build(block(12), ACROSS, tilted_profile=1, max_fill=x) for x in (0, 2))
    assert (free.heights - free.ground).max() > 3
    assert 1.8 < (limited.heights - limited.ground).max() <= 2
    assert not limited.breaches


@pytest.mark.parametrize("x", [1405, 1500], ids=["at an abutment", "midway"])
def test_a_river_under_a_bridge_or_over_a_tunnel_is_not_paid_for_again(x):
    def with_river(height, price, **settings):
        river = {"kind": "river", "points": [(x, 0), (x, 200)], "cost": price}
        return build(block(height), features=[river], **settings)

    assert with_river(-60, 1e6, **BRIDGES).costs["bridges"] == 5e6
    assert with_river(-60, 7e6, **BRIDGES).costs["bridges"] == 7e6
    assert with_river(-1, 1e5, **BRIDGES).costs["bridges"] == 1e5
    bored = with_river(60, 1e6, **TUNNELS)
    assert (bored.costs["bridges"], len(bored.new_bridges)) == (0, 0)


def test_a_rivers_price_counts_towards_the_bridge_that_spans_it():
    river = {"kind": "river", "points": [(1510, 0), (1510, 200)], "cost": 3e6}
    assert not build(block(-14), **BRIDGES).structures
    built = build(block(-14), features=[river], **BRIDGES)
    ((_, start, stop),) = built.structures
    assert start <= 310 <= stop
    assert built.costs["bridges"] == 3e6


def test_a_road_whose_ends_are_out_of_reach_gets_its_structures_and_its_breach():
    built = build(lambda x, y: 0.2 * x, ACROSS, max_fill=10, **BRIDGES)
    assert built.breaches == {"max_grade": pytest.approx(0.15 * 600)}
    assert [(one.kind, one.start) for one in built.structures] == [("bridge", 0)]


@pytest.mark.parametrize("length", [1, 30, 99, 250])
def test_very_short_roads(length):
    road = Road.through([(1400, 100), (1400 + length, 100)])
    built = build(0.0, road.points, road_class="highway")
    assert sum(built.costs.values()) == pytest.approx(length * 13 * 135 * 1.15)
