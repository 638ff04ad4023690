"""Cover as rasters, polygons and densities, and the class tables that go with it."""

import numpy as np
import pytest
from scipy import ndimage

from ecoleeway.models.documents import parse_document, write_document
from ecoleeway.models.roads.habitat_classes import BARRIER, classify
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.summary import summarise
from tests.compute.roads.builders import assess
from tests.models.roads.gis_files import (
    CLASSES,
    LONLAT,
    SOUTH,
    UTM,
    WEST,
    cells_of,
    code,
    codes_of,
    load,
    refused,
    shapely,
    write_cells,
    write_features,
    write_raster,
)

HALVES = [shapely.box(WEST + x, SOUTH - 50, WEST + x + 1550, SOUTH + 3050) for x in (-50, 1500)]
WITH_RIVER = CLASSES | {9: "barrier"}
# In each of six stripes of 1.5 km², from the west.
PER_KM2 = np.array([80, 60, 30, 20, 5, 0])


def stripe(x, y):
    return (x - WEST) // 500


def table(folder, text):
    (folder / "classes.csv").write_text(text, "utf-8")
    return folder / "classes.csv"


def densities_of(scenario, species=0):
    """Per km², in each cell."""
    one, habitat = scenario.species[species], classify(scenario.landscape, scenario.classes)
    by_class = np.append(one.density * 1e6, [0, 0, 0])
    return by_class[habitat] * scenario.landscape.weights(one.code_weights)


def saved_and_opened(scenario):
    return load_scenario(parse_document(write_document(scenario.to_document())))


@pytest.mark.parametrize(("slant", "crs"), [(0, UTM), (0.3, UTM), (0.9, LONLAT)])
def test_a_river_narrower_than_a_cell_still_parts_the_land(clean, tmp_path, slant, crs):
    def with_river(x, y):
        return np.where(abs(x - WEST - 1505 - slant * (y - SOUTH - 1500)) < 7, 9, code(x, y))

    cover = write_raster(tmp_path / "c.tif", with_river, crs=crs, cells=400)
    scenario = load(clean, cover=cover, classes=WITH_RIVER)
    barrier = classify(scenario.landscape, scenario.classes) >= BARRIER
    land, _ = ndimage.label(~barrier)
    assert land[50, 5] != land[50, -5] and barrier.mean() < 0.03
    assert "barrier" in assess(scenario).built.breaches
    assert "barriers_widened" in codes_of(scenario)


def test_a_wide_barrier_keeps_its_area(clean, tmp_path):
    def with_lake(x, y):
        return np.where(np.hypot(x - WEST - 700, y - SOUTH - 2200) < 500, 9, code(x, y))

    cover = write_cells(tmp_path / "c.tif", cells_of(with_lake, 10), cell=10)
    areas = summarise(load(clean, cover=cover, classes=WITH_RIVER)).class_areas_km2
    assert areas["barrier"] == pytest.approx(np.pi / 4, rel=0.02)


@pytest.mark.parametrize("name", ["c.gpkg", "c.shp", "c.geojson", "c.kml"])
def test_polygons_by_code_and_by_name(clean, tmp_path, name):
    fields = {"code": [11, 12], "Kind": ["Old  forêt", "scrub"]}
    cover = write_features(tmp_path / name, HALVES, LONLAT, **fields)
    expected = densities_of(load(clean))
    np.testing.assert_array_equal(
        densities_of(load(clean, cover=cover, cover_field="code")), expected
    )
    classes = table(tmp_path, "code,name,habitat\n11,old fore\u0302t,primary\n12,Scrub,other\n")
    named = load(clean, cover=cover, cover_field="kind", classes=classes)
    for scenario in (named, saved_and_opened(named)):
        np.testing.assert_array_equal(densities_of(scenario), expected)
        assert not scenario.notes
    assert "'Kind'" in refused("cover_field_needed", clean, cover=cover)


