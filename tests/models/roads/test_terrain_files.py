"""Terrain in any unit, with any marker of missing heights, and in any tiles."""

import tracemalloc

import numpy as np
import pytest

from ecoleeway import Cancelled, Progress
from ecoleeway.models.io import mosaics
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.roads import road_summary
from tests.models.roads.gis_files import (
    FEET,
    LONLAT,
    ROAD,
    SOUTH,
    UTM,
    WEST,
    cells_of,
    code,
    codes_of,
    height,
    load,
    move,
    pyproj,
    refused,
    write_cells,
    write_raster,
    write_tiles,
)

HEIGHTS = cells_of(height)
IN_FEET = HEIGHTS / np.float32(0.3048)
COMPOUND = f"{UTM}+8228"
ARCINFO = "Projection UTM\nZone 11\nDatum WGS84\nUnits METERS\nZunits {}\nParameters\n"
SITE_GRID = 'LOCAL_CS["Site",UNIT["foot",0.3048],AXIS["Easting",EAST],AXIS["Northing",NORTH]]'


def landscape_of(terrain, **table):
    files = list(map(str, terrain)) if isinstance(terrain, list) else str(terrain)
    document = {"format": 1, "kind": "road", "landscape": {"terrain": files, **table}}
    return load_scenario(document).landscape


def assert_heights(terrain, expected=HEIGHTS, **table):
    np.testing.assert_allclose(landscape_of(terrain, **table).heights, expected, atol=0.01)


@pytest.mark.parametrize(
    ("metres", "names"),
    [
        (0.3048, ["Feet", "ft.", "International Foot", "Foot_US", "US survey feet", "ft (NAVD88)"]),
        (0.01, ["cm", "centimeters"]),
        (1, ["Metres", "m a.s.l."]),
    ],
)
def test_a_unit_by_any_name(tmp_path, metres, names):
    for number, name in enumerate(names):
        assert_heights(write_cells(tmp_path / f"{number}.tif", HEIGHTS / metres, units=name))


@pytest.mark.parametrize("name", ["t.asc", "t.tif"])
@pytest.mark.parametrize(
    "prj",
    [pyproj.CRS(COMPOUND).to_wkt("WKT1_ESRI"), ARCINFO.format("FEET"), ARCINFO.format("3.28084")],
    ids=["compound", "zunits", "zunits as a number"],
)
def test_a_unit_and_a_crs_in_a_prj(tmp_path, name, prj):
    terrain = write_cells(tmp_path / name, IN_FEET, crs=None)
    terrain.with_suffix(".prj").write_text(prj)
    assert_heights(terrain)
    np.testing.assert_allclose(move(ROAD, UTM, landscape_of(terrain).crs), ROAD)


def test_a_unit_in_a_crs_or_a_tag(tmp_path):
    compound = write_cells(tmp_path / "a.tif", IN_FEET, crs=COMPOUND)
    assert_heights(compound)
    assert_heights(compound, terrain_crs=UTM)
    assert_heights(compound, IN_FEET, height_unit="m")
    assert_heights(write_cells(tmp_path / "b.tif", IN_FEET), terrain_crs=COMPOUND)
    assert_heights(tmp_path / "b.tif", terrain_crs="EPSG:8228")
    assert landscape_of(tmp_path / "b.tif", terrain_crs="EPSG:8228").crs == UTM
    assert_heights(write_cells(tmp_path / "c.tif", IN_FEET, tags={"UNITS": "feet"}))


def test_units_that_disagree_or_are_unknown_are_named(clean, tmp_path):
    terrain = write_cells(tmp_path / "a.tif", IN_FEET, units="m")
    terrain.with_suffix(".prj").write_text(ARCINFO.format("FEET"))
    assert "--height-unit" in refused("height_units_disagree", clean, terrain=terrain)
    odd = write_cells(tmp_path / "b.tif", HEIGHTS, units="fathoms")
    assert codes_of(load(clean, terrain=odd)) == ["height_unit_unrecognised"]
    feet, silent = (write_cells(tmp_path / f"t{u}.tif", IN_FEET, units=u) for u in ("ft", ""))
    refused("tiles_differ_in_unit", clean, terrain=[feet, silent])


def test_a_sites_own_grid_in_feet(clean, tmp_path):
    place = np.array([WEST, SOUTH + 3000, 30]) / 0.3048
    terrain = write_cells(tmp_path / "t.tif", IN_FEET, *place, crs=SITE_GRID)
    cover = write_cells(tmp_path / "c.tif", cells_of(code), *place, crs=None)
    scenario = load(clean, terrain=terrain, cover=cover, road=ROAD / 0.3048)
    for one in (scenario, load_scenario(scenario.to_document())):
        np.testing.assert_allclose(one.landscape.grid, load(clean).landscape.grid)
        np.testing.assert_allclose(one.landscape.heights, HEIGHTS, atol=0.01)
        np.testing.assert_array_equal(one.landscape.cover, load(clean).landscape.cover)
        np.testing.assert_allclose(one.road.points, ROAD)


def test_a_marker_is_found_before_it_is_averaged_away(clean, tmp_path):
    cells = cells_of(height, 7.5)
    cells[201, 202] = -9999  # Averaged with 15 others, it would be a believable 315 m.
    terrain = write_cells(tmp_path / "t.tif", cells, cell=7.5)
    with pytest.raises(ValueError, match=r"-9999 m.*--terrain-nodata\) to -9999"):
        landscape_of(terrain, max_cells=12_000)
    mended = landscape_of(terrain, max_cells=12_000, terrain_nodata=-9999)
    np.testing.assert_allclose(mended.heights, HEIGHTS, atol=0.15)


