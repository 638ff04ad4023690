"""Rasters and roads as GIS programs save them give the same landscape, or a clear message."""

import zipfile

import numpy as np
import pytest

from ecoleeway import InputError, road_value
from ecoleeway.models.roads.reader import load_scenario
from tests.compute.roads.builders import assess
from tests.models.roads.gis_files import (
    CLASSES,
    FEET,
    LONLAT,
    MERCATOR,
    ROAD,
    SOUTH,
    UTM,
    WEST,
    code,
    geopandas,
    height,
    load,
    move,
    rasterio,
    shapely,
    write_lines,
    write_raster,
)


def assert_true_heights(landscape, tolerance=0.15):
    grid = landscape.grid
    centres = np.stack(np.meshgrid(grid.x, grid.y), axis=-1).reshape(-1, 2)
    errors = landscape.heights.ravel() - height(*move(centres, landscape.crs, UTM).T)
    assert np.nanquantile(np.abs(errors), 0.9) < tolerance
    assert np.isfinite(errors).mean() > 0.8


def test_own_terrain_drops_an_examples_title_and_keeps_the_users(clean):
    assert load(clean).title == "Your own landscape"
    titled = load_scenario("koala").to_document() | {"title": "Our valley"}
    assert load_scenario(titled, **clean).title == "Our valley"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("t.asc", {}), ("t.img", {}), ("t.tif", {"crs": LONLAT}), ("t.tif", {"crs": MERCATOR}),
        ("t.img", {"crs": FEET}), ("t.tif", {"south_up": True}), ("t.tif", {"cells": 231}),
    ],
)  # fmt: skip
def test_terrain_in_any_format_and_crs_gives_the_same_road(clean, tmp_path, name, options):
    scenario = load(clean, terrain=write_raster(tmp_path / name, height, **options))
    assert_true_heights(scenario.landscape)
    found, expected = assess(scenario), assess(load(clean))
    assert found.built.length == pytest.approx(expected.built.length, rel=2e-3)
    assert found.construction_cost == pytest.approx(expected.construction_cost, rel=0.01)
    assert found.animals == pytest.approx(expected.animals, rel=0.03)


@pytest.mark.parametrize("options", [{"crs": LONLAT, "cells": 300}, {"cells": 200, "pad": 1500}])
def test_cover_on_another_grid_is_aligned(clean, tmp_path, options):
    scenario = load(clean, cover=write_raster(tmp_path / "c.img", code, **options))
    assert (scenario.landscape.cover == load(clean).landscape.cover).mean() > 0.99


def test_heights_in_feet_are_declared_stated_or_flagged(clean, tmp_path):
    def feet(x, y):
        return height(x, y) / 0.3048

    assert_true_heights(
        load(clean, terrain=write_raster(tmp_path / "a.tif", feet, units="ft")).landscape
    )
    silent = write_raster(tmp_path / "b.tif", feet, crs=FEET)
    assert_true_heights(load(clean, terrain=silent, height_unit="ft").landscape)
    assert any("--height-unit" in note for note in load(clean, terrain=silent).notes)


def test_a_missing_crs_can_be_stated(clean, tmp_path):
    terrain = write_raster(tmp_path / "t.tif", height, crs=LONLAT, declare=False)
    with pytest.raises(InputError, match=r"look like degrees.*--terrain-crs"):
        load(clean, terrain=terrain)
    assert_true_heights(load(clean, terrain=terrain, terrain_crs=LONLAT).landscape)
    with pytest.raises(InputError, match="Unknown CRS"):
        load(clean, terrain=terrain, terrain_crs="WGS eighty-four")
    with pytest.raises(InputError, match="cannot be in WGS 84"):
        load(clean, terrain_crs=LONLAT)


def test_rasters_without_any_crs_are_local_metres(clean, tmp_path):
    terrain, cover = (
        write_raster(tmp_path / f"{r.__name__}.asc", r, declare=False) for r in (height, code)
    )
    scenario = load(clean, terrain=terrain, cover=cover, road=ROAD)
    assert assess(scenario).deaths == pytest.approx(assess(load(clean)).deaths)
    assert "local metres" in scenario.notes[0]


def test_ends_are_given_in_the_terrains_own_crs(clean, tmp_path):
    start, end = move(ROAD[[0, -1]], UTM, LONLAT)
    terrain = write_raster(tmp_path / "t.tif", height, crs=LONLAT)
    scenario = load(clean, terrain=terrain, road=None, start=start, end=end)
    np.testing.assert_allclose(scenario.road.points, ROAD[[0, -1]], atol=1e-3)
    np.testing.assert_array_equal(
        load_scenario(scenario.to_document()).road.points, scenario.road.points
    )


