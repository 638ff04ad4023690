"""Priced features and observed kills, from users' files to results, charts and exports."""

import json
import re
import shlex
import shutil
import subprocess

import holoviews
import numpy as np
import pytest
from typer.testing import CliRunner

import ecoleeway
from ecoleeway.cli import app
from ecoleeway.dashboard.charts.results import picture_of
from ecoleeway.dashboard.charts.roads.construction_charts import cost_picture
from ecoleeway.dashboard.charts.roads.map_features import kills
from ecoleeway.dashboard.charts.roads.map_layers import map_layers
from ecoleeway.dashboard.charts.roads.map_picture import risk_pictures, summary_picture
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Roadkill
from tests.models.roads.gis_files import (
    LONLAT,
    SOUTH,
    WEST,
    cells_of,
    code,
    shapely,
    write_cells,
    write_features,
)

CORNER = np.array([WEST, SOUTH])
ROAD = CORNER + np.array([(500, 1500), (2500, 1500)])
KILLS = CORNER + np.column_stack([np.linspace(600, 1400, 30), np.full(30, 1510)])
SETTINGS = {"paths": 64, "years": 2, "existing_road": 30, "land_cost": 5, "contingency": 0}
QUICK = ["--device=cpu", *(f"--set={key}={value}" for key, value in SETTINGS.items())]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("features")
    (folder / "classes.csv").write_text("code,habitat\n11,primary\n12,other\n")
    np.savetxt(folder / "kills.csv", KILLS, "%.1f", ",", header="x,y", comments="")
    shapes = [
        CORNER + np.array([(1010, 100), (1010, 2900)]),
        CORNER + np.array([(1500, 1500), (1900, 1500)]),
        shapely.box(WEST + 2100, SOUTH + 1000, WEST + 2400, SOUTH + 2000),
    ]
    fields = {"type": ["creek", "track", "farm"], "cost": [5e5, 30, 25]}
    return {
        "terrain": write_cells(folder / "t.tif", cells_of(lambda x, y: 0 * x + 100)),
        "cover": write_cells(folder / "c.tif", cells_of(code)),
        "classes": folder / "classes.csv",
        "road": write_features(folder / "road.gpkg", [ROAD]),
        "features": write_features(folder / "f.geojson", shapes, LONLAT, **fields),
        "roadkill": folder / "kills.csv",
    }


@pytest.fixture(scope="module")
def value(files):
    return ecoleeway.road_value("koala", settings=SETTINGS, device="cpu", **files)


def run(command, files, *more):
    options = [f"--{key}={path}" for key, path in files.items()]
    finished = CliRunner().invoke(app, [*command.split(), "koala", *options, *more])
    assert finished.exit_code == 0, finished.output
    return finished.stdout


def test_a_road_pays_for_what_it_meets(value):
    printed, width = value.to_dict(), value.scenario.settings["road_width"]
    reused, costs = printed["reused_m"], printed["costs"]
    assert printed["new_bridges"] == [pytest.approx(510, abs=10)] and reused == pytest.approx(400)
    assert (costs["bridges"], costs["upgrade"]) == pytest.approx((5e5, 30 * reused))
    assert costs["land"] == pytest.approx(width * (5 * (1700 - reused) + 25 * 300), rel=1e-4)
    assert (value.roadkill.count, value.roadkill.scale) == (30, None)
    np.testing.assert_allclose(printed["roadkill"]["at_m"], KILLS[:, 0] - ROAD[0, 0], atol=0.1)


def test_the_printed_settings_make_the_model_expect_the_count(files):
    period = "--roadkill-years=4", "--roadkill-found=0.8"
    text = run("road value", files, *QUICK, *period)
    assert "The riskiest 25% of the road" in " ".join(text.split()) and "1 new bridge," in text
    options = shlex.split(re.search(r"their count: (.*)", text)[1])
    assert "They match if" in " ".join(text.split())
    fit = json.loads(run("road value", files, *QUICK, *period, *options, "--json"))["roadkill"]
    assert fit["expected"] == pytest.approx(30, rel=0.005)


def test_a_sweep_tests_each_run(files):
    sweep = ecoleeway.sweep("koala", {"exposure": [0.1, 0.2]}, settings=SETTINGS, **files)
    shares = [one["kills_in_hot_spots"] for one in sweep.runs]
    assert shares == [one["roadkill"]["hot_spots"]["observed"]["estimate"] for one in sweep.runs]
    assert min(shares) > 0.4


