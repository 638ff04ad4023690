"""Road classes, existing roads and each kind of `--out`, through the commands."""

import json
from pathlib import Path
from xml.etree import ElementTree

import ezdxf
import pandas as pd
import pytest
from typer.testing import CliRunner

import ecoleeway
from ecoleeway.cli import app
from ecoleeway.compute.roads.precision import money

SETTINGS = {"paths": 64, "years": 2, "queries": 16}
QUICK = ["--device=cpu", *(f"--set={key}={value}" for key, value in SETTINGS.items())]
# On `koala`, this needs a bridge and a tunnel.
STRICT = {"max_grade": 1.5, "max_cut": 12, "max_fill": 12}
STRUCTURES = ["--road-class=haul", *(f"--set={key}={value}" for key, value in STRICT.items())]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def road(command, *arguments):
    return CliRunner().invoke(app, ["road", command, "koala", *arguments], catch_exceptions=False)


def figures(*arguments):
    return json.loads(road(*arguments, *QUICK, "--json").stdout)


def test_a_class_gives_the_same_road_by_flag_argument_and_setting_and_from_its_landxml():
    printed = figures("value", *STRUCTURES, "--out=road.XML")
    by_argument = ecoleeway.road_value("koala", road_class="haul", settings=SETTINGS | STRICT)
    by_setting = ecoleeway.road_value("koala", settings=SETTINGS | STRICT | {"road_class": "haul"})
    again = figures("value", *STRUCTURES, "--road=road.XML")
    assert min(printed["bridge_m"], printed["tunnel_m"]) > 0
    for other in (by_argument.to_dict(), by_setting.to_dict(), again):
        assert (other["costs"], other["structures"]) == (printed["costs"], printed["structures"])


def test_the_text_has_the_costs_the_earth_and_the_structures():
    printed = figures("value", *STRUCTURES)
    text = road("value", *STRUCTURES, *QUICK, "--out=road.csv").stdout
    expected = [f"{item} {money(cost)}" for item, cost in printed["costs"].items() if cost]
    expected += [
        f"{printed['borrow_m3']:,.0f} m³ borrowed",
        f"{printed['waste_m3']:,.0f} m³ wasted",
    ]
    expected += [f"{one['stop'] - one['start']:,.0f} m at" for one in printed["structures"]]
    assert [words for words in (*expected, "haul class", "ha from toe") if words not in text] == []
    assert pd.read_csv("road.csv").cut_so_far_m3.iloc[-1] == pytest.approx(printed["cut_m3"])


def test_nothing_is_said_of_building_a_road_that_exists():
    existing = "--set=already_built=true", "--start=400,400"
    text = road("value", *existing, "--set=mitigation_budget=1e5", *QUICK).output
    assert "an existing road" in text and "mitigation $" in text
    text += road("summary", *existing).output
    unfit = "construction", "build", "earthworks", "fitted", "footprint"
    assert [word for word in unfit if word in text.casefold()] == []


def test_a_search_and_a_comparison_hand_on_every_road():
    small = {"population": 16, "search_paths": 64, "finalists": 2, "distinct_distance": 0.001}
    found = ecoleeway.road_search("koala", settings=SETTINGS | small, generations=2)
    found.save("found.xml")
    names = [one.get("name") for one in ElementTree.parse("found.xml").iterfind(".//{*}Alignment")]
    assert names == ["road 1", "road 2"]
    compared = ecoleeway.road_compare("koala", road="found.xml", settings=SETTINGS)
    costs = [
        [one.construction_cost for one in each] for each in (found.roads, compared.roads.values())
    ]
    assert costs[0] == costs[1]
    for name in ("rows.csv", "a.stations.csv", "a.horizontal.csv", "a.vertical.csv", "a.dxf"):
        compared.save(name)
    assert list(pd.read_csv("rows.csv").name) == names
    for kind, column in (("stations", "x"), ("horizontal", "radius_m"), ("vertical", "k_m")):
        assert list(pd.read_csv(f"a.{kind}.csv").groupby("road")[column].count().index) == names
    assert "2-road_2-CENTRELINE" in ezdxf.readfile("a.dxf").layers


@pytest.mark.parametrize("command", ["value", "search", "compare"])
@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["--out=road.dwg"], "unknown_out_format"),
        (["--out=road"], "unknown_out_format"),
        (["--road-class=haul", "--set=road_class='forest'"], "two_road_classes"),
    ],
)
def test_these_are_refused_before_anything_is_read(command, arguments, code):
    with pytest.raises(ecoleeway.InputError) as caught:
        road(command, *arguments, "--road=absent.gpkg")
    assert caught.value.code == code


@pytest.mark.parametrize("command", ["value", "search", "compare"])
def test_no_export_replaces_an_input(command):
    Path("mine.csv").write_text("kept")
    with pytest.raises(ecoleeway.InputError) as caught:
        road(command, "--classes=mine.csv", "--out=mine.csv")
    assert (caught.value.code, Path("mine.csv").read_text()) == ("out_is_an_input", "kept")
