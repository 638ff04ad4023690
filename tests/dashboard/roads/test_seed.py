"""A downloaded scenario keeps its seed, unless another is asked for."""

import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

import ecoleeway
from ecoleeway.cli import app
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.roads import answers, downloads
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.models.roads.reader import load_scenario
from tests.conftest import settle

SMALL = {"paths": 200, "years": 5, "generations": 1, "population": 8, "search_paths": 64}


@pytest.fixture
def question():
    return Question.about(load_scenario("koala", SMALL), seed=3)


@pytest.fixture
def file(question, tmp_path):
    (file := tmp_path / "road.toml").write_bytes(downloads.scenario_file(question, Progress()))
    return file


def test_every_way_of_running_it_takes_its_seed(question, file):
    own, first = (answers.full_value(question.scenario, k, Progress()).net_value for k in (3, 0))
    assert own != first
    for asked, expected in (({}, own), ({"seed": 0}, first)):
        flags = [f"--seed={seed}" for seed in asked.values()]
        printed = CliRunner().invoke(app, ["road", "value", str(file), "--json", *flags]).stdout
        assert json.loads(printed)["net_value"] == expected
        assert ecoleeway.road_value(file, **asked).net_value == expected
        assert ecoleeway.sweep(file, {"years": [5]}, **asked).runs[0]["net_value"] == expected
    assert ecoleeway.road_search(file, settings={"finalists": 1}).seed == 3
    with pytest.raises(ecoleeway.InputError, match="seed"):
        ecoleeway.road_value(question.scenario.to_document() | {"seed": -1})


def test_the_page_takes_an_uploaded_seed_and_can_change_it(file, new_page):
    page = new_page()
    page.data.receive("scenario", {file.name: file.read_bytes()})
    settle()
    assert page.question.seed == 3
    page.edit(lambda question: replace(question, seed=4))
    page.restore(page.snapshot())
    settle()
    assert page.question.seed == 4