def test_a_summary_gives_what_was_read(files):
    summary = ecoleeway.road_summary("koala", **files)
    figures = [(one.count, one.size, one.cost_range[0]) for one in summary.features.values()]
    np.testing.assert_allclose(figures, [(1, 2.8, 5e5), (1, 0.4, 30), (1, 0.3, 25)], rtol=1e-4)
    assert json.loads(run("road summary", files, "--json"))["roadkill"] == 30
    assert "1, 2.80 km, at $500,000 a bridge" in run("road summary", files)
    assert isinstance(summary.plot(), holoviews.Overlay)
    assert summary_picture(summary._scenario)["Road as drawn"]["x"][:2].tolist() == [*ROAD[:, 0]]


def test_every_map_draws_them(value):
    now = value.assessment
    built = [picture_of(value), *risk_pictures(now)]
    for picture in built:
        assert picture["New bridges"]["x"] == pytest.approx([WEST + 1010], abs=10)
    for picture in [*built, summary_picture(value.scenario)]:
        assert np.nanmean(picture["Rivers"]["x"]) == pytest.approx(WEST + 1010, abs=0.1)
        assert np.nanmax(picture["Existing roads"]["x"]) == pytest.approx(WEST + 1900, abs=0.1)
        assert picture["Cost zones"]["x"].min() == pytest.approx(WEST + 2100, abs=0.1)
        np.testing.assert_allclose(picture["Observed kills"]["x"], KILLS[:, 0], rtol=0, atol=0.1)
    for shows_risk in (False, True):
        layers = map_layers(now, now, shows_risk)
        kinds = "river", "existing-road", "zone", "bridge", "kill"
        drawn = [(layers.areas + layers.road).count(f'class="{kind}"') for kind in kinds]
        assert drawn == [1, 1, 1, 1, 30] and "Observed kill" in layers.legend


def test_many_kills_are_drawn_as_fewer_dots_that_count_them_all():
    dots = list(kills(Roadkill(np.random.default_rng(0).uniform(0, 5000, (5000, 2)))))
    assert len(dots) <= 2000 and sum(int(dot.tip.split()[0]) for dot in dots) == 5000


def test_costs_are_charted_beside_a_road_without_features(value, files):
    bare = ecoleeway.road_value("koala", settings=SETTINGS, **files | {"features": None})
    for pair, name in (((value, bare), "This road"), ((bare, value), "Baseline")):
        picture = cost_picture(*(one.assessment for one in pair))
        assert picture[name]["x1"][picture.frames[0].y.names.index("Bridges")] == 0.5


def test_a_comparison_maps_its_roads_and_does_not_test_them(files, tmp_path):
    detour = np.insert(ROAD, 1, (WEST + 1500, SOUTH + 2600), axis=0)
    roads = write_features(tmp_path / "r.gpkg", [detour, ROAD], name=["Detour", "Direct"])
    result = ecoleeway.road_compare("koala", settings=SETTINGS, **files | {"road": roads})
    assert "roadkill_only_shown" in [note.code for note in result.notes]
    assert not any(road.roadkill for road in result.roads.values())
    assert isinstance(result.plot(), holoviews.Overlay)
    picture = picture_of(result.roads["Direct"], among=result.roads)
    assert "Direct" in picture.title and np.nanmax(picture["Detour"]["y"]) > SOUTH + 2000


def test_an_export_is_read_back_as_features_and_as_roadkill(value, files, tmp_path):
    value.save(path := tmp_path / "out.GPKG")
    again = load_scenario("koala", **files | dict.fromkeys(("road", "features", "roadkill"), path))
    assert again.features.to_tables() == value.scenario.features.to_tables()
    np.testing.assert_array_equal(again.roadkill.points, value.scenario.roadkill.points)
    assert list(value.layers()["bridges"].at_m) == value.to_dict()["new_bridges"]


@pytest.mark.skipif(not shutil.which("ogrinfo"), reason="needs GDAL's programs")
def test_ogrinfo_reads_them(value, tmp_path):
    value.save(path := tmp_path / "out.gpkg")
    said = subprocess.run(["ogrinfo", "-al", path], capture_output=True, text=True, check=True)
    layers = "rivers", "existing_roads", "cost_zones", "bridges", "roadkill"
    assert [said.stdout.count(f"OGRFeature({name})") for name in layers] == [1, 1, 1, 1, 30]
    assert not said.stderr


@pytest.mark.parametrize("name", ["road.dwg", "road.shp", "road"])
def test_a_result_is_not_saved_under_another_formats_name(value, tmp_path, name):
    search = ecoleeway.RoadSearch([value], {}, [], None, 0, 0, 0, 0, False, 0, "cpu", 0, ())
    for result in (value, search):
        with pytest.raises(ecoleeway.InputError) as caught:
            result.save(tmp_path / name)
        assert caught.value.code == "unknown_out_format" and not list(tmp_path.iterdir())
