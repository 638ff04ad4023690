"""Records of roadkill as people keep them."""

import numpy as np
import pytest

from ecoleeway.models.documents import parse_document, write_document
from ecoleeway.models.roads.reader import load_scenario, with_roadkill
from tests.models.roads.gis_files import (
    FEET,
    LONLAT,
    ROAD,
    UTM,
    codes_of,
    load,
    move,
    refused,
    shapely,
    write_features,
)

PLACES = ROAD[:3].astype(float)
# Two at the first place and one at the second. The third has a fox.
KOALAS = PLACES[[0, 0, 1]]


def table(tmp_path, header, row, crs=LONLAT, extras=("", "", ""), decimal="."):
    places = [[f"{n:.8f}".replace(".", decimal) for n in xy] for xy in move(PLACES, UTM, crs)]
    rows = (row.format(x=x, y=y, more=more) for (x, y), more in zip(places, extras, strict=True))
    (path := tmp_path / "kills.csv").write_text("\n".join([header, *rows]), "utf-8-sig")
    return path


def assert_kills(scenario, expected):
    np.testing.assert_allclose(scenario.roadkill.points, expected, rtol=0, atol=0.01)


@pytest.mark.parametrize(
    ("header", "row", "crs", "stated", "decimal"),
    [
        ("lon,lat,species,count", "{x},{y},{more}", LONLAT, None, "."),
        ("Survey\n\nLatitude (°);LONG;Common name;No. ", "{y};{x};{more}", LONLAT, None, ","),
        ("X\tY\tAnimal\tindividualCount", "{x}\t{y}\t{more}", LONLAT, None, "."),
        ("Easting,Northing,taxon,Number killed", "{x},{y},{more}", UTM, None, "."),
        ("lon,lat,POINT_X,POINT_Y,species,n", "0,0,{x},{y},{more}", FEET, FEET, "."),
    ],
)
def test_every_table_gives_the_same_kills(clean, tmp_path, header, row, crs, stated, decimal):
    between = next(mark for mark in ";\t," if mark in row)
    extras = [between.join(pair) for pair in (("Koalas", "2"), ("koala", "1"), ("Red fox", "1"))]
    path = table(tmp_path, header, row, crs, extras, decimal)
    scenario = load(clean, roadkill=path, roadkill_crs=stated)
    assert_kills(scenario, KOALAS)
    assert scenario.roadkill.species == ("koala",)
    assert {"taken_as_count", "other_kills_left_out"} <= set(codes_of(scenario))


@pytest.mark.parametrize(("name", "crs"), [("k.shp", FEET), ("k.kml", LONLAT), ("k.gpkg", UTM)])
def test_points_of_a_gis_file(clean, tmp_path, name, crs):
    fields = {"Name": ["Koala 1", "koala2", "Fox"], "Count": [2, None, 4]}
    path = write_features(tmp_path / name, list(shapely.points(PLACES)), crs, **fields)
    assert_kills(load(clean, roadkill=path), KOALAS)


def test_waypoints_that_name_no_species_are_all_kept(clean, tmp_path):
    places = move(PLACES, UTM, LONLAT)
    waypoints = "".join(f'<wpt lon="{x}" lat="{y}"><name>001</name></wpt>' for x, y in places)
    (path := tmp_path / "k.gpx").write_text(f"<gpx>{waypoints}</gpx>")
    scenario = load(clean, roadkill=path)
    assert_kills(scenario, PLACES)
    assert scenario.roadkill.species == ()


def test_the_numbers_of_records_are_not_counts(clean, tmp_path):
    scenario = load(clean, roadkill=table(tmp_path, "No,lon,lat", "{more},{x},{y}", extras="789"))
    assert_kills(scenario, PLACES)
    assert "not_taken_as_count" in codes_of(scenario)


def test_records_with_no_place_on_the_terrain_are_left_out_with_a_note(clean, tmp_path):
    path = table(tmp_path, "lon,lat\nNA,NA\n0,0", "{x},{y}")
    scenario = load(clean, roadkill=path)
    assert_kills(scenario, PLACES)
    assert {"rows_without_place", "kills_off_terrain"} <= set(codes_of(scenario))


def test_one_of_several_species_may_be_chosen(clean, tmp_path):
    names = "Red deer", "Deer", "red_deer"
    path = table(tmp_path, "lon,lat,species", "{x},{y},{more}", extras=names)
    both = load_scenario(load(clean).to_document() | {"species": ["deer", "red deer"]})
    assert with_roadkill(both, path).roadkill.species == ("deer", "red deer")
    assert_kills(with_roadkill(both, path, species=["Red Deer"]), PLACES[[0, 2]])


@pytest.mark.parametrize(
    ("code", "header", "row", "extras"),
    [
        ("no_coordinate_columns", "a,b", "{x},{y}", "123"),
        ("kills_outside", "lon,lat", "{y},{x}", "123"),
        ("several_counts", "lon,lat,count,kills", "{x},{y},1,{more}", "123"),
        ("bad_kill_count", "lon,lat,count", "{x},{y},{more}", ["1", "1.5", "2"]),
        ("bad_kill_count", "lon,lat,count", "{x},{y},{more}", ["1", "-1", "2"]),
        ("wrong_kill_count", "lon,lat,count", "{x},{y},{more}", ["1", "1e30", "2"]),
        ("wrong_kill_count", "lon,lat,count", "{x},{y},{more}", "000"),
        ("kills_of_others", "lon,lat,species", "{x},{y},{more}", ["fox", "cat", "fox"]),
    ],
)
def test_what_is_ambiguous_is_refused(clean, tmp_path, code, header, row, extras):
    refused(code, clean, roadkill=table(tmp_path, header, row, extras=extras))


def test_other_refusals(clean, tmp_path):
    refused("no_point", clean, roadkill=clean["road"])
    refused("option_without_file", clean, roadkill_years=2)
    refused("out_of_range", clean, roadkill=PLACES, roadkill_found=50)
    refused("degrees_on_local_terrain", {}, roadkill=table(tmp_path, "lon,lat", "{x},{y}"))
    for layer in ("signs", "culverts"):
        path = write_features(tmp_path / "k.gpkg", list(shapely.points(PLACES)), layer=layer)
    refused("points_in_several_layers", clean, roadkill=path)


def test_kills_are_stored_and_leave_a_search_free_to_resume(clean, tmp_path):
    path = table(tmp_path, "lon,lat,species", "{x},{y},koala")
    bare = load(clean)
    scenario = with_roadkill(bare, path, years=2.5, found=0.4)
    again = load_scenario(parse_document(write_document(scenario.to_document())))
    assert again == scenario != bare and again.identity() == bare.identity()
    assert (again.roadkill.species, again.roadkill.years, again.roadkill.found) == (
        ("koala",),
        2.5,
        0.4,
    )
    assert_kills(again, PLACES)
