"""Rivers, existing roads and zones as people keep them."""

import numpy as np
import pytest

from ecoleeway import InputError
from ecoleeway.models.documents import parse_document, write_document
from ecoleeway.models.roads.reader import load_scenario, with_features
from tests.models.roads.gis_files import (
    FEET,
    LONLAT,
    ROAD,
    SOUTH,
    UTM,
    WEST,
    codes_of,
    load,
    move,
    refused,
    shapely,
    write_features,
)

RIVER = np.array([(WEST + 900, SOUTH + 100), (WEST + 800, SOUTH + 1900)])
FARM = shapely.box(WEST + 2000, SOUTH + 1600, WEST + 2800, SOUTH + 2000)
SHAPES, KINDS, COSTS = [RIVER, ROAD[1:3], FARM], ["river", "road", "zone"], [5e5, 30, 8]
NONE = float("nan")


def assert_all_three(scenario):
    (river,), (road,), (zone,) = (
        getattr(scenario.features, k) for k in ("rivers", "roads", "zones")
    )
    assert [river.bridge_cost, road.upgrade_cost, zone.land_cost] == pytest.approx(COSTS)
    np.testing.assert_allclose(river.line[[0, -1]], RIVER, rtol=0, atol=0.01)
    np.testing.assert_allclose(road.line[[0, -1]], ROAD[1:3], rtol=0, atol=0.01)
    assert shapely.Polygon(zone.area[0]).symmetric_difference(FARM).area < 10


@pytest.mark.parametrize(
    ("name", "crs", "fields"),
    [
        ("f.gpkg", FEET, {"kind": KINDS, "cost": COSTS, "total_cost": [1, 2, 3]}),
        ("f.geojson", LONLAT, {"TYPE": ["Creek", "State highway", "Farm"], "Price": COSTS}),
        (
            "f.kml",
            LONLAT,
            {"Name": ["Mill Creek", "Old Road", "Farm"], "cost": ["$5e5", "30", "8"]},
        ),
        (
            "f.gpkg",
            UTM,
            {"waterway": ["x", None, None], "highway": [None, "y", None], "cost": COSTS},
        ),
        (
            "f.gpkg",
            UTM,
            {
                "Kind": ["STREAM", "existing_road", None],
                "bridge_cos": [5e5, 0, 0],
                "Cost ($/km)": [NONE, 3e4, NONE],
                "landCostPerHa": [0, 0, 8e4],
            },
        ),
    ],
)
def test_every_form_gives_the_same_features(clean, tmp_path, name, crs, fields):
    assert_all_three(load(clean, features=write_features(tmp_path / name, SHAPES, crs, **fields)))


def test_layers_give_the_kinds_and_the_proposed_road_is_not_an_existing_one(clean, tmp_path):
    path = write_features(tmp_path / "project.gpkg", [ROAD], layer="road", name=["New road"])
    for layer, shape, cost in zip(("Streams", "tracks", "farms"), SHAPES, COSTS, strict=True):
        write_features(path, [shape], layer=layer, cost=[cost])
    scenario = load(clean, features=path)
    assert_all_three(scenario)
    assert "layers_not_priced" in codes_of(scenario)


@pytest.mark.parametrize(
    ("shape", "fields", "cause"),
    [
        (RIVER, {"cost": 1}, "feature 1: Nothing says whether"),
        (RIVER, {"name": "Creek Road", "cost": 1}, "Nothing says whether"),
        (RIVER, {"kind": "railway", "cost": 1}, "'railway' does not say"),
        (RIVER, {"kind": "zone", "cost": 1}, "must be a polygon"),
        (FARM, {"kind": "river", "cost": 1}, "must be a line"),
        (RIVER, {"kind": "river"}, "has no cost"),
        (RIVER, {"kind": "river", "cost": "1,500"}, "'1,500'"),
        (RIVER, {"kind": "river", "cost": -5}, "cost"),
        (RIVER, {"kind": "road", "cost_m": 2}, "unit of 'cost_m'"),
        (RIVER, {"kind": "road", "total_cost": 2}, "unit of 'total_cost'"),
        (RIVER, {"kind": "road", "price": 2, "upgrade_cost": 3}, "each of 'price', 'upgrade_cost'"),
    ],
)
def test_what_is_ambiguous_is_refused(clean, tmp_path, shape, fields, cause):
    path = write_features(tmp_path / "f.geojson", [shape], **{k: [v] for k, v in fields.items()})
    assert cause in refused("bad_feature", clean, features=path)


def test_degrees_are_not_taken_as_an_examples_metres(tmp_path):
    (path := tmp_path / "rivers.geojson").write_text(
        '{"type": "Feature", "properties": {"cost": 1},'
        '"geometry": {"type": "LineString", "coordinates": [[10, 50], [10.1, 50.1]]}}'
    )
    refused("degrees_on_local_terrain", {}, features=path)


def test_features_are_stored_and_count_once_in_a_scenarios_identity(clean, tmp_path):
    path = write_features(tmp_path / "f.gpkg", SHAPES, LONLAT, kind=KINDS, cost=COSTS)
    bare = load(clean)
    scenario = with_features(bare, path)
    again = load_scenario(parse_document(write_document(scenario.to_document())))
    assert again == scenario != bare and "features" not in bare.to_document()
    assert with_features(scenario, path).identity() == scenario.identity() != bare.identity()

    dearer = write_features(tmp_path / "g.gpkg", [RIVER], LONLAT, kind=["river"], cost=[7e5])
    changed = with_features(scenario, dearer)
    assert [river.bridge_cost for river in changed.features.rivers] == [7e5]
    assert changed.identity() != scenario.identity()
    assert scenario.without_places().identity() == bare.identity()


def test_typed_features_may_be_in_another_crs_and_a_stray_one_is_named(clean):
    outlines = [RIVER, ROAD[1:3], shapely.get_coordinates(FARM)]
    tables = [
        {"kind": kind, "cost": cost, "crs": LONLAT, "points": move(rows, UTM, LONLAT).tolist()}
        for kind, cost, rows in zip(KINDS, COSTS, outlines, strict=True)
    ]
    tables.append(tables[0] | {"points": [[0, 0], [1, 1]]})
    scenario = load_scenario(load(clean).to_document() | {"features": tables})
    assert_all_three(scenario)
    assert [n.facts for n in scenario.notes if n.code == "feature_outside"] == [{"number": 4}]


@pytest.mark.parametrize(
    "part", [{"features": [{"file": "../f.gpkg"}]}, {"roadkill": {"file": "../k"}}]
)
def test_an_uploaded_scenario_names_only_its_own_files(tmp_path, part):
    with pytest.raises(InputError) as caught:
        load_scenario(load_scenario("koala").to_document() | part, confined_to=tmp_path)
    assert caught.value.code == "file_not_uploaded"


def test_what_lay_on_an_example_goes_when_its_terrain_is_replaced(clean):
    river = {"kind": "river", "cost": 1, "points": [[0, 0], [900, 900]]}
    placed = {"features": [river], "roadkill": {"points": [[400, 400]]}}
    document = load_scenario("koala").to_document() | placed
    kept, replaced = load_scenario(document), load_scenario(document, **clean)
    assert kept.features and kept.roadkill and not (replaced.features or replaced.roadkill)
