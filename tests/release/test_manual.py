"""Runs the examples in the README and the manual, and follows their links."""

import re
import shlex
import textwrap
import tomllib

import numpy as np
import pytest
from typer.testing import CliRunner

import ecoleeway
from ecoleeway.cli import app, serve_command
from ecoleeway.models.roads.settings import QUANTITIES
from tests.conftest import ROOT
from tests.models.roads.gis_files import ROAD, code, height, write_lines, write_raster

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Road commands get these last, which makes them small.
QUICK = {"paths": 300, "years": 4, "generations": 2, "population": 12, "search_paths": 64}


def found_in_pages(pattern):
    return [
        pytest.param(text, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, text in enumerate(re.findall(pattern, page.read_text("utf-8"), re.MULTILINE))
    ]


def blocks(language):
    return found_in_pages(rf"^```{language}\n((?:.*\n)*?)```")


@pytest.fixture(autouse=True)
def among_a_users_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_raster(tmp_path / "dem.tif", height)
    write_raster(tmp_path / "cover.tif", code)
    write_lines(tmp_path / "road.gpkg", [ROAD])
    (tmp_path / "classes.csv").write_text("code,habitat\n11,primary\n12,other\n")
    (tmp_path / "states.csv").write_text("target,bycatch_1,effort\n330,220,0.7\n")


@pytest.mark.parametrize("program", blocks("python"))
def test_programs(program, capsys):
    exec(textwrap.dedent(program), {})
    assert capsys.readouterr().out.strip(), "an example shows its result"


@pytest.mark.parametrize("text", blocks("toml"))
def test_scenarios(text):
    scenario = tomllib.loads(text)
    if scenario["kind"] == "road":
        assert np.isfinite(ecoleeway.road_value(scenario, settings=QUICK).net_value)
    else:
        assert 0 < ecoleeway.kernel(scenario).viable_share < 1


@pytest.mark.parametrize("line", found_in_pages(r"^(?: {4})?ecoleeway ((?:.*\\\n)*.*)"))
def test_commands(line, monkeypatch):
    """The server and the scheduler are left out here: other tests start real ones."""
    monkeypatch.setattr(serve_command, "run_server", lambda *_: print("Served"))
    monkeypatch.setattr(serve_command, "network_addresses", lambda: ["127.0.0.1"])
    arguments = shlex.split(re.sub(r"\\\n|--scheduler \S+", "", line), comments=True)
    if {"koala", "mine", "deer"} & set(arguments) and arguments[0] != "examples":
        arguments += [f"--set={key}={value}" for key, value in QUICK.items()]
    elif arguments[0] == "sweep" and "--state" not in arguments:
        arguments += ["--points=8", "--samples=256"]
    finished = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert finished.exit_code == 0 and finished.stdout.strip()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for name, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_every_public_attribute_is_described():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    promised = (ROOT / "tests" / "release" / "public_api.txt").read_text("utf-8")
    attributes = set(re.findall(r"^\w+\.(\w+)", promised, re.MULTILINE))
    assert attributes and not attributes - set(re.findall(r"[`.](\w+)[`(]", manual))


def test_every_road_setting_is_listed_with_its_default():
    text = (ROOT / "docs" / "road-settings.md").read_text("utf-8")
    rows = re.findall(r"^\| `(\w+)` \| ([^|]*) \|", text, re.MULTILINE)
    listed = {name: float(default.replace(",", "")) for name, default in rows}
    assert listed == {name: quantity.default for name, quantity in QUANTITIES.items()}
