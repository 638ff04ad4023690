"""Which lines of a file are the road, whether their heights are real, and where areas lie."""

import json

import numpy as np
import pytest

from ecoleeway.models.roads.reader import load_alternatives, load_scenario
from ecoleeway.models.roads.reading.placing import LINES, POINTS, read_features
from tests.compute.roads.builders import assess
from tests.models.roads.gis_files import (
    LONLAT,
    ROAD,
    SOUTH,
    UTM,
    WEST,
    cells_of,
    codes_of,
    geopandas,
    height,
    load,
    move,
    refused,
    shapely,
    write_cells,
    write_features,
)

IN_DEGREES = move(ROAD, UTM, LONLAT)
RAISED = height(*ROAD.T) + 1
OTHER = np.array([ROAD[0], ROAD[0] + (1500, -200), ROAD[-1]])
THIRD = np.array([ROAD[0], ROAD[0] + (200, 1900), ROAD[-1]])


@pytest.fixture(scope="module")
def lowland(clean, tmp_path_factory):
    """So low that a wrong reading of a height is still near the ground."""
    path = tmp_path_factory.mktemp("low") / "t.tif"
    return clean | {"terrain": write_cells(path, low(cells_of(height)))}


def low(heights):
    return (heights - 900) / 8


def kml(path, heights, mode, track=False):
    rows = np.column_stack([IN_DEGREES, np.broadcast_to(heights, len(ROAD))]).tolist()
    mode = f"<altitudeMode>{mode}</altitudeMode>" * bool(mode)
    if track:
        places = "".join("<gx:coord>{} {} {}</gx:coord>".format(*row) for row in rows)
        line = f"<gx:MultiTrack>{mode}<gx:Track>{places}</gx:Track></gx:MultiTrack>"
    else:
        places = " ".join("{},{},{}".format(*row) for row in rows)
        line = f"<LineString>{mode}<coordinates>{places}</coordinates></LineString>"
    path.write_text(f'<kml xmlns:gx="g"><Placemark>{line}</Placemark></kml>')
    return path


def geojson(path, *more):
    positions = [[*place, *rest] for place, rest in zip(IN_DEGREES.tolist(), more, strict=True)]
    path.write_text(json.dumps({"type": "LineString", "coordinates": positions}))
    return path


@pytest.mark.parametrize("track", [False, True])
@pytest.mark.parametrize("mode", ["", "clampToGround", "relativeToGround", "absolute"])
def test_kml_heights_count_only_if_absolute(clean, tmp_path, mode, track):
    scenario = load(clean, road=kml(tmp_path / "r.kml", RAISED, mode, track))
    expected = np.column_stack([ROAD, RAISED]) if mode == "absolute" else ROAD
    np.testing.assert_allclose(scenario.road.coordinates, expected, atol=1e-3)
    assert codes_of(scenario) == ["relative_heights"] * (mode == "relativeToGround")


@pytest.mark.parametrize("odd", [[0], [-9999], [1e30], [None], []])
def test_one_missing_height_is_named_and_a_profile_is_fitted(lowland, tmp_path, odd):
    heights = [[z] for z in low(RAISED)]
    scenario = load(lowland, road=geojson(tmp_path / "r.json", heights[0], odd, *heights[2:]))
    (note,) = scenario.notes
    assert (scenario.road.heights, note.code, note.facts["point"]) == (None, "height_missing", 2)


@pytest.mark.parametrize("odd", [0, 1e30])
def test_so_is_one_that_was_typed(clean, odd):
    scenario = load(clean, road=np.column_stack([ROAD, [*RAISED[:3], odd]]))
    assert (scenario.road.heights, codes_of(scenario)) == (None, ["height_missing"])


def test_a_zero_by_the_sea_is_a_height(clean, tmp_path):
    beach = write_cells(tmp_path / "t.tif", cells_of(lambda x, y: (x - WEST) / 500))
    road = geojson(tmp_path / "r.json", [0], [2], [4], [5])
    assert load(clean, terrain=beach, road=road).road.heights.tolist() == [0, 2, 4, 5]