def test_polygons_that_name_habitat_classes_need_no_table(clean, tmp_path):
    cover = write_features(tmp_path / "c.gpkg", HALVES, habitat=["Primary", "other"])
    scenario = load(clean, cover=cover, cover_field="habitat", classes=None)
    np.testing.assert_array_equal(densities_of(scenario), densities_of(load(clean)))
    classes = table(tmp_path, "habitat,note,note,density\nprimary,a,b,8\nother,c,d,2")
    scenario = load(clean, cover=cover, cover_field="habitat", classes=classes)
    assert np.unique(densities_of(scenario)) == pytest.approx([2, 8])


def test_polygons_that_meet_at_the_cells_centres_do_not_overlap(clean, tmp_path):
    bands = [shapely.box(WEST, SOUTH + y, WEST + 3000, SOUTH + y + 75) for y in range(0, 3000, 75)]
    cover = write_features(tmp_path / "c.gpkg", bands, code=[11, 12] * 20)
    assert not load(clean, cover=cover, cover_field="code").notes


def test_polygons_that_overlap_leave_gaps_or_are_thin(clean, tmp_path):
    pond = shapely.box(WEST + 300, SOUTH + 2100, WEST + 900, SOUTH + 2700)
    river = shapely.box(WEST + 1000, SOUTH, WEST + 1002, SOUTH + 3000)
    cover = write_features(tmp_path / "c.gpkg", [pond, river, HALVES[0]], code=[9, 9, 11])
    scenario = load(clean, cover=cover, cover_field="code", classes=WITH_RIVER)
    areas = summarise(scenario).class_areas_km2
    assert (areas["barrier"], areas["clear"]) == pytest.approx((0.36 + 0.09, 4.5))
    assert codes_of(scenario) == ["cover_overlaps", "unmapped_codes", "barriers_widened"]
    assert list(assess(scenario).built.breaches) == ["barrier"]
    write_features(cover, HALVES, layer="later", code=[11, 12])
    refused("cover_layer_needed", clean, cover=cover, cover_field="code")
    assert not load(clean, cover=cover, cover_field="code", cover_layer="later").notes


@pytest.mark.parametrize(
    ("heading", "factor"),
    [("density", 1), ("Density (per km²)", 1), ("animals/ha", 100), ("koala_density", 1)],
)
def test_a_density_column_is_used(clean, tmp_path, heading, factor):
    rows = f"11,primary,{86.4 / factor}\n12,other,{21.6 / factor}\n9,barrier,\n"
    scenario = load(clean, classes=table(tmp_path, f"code,habitat,{heading}\n{rows}"))
    assert assess(scenario).deaths == pytest.approx(assess(load(clean)).deaths / 2)
    assert not scenario.notes


@pytest.fixture
def striped(clean, tmp_path):
    """Six classes of the user's own, for two species that like opposite ends."""
    rows = (f"{k};kind {k};{PER_KM2[k]};{PER_KM2[-1 - k] / 10}" for k in range(6))
    text = "\n".join(["Code;Habitat;Density (quoll);Density (koala)", *rows]).replace(".", ",")
    cover = write_cells(tmp_path / "c.tif", cells_of(stripe))
    return clean | {"cover": cover, "classes": table(tmp_path, text)}


def test_any_number_of_classes_and_a_density_for_each_species(striped):
    scenario, stripes = load(striped), cells_of(stripe).astype(int)
    for one in (scenario, saved_and_opened(scenario)):
        assert [species.name for species in one.species] == ["koala", "quoll"]
        np.testing.assert_allclose(densities_of(one, 0), PER_KM2[::-1][stripes] / 10)
        np.testing.assert_allclose(densities_of(one, 1), PER_KM2[stripes])
        assert one.identity() == scenario.identity()
    animals = summarise(scenario).animals
    assert animals["quoll"] == pytest.approx(
        PER_KM2[stripes].mean() * 9 * scenario.species[1].start_share
    )
    assert assess(scenario).animals == pytest.approx(sum(animals.values()), rel=0.01)


