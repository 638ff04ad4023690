"""Other programs' LandXML gives the line that they designed, or a refusal that names the cause."""

import re
from xml.sax.saxutils import quoteattr

import numpy as np
import pytest
import shapely
from pyproj import CRS

from ecoleeway.compute.roads.geometry.construction import Builder
from ecoleeway.models.roads.reader import load_alternatives
from ecoleeway.models.roads.settings import CONSTRUCTION
from tests.models.roads import landxml_files as xml
from tests.models.roads.gis_files import (
    FEET,
    LONLAT,
    UTM,
    code,
    codes_of,
    height,
    load,
    move,
    refused,
    write_raster,
)
from tests.models.roads.landxml_files import alignment, coord_geom, document, prof_align, written

IN_PLAN, IN_HEIGHT = 0.05, 0.05
FOOT = 0.3048
GROUND = float(height(xml.START.real, xml.START.imag))
PROFILE = [
    (0, GROUND, 0, 0),
    (330, GROUND + 12, 90, 90),
    (640, GROUND + 3, 60, 140),
    (900, GROUND + 9, 120, 120),
    (1250, GROUND + 2, 0, 0),
    (1500, GROUND + 8, 15, 15),
    (1980, GROUND + 6, 0, 0),
]


def units(name):
    return f'<Units><Imperial linearUnit="{name}"/></Units>'


def built_from(scenario):
    settings = {quantity.name: scenario.settings[quantity.name] for quantity in CONSTRUCTION}
    land = np.zeros(scenario.landscape.heights.shape, np.int8)
    return Builder(scenario.landscape, land, (), **settings).build(scenario.road)


def assert_follows(scenario, line, profile=None):
    built = built_from(scenario)
    true, vertices = shapely.LineString(line[::10, 1:]), shapely.points(built.vertices)
    assert shapely.distance(true, vertices[:-1]).max() < IN_PLAN
    assert np.hypot(*(built.vertices[-1] - line[-1, 1:])) < IN_PLAN
    assert built.length == pytest.approx(line[-1, 0], rel=5e-4)
    if profile is not None:
        stations = shapely.line_locate_point(true, vertices)
        assert np.abs(built.heights - xml.true_heights(profile, stations)).max() < IN_HEIGHT
    return built


@pytest.mark.parametrize("speed", [20, 60, 120])
def test_spirals_other_radii_and_parabolas_are_followed_at_any_design_speed(clean, tmp_path, speed):
    text = document(alignment(profiles=prof_align(PROFILE, start=12_500), start=12_500))
    settings = {"design_speed": speed, "min_radius": 15}
    scenario = load(clean, road=written(tmp_path, text), settings=settings)
    built = assert_follows(scenario, xml.true_line(), PROFILE)
    assert set(codes_of(scenario)) <= set(codes_of(load(clean)))
    if speed > 20:
        assert built.tightest_radius == pytest.approx(60, abs=0.01)


@pytest.mark.parametrize("seed", range(6))
def test_random_alignments_are_followed(clean, tmp_path, seed):
    random, parts = np.random.default_rng(seed), []
    for _ in range(4):
        curvature = random.choice([-1, 1]) / 10 ** random.uniform(1.5, 3.5)
        straight, spiral, arc = 10 ** random.uniform((-1, 0.5, 0), (2, 1.6, 1.9))
        parts += [(straight, 0, 0), (spiral, 0, curvature), (arc, curvature, curvature)]
    line = xml.true_line(parts)
    stations = np.linspace(0, line[-1, 0], 5)
    reaches = random.uniform(0, stations[1] / 2, (5, 2)) * random.integers(0, 2, (5, 1))
    heights = GROUND + np.cumsum(random.uniform(-0.06, 0.06, 5) * stations[1])
    profile = np.column_stack([stations, heights, reaches])
    text = document(alignment(coord_geom(parts, digits=4), prof_align(profile)))
    assert_follows(load(clean, road=written(tmp_path, text)), line, profile)


def test_a_crest_is_driven_as_fast_as_its_own_length_allows(clean, tmp_path):
    """A change of 8% over 120 m gives √(658 × 120 / 8) = 99 m of sight, which suits 68 km/h."""
    profile = [(0, GROUND, 0, 0), (400, GROUND + 16, 60, 60), (800, GROUND, 0, 0)]
    text = document(alignment(coord_geom([(800, 0, 0)]), prof_align(profile)))
    built = built_from(load(clean, road=written(tmp_path, text)))
    assert built.speed.min() == pytest.approx(67.9, rel=0.03)


