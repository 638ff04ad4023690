"""The DXF, the tables and the GeoPackage's layers hold the road that was priced."""

import csv
import io
import math

import numpy as np
import pandas as pd
import pytest
import shapely
from ezdxf import recover

from ecoleeway.compute.roads.exports import csv_tables
from ecoleeway.compute.roads.exports.dxf import drawing
from ecoleeway.compute.roads.geopackage import road_layers
from ecoleeway.compute.roads.setting_out import area_to_toes, toe_lines
from ecoleeway.compute.roads.site import Row
from tests.compute.roads.builders import assess, made_up
from tests.compute.roads.exports.conftest import ROADS, gorge_and_ridge


def opened(roads):
    """It must need no repair."""
    document, on_loading = recover.read(io.BytesIO(drawing(roads)))
    for auditor in (on_loading, document.audit()):
        assert not auditor.errors
        assert not auditor.fixes
    return document


def on_layer(document, name, kinds="*"):
    return list(document.modelspace().query(f'{kinds}[layer=="{name}"]'))


def rows_of(polyline):
    return np.array([tuple(point) for point in polyline.points()])


def table(content):
    return pd.read_csv(io.BytesIO(content))


@pytest.mark.parametrize("name", ROADS)
def test_the_drawing_passes_the_audit_and_its_arcs_are_the_centre_line(roads, name):
    built, document = roads[name].built, opened({name: roads[name]})
    pieces = [[one.dxf.start, one.dxf.end] for one in on_layer(document, "CENTRELINE", "LINE")]
    pieces += [list(one.flattening(0.001)) for one in on_layer(document, "CENTRELINE", "ARC")]
    line = shapely.MultiLineString([[(at.x, at.y) for at in piece] for piece in pieces])
    assert line.length == pytest.approx(built.length, abs=0.02)
    assert shapely.distance(line, shapely.points(built.vertices)).max() < 0.002
    (solid,) = on_layer(document, "CENTRELINE-3D")
    np.testing.assert_allclose(rows_of(solid), np.column_stack([built.vertices, built.heights]))
    assert document.header["$INSUNITS"] == 6


def test_the_drawing_has_structures_stations_and_fences_in_their_places(roads):
    built, document = roads["structures"].built, opened({"road": roads["structures"]})
    for kind, start, stop in built.structures:
        (outline,) = on_layer(document, f"{kind.upper()}S", "POLYLINE")
        deck = shapely.Polygon(rows_of(outline))
        assert deck.area == pytest.approx((stop - start) * built.section.width, rel=1e-3)
        assert deck.contains(shapely.Point(built.position(np.array([(start + stop) / 2]))[0]))
    assert len(on_layer(document, "TOES")) == 6
    labels = [one.dxf.text for one in on_layer(document, "STATIONS", "TEXT")]
    assert labels[:2] + labels[10:11] == ["0+000", "0+100", "1+000"]
    document = opened({"road": roads["winding"]})
    fences = [shapely.LineString(rows_of(one)).length for one in on_layer(document, "FENCES")]
    assert np.mean(fences) == pytest.approx(750.5, rel=1e-3)
    (crossing,) = on_layer(document, "WILDLIFE-CROSSINGS")
    expected = roads["winding"].built.position(np.array([2000]))[0]
    assert tuple(crossing.dxf.center) == pytest.approx(expected, abs=0.5)


def test_names_stay_text_and_each_road_has_its_own_layers(roads):
    named = {"a/b\n0\nEOF 5%%d": roads["straight"], "a:b Über": roads["winding"]}
    document = opened(named)
    assert on_layer(document, "1-a_b_0_EOF_5_d-LABELS")[-1].dxf.text == "a/b 0 EOF 5%%%%d"
    assert on_layer(document, "2-a_b_Über-LABELS")[-1].dxf.text == "a:b Über"
    content = csv_tables.station_table({"=cmd()": roads["straight"]}).decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(content)))[1][0] == "'=cmd()"