@pytest.mark.parametrize(
    "heights", [low(RAISED) / 0.3048, np.ones(4)], ids=["feet", "above ground"]
)
def test_heights_of_another_kind_are_told_on_low_land(lowland, tmp_path, heights):
    scenario = load(lowland, road=geojson(tmp_path / "r.json", *heights[:, None].tolist()))
    assert (scenario.road.heights, codes_of(scenario)) == (None, ["heights_left_out"])


def test_heights_in_the_unit_of_their_crs_and_with_a_fourth_number(clean, tmp_path):
    road = write_features(tmp_path / "r.gpkg", [np.column_stack([ROAD, RAISED / 0.3048])])
    np.testing.assert_allclose(load(clean, road=road, road_crs=f"{UTM}+8228").road.heights, RAISED)
    timed = geojson(tmp_path / "r.json", *([z, 1e9] for z in RAISED))
    np.testing.assert_allclose(load(clean, road=timed).road.heights, RAISED)


@pytest.mark.parametrize(
    "lines",
    [
        [ROAD, OTHER],
        [ROAD, OTHER[::-1] + 15],
        [ROAD, OTHER, THIRD],
        [ROAD, OTHER[:2]],
        [ROAD[:2], ROAD[1::-1] + 60],
        [ROAD[:2], ROAD[1:], np.array([ROAD[1], THIRD[1]])],
    ],
    ids=["two", "reversed and apart", "three", "from one start", "side by side", "a fork"],
)
def test_alternatives_are_not_joined(clean, tmp_path, lines):
    names = [f"Way {letter}" for letter in "ABC"[: len(lines)]]
    named = write_features(tmp_path / "a.geojson", lines, LONLAT, Name=names)
    message = refused("several_roads", clean, road=named)
    assert all(text in message for text in [*names, "--where", "road compare"])
    assert "number=1" in refused(
        "several_roads", clean, road=write_features(tmp_path / "b.shp", lines)
    )
    for where in ("name=way b", {"number": 2}):
        np.testing.assert_allclose(load(clean, road=named, where=where).road.points, lines[1])
    found = load_alternatives("koala", None, clean | {"road": named})
    assert list(found) == names
    np.testing.assert_allclose(found["Way B"].road.points, lines[1])


def test_named_stretches_of_one_road_still_join(clean, tmp_path):
    stretches = [ROAD[:2], ROAD[:0:-1]]
    road = write_features(tmp_path / "r.gpkg", stretches, name=["Stage 1", "Stage 2"])
    np.testing.assert_allclose(load(clean, road=road).road.points, ROAD)


def test_the_legs_of_a_switchback_still_join(clean, tmp_path):
    turns = np.array([(WEST + 500 + 400 * (k % 2), SOUTH + 500 + 30 * k) for k in range(7)])
    legs = [turns[k : k + 2][:: -1 if k % 3 == 1 else 1] for k in range(6)]
    road = load(clean, road=write_features(tmp_path / "r.gpkg", legs)).road
    np.testing.assert_allclose(road.points, turns)


def test_one_route_from_a_network(clean, tmp_path):
    write_features(network := tmp_path / "n.gpkg", [THIRD], layer="rivers")
    lines = [ROAD[:2], OTHER, ROAD[1:]]
    write_features(network, lines, layer="Roads", ref=[7.0, None, 7.0], part=["a", "a", "b"])
    for choice in (
        {"layer": "roads", "where": "REF = 7"},
        {"where": ["ref=7", "part=a", "part='b'"]},
    ):
        np.testing.assert_allclose(load(clean, road=network, **choice).road.points, ROAD)
    document = load(clean).to_document()
    document["road"] = {"file": str(network), "layer": "Roads", "where": {"ref": 7}}
    np.testing.assert_allclose(load_scenario(document).road.points, ROAD)
    assert "'7'" in refused("no_such_feature", clean, road=network, where="ref=8")
    assert "'Roads'" in refused("misspelt_name", clean, road=network, layer="road")
    refused("misspelt_name", clean, road=network, where="refs=7")
    refused("not_a_condition", clean, road=network, where="ref")
    refused("option_without_file", clean, road=ROAD, where="ref=7")


