"""Rivers, existing roads and zones, against closed forms and Shapely, and in the search."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import shapely

from ecoleeway import InputError, Progress
from ecoleeway.compute.roads.geometry.construction import Builder
from ecoleeway.compute.roads.search.genetic import Search
from ecoleeway.compute.roads.site import Site
from ecoleeway.models.roads.priced_features import Features
from ecoleeway.models.roads.road import Road
from ecoleeway.models.roads.settings import CONSTRUCTION
from tests.compute.roads.builders import made_up
from tests.compute.roads.search.test_search import ENDS, QUICK

ACROSS = [(500, 1000), (2500, 1000)]
NEW_METRE = 15 * 650


def river(points, cost=1e6):
    return {"kind": "river", "points": points, "cost": cost}


def existing(points, **more):
    return {"kind": "road", "points": points, **more}


def zone(west, south, east, north, cost, **more):
    corners = [(west, south), (west, north), (east, north), (east, south)]
    return {"kind": "zone", "points": corners, "cost": cost, **more}


def builder_on(site, features):
    standards = {quantity.name: site.scenario.settings[quantity.name] for quantity in CONSTRUCTION}
    return Builder(site.scenario.landscape, site.habitat.classes, (), features, **standards)


def build(*tables, road=ACROSS, heights=0.0):
    site = Site(made_up(heights, cell=50))
    return builder_on(site, Features.from_tables(tables)).build(Road.through(road))


@pytest.mark.parametrize(
    ("lines", "bridges"),
    [
        ([[(1234.5, 0), (1300, 2000)]], 1),
        ([[(1500, 0), (1500, 1000), (1500, 1000), (1500, 2000)]], 1),
        ([[(1500, 0), (1500, 1000)], [(1500, 2000), (1500, 1000)]], 1),
        ([[(1400, 0), (1400, 1000), (1600, 1000), (1600, 2000)]], 1),
        ([[(1502, 0), (1503, 1010), (1504, 990), (1505, 2000)]], 3),
        ([[(1500, 0), (1500, 999.9)]], 0),
        ([[(-1e6, -1e6), (1e6, 1e6)]], 1),
        ([[(9000, 0), (9000, 2000)]], 0),
    ],
    ids=["slant", "vertex", "joint", "alongside", "meander", "short", "vast", "off the map"],
)
def test_each_crossing_of_a_river_costs_one_bridge(lines, bridges):
    built = build(*map(river, lines))
    assert len(built.new_bridges) == bridges
    assert sum(built.costs.values()) == pytest.approx(1.05 * (2000 * NEW_METRE + bridges * 1e6))


def test_a_bridge_is_placed_along_the_road():
    assert build(river([(1234, 0), (1234, 2000)])).new_bridges == pytest.approx([734], abs=10)


def test_an_existing_road_costs_only_its_upgrade():
    built = build(existing([(1003, 1015), (1400, 1015), (1777, 1015)], cost=300))
    assert built.reused_length == pytest.approx(774)
    assert sum(built.costs.values()) == pytest.approx(1.05 * (1226 * NEW_METRE + 774 * 300))


@pytest.mark.parametrize(
    ("tables", "metres"),
    [
        ([existing([(0, 1021), (3000, 1021)])], 0),
        ([existing([(0, 1021), (3000, 1021)], reach=30)], 2000),
        ([existing([(1500, 0), (1500, 2000)])], 0),
        ([existing([(300, 650), (2700, 1350)])], 40 / (7 / 25)),
        ([existing([(0, 995), (3000, 995)]), existing([(3000, 1005), (0, 1005)])], 2000),
    ],
    ids=["too far", "wider reach", "crossed", "shallow angle", "two carriageways"],
)
def test_a_road_is_reused_where_it_is_near_and_runs_the_same_way(tables, metres):
    assert build(*tables).reused_length == pytest.approx(metres, abs=1e-3)


def test_only_a_road_that_crosses_a_river_has_a_bridge_already():
    water = river([(1500, 0), (1500, 2000)])
    assert sum(build(water, existing(ACROSS)).costs.values()) == pytest.approx(0, abs=1)
    assert build(water, existing([(1505, 0), (1505, 2000)])).costs["bridges"] == 1e6
    assert build(water, existing([(0, 1100), (3000, 1100)])).costs["bridges"] == 1e6


def test_an_existing_road_has_its_bench_but_no_free_embankment():
    everywhere = existing([(0, 1000), (3000, 1000)])
    on_a_hillside = build(everywhere, heights=lambda x, y: 0.2 * y)
    assert sum(on_a_hillside.costs.values()) == pytest.approx(0, abs=1)
    raised = [(*point, 3) for point in ACROSS]
    fill = 2000 * (15 * 3 + 9 * np.sqrt(3))
    assert build(everywhere, road=raised).costs["fill"] == pytest.approx(24.65 * fill)


def test_a_zone_prices_the_land_inside_it_and_the_dearest_counts():
    hole = [(1100, 900), (1110, 900), (1110, 1100), (1100, 1100)]
    built = build(
        zone(1000, 0, 1503, 2000, 900, holes=[hole]),
        zone(1400, 500, 1800, 1500, 700),
        zone(1450, 500, 1460, 1500, 600),
        zone(2400, 500, 9000, 1500, 0),
    )
    assert built.costs["land"] == pytest.approx(15 * (493 * 900 + 297 * 700 + 1110 * 500))


def test_a_road_on_the_border_of_two_zones_pays_once_and_an_existing_one_not_at_all():
    halves = zone(0, 0, 3000, 1000, 900), zone(0, 1000, 3000, 2000, 900)
    assert build(*halves).costs["land"] == pytest.approx(15 * 2000 * 900)
    built = build(*halves, existing([(1500, 1000), (3000, 1000)]))
    assert built.costs["land"] == pytest.approx(15 * 1000 * 900)


def test_a_zone_that_crosses_itself_keeps_both_halves():
    bow_tie = [(1000, 500), (2000, 1500), (2000, 500), (1000, 1500)]
    built = build(
        {"kind": "zone", "points": bow_tie, "cost": 600}, road=[(500, 1250), (2500, 1250)]
    )
    assert built.costs["land"] == pytest.approx(15 * (1500 * 500 + 500 * 600))


def scattered(random):
    """Two rivers, an existing road and two zones that may overlap."""
    lines = random.uniform(-200, (3200, 2200), (5, 8, 2))
    hulls = (shapely.MultiPoint(line).convex_hull.exterior.coords for line in lines[3:])
    zones = zip(hulls, (800, 2000), strict=True)
    tables = [river(lines[0], 1e6), river(lines[1], 1e3), existing(lines[2], cost=50)]
    return tables + [{"kind": "zone", "points": list(ring), "cost": cost} for ring, cost in zones]


@pytest.mark.parametrize("seed", range(3))
def test_bridges_and_land_agree_with_shapely(seed):
    random = np.random.default_rng(seed)
    first, second, _, *zones = scattered(random)
    builder = builder_on(Site(made_up(cell=100)), Features.from_tables([first, second, *zones]))
    cheap, dear = (shapely.Polygon(table["points"]) for table in zones)
    for _ in range(5):
        built = builder.build(Road(random.uniform(0, (3000, 2000), (5, 2))))
        segments = shapely.linestrings(np.stack([built.vertices[:-1], built.vertices[1:]], axis=1))
        bridges = 0
        for table in (first, second):
            meetings = shapely.intersection(segments, shapely.LineString(table["points"]))
            bridges += table["cost"] * shapely.get_num_coordinates(meetings).sum()
        assert built.costs["bridges"] == bridges
        inside = [shapely.length(shapely.intersection(segments, a)) for a in (cheap - dear, dear)]
        land = 500 * built.length + 300 * inside[0].sum() + 1500 * inside[1].sum()
        assert built.costs["land"] == pytest.approx(15 * land, rel=1e-7)


@pytest.mark.parametrize(("cell", "shift"), [(10, (0, 0)), (250, (0, 0)), (50, (512345.6, 7e6))])
def test_a_finer_grid_or_a_shifted_map_changes_no_cost(cell, shift):
    tables = scattered(np.random.default_rng(4))
    points = np.clip(np.array(tables[2]["points"][:4]), 100, (2900, 1900))
    reference = build(*tables, road=points)
    assert min(reference.costs["bridges"], reference.costs["upgrade"]) > 0

    scenario = made_up(cell=cell)
    grid = scenario.landscape.grid._replace(west=float(shift[0]), north=2000.0 + shift[1])
    site = Site(replace(scenario, landscape=replace(scenario.landscape, grid=grid)))
    moved = [
        table | {key: np.add(table[key], shift) for key in ("points", "holes") if key in table}
        for table in tables
    ]
    builder = builder_on(site, Features.from_tables(moved))
    assert builder.build(Road(points + shift)).costs == pytest.approx(reference.costs, rel=1e-6)


def searched(*tables, **settings):
    """The best road found, the least-cost baseline and the straight line, as built."""
    scenario = made_up(road=ENDS, **QUICK | {"generations": 6} | settings)
    search = Search(replace(scenario, features=Features.from_tables(tables)), "cpu")
    search.run(Progress())
    result = search.finish(Progress())
    values = result.roads[0], result.baselines["least_cost"], result.baselines["straight"]
    return [value.assessment.built for value in values]


@pytest.mark.parametrize(("cost", "bridges"), [(5e7, 0), (1e5, 1)])
def test_the_search_and_the_baseline_go_round_a_river_if_its_bridge_is_dear(cost, bridges):
    *found, straight = searched(river([(1500, -10), (1500, 1500)], cost))
    assert len(straight.new_bridges) == 1
    shortest = 2600 if bridges else 2 * np.hypot(1300, 500)
    for built in found:
        assert len(built.new_bridges) == bridges
        assert shortest - 1e-6 <= built.length < 1.05 * shortest


def test_the_search_and_the_baseline_cross_where_a_bridge_is_cheap():
    reaches = [(-10, 1300, 5e7), (1300, 1400, 1e5), (1400, 2010, 5e7)]
    *found, _ = searched(*(river([(1500, a), (1500, b)], cost) for a, b, cost in reaches))
    assert [built.costs["bridges"] for built in found] == [1e5, 1e5]


def test_the_search_and_the_baseline_follow_an_existing_road_over_its_bridge():
    old = [ENDS[0], (1000, 1430), (1900, 1510), ENDS[1]]
    water = river([(1500, -10), (1500, 2010)], 2e7)
    *found, straight = searched(existing(old, cost=500), water)
    assert straight.reused_length < 100
    for built in found:
        assert built.reused_length > 0.95 * built.length
        assert built.costs["bridges"] == 0


def test_the_search_and_the_baseline_go_round_dear_land():
    *found, _ = searched(zone(1200, 700, 1800, 1400, 20_000))
    for built in found:
        assert built.costs["land"] == pytest.approx(15 * 500 * built.length, rel=0.01)
        assert built.length < 1.05 * (600 + 2 * np.hypot(1000, 300))


def test_features_are_stored_as_plain_tables():
    tables = [
        river(ACROSS),
        existing(ACROSS, reach=8),
        zone(0, 0, 9, 9, 5, holes=[[*ENDS, (1, 1)]]),
    ]
    stored = json.loads(json.dumps(Features.from_tables(tables).to_tables()))
    assert Features.from_tables(stored).to_tables() == stored
    assert [table["cost"] for table in stored] == [1e6, 0, 5]
    assert (stored[1]["reach"], len(stored[2]["holes"])) == (8, 1)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"kind": "rivers", "points": ACROSS}, "river"),
        ({"kind": "river", "points": ACROSS}, r"Feature 1, a river, has no cost.*in \$"),
        (river(ACROSS, -5), "cost must be between"),
        (river(ACROSS, float("nan")), "cost"),
        (river([(1, 1), (1, 1)]), "two different points"),
        (river([(1, 1), (2, "x")]), "Feature 1"),
        (river(ACROSS) | {"reach": 5}, "reach"),
        (existing(ACROSS, reach=0), "reach must be between"),
    ],
)
def test_a_bad_feature_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        Features.from_tables([table])


def test_building_without_features_needs_no_gis_library():
    code = "import sys, ecoleeway.compute.roads.search.routes; sys.exit('shapely' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
