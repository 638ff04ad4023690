import csv
import json
import subprocess
import sys

import numpy as np
import pytest
import xarray

import ecoleeway
from ecoleeway import Cancelled, InputError, Progress
from ecoleeway.compute.sweeps import kernel_study
from ecoleeway.compute.sweeps.varied import read_varied
from ecoleeway.models.documents import parse_document
from tests.compute.runtime.jobs import QUICK_ROAD, SHORT_SEARCH, WITNESS, untimed
from tests.compute.runtime.loopback import wait_until
from tests.conftest import ROOT
from tests.dashboard.roads.page_files import ascii_grid

GRID = {"bycatch_ratio": "0.1:0.3:3", "horizon": [10, "forever"]}
FLAGS = "--method=witness", "--samples=512", "--device=cpu"


@pytest.fixture(scope="module")
def whole():
    return ecoleeway.sweep("fishery", GRID, **WITNESS)


@pytest.fixture
def solved(monkeypatch):
    """The scenarios that a sweep really solves."""
    scenarios, solve = [], kernel_study.solve_kernel

    def recording(scenario, *rest):
        scenarios.append(scenario)
        return solve(scenario, *rest)

    monkeypatch.setattr(kernel_study, "solve_kernel", recording)
    return scenarios


@pytest.fixture
def half_done(tmp_path):
    """The checkpoint of `whole`, cancelled in its fourth run."""
    path = tmp_path / "runs.jsonl"
    progress = Progress(
        lambda fraction, _: fraction >= 0.5 and lines_in(path) > 3 and progress.cancel()
    )
    with pytest.raises(Cancelled):
        ecoleeway.sweep("fishery", GRID, checkpoint=path, progress=progress, **WITNESS)
    assert lines_in(path) == 1 + 3
    return path


def lines_in(path):
    return len(path.read_bytes().splitlines()) if path.exists() else 0


@pytest.mark.parametrize(
    ("given", "values"),
    [
        ("0.1:0.4:4", [0.1, 0.2, 0.3, 0.4]),
        ("4:-2:3", [4, 1, -2]),
        ("1e3:1e3:1", [1000]),
        ("10, 2.5,forever", [10, 2.5, "forever"]),
        ("[0.1, 0.2],[0.3,0.4]", [[0.1, 0.2], [0.3, 0.4]]),
        (np.arange(2), [0, 1]),
        (np.array([[0.5, 1]]), [[0.5, 1.0]]),
    ],
)
def test_values(given, values):
    assert json.dumps(read_varied({"key": given})["key"]) == json.dumps(values)


def test_each_run_is_the_kernel_for_its_values(whole):
    expected = [
        {"bycatch_ratio": ratio}
        | ecoleeway.kernel(
            "fishery", settings={"bycatch_ratio": ratio}, horizon=horizon, **WITNESS
        ).to_dict()
        for ratio in (0.1, 0.2, 0.3)
        for horizon in (10, "forever")
    ]
    assert untimed(whole.runs) == untimed(expected)
    assert len({run["viable_share"] for run in whole.runs}) == 6


def test_options_and_the_seed_can_vary():
    runs = ecoleeway.sweep("fishery", {"samples": [64, 256], "seed": [1, 2]}, method="witness").runs
    for run in runs:
        alone = ecoleeway.kernel(
            "fishery", method="witness", samples=run["samples"], seed=run["seed"]
        )
        assert untimed(alone.to_dict()).items() <= run.items()
    assert runs[2]["viable_share_se"] != runs[3]["viable_share_se"]


def test_each_run_can_be_a_road_search():
    arguments = {"settings": SHORT_SEARCH, "device": "cpu"}
    swept = ecoleeway.sweep("koala", {"seed": [4]}, search=True, **arguments)
    alone = ecoleeway.road_search("koala", seed=4, **arguments)
    assert untimed(swept.runs) == [untimed(alone.to_dict())]
    table = swept.to_xarray()
    assert table.net_value.item() == alone.roads[0].net_value
    assert table.straight_net_value.item() == alone.baselines["straight"].net_value


def test_progress_only_advances():
    seen = []
    ecoleeway.sweep("fishery", GRID, progress=Progress(lambda f, _: seen.append(f)), **WITNESS)
    assert seen == sorted(seen)
    assert seen[0] == 0 and 5 / 6 <= seen[-1] <= 1


