"""Sharp corners stay near their points, and a note says where the road does not."""

import math

import numpy as np
import pytest
import shapely

from ecoleeway import InputError
from ecoleeway.compute.roads.site import Site
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Road
from tests.compute.roads.builders import made_up

DESIGN_RADIUS = (100 / 3.6) ** 2 / (9.8 * (0.08 + 0.15 - 0.05 * 20 / 30))
RIGHT_ANGLE_CUT = DESIGN_RADIUS * (math.sqrt(2) - 1)
OUT_AND_BACK = [(1000, 3000), (4000, 3000), (1000, 3000)]


def plain(**settings):
    return Site(made_up(size=(6000, 6000), cell=100, **settings))


def build(points, **settings):
    return plain(**settings).builder.build(Road.through(points))


def corner(degrees):
    """Two legs of 2 km, with this turn between them."""
    turn = math.radians(degrees)
    return [
        (1000, 3000),
        (3000, 3000),
        (3000 + 2000 * math.cos(turn), 3000 + 2000 * math.sin(turn)),
    ]


def facts_by_point(built, code):
    places = [
        place for note in built.notes if note.code == code for place in note.facts["places"][0]
    ]
    return {place.facts["point"]: place.facts for place in places if "point" in place.facts}


def apart(built, points):
    lines = shapely.LineString(built.vertices), shapely.LineString(points)
    return shapely.hausdorff_distance(*shapely.segmentize(lines, 20))


@pytest.mark.parametrize(
    "points",
    [
        [[1400, 400], [2000, 4000], [2600, 400]],
        [[400, 400], [3000, 600], [400, 800], [3000, 1000]],
        [[400, 400], [4000, 4000], [600, 400]],
    ],
)
def test_a_hairpin_is_built_where_it_was_drawn(points):
    built = Site(load_scenario("koala")).builder.build(Road.through(points))
    assert built.length == pytest.approx(shapely.LineString(points).length, rel=0.02)
    assert apart(built, points) <= 50
    assert built.tightest_radius == pytest.approx(50)
    assert not built.breaches
    assert [note.code for note in built.notes] == ["sharp_bends"]
    assert list(facts_by_point(built, "sharp_bends")) == list(range(2, len(points)))


@pytest.mark.parametrize("degrees", [120, -120])
def test_a_sharp_corner_gets_a_tighter_and_slower_circle(degrees):
    """At 120°, a curve passes as far from its point as its radius."""
    radius = RIGHT_ANGLE_CUT * 60 / 90
    built = build(corner(degrees))
    assert built.tightest_radius == pytest.approx(radius)
    assert built.length == pytest.approx(4000 - 2 * math.sqrt(3) * radius + math.tau / 3 * radius)
    assert built.speed.min() == pytest.approx(3.6 * math.sqrt(radius * 9.8 * 0.23), rel=1e-3)
    assert facts_by_point(built, "road_strays")[2]["metres"] == pytest.approx(radius, abs=0.5)


def test_a_road_that_doubles_back_turns_round_a_circle_and_pays_for_the_time():
    free_fuel = {"fuel_price": 0, "small_share": 0, "medium_share": 0, "large_share": 1}
    road = plain(**free_fuel).assess(Road.through(OUT_AND_BACK))
    to_centre = 3000 - 40 - 50
    straights = 2 * math.sqrt(to_centre**2 - 50**2)
    arc = 50 * (math.pi + 2 * math.asin(50 / to_centre))
    assert road.built.length == pytest.approx(straights + arc)
    speed = road.built.speed.min()
    grip = 0.08 + np.interp(speed, (40, 55), (0.21, 0.15))
    assert (speed / 3.6) ** 2 == pytest.approx(50 * 9.8 * grip, rel=1e-3)
    hours = 15 / 100 - road.unit_profit / 6570 / 35.28
    least = (straights / 100 + arc / speed) / 1000
    assert least <= hours <= least + 2 * 0.02 * (1 / speed - 1 / 100), "whole segments are slowed"