@pytest.mark.parametrize("nodata", [-9999, -3.4028234663852886e38, np.nan])
def test_nodata_is_a_hole_and_does_not_bleed(clean, tmp_path, nodata):
    def holed(x, y):
        return np.where(y - SOUTH > 2700, nodata, height(x, y))

    scenario = load(clean, terrain=write_raster(tmp_path / "t.tif", holed, nodata=nodata))
    assert np.isnan(scenario.landscape.heights).mean() == pytest.approx(0.1)
    assert np.nanmin(scenario.landscape.heights) > 970
    holed, whole = (assess(one).herds[0].capacity.sum() for one in (scenario, load(clean)))
    assert holed == pytest.approx(0.9 * whole)


def test_a_huge_raster_is_coarsened_and_says_so(clean, tmp_path):
    terrain = write_raster(tmp_path / "t.tif", height, cells=400)
    document = {
        "format": 1,
        "kind": "road",
        "landscape": {"terrain": str(terrain), "max_cells": 12_000},
    }
    scenario = load_scenario(document)
    assert scenario.landscape.grid.cell == 30
    assert_true_heights(scenario.landscape)
    assert "coarsened from 7.5 m to 30 m" in scenario.notes[0]


def test_unmapped_codes_are_listed(clean):
    scenario = load(clean, classes={11: "Primary "})
    assert scenario.unmapped == {12: 0.5}
    assert "12 (50.0% of the land)" in scenario.notes[-1]
    with pytest.raises(InputError, match=r"None of the cover's codes .*11, 12"):
        road_value("koala", **{**clean, "classes": None})


@pytest.mark.parametrize(
    "text",
    [
        "code,habitat\n11,primary\n12,other\n",
        "\ufeffMy table\r\n\r\nCode;Name;HABITAT\r\n11,0;a; Primary\r\n12;b;other\r\n",
    ],
)
def test_class_tables_as_spreadsheets_save_them(clean, tmp_path, text):
    (tmp_path / "c.csv").write_text(text, "utf-8", newline="")
    assert load(clean, classes=tmp_path / "c.csv").classes == CLASSES


def test_bad_rasters_name_their_cause(clean, tmp_path):
    def undeclared(x, y):
        return np.where(x - WEST < 100, -9999, 1000)

    (tmp_path / "cut.tif").write_bytes(clean["terrain"].read_bytes()[:9000])
    far = write_raster(tmp_path / "far.tif", code, declare=False, crs=MERCATOR)
    for changes, message in [
        ({"terrain": tmp_path / "absent.tif"}, "no such file"),
        ({"terrain": tmp_path / "cut.tif"}, "Cannot read"),
        ({"terrain": write_raster(tmp_path / "u.tif", undeclared)}, "-9999 m.*nodata"),
        ({"cover": clean["terrain"]}, "not swapped"),
        ({"cover": far}, "does not overlap.*x -127.*x 710000 to 713000"),
    ]:
        with pytest.raises(InputError, match=message):
            load(clean, **changes)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("r.geojson", {"crs": LONLAT}), ("r.geojson", {}), ("r.shp", {"crs": FEET}),
        ("r.shp", {"declare": False}), ("r.shp", {"crs": LONLAT, "declare": False}),
        ("r.kml", {"crs": LONLAT}), ("r.gpkg", {"crs": MERCATOR}),
    ],
)  # fmt: skip
def test_a_road_in_any_format_and_crs_and_in_parts(clean, tmp_path, name, options):
    parts = [ROAD[1:3], ROAD[:1:-1], ROAD[1::-1]]
    road = load(clean, road=write_lines(tmp_path / name, parts, **options)).road
    np.testing.assert_allclose(road.coordinates, ROAD, atol=0.01)


@pytest.mark.parametrize(
    "tags", [("<rte>", "rtept", "</rte>"), ("<trk><trkseg>", "trkpt", "</trkseg></trk>")]
)
def test_gpx_routes_and_tracks(clean, tmp_path, tags):
    points = "".join(f'<{tags[1]} lon="{x}" lat="{y}"/>' for x, y in move(ROAD, UTM, LONLAT))
    text = f'<?xml version="1.0"?>\n<gpx version="1.1" creator="x">{tags[0]}{points}{tags[2]}</gpx>'
    (tmp_path / "r.GPX").write_text(text)
    np.testing.assert_allclose(
        load(clean, road=tmp_path / "r.GPX").road.coordinates, ROAD, atol=0.01
    )