def test_a_bloss_spiral_is_followed_and_an_unknown_one_is_named(clean, tmp_path):
    parts, how = (
        [(200, 0, 1 / 150), (100, 1 / 150, 1 / 150)],
        {"ramp": lambda t: 3 * t**2 - 2 * t**3},
    )
    text = document(alignment(coord_geom(parts, spiral="bloss", **how)))
    assert_follows(load(clean, road=written(tmp_path, text)), xml.true_line(parts, **how))
    unknown = written(tmp_path, text.replace("bloss", "weinerBogen"))
    assert "weinerbogen" in refused("faulty_alignment", clean, road=unknown)


def with_named_points(text):
    points = []

    def referred(match):
        points.append(f'<CgPoint name="p{len(points)}">{match[2]} 0</CgPoint>')
        return f'<{match[1]} pntRef="p{len(points) - 1}"/>'

    text = re.sub(r"<(Start|End|Center|PI)>(.*?)</\1>", referred, text)
    return text.replace("<Alignments>", f"<CgPoints>{''.join(points)}</CgPoints><Alignments>")


WITH_PROFILE = alignment(profiles=prof_align(PROFILE))
PLAIN = document(WITH_PROFILE)
DATUM_ONLY = f'<CoordinateSystem epsgCode="4326" ogcWktCode={quoteattr(CRS(UTM).to_wkt())}/>'
GROUND_LINE = '<Profile><ProfSurf name="EG"><PntList2D>0 1 9 1</PntList2D></ProfSurf>'
FORMS = {
    "no namespace": document(WITH_PROFILE, namespace=""),
    "version 1.1": PLAIN.replace("LandXML-1.2", "LandXML-1.1"),
    "a prefix": re.sub(r"<(/?)(?=[A-Z])", r"<\1x:", PLAIN).replace("xmlns", "xmlns:x"),
    "no CRS": document(WITH_PROFILE, heading=xml.METRIC),
    "the datum's code": document(WITH_PROFILE, heading=xml.METRIC + DATUM_ONLY),
    "an unknown code": PLAIN.replace("32611", "0"),
    "named points": with_named_points(PLAIN),
    "heights in plan": PLAIN.replace("</End>", " 0.0</End>"),
    "a radius of 0": PLAIN.replace("INF", "0"),
    "circles in profile": PLAIN.replace("<ParaCurve", '<CircCurve radius="1"').replace(
        "</ParaCurve", "</CircCurve"
    ),
    "the ground's profile": PLAIN.replace("<Profile>", GROUND_LINE),
    "an empty alignment": document(alignment("<CoordGeom/>", name="Empty"), WITH_PROFILE),
    "feet": document(
        alignment(coord_geom(unit=FOOT), prof_align(PROFILE, FOOT, 1000), start=1000),
        heading=units("foot") + xml.IN_UTM,
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_road(clean, tmp_path, form):
    expected = load(clean, road=written(tmp_path, PLAIN)).road.coordinates
    found = load(clean, road=written(tmp_path, FORMS[form])).road.coordinates
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-3)


def test_utf16_gives_the_same_road(clean, tmp_path):
    assert_follows(load(clean, road=written(tmp_path, PLAIN, "utf-16")), xml.true_line(), PROFILE)


@pytest.mark.parametrize("unit", ["foot", "USSurveyFoot"])
@pytest.mark.parametrize("stated_by", ["the file", "the option", "the terrain"])
def test_state_plane_feet_land_in_place_whichever_foot_is_named(clean, tmp_path, unit, stated_by):
    start = complex(*move([(xml.START.real, xml.START.imag)], UTM, FEET)[0]) * FOOT
    system = f'<CoordinateSystem epsgCode="{FEET}"/>' * (stated_by == "the file")
    text = document(alignment(coord_geom(unit=FOOT, start=start)), heading=units(unit) + system)
    inputs = {"road_crs": FEET} if stated_by == "the option" else {}
    if stated_by == "the terrain":
        inputs = {
            "terrain": write_raster(tmp_path / "t.tif", height, FEET),
            "cover": write_raster(tmp_path / "c.tif", code, FEET),
            "height_unit": "m",
        }
    scenario = load(clean, road=written(tmp_path, text), **inputs)
    line = xml.true_line(start=start)
    line[:, 1:] = move(line[:, 1:] / FOOT, FEET, scenario.landscape.crs)
    line[:, 0] = np.append(0, np.hypot(*np.diff(line[:, 1:], axis=0).T).cumsum())
    assert_follows(scenario, line)
    assert ("crs_assumed" in codes_of(scenario)) == (stated_by == "the terrain")


def test_without_a_crs_on_terrain_in_degrees_it_asks_for_one(clean, tmp_path):
    road = written(tmp_path, FORMS["no CRS"])
    terrain = write_raster(tmp_path / "t.tif", height, LONLAT)
    assert "--road-crs" in refused("alignment_needs_crs", clean, road=road, terrain=terrain)


def test_several_alignments_are_chosen_or_compared_and_never_joined(clean, tmp_path):
    end = complex(*xml.true_line()[-1, 1:])
    spur = alignment(coord_geom([(200, 0, 0)], start=end), name="Spur")
    road = written(tmp_path, document(WITH_PROFILE, spur))
    assert "'Main', 'Spur'" in refused("several_alignments", clean, road=road)
    assert_follows(load(clean, road=road, where="name=main"), xml.true_line(), PROFILE)
    both = load_alternatives("koala", None, clean | {"road": road})
    assert [len(one.road.points) > 2 for one in both.values()] == [True, False]
    assert list(both) == ["Main", "Spur"]


def test_a_faulty_alignment_is_refused_only_when_chosen(clean, tmp_path):
    faulty = alignment(coord_geom().replace(' rot="cw"', ""), name="Draft")
    road = written(tmp_path, document(faulty, WITH_PROFILE))
    assert_follows(load(clean, road=road, where="name=Main"), xml.true_line())
    assert "'Draft'" in refused("faulty_alignment", clean, road=road, where="name=Draft")


@pytest.mark.parametrize(
    ("profiles", "note", "has_heights"),
    [
        (prof_align(PROFILE[:4]), "profile_too_short", False),
        (prof_align(PROFILE[:4], name="Ditch") + prof_align(PROFILE), "profile_chosen", True),
        (prof_align(np.subtract(PROFILE, (0, 300, 0, 0))), "heights_left_out", False),
    ],
    ids=["short", "several", "another datum"],
)
def test_a_doubtful_profile_is_noted(clean, tmp_path, profiles, note, has_heights):
    scenario = load(clean, road=written(tmp_path, document(alignment(profiles=profiles))))
    assert note in codes_of(scenario)
    assert_follows(scenario, xml.true_line(), PROFILE if has_heights else None)
    assert (scenario.road.heights is not None) == has_heights


def test_corners_without_curves_are_rounded_with_a_note(clean, tmp_path):
    corners = np.array([(0, 0), (600, 100), (900, 800)]) + np.array(
        [xml.START.real, xml.START.imag]
    )
    first, middle, last = (f"{y} {x}" for x, y in corners)
    ends = f"<Start>{first}</Start><End>{last}</End>"
    line = f"<IrregularLine>{ends}<PntList2D>{first} {middle} {last}</PntList2D></IrregularLine>"
    text = document(alignment(f"<CoordGeom>{line}</CoordGeom>"))
    scenario = load(clean, road=written(tmp_path, text))
    np.testing.assert_allclose(scenario.road.points, corners, rtol=0, atol=1e-6)
    assert "corners_rounded" in codes_of(scenario)


STRAIGHT = document(alignment(coord_geom([(500, 0, 0)])))
FAULTS = {
    "not LandXML": ("not_landxml", "'gpx'", "<gpx/>"),
    "cut short": ("damaged_xml", "line", PLAIN[:900]),
    "a surface": ("no_alignment", "alignment", "<LandXML><Surfaces/></LandXML>"),
    "no units": ("landxml_without_units", "metres or feet", PLAIN.replace(xml.METRIC, "")),
    "chains": ("landxml_unknown_unit", "'chain'", PLAIN.replace('"meter"', '"chain"')),
    "swapped": ("easting_first", "northing", re.sub(r">([\d.]+) ([\d.]+)<", r">\2 \1<", STRAIGHT)),
    "a gap": ("faulty_alignment", "element 2, a Curve, starts 79", re.sub("<Spi.*", "", PLAIN)),
    "the long way": ("faulty_alignment", "element 6, a Curve", PLAIN.replace('"cw"', '"ccw"')),
    "commas": ("faulty_alignment", "decimal point", re.sub(r"(?<=\d{4})\.", ",", PLAIN)),
    "no centre": ("faulty_alignment", "Center", re.sub("<Center>.*?</Center>", "", PLAIN)),
    "overlap": ("faulty_alignment", "overlap", PLAIN.replace('"180.000000"', '"700"')),
    "backwards": ("faulty_alignment", "station 200", PLAIN.replace(">640.0", ">200.0")),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named(clean, tmp_path, fault):
    refusal, words, text = FAULTS[fault]
    assert words in refused(refusal, clean, road=written(tmp_path, text))


def test_alignments_are_no_areas(clean, tmp_path):
    refused("alignments_are_roads", clean, no_go=written(tmp_path, PLAIN))