@pytest.mark.parametrize(
    ("scenario", "vary", "arguments", "message"),
    [
        ("fishery", {}, {}, "Name a setting to vary"),
        ("fishery", {"fixed_costs": [1]}, {}, "Did you mean 'fixed_cost'"),
        ("fishery", {"fixed_cost": "1:2"}, {}, "Write LOW:HIGH:COUNT"),
        ("fishery", {"fixed_cost": "1:inf:3"}, {}, "Write LOW:HIGH:COUNT"),
        ("fishery", {"fixed_cost": "1:2:2.5"}, {}, "Write LOW:HIGH:COUNT"),
        ("fishery", {"fixed_cost": "1:2:1"}, {}, "at least 2"),
        ("fishery", {"fixed_cost": "1,,2"}, {}, "Cannot read"),
        ("fishery", {"fixed_cost": 3}, {}, "must be a list"),
        ("fishery", {"fixed_cost": []}, {}, "no values"),
        ("fishery", {"fixed_cost": [1, 1.0]}, {}, "same value twice"),
        ("fishery", {"fixed_cost": [1, np.nan]}, {}, "finite"),
        ("fishery", {"fixed_cost": "1:2:400", "effort_cost": "1:2:400"}, {}, "not 160,000"),
        ("fishery", {"safe_fraction": "0.1:1:4"}, {}, "between 0 and 0.95"),
        ("fishery", {"species": "1:4:3"}, {}, "whole number, not 2.5"),
        ("fishery", {"points": [9, 1]}, {}, "points must be between"),
        ("fishery", {"species": [4, 1]}, {"axes": ["bycatch_4"]}, "Unknown state"),
        ("fishery", {"species": [1]}, {"settings": {"species": 2}}, "both varied"),
        ("fishery", {"horizon": [1]}, {"horizon": 2}, "both varied"),
        ("fishery", {"species": [1]}, {"search": True}, "viability scenario 'search'"),
        ("fishery", {"species": [1]}, {"device": "gpu"}, "Unknown device"),
        ("fishery", {"species": [1]}, {"checkpoint": "absent/runs"}, "does not exist"),
        ("koala", {"floor": [0.5, 7]}, {}, "floor must be"),
        ("koala", {"floor": [0.5]}, {"points": 9}, "road scenario 'points'"),
    ],
)
def test_bad_input_is_refused_before_any_run(solved, scenario, vary, arguments, message):
    with pytest.raises(InputError, match=message):
        ecoleeway.sweep(scenario, vary, **arguments)
    assert not solved


def test_a_parameter_cannot_hide_a_result():
    model = parse_document(ecoleeway.examples()["lake"])
    model["parameters"]["seconds"] = 1
    with pytest.raises(InputError, match="a result named seconds"):
        ecoleeway.sweep(model, {"seconds": [1, 2]})


def test_an_interrupted_sweep_does_only_the_runs_that_are_left(whole, half_done, solved):
    resumed = ecoleeway.sweep("fishery", GRID, checkpoint=half_done, **WITNESS)
    assert len(solved) == 3
    assert untimed(resumed.runs) == untimed(whole.runs)
    assert resumed.notes == (f"3 of 6 runs were read from {half_done}.",)


