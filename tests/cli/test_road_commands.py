import json
import signal
import subprocess
import sys
import time

import pytest

from tests.compute.roads.builders import DATA, needs_data
from tests.conftest import ROOT

KEYS = {
    "length_m", "construction_cost", "operating_value", "operating_value_se", "net_value",
    "patches", "transitions", "crossings", "animals_at_risk", "device", "seconds",
}  # fmt: skip
QUICK = ["--set=paths=300", "--set=years=6", "--set=queries=36", "--device=cpu"]
SHORT = [*QUICK, "--set=population=24", "--set=search_paths=96"]
SAGEHEN = [
    f"--terrain={DATA}/sagehen/dem.img", f"--cover={DATA}/sagehen/us_140evt_utm.img",
    f"--classes={DATA}/sagehen/classes.csv", "--start=218200,4372600", "--end=221000,4368200",
]  # fmt: skip
LOLO = [
    f"--terrain={DATA}/lolo/elevation.tif", f"--cover={DATA}/lolo/landcover_fbfm40.tif",
    f"--classes={DATA}/lolo/classes.csv", f"--road={DATA}/lolo/valley_highway_traced.geojson",
]  # fmt: skip


def output(finished):
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def test_value_prints_what_the_function_returns(command):
    import ecoleeway

    printed = output(command("road", "value", "mine", *QUICK, "--seed=3", "--json"))
    settings = {"paths": 300, "years": 6, "queries": 36}
    result = ecoleeway.road_value("mine", settings=settings, seed=3, device="cpu")
    assert set(printed) >= KEYS
    assert printed | {"seconds": 0} == result.to_dict() | {"seconds": 0}
    assert printed["net_value"] == printed["operating_value"] - printed["construction_cost"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["value", "koala", "--start=12"], "two numbers"),
        (["value", "fishery"], 'kind = "road"'),
        (["search", "koala", "--end=9000,1"], "outside the terrain"),
        (["value", "koala", "--out=absent/road.gpkg"], "does not exist"),
    ],
)
def test_bad_input_exits_with_2_and_no_traceback(command, arguments, message):
    finished = command("road", *arguments)
    assert finished.returncode == 2
    assert message in finished.stderr
    assert "Traceback" not in finished.stderr


def searching_until_checkpoint(checkpoint, generations):
    arguments = ["road", "search", "koala", *SHORT, f"--generations={generations}", "--json"]
    arguments.append(f"--checkpoint={checkpoint}")
    process = subprocess.Popen(
        [sys.executable, "-m", "ecoleeway", *arguments], cwd=ROOT, stdout=subprocess.PIPE
    )
    while not checkpoint.exists() and process.poll() is None:
        time.sleep(0.005)
    return process, arguments


@pytest.mark.slow
def test_a_killed_search_resumes_to_the_same_roads(command, tmp_path):
    import ecoleeway

    process, arguments = searching_until_checkpoint(tmp_path / "search.npz", 15)
    process.kill()
    assert process.communicate()[0] == b""
    resumed = output(command(*arguments, f"--out={tmp_path / 'roads.gpkg'}"))
    settings = {"paths": 300, "years": 6, "queries": 36, "population": 24, "search_paths": 96}
    whole = ecoleeway.road_search("koala", settings=settings, generations=15, device="cpu")
    assert [road["points"] for road in resumed["roads"]] == [
        r.to_dict()["points"] for r in whole.roads
    ]
    assert set(resumed["baselines"]) == {"straight", "least_cost"}
    assert all(set(road) >= KEYS for road in [*resumed["roads"], *resumed["baselines"].values()])

    import geopandas

    roads = geopandas.read_file(tmp_path / "roads.gpkg", layer="roads")
    assert list(roads.net_value) == [road["net_value"] for road in resumed["roads"]]
    assert len(geopandas.read_file(tmp_path / "roads.gpkg", layer="front")) == len(resumed["front"])


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_search_with_its_best_roads(tmp_path):
    process, _ = searching_until_checkpoint(tmp_path / "search.npz", 10_000)
    process.send_signal(signal.SIGINT)
    result = json.loads(process.communicate()[0])
    assert result["stopped_early"]
    assert result["roads"][0]["feasible"]


@needs_data
def test_lolo_highway_is_valued_where_it_lies(command, tmp_path):
    import geopandas

    result = output(
        command("road", "value", "koala", *LOLO, *QUICK, "--json", f"--out={tmp_path / 'l.gpkg'}")
    )
    traced = (
        geopandas.read_file(DATA / "lolo/valley_highway_traced.geojson").to_crs(32611).geometry[0]
    )
    assert result["length_m"] == pytest.approx(traced.length, rel=0.01)
    assert geopandas.read_file(tmp_path / "l.gpkg", layer="road").hausdorff_distance(traced)[0] < 40
    assert result["crossings"] > 100
    assert not any("no habitat class" in note for note in result["notes"])


@needs_data
def test_sagehen_search_beats_both_baselines(command):
    result = output(
        command("road", "search", "koala", *SAGEHEN, *SHORT, "--generations=10", "--json")
    )
    best = result["roads"][0]
    assert best["crs"] == "EPSG:26911"
    assert best["steepest_grade"] <= 5 + 1e-6
    assert all(best["net_value"] > road["net_value"] for road in result["baselines"].values())
