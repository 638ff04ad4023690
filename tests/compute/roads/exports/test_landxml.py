"""An exported alignment is the road that was priced, to whoever reads it."""

import re
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from pyproj import CRS

from ecoleeway.compute.roads.exports.landxml_writer import landxml
from ecoleeway.models.errors import InputError
from ecoleeway.models.roads.features import read_alternatives, read_road
from ecoleeway.models.roads.reader import load_scenario
from tests.compute.roads.builders import assess
from tests.compute.roads.exports import rebuilding
from tests.compute.roads.exports.conftest import ROADS
from tests.compute.roads.exports.rebuilding import SPACES, alignments_in, east_north
from tests.models.roads import gis_files


def read_back(road, content, folder):
    (path := folder / "road.xml").write_bytes(content)
    found, measures, _ = read_road(str(path), None, road.site.scenario.landscape)
    return road.site.assess(found, measures)


@pytest.mark.parametrize("name", ROADS)
def test_its_elements_alone_give_the_centre_line_to_a_millimetre(roads, name):
    built = roads[name].built
    (alignment,) = alignments_in(landxml({name: roads[name]}))
    profile = rebuilding.profile_of(alignment)
    places = [rebuilding.place_at(alignment, station) for station in built.chainage]
    heights = [rebuilding.height_at(profile, station) for station in built.chainage]
    assert np.hypot(*(places - built.vertices).T).max() < 1e-3
    assert np.abs(heights - built.heights).max() < 1e-3
    assert float(alignment.get("length")) == pytest.approx(built.length, abs=1e-6)
    assert profile[[0, -1], 0] == pytest.approx([0, built.length], abs=1e-6)


@pytest.mark.parametrize("name", ROADS)
def test_its_elements_meet_with_no_gap_kink_or_overlap(roads, name):
    (alignment,) = alignments_in(landxml({name: roads[name]}))
    elements, directions = list(alignment.find("CoordGeom", SPACES)), []
    for one in elements:
        start, end = east_north(one, "Start"), east_north(one, "End")
        assert rebuilding.place_on(one, float(one.get("length"))) == pytest.approx(end, abs=1e-5)
        middle = east_north(one, "PI") if rebuilding.is_arc(one) else (start + end) / 2
        directions.append([way / np.hypot(*way) for way in (middle - start, end - middle)])
    for one, following in pairwise(elements):
        assert east_north(one, "End") == pytest.approx(east_north(following, "Start"), abs=2e-4)
    for (_, arriving), (leaving, _) in pairwise(directions):
        assert arriving == pytest.approx(leaving, abs=1e-5)
    stations, _, lengths = rebuilding.profile_of(alignment).T
    assert (np.diff(stations) >= (lengths[:-1] + lengths[1:]) / 2).all()


def test_the_cases_are_as_hard_as_they_claim(roads):
    def kinds(name):
        (alignment,) = alignments_in(landxml({name: roads[name]}))
        return "".join("LC"[rebuilding.is_arc(one)] for one in alignment.find("CoordGeom", SPACES))

    assert "CCCC" in kinds("back to back")
    assert len(roads["hairpins"].built.plan.corners) == 6
    assert kinds("straight") == "L"
    assert [one.kind for one in roads["structures"].built.structures] == ["bridge", "tunnel"]


@pytest.mark.parametrize("name", ROADS)
def test_it_reads_back_as_the_same_line_profile_and_cost(roads, tmp_path, name):
    road = roads[name]
    again = read_back(road, landxml({name: road}), tmp_path)
    np.testing.assert_array_equal(again.built.vertices, road.built.vertices)
    np.testing.assert_array_equal(again.built.heights, road.built.heights)
    assert (again.costs, again.mitigation) == (road.costs, road.mitigation)


@pytest.mark.parametrize("name", ["winding", "back to back", "hairpins", "structures"])
def test_it_is_followed_as_well_once_another_program_has_saved_it(roads, tmp_path, name):
    built = roads[name].built
    bare = re.sub(rb"(?s)<Feature.*</Feature>", b"", landxml({name: roads[name]}))
    again = read_back(roads[name], bare, tmp_path).built
    assert len(again.drawn) > len(built.drawn)
    assert again.length == pytest.approx(built.length, abs=0.2)
    assert np.abs(again.position(built.chainage) - built.position(built.chainage)).max() < 0.2
    assert sum(again.costs.values()) == pytest.approx(sum(built.costs.values()), rel=0.01)
    assert again.breaches.keys() == built.breaches.keys()


def test_an_edited_line_is_read_and_not_the_design_that_it_still_carries(roads, tmp_path):
    road = roads["straight"]
    edited = landxml({"road": road}).replace(b"<End>1000.0", b"<End>1003.0")
    line = shapely.LineString(read_back(road, edited, tmp_path).built.vertices)
    assert line.coords[-1] == pytest.approx((2900, 1003))


def test_a_later_format_is_refused(roads, tmp_path):
    later = landxml({"road": roads["straight"]}).replace(
        b'"format" value="1"', b'"format" value="2"'
    )
    with pytest.raises(InputError) as caught:
        read_back(roads["straight"], later, tmp_path)
    assert caught.value.code == "newer_format"


def test_several_roads_come_back_by_their_names_which_stay_text(roads, tmp_path):
    named = {'<Ridge & "Co">\x07\nÜber': roads["winding"], "=1+1": roads["hairpins"]}
    (path := tmp_path / "roads.xml").write_bytes(landxml(named))
    found = read_alternatives([str(path)], None, roads["winding"].site.scenario.landscape)
    assert list(found) == ['<Ridge & "Co"> Über', "=1+1"]
    for (road, _, _), original in zip(found.values(), named.values(), strict=True):
        np.testing.assert_array_equal(road.points, original.road.points)
    assert [[note.code for note in one.notes] for one in found.values()] == [
        ["measures_not_read"],
        [],
    ]


def test_it_states_its_units_and_crs_and_lands_in_place_on_another_map(tmp_path):
    def land(crs):
        terrain = gis_files.write_raster(tmp_path / f"{crs[5:]}.tif", gis_files.height, crs)
        return {"terrain": terrain, "height_unit": "m"}

    scenario = load_scenario("koala", road=gis_files.ROAD, **land(gis_files.UTM))
    content = landxml({"road": assess(replace(scenario, title="A & B"))})
    root = ElementTree.fromstring(content)
    tags = [child.tag.partition("}")[2] for child in root]
    assert tags == ["Units", "CoordinateSystem", "Project", "Application", "Alignments"]
    assert root.attrib.keys() >= {"date", "time", "version"}
    assert root.find("Units/Metric", SPACES).get("linearUnit") == "meter"
    assert root[1].get("epsgCode") == str(CRS(root[1].get("ogcWktCode")).to_epsg()) == "32611"
    (path := tmp_path / "road.xml").write_bytes(content)
    elsewhere = load_scenario("koala", road=path, **land("EPSG:32612"))
    expected = gis_files.move(gis_files.ROAD, gis_files.UTM, elsewhere.landscape.crs)
    np.testing.assert_allclose(elsewhere.road.points, expected, rtol=0, atol=1e-3)