def test_a_hairpins_height_is_that_of_its_apex():
    built = build([(1000, 3000, 0), (4000, 3000, 30), (2500, 3100, 0)])
    peak = built.position(built.plan.point_chainage[1:2])[0]
    assert math.dist(peak[:2], (4000, 3000)) == pytest.approx(40, abs=1)
    assert peak[2] == pytest.approx(30, abs=1)


def test_a_gentle_bend_has_no_note_and_a_right_angle_says_how_far_it_is_cut():
    assert build(corner(50)).notes == []
    (note,) = build(corner(90)).notes
    assert "more than 50 m from the line drawn: by 166 m at point 2. It is 3.83 km" in note


def test_a_note_names_the_worst_points_and_counts_the_rest():
    stairs = [(900 * ((step + 1) // 2), 900 * (step // 2)) for step in range(9)]
    (note,) = build(stairs).notes
    assert note.count("166 m") == 4 and "and at 3 more" in note


def test_the_length_has_no_jump_as_a_corner_sharpens():
    builder = plain().builder
    turns = np.arange(80, 180.1, 0.25)
    lengths = [builder.build(Road.through(corner(turn))).length for turn in turns]
    assert np.abs(np.diff(lengths)).max() < 2


def test_a_hairpin_with_no_room_to_widen_is_infeasible_and_stays_on_the_map():
    built = build([(1000, 10), (4000, 10), (1000, 30)])
    assert list(built.breaches) == ["min_radius"]
    assert built.vertices.min() >= 10 - 1e-9 and built.length > 5900


def test_a_tight_curve_leaves_its_neighbour_the_room_that_it_does_not_need():
    """The sharp corner takes 191 m of a leg of 600 m, and the right angle its full 400 m."""
    *legs, _ = corner(120)
    bend = np.add(legs[1], (-300, 300 * math.sqrt(3)))
    built = build([*legs, bend, bend + np.array([500 * math.sqrt(3), 500])])
    strays = facts_by_point(built, "road_strays")
    assert strays[3]["metres"] == pytest.approx(RIGHT_ANGLE_CUT, abs=0.5)


@pytest.mark.parametrize(
    "settings", [{}, {"design_speed": 40, "min_radius": 0}, {"min_radius": 300}], ids=str
)
def test_any_road_stays_near_its_line_or_says_by_how_much_it_does_not(settings):
    builder, random, noted = plain(**settings).builder, np.random.default_rng(17), 0
    for _ in range(60):
        span = random.choice([200, 1000, 3000])
        points = 3000 + random.uniform(-span, span, (random.integers(3, 8), 2))
        built = builder.build(Road(points))
        stated = [facts["metres"] for facts in facts_by_point(built, "road_strays").values()]
        noted += bool(stated)
        assert apart(built, points) <= max([50, *stated]) + 1
        assert max([0, *stated]) <= RIGHT_ANGLE_CUT + 2 * settings.get("min_radius", 50)
        assert np.hypot(*np.diff(built.vertices, axis=0).T).max() <= built.step + 1e-6
        backwards = builder.build(Road(points[::-1].copy()))
        assert backwards.length == pytest.approx(built.length, rel=1e-4)
    assert noted < 60 and (noted or "design_speed" in settings)


def test_a_search_gets_no_road_that_differs_when_it_is_valued_or_that_leaves_its_points():
    builder, random, feasible = plain().builder, np.random.default_rng(3), 0
    assert "min_radius" in builder.build(Road.through(OUT_AND_BACK), strictly=True).breaches
    for _ in range(100):
        road = Road(random.uniform(0, 6000, (4, 2)))
        if not (candidate := builder.build(road, strictly=True)).breaches:
            feasible += 1
            np.testing.assert_array_equal(candidate.vertices, builder.build(road).vertices)
            hull = shapely.MultiPoint(road.points).convex_hull.buffer(1e-6)
            assert hull.contains(shapely.LineString(candidate.vertices))
    assert feasible > 10


@pytest.mark.parametrize("height", [1e30, -1e300, 2e5])
def test_a_height_that_no_land_has_is_refused_by_its_point(height):
    with pytest.raises(InputError, match="point 2 has a height"):
        build([(1000, 3000, 0), (2000, 3000, height), (3000, 3000, 0)])
