import json
import tomllib

import numpy as np
import pytest
import xarray

import ecoleeway
from ecoleeway.compute.runtime.devices import gpu_problem
from tests.compute.viability.oracles import Fishery

LAKE = """
format = 1
kind = "viability"
title = "Shallow <lake>"
time = "continuous"
horizon = "forever"
[parameters]
loss = { value = 0.8, min = 0.1, max = 2, unit = "1/year", label = "Phosphorus loss" }
[states]
load = { min = 0.1, max = 1, rate = "change" }
phosphorus = { min = 0, max = 2, rate = "load - loss*phosphorus + phosphorus^8/(1 + phosphorus^8)" }
[controls]
change = { min = -0.09, max = 0.09 }
[limits]
clear_water = "phosphorus <= 1.4"
"""


def as_json(finished):
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def test_examples_are_listed_and_printed(command):
    assert "fishery" in command("examples").stdout
    assert tomllib.loads(command("examples", "fishery").stdout)["settings"]["species"] == 1


def test_a_kernels_file_says_how_to_make_it_again(command, tmp_path):
    out = tmp_path / "kernel.nc"
    summary = as_json(
        command("kernel", "fishery", "--points", 12, "--horizon", 20,
                "--set", "bycatch_ratio=[0.3]", "--out", out, "--json")
    )  # fmt: skip
    assert {"viable_share", "method", "device", "seconds"} <= summary.keys()
    with xarray.open_dataset(out) as stored:
        assert stored.viable.dims == ("target", "bycatch_1", "effort")
        assert (stored.viable.sum(), stored.viable.size) == (
            summary["viable_states"],
            summary["states"],
        )
        assert stored.target.units == "biomass"
        assert (stored.format, stored.version) == (1, ecoleeway.__version__)
        again = ecoleeway.kernel(
            tomllib.loads(stored.scenario), method=stored.method, points=stored.points
        )
        np.testing.assert_array_equal(again.to_xarray().breaks_after, stored.breaks_after)


def test_a_slice_by_command(command, tmp_path):
    out = tmp_path / "slice.nc"
    summary = as_json(
        command("kernel", "fishery", "--set", "species=2", "--axes", "target,bycatch_1,bycatch_2",
                "--at", "effort=0.5", "--points", 9, "--out", out, "--json")
    )  # fmt: skip
    assert (summary["method"], summary["states"]) == ("witness", 729)
    with xarray.open_dataset(out) as stored:
        assert stored.effort == 0.5
        reasons = stored.breaking_limit.flag_meanings.split()
        assert reasons[int(stored.breaking_limit[0, 4, 4]) + 1] == "profit"


def test_a_users_own_file(command, tmp_path):
    path = tmp_path / "my lake.toml"
    path.write_text(LAKE, encoding="utf-8-sig", newline="\r\n")
    summary = as_json(command("kernel", path, "--points", 61, "--convergence", "--json"))
    assert summary["viable_share"] == pytest.approx(0.394, abs=0.003)
    assert summary["convergence"]["settled"]


def test_check_gives_a_plan_for_each_row(command, tmp_path):
    path = tmp_path / "states.csv"
    path.write_text(
        "Survey 2026\n\nsite;Effort;TARGET (t);bycatch 1\nA;0,7;330;220\nB;0,2;100;200\n"
    )
    safe, poor = as_json(command("check", "fishery", path, "--recover", "--chance", "--json"))[
        "results"
    ]
    assert (safe["viable"], safe["proved"], safe["years"], safe["step"]) == (True, True, 30, 1)
    assert Fishery().holds(Fishery().replay([330, 220, 0.7], safe["plan"]["effort_change"])).all()
    assert 0.5 < safe["chance"] < 1 and safe["recovery"]["years"] == 0
    assert (poor["viable"], poor["limit"], poor["chance"]) == (False, "profit", 0)
    assert poor["recovery"]["broken"] == ["profit"]
    assert "“Profit” is broken already" in command("check", "fishery", path).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["kernel", "fishry"], "Did you mean 'fishery'"),
        (["kernel", "nowhere.toml"], "Cannot read nowhere.toml"),
        (["kernel", "fishery", "--set", "species"], "KEY=VALUE"),
        (["kernel", "fishery", "--points", "1"], "points must be"),
        (["kernel", "fishery", "--horizon", "soon"], "'forever' or a whole number"),
        (["kernel", "fishery", "--axes", "target,bycatch"], "Did you mean 'bycatch_1'"),
        (["kernel", "fishery", "--out", "no/such/folder.nc"], "does not exist"),
        (["check", "fishery", "pyproject.toml"], "no column named"),
        (["examples", "lakes"], "Did you mean 'lake'"),
    ],
)
def test_bad_input_exits_with_a_message(command, arguments, message):
    finished = command(*arguments)
    assert (finished.returncode, finished.stdout) == (2, "")
    assert message in finished.stderr and "Traceback" not in finished.stderr


@pytest.mark.skipif(not gpu_problem(), reason="needs a machine without a GPU")
def test_without_a_gpu_cuda_is_refused_and_auto_says_why(command):
    refused = command("kernel", "fishery", "--device", "cuda")
    assert refused.returncode == 2 and gpu_problem() in refused.stderr
    fallen_back = command("kernel", "fishery", "--points", 8, "--json")
    assert as_json(fallen_back)["device"] == "cpu" and gpu_problem() in fallen_back.stderr