def test_one_track_of_several(clean, tmp_path):
    def track(name, *segments):
        point = '<trkpt lon="{}" lat="{}"/>'.format
        points = ("".join(point(*at) for at in move(one, UTM, LONLAT)) for one in segments)
        return f"<trk><name>{name}</name><trkseg>{'</trkseg><trkseg>'.join(points)}</trkseg></trk>"

    tracks = track("Ridge", OTHER) + track("Valley", ROAD[:2], ROAD[1:])
    (road := tmp_path / "r.gpx").write_text(f'<gpx><wpt lon="1" lat="2"/>{tracks}</gpx>')
    assert "'Ridge', 'Valley'" in refused("several_roads", clean, road=road)
    np.testing.assert_allclose(load(clean, road=road, where="name=Valley").road.points, ROAD)


def test_alternatives_in_layers_in_files_and_without_names(clean, tmp_path):
    write_features(layered := tmp_path / "a.gpkg", [ROAD[:2], ROAD[1:]], layer="north")
    write_features(layered, [OTHER], layer="south")
    unnamed = write_features(tmp_path / "b.geojson", [THIRD, OTHER[:2]])
    found = load_alternatives("koala", None, clean | {"road": [layered, unnamed]})
    assert list(found) == ["north", "south", "b 1", "b 2"]
    assert [codes_of(one) for one in found.values()] == [[], [], [], ["ends_differ"]]
    refused("several_road_files", clean, road=[layered, unnamed])


def test_a_line_among_no_go_polygons_blocks_the_road(clean, tmp_path):
    wall = np.array([(WEST + 1600, SOUTH), (WEST + 1600, SOUTH + 3000)])
    shapes = [shapely.box(WEST, SOUTH, WEST + 90, SOUTH + 90), wall, shapely.Point(ROAD[0])]
    areas = write_features(tmp_path / "a.geojson", shapes, LONLAT)
    scenario = load(clean, no_go=areas)
    assert codes_of(scenario) == ["lines_block", "shapes_left_out"]
    assert 30 <= assess(scenario).built.breaches["no_go"] <= 45
    studied = load(clean, study_area=areas)
    assert (len(studied.study_area), codes_of(studied)) == (1, ["shapes_left_out"] * 2)


@pytest.mark.parametrize(("half_width", "turn"), [(1, 0), (1, 360), (60, 0)])
def test_a_long_edge_keeps_to_its_parallel(clean, tmp_path, half_width, turn):
    x, y = IN_DEGREES[1] + (turn, 0)
    box = shapely.box(x - half_width, y, x + half_width, y + 1)
    geopandas.GeoSeries([box], crs=LONLAT).to_file(tmp_path / "a.gpkg")
    typed = {"points": shapely.get_coordinates(box).tolist(), "crs": LONLAT}
    for scenario in (
        load(clean, no_go=tmp_path / "a.gpkg"),
        load_scenario(load(clean).to_document() | {"no_go": [typed]}),
    ):
        ((outline,),) = scenario.no_go
        assert shapely.LineString(outline).distance(shapely.Point(ROAD[1])) < 0.2


def test_any_features_come_projected_with_their_attributes(clean, tmp_path):
    shapes = [shapely.MultiPoint(ROAD[:2]), OTHER, shapely.Point(WEST - 9e4, SOUTH)]
    path = write_features(tmp_path / "f.geojson", shapes, LONLAT, cost=[3, 4, 5])
    layers, notes = read_features(str(path), load(clean).landscape)
    points, lines = layers["f"].of(POINTS), layers["f"].of(LINES)
    np.testing.assert_allclose(shapely.get_coordinates(points.geometries), ROAD[:2])
    assert (list(points.attributes.cost), list(lines.attributes.cost), notes) == ([3, 3], [4], [])
    assert shapely.hausdorff_distance(lines.geometries[0], shapely.LineString(OTHER)) < 0.2