def test_a_line_cut_short_costs_one_run(whole, half_done, solved):
    half_done.write_bytes(half_done.read_bytes()[:-40])
    for _ in range(2):
        resumed = ecoleeway.sweep("fishery", GRID, checkpoint=half_done, **WITNESS)
        assert untimed(resumed.runs) == untimed(whole.runs)
        assert len(solved) == 4


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"samples": 256},
        {"settings": {"fixed_cost": 151}},
        {"vary": GRID | {"bycatch_ratio": [0.1, 0.2, 0.4]}},
    ],
)
def test_another_sweeps_checkpoint_is_refused_and_kept(half_done, change):
    before = half_done.read_bytes()
    with pytest.raises(InputError, match="checkpoint of a different sweep"):
        ecoleeway.sweep("fishery", checkpoint=half_done, **{"vary": GRID} | WITNESS | change)
    assert half_done.read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "has format 2.*Upgrade"),
        ('{"format"', "my notes", "not a sweep's checkpoint"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_and_kept(half_done, old, new, message):
    half_done.write_text(text := half_done.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        ecoleeway.sweep("fishery", GRID, checkpoint=half_done, **WITNESS)
    assert half_done.read_text() == text


def test_a_checkpoint_knows_rasters_by_their_content(tmp_path):
    def sweep_over(name, slope):
        return ecoleeway.sweep(
            "koala", {"design_speed": [80]}, settings=QUICK_ROAD, checkpoint=tmp_path / "runs",
            terrain=ascii_grid(tmp_path / name, lambda row, column: slope * row),
            start=(500_200, 5_000_300), end=(501_700, 5_001_600),
        )  # fmt: skip

    assert sweep_over("here.asc", 0.5).runs == sweep_over("moved.asc", 0.5).runs
    with pytest.raises(InputError, match="different sweep"):
        sweep_over("here.asc", 0.25)


def test_one_failed_run_spares_the_others(command, tmp_path):
    settings = QUICK_ROAD | {"movement": "published"}
    quick = [f"--set={key}={value}" for key, value in settings.items()]
    out = tmp_path / "roads.nc"
    ran = command(
        "sweep", "koala", "--vary=block_size=20,0", *quick, f"--out={out}", "--device=cpu"
    )
    assert ran.returncode == 2
    assert "1 of 2 runs failed. With block_size = 20: Blocks of" in ran.stderr
    alone = ecoleeway.road_value("koala", settings=settings, device="cpu")
    assert f"{alone.net_value:,.0f}" in ran.stdout
    with xarray.open_dataset(out) as table:
        np.testing.assert_array_equal(table.net_value, [np.nan, alone.net_value])
        assert "raise block_size" in table.error.item(0)
    with pytest.raises(InputError, match=r"Every run failed\. With block_size = 20"):
        ecoleeway.sweep("koala", {"block_size": [20]}, settings=settings)


def test_the_files_hold_the_runs(whole, tmp_path):
    shares = [run["viable_share"] for run in whole.runs]
    for suffix in ("csv", "json", "nc"):
        whole.save(tmp_path / f"sweep.{suffix}")
    with (tmp_path / "sweep.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["viable_share"]) for row in rows] == shares
    assert (rows[5]["bycatch_ratio"], rows[5]["horizon"]) == ("0.3", "forever")
    stored = json.loads((tmp_path / "sweep.json").read_text())
    assert (stored["format"], stored["runs"]) == (1, whole.runs)
    with xarray.open_dataset(tmp_path / "sweep.nc") as table:
        assert table.viable_share.sel(bycatch_ratio=0.2, horizon="forever") == shares[3]
        assert table.bycatch_ratio.units == "per unit of target catch"
        again = ecoleeway.kernel(parse_document(table.scenario), **json.loads(table.options))
    assert again.viable_share == shares[0]


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    swept = ecoleeway.sweep("fishery", {"bycatch_price": [-1]}, **WITNESS)
    swept.runs[0]["notes"] = ['=1+1 "quoted"']
    swept.save(tmp_path / "sweep.csv")
    (row,) = csv.DictReader((tmp_path / "sweep.csv").read_text().splitlines())
    assert (row["bycatch_price"], row["notes"]) == ("-1", '\'=1+1 "quoted"')


@pytest.mark.slow
def test_a_killed_command_resumes_from_its_output(command, tmp_path):
    out, checkpoint = tmp_path / "sweep.json", tmp_path / "sweep.json.checkpoint"
    arguments = "sweep", "fishery", "--vary", "fixed_cost=100:200:12", "seed=0:4:5", *FLAGS
    arguments += (f"--out={out}", "--json")
    with subprocess.Popen([sys.executable, "-m", "ecoleeway", *arguments], cwd=ROOT) as process:
        wait_until(lambda: lines_in(checkpoint) > 2 or process.poll() is not None)
        process.kill()
    assert not out.exists()
    first = json.loads(checkpoint.read_text().splitlines()[1])["result"]

    finished = command(*arguments)
    assert "of 60 runs were read from" in finished.stderr
    runs = json.loads(finished.stdout)["runs"]
    assert first.items() <= runs[0].items()
    fresh = ecoleeway.sweep("fishery", {"fixed_cost": "100:200:12", "seed": range(5)}, **WITNESS)
    assert untimed(runs) == untimed(fresh.runs)
    assert json.loads(out.read_text())["runs"] == runs
    assert not checkpoint.exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--vary=fixed_cost"], "KEY=LOW:HIGH:COUNT"),
        (["--vary=species=1", "--vary=species=2"], "varied twice"),
        (["--vary=species=1", "--out=sweep.xlsx"], ".csv, .json or .nc"),
        (["--vary=species=1", "--out=a.csv", "--checkpoint=a.csv"], "the same file"),
    ],
)
def test_bad_commands_exit_with_2_and_no_traceback(command, arguments, message):
    finished = command("sweep", "fishery", *arguments)
    assert finished.returncode == 2
    assert message in finished.stderr
    assert "Traceback" not in finished.stderr


@pytest.mark.slow
def test_a_sweep_of_one_state_gives_each_verdict_and_chance(tmp_path):
    vary, asked = {"bycatch_ratio": [0.2, 0.5], "target": [330]}, {"horizon": 25, "aim": "catch"}
    result = ecoleeway.sweep("fishery", vary, state={"effort": 0.7}, chance=True, **asked)
    assert [run["viable"] for run in result.runs] == [True, False]
    run, asked["settings"] = result.runs[0], {"bycatch_ratio": 0.2}
    (verdict,) = ecoleeway.check("fishery", run["state"], **asked)
    alone = verdict.to_dict() | ecoleeway.futures("fishery", run["state"], **asked).to_dict()
    assert {key: run[key] for key in alone} == alone and run["state"]["target"] == 330
    result.save(tmp_path / "runs.nc")
    with xarray.open_dataset(tmp_path / "runs.nc") as stored:
        assert stored.chance.values.ravel().tolist() == [run["chance"] for run in result.runs]
    with pytest.raises(InputError, match="both varied and given"):
        ecoleeway.sweep("fishery", vary, state={"target": 1})
