"""Parameters that a table sets row by row, and parameters with awkward names."""

import json

import pandas as pd
import pytest

import ecoleeway
from ecoleeway.compute.viability.analysis.state_tables import read_cases
from ecoleeway.models.viability.scenario import load_scenario
from tests.compute.viability.models import UNSTABLE, model

# Without noise, x is viable up to reach/(gain - 1): 1.6 as the model stands.
TABLE = "Site;X;Reach (m);gain\nA;1,2;0,5;\nB;1,2;;\nC;1,2;0,5;1,25\nD;0,9;0,5;\n"
VIABLE = [False, True, True, True]


def test_a_column_sets_its_parameter_for_that_row(tmp_path):
    (path := tmp_path / "states.csv").write_text(TABLE)
    frame = pd.read_csv(path, sep=";", decimal=",", names=["site", "x", "reach", "gain"], header=0)
    for source in (path, frame, frame.to_dict("records")):
        assert [verdict.viable for verdict in ecoleeway.check(UNSTABLE, source)] == VIABLE
    assert [one.years == 0 for one in ecoleeway.recover(UNSTABLE, path)] == VIABLE


def test_the_command_says_which_settings_each_row_had(command, tmp_path):
    (states := tmp_path / "states.csv").write_text(TABLE)
    (scenario := tmp_path / "model.toml").write_text(load_scenario(UNSTABLE).to_toml())
    rows = json.loads(command("check", scenario, states, "--json").stdout)["results"]
    assert [row["viable"] for row in rows] == VIABLE
    assert [row.get("settings") for row in rows[:2]] == [{"reach": 0.5}, None]


def test_words_under_a_parameters_name_are_labels(tmp_path):
    (path := tmp_path / "states.csv").write_text("Species,target,bycatch_1,effort\ncod,300,200,0.5")
    for source in (path, {"species": ["cod"], "target": 300, "bycatch_1": 200, "effort": 0.5}):
        (case,) = read_cases(load_scenario("fishery"), source)
        assert (case.settings, case.states.tolist()) == ({}, [[300, 200, 0.5]])


def test_names_that_differ_only_in_case_keep_their_own_columns(tmp_path):
    both = UNSTABLE | {"parameters": UNSTABLE["parameters"] | {"X": 1, "Gain": 1}}
    (path := tmp_path / "states.csv").write_text("x,Gain\n0.5,3")
    assert read_cases(load_scenario(both), path)[0].settings == {"Gain": 3}


@pytest.mark.parametrize(
    ("column", "cells", "message"),
    [("fixed_cost", ("100", "-1"), "For state 2: fixed_cost"),
     ("species", ("1", "2"), "which states"),
     ("fixed_cost", ("100", "high"), "line 3: fixed_cost is 'high'"),
     ("fixed_cost", ("$100", "$90"), "line 2: fixed_cost is")],
)  # fmt: skip
def test_a_bad_value_names_its_row(tmp_path, column, cells, message):
    lines = [f"target,bycatch_1,effort,{column}", *(f"300,200,0.5,{cell}" for cell in cells)]
    (path := tmp_path / "states.csv").write_text("\n".join(lines))
    with pytest.raises(ecoleeway.InputError, match=message):
        read_cases(load_scenario("fishery"), path)


@pytest.mark.parametrize("name", ["horizon", "self"])
def test_a_parameter_may_have_a_name_that_the_code_uses(name):
    from ecoleeway.dashboard.viability.question import Question

    scenario = load_scenario(
        model(
            horizon=7,
            parameters={name: 0.5},
            states={"x": {"min": 0, "max": 1, "next": "x + u"}},
            controls={"u": {"min": 0, "max": name}},
        )
    )
    question = Question.about(scenario).with_settings(**{name: 0.25}).with_horizon(9)
    assert (question.scenario.settings, question.scenario.horizon) == ({name: 0.25}, 9)
    changed = scenario.changed({name: 0.25})
    assert (changed.settings, changed.horizon) == ({name: 0.25}, 7)