def test_each_cell_keeps_its_own_density_within_its_class(clean, tmp_path):
    """The same animals as three classes, as one class, and as a raster of many values."""
    cover = write_cells(tmp_path / "c.tif", cells_of(stripe) // 2)
    deaths = []
    for names in (["primary", "marginal", "other"], ["primary"] * 3):
        rows = map("{},{},{}".format, range(3), names, (90, 5, 30))
        classes = table(tmp_path, "\n".join(["code,habitat,density", *rows]))
        deaths.append(assess(load(clean, cover=cover, classes=classes)).deaths)
    cells = np.array([90, 90, 5, 5, 30, 30.0])[cells_of(stripe).astype(int)]
    cells *= np.linspace(0.999, 1.001, 100)
    raster = write_cells(tmp_path / "d.tif", cells)
    deaths.append(assess(load(clean, cover=None, classes=None, density=raster)).deaths)
    assert deaths == pytest.approx([deaths[0]] * 3, rel=0.005)
    published = load_scenario(
        "koala", {"movement": "published"}, **clean | {"cover": cover, "classes": classes}
    )
    assert "densities_averaged" in codes_of(published)


def test_a_stated_density_scales_its_class_and_says_so(clean, tmp_path):
    inputs = clean | {
        "classes": table(tmp_path, "code,habitat,density\n11,primary,30\n12,primary,10")
    }
    scenario = load_scenario("koala", {"primary_density": 40}, **inputs)
    for one in (scenario, saved_and_opened(scenario)):
        assert np.unique(densities_of(one)) == pytest.approx([20, 60])
        assert "densities_scaled" in codes_of(one)
    # An example's own densities give way to the table's.
    assert np.unique(densities_of(load_scenario("deer", **inputs))) == pytest.approx([10, 30])


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("code,habitat,density\n11,primary,\n12,other,3", "not_a_plain_number"),
        ("code,habitat,density\n11,primary,-1", "bad_density"),
        ("code,habitat,density\n11,clear,4", "animals_on_empty_land"),
        ("code,habitat,density\n11,barier,0", "bad_class_row"),
        ("code,habitat,density\n11,river (barrier),0", "bad_class_row"),
        ("code,habitat,density\n11,primary,high", "not_a_plain_number"),
        ("code,density,density\n11,1,2", "repeated_column"),
        ("code,density\n11,4\n11,5", "code_in_two_classes"),
        ("code,density per 100 ha\n11,4", "unknown_density_unit"),
        ("code,habitat\n11,wetland", "bad_class_row"),
        ("name,habitat\nforest,primary", "code_not_whole"),
        ("code,kind\n11,wood", "missing_column"),
    ],
)
def test_what_is_unclear_in_a_class_table_is_named(clean, tmp_path, text, problem):
    refused(problem, clean, classes=table(tmp_path, text))


def test_a_column_of_numbers_is_not_passed_over_in_silence(clean, tmp_path):
    scenario = load(clean, classes=table(tmp_path, "code,habitat,dens\n11,primary,9\n12,other,2"))
    assert codes_of(scenario) == ["columns_unused"]


@pytest.mark.parametrize(
    ("scale", "unit", "best"),
    [(1, None, 1), (0.01, None, 50), (0.01, "per-km2", 1), (0.01, "suitability", 50)],
)
def test_a_raster_of_density_or_suitability(clean, tmp_path, scale, unit, best):
    def rising(x, y):
        return scale * np.maximum(x - WEST - 600, 0) / 30

    raster = write_cells(tmp_path / "d.tif", cells_of(rising, 10), cell=10)
    inputs = {"terrain": clean["terrain"], "density": raster, "density_unit": unit}
    scenario = load_scenario("koala", {"primary_density": best} if best > 1 else {}, **inputs)
    for one in (scenario, saved_and_opened(scenario)):
        np.testing.assert_allclose(densities_of(one), best * cells_of(rising), rtol=1e-4)
        assert one.identity() == scenario.identity()


def test_a_raster_of_density_that_cannot_be_one(clean, tmp_path):
    raster = write_cells(
        tmp_path / "d.tif", cells_of(lambda x, y: np.where(x < WEST + 90, -9999, 4))
    )
    assert "nodata" in refused("not_a_density", {"terrain": clean["terrain"]}, density=raster)
    refused("density_and_cover", clean, density=raster)
    refused("option_without_file", clean, density_unit="suitability")