def test_a_kml_path_as_people_and_globes_write_it(clean, tmp_path):
    points = "\n".join(f"{x}, {y},0" for x, y in move(ROAD, UTM, LONLAT))
    text = f"""<?xml version="1.0" encoding="ISO-8859-1"?><!-- é -->
    <kml xmlns="http://earth.google.com/kml/2.1"><Document><Folder><Placemark><MultiGeometry>
    <Point><coordinates>1,2</coordinates></Point>
    <LineString><tessellate>1</tessellate><coordinates>{points}</coordinates></LineString>
    </MultiGeometry></Placemark></Folder></Document></kml>"""
    with zipfile.ZipFile(tmp_path / "r.kmz", "w") as archive:
        archive.writestr("doc.kml", text.encode("latin-1"))
    road = load(clean, road=tmp_path / "r.kmz").road
    np.testing.assert_allclose(road.coordinates, ROAD, atol=0.01)


def test_a_zipped_shapefile(clean, tmp_path):
    write_lines(tmp_path / "r.shp", [ROAD], FEET)
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for file in tmp_path.glob("r.*"):
            archive.write(file, f"export/{file.name}")
    np.testing.assert_allclose(load(clean, road=tmp_path / "all.zip").road.points, ROAD, atol=0.01)


def test_heights_are_kept_unless_they_are_placeholders_or_far_off(clean, tmp_path):
    def heights_read(heights):
        line = np.column_stack([ROAD, heights])
        scenario = load(clean, road=write_lines(tmp_path / "r.geojson", [line], LONLAT))
        return scenario.road.heights, scenario.notes

    raised = height(*ROAD.T) + 2
    np.testing.assert_allclose(heights_read(raised)[0], raised)
    assert heights_read(0 * raised) == (None, ())
    heights, (note,) = heights_read(raised / 0.3048)
    assert heights is None
    assert "another unit" in note


def test_a_densely_traced_road_keeps_its_shape(clean, tmp_path):
    built = assess(load(clean)).built
    trace = built.position(np.linspace(0, built.length, 3000))
    traced = assess(load(clean, road=write_lines(tmp_path / "r.gpkg", [trace])))
    assert len(traced.road.points) < 100
    assert traced.built.length == pytest.approx(built.length, rel=2e-3)
    assert traced.construction_cost == pytest.approx(sum(built.costs.values()), rel=0.01)


def test_bad_roads_name_their_cause(clean, tmp_path):
    (tmp_path / "point.geojson").write_text('{"type": "Point", "coordinates": [1, 2]}')
    (tmp_path / "torn.geojson").write_text('{"type": "LineSt')
    (tmp_path / "road.dxf").write_text("0\nSECTION")
    for road, message in [
        (
            write_lines(tmp_path / "far.gpkg", [ROAD + 9000]),
            "x 719500 to 721500.*x 710000 to 713000",
        ),
        (write_lines(tmp_path / "two.gpkg", [ROAD[:2], ROAD[2:]]), "do not join"),
        (tmp_path / "point.geojson", "holds no line"),
        (tmp_path / "torn.geojson", "not valid GeoJSON"),
        (tmp_path / "road.dxf", "is not a GeoPackage"),
    ]:
        with pytest.raises(InputError, match=message):
            load(clean, road=road)


def test_no_go_polygons_with_holes(clean, tmp_path):
    ring = shapely.Point(ROAD[0]).buffer(400).difference(shapely.Point(ROAD[0]).buffer(200))
    geopandas.GeoSeries([ring], crs=UTM).to_crs(LONLAT).to_file(tmp_path / "park.kml", driver="KML")
    breaches = assess(load(clean, no_go=tmp_path / "park.kml")).built.breaches
    assert 200 <= breaches["no_go"] <= 200 + 2 * 43