def test_toes_lie_on_the_ground_where_the_slopes_meet_it():
    """A road 4 m above ground that rises 0.2 to its left, with sides of 30° and a width of 15 m."""
    points = [(500, 1000, 304), (2500, 1000, 304)]
    built = assess(made_up(lambda x, y: 100 + 0.2 * y, road=points)).built
    ((left, right),), side = toe_lines(built), math.tan(math.radians(30))
    reaches = 7.5 + (4 - 1.5) / (side + 0.2), 7.5 + (4 + 1.5) / (side - 0.2)
    for toe, north in ((left, 1000 + reaches[0]), (right, 1000 - reaches[1])):
        np.testing.assert_allclose(toe[:, 1:], [(north, 100 + 0.2 * north)] * len(toe), atol=0.01)
    assert area_to_toes(built) == pytest.approx(2000 * sum(reaches), rel=1e-4)


def test_the_stations_add_up_to_the_road(roads):
    road = roads["structures"]
    built, rows = road.built, table(csv_tables.station_table({"road": road}))
    np.testing.assert_allclose(rows[["x", "y"]], built.vertices, atol=1e-4)
    np.testing.assert_allclose(rows.ground_height_m, gorge_and_ridge(rows.x, rows.y), atol=2)
    last = rows.iloc[-1]
    totals = last.cut_so_far_m3, last.fill_so_far_m3, rows.borrow_m3.sum(), rows.waste_m3.sum()
    expected = built.cut_volume, built.fill_volume, built.mass_haul.borrow, built.mass_haul.waste
    assert totals == pytest.approx(expected, abs=0.05)
    assert (rows.works == "tunnel").sum() * built.step == pytest.approx(built.tunnel_length)
    assert rows.bearing_deg[0] == pytest.approx(math.degrees(math.atan2(1300, 60)), abs=1e-3)
    rows = table(csv_tables.station_table({"road": roads["winding"]}))
    assert (rows.fenced == rows.station_m.between(500, 1250.5)).all()


def test_the_curve_tables_hold_the_handbook_figures():
    """A right angle to the left at a radius of 500 m, over a crest from +3% to −3%."""
    half = 500 + 125 * math.pi
    points = [(500, 500, 100), (1500, 500, 100 + 0.03 * half), (1500, 1500, 100)]
    road = {"road": assess(made_up(100, road=points, min_radius=500))}
    (arc,) = table(csv_tables.horizontal_curve_table(road)).to_dict("records")
    expected = {"from_m": 500, "radius_m": 500, "deflection_deg": 90, "tangent_m": 500}
    expected |= {"length_m": 250 * math.pi, "centre_x": 1000, "centre_y": 1000, "corner_x": 1500}
    assert {key: arc[key] for key in expected} == pytest.approx(expected, abs=1e-3)
    (crest,) = table(csv_tables.vertical_curve_table(road)).to_dict("records")
    sight = 2.5 * 100 / 3.6 + (100 / 3.6) ** 2 / 6.8
    expected = {"corner_m": half, "grade_in_percent": 3, "grade_out_percent": -3}
    expected |= {"k_m": sight**2 / 658, "length_m": 6 * sight**2 / 658}
    assert {key: crest[key] for key in expected} == pytest.approx(expected, abs=1e-3)
    assert (arc["turns"], crest["kind"]) == ("left", "crest")


def test_a_road_with_no_curve_has_tables_with_no_row(roads):
    for write in (csv_tables.horizontal_curve_table, csv_tables.vertical_curve_table):
        assert table(write({"road": roads["straight"]})).empty


@pytest.mark.parametrize("name", ["structures", "hairpins"])
def test_the_layers_hold_the_structures_the_footprint_and_the_curves(roads, name):
    road = roads[name]
    layers = road_layers(name, Row(road, {}, [{}]))
    footprint = layers["footprint"]
    assert footprint.is_valid.all()
    assert footprint.area.sum() == pytest.approx(area_to_toes(road.built), rel=0.03)
    curves = layers["horizontal_curves"]
    np.testing.assert_allclose(curves.length, curves.length_m, rtol=0.01)
    assert len(layers["vertical_curves"]) == len(table(csv_tables.vertical_curve_table({"": road})))
    if name == "structures":
        spans = layers["structures"]
        assert list(spans.kind) == ["bridge", "tunnel"]
        assert not footprint.union_all().intersects(spans.interpolate(0.5, normalized=True)).any()
