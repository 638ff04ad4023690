"""Summaries and comparisons of users' own files, and exports as other GIS programs read them."""

import csv
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from typer.testing import CliRunner

import ecoleeway
from ecoleeway.cli import app
from tests.models.roads.gis_files import (
    LONLAT,
    ROAD,
    UTM,
    cells_of,
    code,
    geopandas,
    height,
    write_cells,
    write_features,
    write_tiles,
)

DETOUR = np.array([ROAD[0], ROAD[0] + (1900, -200), ROAD[-1]])
NAMES = ["=Valley", "Detour"]
SETTINGS = {"paths": 64, "years": 2, "max_grade": 10, "existing_road": 30}
QUICK = ["--device=cpu", *(f"--set={key}={value}" for key, value in SETTINGS.items())]
LAND = [
    *(f"--terrain=t_{number}.tif" for number in range(4)),
    *("--height-unit=ft", "--cover=c.tif", "--classes=classes.csv", "--road=roads.geojson"),
]


@pytest.fixture(autouse=True)
def among_the_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tiles(write_cells(tmp_path / "t.tif", cells_of(height) / 0.3048), 2)
    write_cells(tmp_path / "c.tif", cells_of(code))
    (tmp_path / "classes.csv").write_text("code,habitat,density\n11,primary,40\n12,other,10\n")
    write_features(tmp_path / "roads.geojson", [ROAD, DETOUR], LONLAT, name=NAMES)


def run(*arguments):
    return CliRunner().invoke(app, ["road", *arguments], catch_exceptions=False)


def test_the_summary_holds_what_was_read():
    arguments = "summary", "koala", *LAND, "--where=name=Detour", "--set=start_share=1"
    read, heights = json.loads(run(*arguments, "--json").stdout), cells_of(height)
    assert (read["crs"], read["cell_m"], read["height_unit"]) == (UTM, 30, "feet")
    assert read["bounds"] == [710_000, 5_170_000, 713_000, 5_173_000]
    assert read["height_range_m"] == pytest.approx([heights.min(), heights.max()])
    assert (read["class_areas_km2"]["primary"], read["class_areas_km2"]["other"]) == (4.5, 4.5)
    assert read["animals"] == {"koala": pytest.approx(4.5 * 50)}
    (road,) = read["roads"]
    assert road["length_m"] == pytest.approx(np.hypot(1900, 200) + np.hypot(100, 1800))

    text = run(*arguments).stdout
    assert all(part in text for part in ("3.00 × 3.00 km", "225 koala", "3.71 km as drawn"))
    drawn = np.array([list(line) for line in text.splitlines() if re.fullmatch("[▓░#]+", line)])
    rows, columns = np.nonzero(drawn == "#")
    assert drawn.shape == (12, 24) and (drawn[0, 0], drawn[0, -1]) == ("▓", "░")
    assert (rows.min(), rows.max()) == (3, 10) and 3 <= columns.min() <= 4


def test_the_summary_comes_before_the_solve(monkeypatch):
    def stop(*_):
        raise SystemExit

    monkeypatch.setattr("ecoleeway.roads.value_scenario", stop)
    finished = run("value", "koala", *LAND, "--where=number=1", "--json")
    assert "read as feet" in finished.stderr and not finished.stdout


def test_each_alternative_is_valued_as_it_is_alone(tmp_path):
    result = json.loads(run("compare", "koala", *LAND, *QUICK, "--json", "--out=t.csv").stdout)
    assert [road["name"] for road in result["roads"]] == NAMES
    for road in result["roads"]:
        chosen = f"--where=name={road.pop('name')}"
        alone = json.loads(run("value", "koala", *LAND, *QUICK, chosen, "--json").stdout)
        assert road | {"seconds": 0} == alone | {"seconds": 0}
    values = [road["net_value"] for road in result["roads"]]
    assert result["best"] == NAMES[np.argmax(values)]
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    assert [row["name"] for row in rows] == ["'=Valley", "Detour"]
    assert [float(row["net_value"]) for row in rows] == values
    assert re.search(
        r"=Valley +2\.\d\d .*\nDetour +3\.", run("compare", "koala", *LAND, *QUICK).stdout
    )


@pytest.mark.parametrize("command", ["value", "search", "compare"])
@pytest.mark.parametrize("name", ["road.shp", "road"])
def test_an_unknown_format_is_refused_before_anything_is_read(command, name):
    with pytest.raises(ecoleeway.InputError, match=r"must end in one of \.gpkg"):
        run(command, "koala", "--terrain=absent.tif", f"--out={name}")


def test_no_repeated_file_is_dropped(tmp_path):
    for name, line in (("a", ROAD), ("b", DETOUR)):
        write_features(tmp_path / f"{name}.gpkg", [line])
    more = "--where=number=1", "--no-go=a.gpkg", "--no-go=b.gpkg", "--json"
    assert json.loads(run("summary", "koala", *LAND, *more).stdout)["no_go"] == 2
    with pytest.raises(ecoleeway.InputError, match="--cover is given 2 times"):
        run("summary", "koala", *LAND, "--cover=t.tif")


def said_by(*command):
    finished = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert not finished.stderr
    return finished.stdout


@pytest.mark.skipif(not shutil.which("ogrinfo"), reason="needs GDAL's programs")
@pytest.mark.parametrize(
    ("arguments", "layer", "crs"),
    [
        (["value", "koala", "--set=mitigation_budget=1.5e6"], "fences", "Local metres"),
        (["compare", "koala", *LAND], "roads", "UTM zone 11N"),
        (["search", "mine", "--generations=1", "--set=population=8"], "front", "UTM zone 16N"),
    ],
    ids=["value", "compare", "search"],
)
def test_gdals_programs_read_every_export(arguments, layer, crs):
    run(*arguments, *QUICK, "--set=search_paths=64", "--out=out.gpkg")
    text = said_by("ogrinfo", "-al", "-geom=summary", "out.gpkg")
    counts = dict(re.findall(r"Layer name: (\w+)\n(?:.*\n)*?Feature Count: (\d+)", text))
    assert {"road", "design", "patches", "segments", layer} <= counts.keys()
    for name, count in counts.items():
        assert text.count(f"OGRFeature({name})") == int(count) > 0
    assert text.count(f'{crs}",') >= len(counts)
    values = re.findall(r"OGRFeature\(road\).*\n(?:.*\n)*?  net_value \(Real\) = (.*)", text)
    stored = geopandas.read_file("out.gpkg", layer="road")
    assert list(map(float, values)) == pytest.approx(list(stored.net_value))

    risk = said_by("gdalinfo", "-mm", "out.gpkg")
    assert f'{crs}",' in risk and float(re.search(r"Min/Max=.*,(.*)", risk)[1]) > 0
    corners = re.findall(r"(?:Lower Left|Upper Right) +\(([^)]*)\)", risk)
    (west, south), (east, north) = (map(float, corner.split(",")) for corner in corners)
    assert len(stored.cx[west:east, south:north]) == 1
