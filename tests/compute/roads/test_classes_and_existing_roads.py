"""Road classes, roads that exist, and the costs that earlier releases gave."""

import re
from dataclasses import replace

import numpy as np
import pytest
import shapely

from ecoleeway import InputError, road_search, road_value
from ecoleeway.models.roads.priced_features import Features
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Road
from ecoleeway.models.roads.settings import ROAD_CLASSES
from tests.compute.roads.builders import BARRIER, CLEAR, PRIMARY, assess, made_up
from tests.compute.roads.geometry.steadiness import build
from tests.conftest import ROOT

QUICK = {"paths": 200, "queries": 16}
# As release 0.1 gave them.
RELEASED = [("koala", 62_065_698.48), ("mine", 43_916_588.77)]


@pytest.mark.parametrize(("example", "cost"), RELEASED)
def test_a_scenario_with_no_class_keeps_its_released_cost(example, cost):
    assert sum(build(load_scenario(example)).costs.values()) == pytest.approx(cost, rel=1e-9)


def test_a_forest_road_on_easy_ground_costs_tens_of_thousands_a_km():
    built = build(load_scenario("koala", {"road_class": "forest"}))
    assert not built.breaches
    assert 20_000 < sum(built.costs.values()) / built.length * 1000 < 60_000


@pytest.mark.parametrize("name", ["highway", "haul", "forest"])
def test_a_class_sets_its_table_however_it_is_given_and_is_stored(name):
    document = load_scenario("koala").to_document()
    for scenario in (
        load_scenario("koala", {"road_class": name}),
        load_scenario(document, {"road_class": name}),
        load_scenario(document | {"settings": {"road_class": name}}),
        load_scenario("koala", {"road_class": "haul"}).with_settings({"road_class": name}),
    ):
        assert scenario.settings.items() >= {"road_class": name, **ROAD_CLASSES[name]}.items()
        assert load_scenario(scenario.to_document()).settings == scenario.settings
        plain = scenario.with_settings({"road_class": "none"}).settings
        assert all(plain[key] == document["settings"][key] for key in ROAD_CLASSES[name])


def test_settings_take_the_place_of_a_classs():
    scenario = load_scenario("koala", {"road_class": "forest", "max_grade": 5, "bridges": False})
    for kept in (scenario, load_scenario(scenario.to_document()), scenario.with_settings({})):
        assert [kept.settings[key] for key in ("max_grade", "bridges", "road_width")] == [5, 0, 5]
    mine = load_scenario("mine", {"road_class": "forest", "land_cost": 2})
    assert [mine.settings[key] for key in ("max_grade", "land_cost", "road_width")] == [10, 2, 5]
    (note,) = (note for note in mine.notes if note.code == "class_overridden")
    assert "design_speed = 50.0, max_grade = 10.0." in note


@pytest.mark.parametrize("name", ["forrest", 3, ["haul"]])
def test_an_unknown_class_is_refused(name):
    with pytest.raises(InputError, match="road class"):
        load_scenario("koala", {"road_class": name})


def test_the_results_keys_balance():
    found = road_value("mine", settings=QUICK | {"road_class": "forest"}).to_dict()
    reused = (found["cut_m3"] - found["waste_m3"]) * (1 - 0.15)
    assert reused + found["borrow_m3"] == pytest.approx(found["fill_m3"])
    assert found["costs"]["fill"] == pytest.approx(8 * found["borrow_m3"])
    spans = sum(one["stop"] - one["start"] for one in found["structures"])
    assert spans == pytest.approx(found["bridge_m"] + found["tunnel_m"])
    assert spans > 0


def existing(**settings):
    """Too steep, too tight, and across a barrier and a priced river."""
    scenario = made_up(
        lambda x, y: 30 * np.sin(x / 100) + 0.3 * y,
        lambda x, y: np.select([np.abs(x - 800) < 30, x > 2000], [BARRIER, PRIMARY], CLEAR),
        road=[(100, 500), (1200, 500), (1210, 505), (1300, 1500), (1500, 900), (2900, 1000)],
        already_built=1,
        **settings,
    )
    river = {"kind": "river", "points": [(500, 0), (500, 2000)], "cost": 1e6}
    return replace(scenario, features=Features.from_tables([river]))


@pytest.mark.parametrize("road_class", ["none", "highway"])
def test_an_existing_road_lies_as_it_is_and_pays_only_its_upgrade(road_class):
    scenario = existing(road_class=road_class, upgrade_cost=30, contingency=10)
    built = build(scenario)
    assert sum(built.costs.values()) == pytest.approx(33 * built.length)
    assert (built.cut_volume, built.fill_volume, built.breaches) == (0, 0, {})
    assert (built.structures, len(built.new_bridges)) == ((), 0)
    np.testing.assert_array_equal(built.heights, built.ground)
    drawn = shapely.LineString(scenario.road.points)
    assert shapely.distance(drawn, shapely.points(built.vertices)).max() <= 5.01
    assert built.length == pytest.approx(drawn.length, rel=0.01)


def test_an_existing_roads_curves_keep_near_any_line():
    random, scenario = np.random.default_rng(0), made_up(already_built=1)
    for _ in range(60):
        legs = 10 ** random.uniform(0.5, 2.3, 5) * np.exp(1j * random.normal(0, 1, 5).cumsum())
        places = 1500 + 1000j + np.r_[0, legs.cumsum()]
        points = np.column_stack([places.real, places.imag])
        built = build(replace(scenario, road=Road(points)))
        assert (
            shapely.distance(shapely.LineString(points), shapely.points(built.vertices)).max() < 5.1
        )
        assert np.abs(built.position(built.plan.point_chainage)[:, :2] - points).max() < 15


def test_an_existing_roads_own_heights_show_its_viaducts_which_are_not_paid_for():
    road = [(500, 1000, 40), (2500, 1000, 40)]
    found = assess(made_up(cover=PRIMARY, road=road, road_class="highway", already_built=1))
    assert (found.built.bridge_length, found.construction_cost, found.deaths) == (2000, 0, 0)


def test_a_budget_fences_an_existing_road_where_the_animals_are():
    bare, fenced = assess(existing()), assess(existing(mitigation_budget=1e5))
    assert bare.construction_cost == 0
    assert fenced.construction_cost == pytest.approx(1e5, rel=0.05)
    assert fenced.built.position(np.ravel(fenced.mitigation.fences))[:, 0].min() > 2000
    assert fenced.deaths < 0.7 * bare.deaths


def test_a_search_refuses_a_road_that_exists():
    with pytest.raises(InputError, match="already_built"):
        road_search("koala", settings={"already_built": 1})


def test_the_manuals_table_of_classes_is_the_products():
    page = (ROOT / "docs/reference/road-settings.md").read_text("utf-8")
    listed = {name: {"footprint": 1, "tilted_profile": 1} for name in ("highway", "haul", "forest")}
    for names, _, *cells in (row.split("|")[1:-1] for row in re.findall(r"\| `.*", page)[1:]):
        keys = re.findall(r"`(\w+)`", names)
        keys = [f"cut_cost_{band}" for band in range(1, 7)] if " to " in names else keys
        for table, cell in zip(listed.values(), cells, strict=True):
            table.update(zip(keys, map(float, cell.replace(",", "").split(";")), strict=False))
    assert listed | {"none": {}} == ROAD_CLASSES
