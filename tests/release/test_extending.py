"""Follows docs/extending.md in a copy of the source, and uses what it adds."""

import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

import ecoleeway
from tests.conftest import ROOT

BLOCK = re.compile(r'^```(\w+) title="(.*)"\n((?:.*\n)*?)```', re.MULTILINE)
USE = """
import json, ecoleeway, panel_material_ui as pmui
from typer.testing import CliRunner
from ecoleeway.cli import app
from ecoleeway.compute.runtime.job_queue import JOBS, Urgency
from ecoleeway.dashboard.roads.data.importing import SLOTS
from ecoleeway.dashboard.workshop.records import Place
from ecoleeway.dashboard.workshop.tools import TOOLS

def command(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout

def chosen(page, title, label):
    (box,) = [one for one in page.sidebar.select(pmui.Select) if one.label == title]
    box.value = box.options[label]
    JOBS.submit(lambda _: None, Urgency.SEARCH).future.result()
    return page._headline.object

road = "road value koala --road line.wkt --set paths=64 --set years=2 --json --set movement="
fishery, roads = TOOLS["fishery"].page_class(), TOOLS["road"].page_class()
roads.edit(lambda question: question.with_setting("paths", 64))
roads._set_baseline()
roads._tabs.active = len(roads._all_tabs) - 1
population = TOOLS["population"].page_class
print(json.dumps({
    "home": ecoleeway.__file__,
    "help": command("kernel --help"),
    "kernel": json.loads(command("kernel fishery --method idle --samples 4096 --json")),
    "page": chosen(fishery, "Method", "Idle: do nothing"),
    "roads": [json.loads(command(road + name)) for name in ("balanced", "wary")],
    "road page": chosen(roads, "How animals move", "Wary"),
    "chart": roads._all_tabs[-1]._chart.picture.title,
    "uploads": SLOTS["road"].suffixes,
    "new page": [population.__name__, Place(tool="population", snapshot={}).tool],
}))
"""


def apply(kind, file, text):
    if kind == "python":
        assert not file.exists()
        file.write_text(text, "utf-8")
    elif kind == "toml":
        file.write_text(f"{file.read_text('utf-8')}\n{text}", "utf-8")
    else:
        for before, added in re.findall(r"^ (.*\n)\+(.*\n)", text, re.MULTILINE):
            source = file.read_text("utf-8")
            assert source.count(before) == 1
            file.write_text(source.replace(before, before + added), "utf-8")


def share_safe_if_idle():
    """The paper's equations, with effort held."""
    low, high = [60, 30, 0.1], [600, 300, 1]
    x, y, effort = np.random.default_rng(0).uniform(low, high, (200_000, 3)).T
    safe = np.ones(len(x), bool)
    with np.errstate(all="ignore"):
        for _ in range(31):
            catch = 0.5 * effort * x
            safe &= (x >= 60) & (y >= 30) & (4.38 * catch - 10 * effort >= 150)
            x, y = x + 0.4 * x * (1 - x / 600) - catch, y + 0.2 * y * (1 - y / 300) - 0.2 * catch
    return safe.mean()


@pytest.mark.slow
def test_each_part_is_offered_with_no_other_edit(tmp_path):
    for folder in ("ecoleeway", "models", "compute", "dashboard", "assets"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "app.py").touch()
    for kind, name, text in BLOCK.findall((ROOT / "docs" / "extending.md").read_text("utf-8")):
        apply(kind, tmp_path / name, text)
    (tmp_path / "line.wkt").write_text("LINESTRING (500 500, 3500 4500)")
    env = os.environ | {"PYTHONPATH": str(tmp_path), "COLUMNS": "200"}
    found = json.loads(subprocess.check_output([sys.executable, "-c", USE], cwd=tmp_path, env=env))

    assert found["home"] != ecoleeway.__file__ and "nearest|idle" in found["help"]
    truth = share_safe_if_idle()
    assert found["kernel"]["viable_share"] == pytest.approx(truth, abs=0.01)
    shown = re.search(r"From at least ([\d.]+)%", found["page"])
    assert float(shown[1]) / 100 == pytest.approx(truth, abs=0.01)
    balanced, wary = found["roads"]
    assert balanced["length_m"] == pytest.approx(5000)
    assert wary["first_year_deaths"] == pytest.approx(balanced["first_year_deaths"] / 2, rel=0.01)
    assert "kills about" in found["road page"] and found["chart"] == "Speed along the road"
    assert ".wkt" in found["uploads"]
    assert found["new page"] == ["PopulationPage", "population"]