def test_geopackage_lies_in_the_right_place_and_reads_back(clean, tmp_path):
    settings = {"paths": 300, "mitigation_budget": 1.5e6, "years": 5}
    terrain = write_raster(tmp_path / "t.tif", height, crs=LONLAT)
    inputs = {**clean, "terrain": terrain}
    result = road_value("koala", settings=settings, device="cpu", **inputs)
    result.save(path := tmp_path / "out.gpkg")
    layers = {
        name: geopandas.read_file(path, layer=name) for name in geopandas.list_layers(path).name
    }
    assert {"road", "patches", "crossing_moves", "fences", "wildlife_crossings"} <= set(layers)
    line = shapely.get_coordinates(layers["road"].to_crs(LONLAT).geometry)
    np.testing.assert_allclose(line[[0, -1]], move(ROAD[[0, -1]], UTM, LONLAT), atol=1e-7)
    patches, moves = layers["patches"], layers["crossing_moves"]
    assert shapely.contains_xy(patches.geometry, patches.centre_x, patches.centre_y).all()
    assert moves.intersects(layers["road"].geometry[0]).all()
    assert moves.crossings.sum() == result.crossings
    assert moves.deaths_per_year.sum() == pytest.approx(result.first_year_deaths)
    assert patches.animals.sum() == pytest.approx(result.species["koala"].animals, rel=1e-3)
    del settings["mitigation_budget"]  # The measures that it bought are in the file.
    again = road_value("koala", settings=settings, device="cpu", **{**inputs, "road": path})
    assert again.net_value == result.net_value


@pytest.mark.parametrize("movement", ["balanced", "published"])
def test_the_layers_add_up_to_the_result(movement):
    settings = {"paths": 64, "years": 2, "movement": movement, "move_range": [794, 1200]}
    result = road_value("koala", settings=settings | {"road_width": 1}, device="cpu")
    layers, land = result.layers(), result.scenario.landscape
    for name, species in (("1_koala", "koala"), ("2_species_2", "species 2")):
        for layer in ("crossing_moves", "segments"):
            found = layers[layer][f"deaths_{name}"].sum()
            assert found == pytest.approx(result.species[species].first_year_deaths)
    areas = layers["patches"].groupby("habitat").area_km2.sum()
    for number, habitat in result.scenario.classes.items():
        if habitat in ("primary", "marginal", "other"):
            cells = (land.cover == land.codes.index(number)).sum()
            assert areas[habitat] == pytest.approx(cells * land.grid.cell**2 / 1e6, rel=0.003)


def test_the_risk_map_is_a_raster_in_the_geopackage(clean, tmp_path):
    result = road_value("koala", settings={"paths": 64, "years": 2}, device="cpu", **clean)
    result.save(path := tmp_path / "out.gpkg")
    with rasterio.open(path) as risk:
        along = np.array(list(risk.sample(result.assessment.built.vertices)))
        assert risk.crs == UTM
    assert along.mean() * result.length_m / 1000 == pytest.approx(result.first_year_deaths, rel=0.1)


def test_a_study_area_may_come_in_another_crs(clean, tmp_path):
    half = shapely.box(WEST - 100, SOUTH - 100, WEST + 4000, SOUTH + 1500)
    geopandas.GeoSeries([half], crs=UTM).to_crs(LONLAT).to_file(tmp_path / "area.geojson")
    studied = assess(load(clean, study_area=tmp_path / "area.geojson"))
    assert studied.animals == pytest.approx(assess(load(clean)).animals / 2, rel=0.02)
    again = assess(load_scenario(studied.site.scenario.to_document()))
    assert again.animals == studied.animals


def test_a_geopackage_from_a_newer_version_is_refused(clean, tmp_path):
    lines = geopandas.read_file(clean["road"])
    lines.to_file(tmp_path / "new.gpkg", dataset_metadata={"ecoleeway_format": "2"})
    with pytest.raises(InputError, match="Upgrade"):
        load(clean, road=tmp_path / "new.gpkg")


@pytest.mark.parametrize("term", ["+init={}:1", "+nadgrids={}"])
def test_a_crs_may_not_name_a_file(clean, tmp_path, term):
    plain = "+proj=utm +zone=11 +ellps=WGS84"
    assert_true_heights(load(clean, terrain_crs=plain).landscape)
    with pytest.raises(InputError, match="may not name other files"):
        load(clean, terrain_crs=f"{plain} {term.format(tmp_path / 'grid')}")


def test_a_confined_scenario_names_no_file_outside_its_folder(clean, tmp_path):
    document = load(clean).to_document()
    assert load_scenario(document, confined_to=clean["terrain"].parent).classes == CLASSES
    with pytest.raises(InputError, match="Upload that file"):
        load_scenario(document, confined_to=tmp_path)