@pytest.mark.parametrize(("marker", "lowered"), [(0, 0), (0, 950), (-99, 0), (255, 950)])
def test_an_undeclared_border_is_named_with_its_remedy(clean, tmp_path, marker, lowered):
    cells = np.pad(HEIGHTS[5:-5, 5:-5] - lowered, 5, constant_values=marker)
    terrain = write_cells(tmp_path / "t.tif", cells)
    assert f"--terrain-nodata) to {marker}" in refused("undeclared_nodata", clean, terrain=terrain)
    assert_heights(terrain, np.where(cells == marker, np.nan, cells), terrain_nodata=marker)
    assert_heights(terrain, cells, terrain_nodata="none")


@pytest.mark.parametrize("slope", [0.002, 1.0])
def test_a_sea_at_zero_is_real_beside_flats_and_fjords(tmp_path, slope):
    shore = cells_of(lambda x, y: np.maximum(x - WEST - 900 + 80 * np.sin(y / 150), 0) * slope)
    assert_heights(write_cells(tmp_path / "t.tif", shore.round()), shore.round())


@pytest.mark.parametrize(
    ("crs", "most"), [(UTM, 10**6), (UTM, 1200), (LONLAT, 10**6), (FEET, 1200)]
)
def test_tiles_and_pieces_leave_no_seam(tmp_path, monkeypatch, crs, most):
    whole = write_raster(tmp_path / "t.tif", height, crs=crs)
    monkeypatch.setattr(mosaics, "PIECE_SIDE", 45)
    expected = landscape_of(whole, max_cells=most)
    centres = np.stack(np.meshgrid(expected.grid.x, expected.grid.y), axis=-1).reshape(-1, 2)
    x, y = move(centres, expected.crs, UTM).T
    inside = (abs(x - WEST - 1500) < 1350) & (abs(y - SOUTH - 1500) < 1350)
    # That is the rise over a fifth of a cell.
    np.testing.assert_allclose(expected.heights.ravel()[inside], height(x, y)[inside], atol=0.4)
    for tiles in (write_tiles(whole, 3)[::-1], write_tiles(whole, 2, overlap=4)):
        found = landscape_of(tiles, max_cells=most)
        np.testing.assert_allclose(found.grid, expected.grid)
        np.testing.assert_allclose(found.heights, expected.heights, atol=1e-3)


def test_tiles_of_two_zones_and_sizes_of_cell(tmp_path):
    west = write_cells(tmp_path / "w.tif", HEIGHTS[:, :60])
    east = write_raster(tmp_path / "e.tif", height, crs="EPSG:32612", cells=60)
    found = landscape_of([west, east])
    x, y = np.meshgrid(found.grid.x, found.grid.y)
    inside = (abs(x - WEST - 1500) < 1300) & (abs(y - SOUTH - 1500) < 1300)
    np.testing.assert_allclose(found.heights[inside], height(x, y)[inside], atol=1)


def test_a_folder_of_tiles_with_one_missing(clean, tmp_path):
    tiles = write_tiles(write_cells(whole := tmp_path / "t.tif", HEIGHTS), 2)
    whole.unlink()
    tiles[0].unlink()
    scenario = load(clean, terrain=tmp_path)
    assert np.isnan(scenario.landscape.heights).mean() == 0.25
    assert "25%" in scenario.notes[0]
    assert load_scenario(scenario.to_document()).landscape is scenario.landscape
    with pytest.raises(ValueError, match="Upload that file"):
        table = {"terrain": "t_1.tif", "tiles": [str(clean["terrain"])]}
        load_scenario({"format": 1, "kind": "road", "landscape": table}, confined_to=tmp_path)


@pytest.mark.parametrize("west", [245.7, 179.99])
def test_longitudes_past_180(tmp_path, west):
    ramp = np.tile(np.linspace(100, 199, 100, dtype="float32"), (100, 1))
    found = landscape_of(write_cells(tmp_path / "t.tif", ramp, west, 46.6, 3e-4, LONLAT))
    to_degrees = pyproj.Transformer.from_crs(found.crs, LONLAT, always_xy=True).transform
    longitudes = to_degrees(*np.meshgrid(found.grid.x, found.grid.y))[0] % 360
    errors = found.heights - (99.5 + (longitudes - west) / 3e-4)
    assert np.isfinite(errors).mean() > 0.9
    assert np.nanmax(np.abs(errors)) < 1


def test_large_terrain_is_read_in_pieces_with_progress_and_can_be_stopped(tmp_path, monkeypatch):
    cells = cells_of(height, 3)
    tiles = list(map(str, write_tiles(write_cells(tmp_path / "t.tif", cells, cell=3), 2)))
    document = {"format": 1, "kind": "road", "landscape": {"terrain": tiles, "max_cells": 10**4}}
    monkeypatch.setattr(mosaics, "PIECE_SIDE", 200)
    stopping = Progress(lambda share, _: share > 0.5 and stopping.cancel())
    with pytest.raises(Cancelled):
        road_summary(document, progress=stopping)

    shares = []
    monkeypatch.setattr("ecoleeway.models.io.crs_screen._PIECE_BYTES", 1 << 17)
    tracemalloc.start()
    summary = road_summary(document, progress=Progress(lambda share, _: shares.append(share)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < cells.nbytes / 2
    assert shares == sorted(shares) and max(np.diff([*shares, 1])) < 0.1
    np.testing.assert_allclose(summary.height_range_m, (HEIGHTS.min(), HEIGHTS.max()), atol=0.1)
