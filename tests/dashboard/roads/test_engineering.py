"""Classes, existing roads, structures and exports on the Road page."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.integrate import simpson
from typer.testing import CliRunner

from ecoleeway.cli import app
from ecoleeway.compute.roads.valuation import is_compiled
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.rendering.svg import svg_of
from ecoleeway.dashboard.charts.roads import construction_charts, earthworks_charts
from ecoleeway.dashboard.charts.roads.map_layers import map_layers
from ecoleeway.dashboard.components.picture_pane import PicturePane
from ecoleeway.dashboard.roads import answers, downloads, illustrations, sentences
from ecoleeway.dashboard.roads.data.summary_table import summary_table
from ecoleeway.dashboard.roads.data.zips import unzipped, zipped
from ecoleeway.dashboard.roads.page import RoadPage
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.models.errors import InputError
from ecoleeway.models.io.files import unreported
from ecoleeway.models.roads.reader import load_scenario
from tests.cli.test_handing_on import SETTINGS, STRICT
from tests.conftest import settle
from tests.models.roads import landxml_files as xml


def koala(**settings):
    return Question.about(load_scenario("koala", SETTINGS | settings))


@pytest.fixture(scope="module")
def hauling():
    return koala(road_class="haul", **STRICT)


@pytest.fixture(scope="module")
def road(hauling):
    return answers.assess(hauling.scenario).assessment


@pytest.fixture(scope="module")
def one_page():
    """It leaves out the valuation and the drawing, which take the time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(answers, "value", lambda scenario, *_: answers.assess(scenario))
        patch.setattr(PicturePane, "display", lambda *_: None)
        page = RoadPage()
        yield page, page.snapshot()
        settle()
    page.close()


@pytest.fixture
def page(one_page):
    page, example = one_page
    page.restore(example)
    settle()
    return page


def set_to(control, value):
    control.value = value
    settle()


def test_structures_are_drawn_where_they_are(road):
    profile = earthworks_charts.profile_picture(road)
    scene = {trace["name"]: trace for trace in construction_charts.terrain_picture(road).traces}
    on_map = ElementTree.fromstring(f"<g>{map_layers(road, road).road}</g>")
    west = road.site.scenario.landscape.grid.west
    assert [one.kind for one in road.built.structures] == ["tunnel", "bridge"]
    for kind, start, stop in road.built.structures:
        assert profile[kind.capitalize()]["x"][[0, -2]] == pytest.approx([start / 1e3, stop / 1e3])
        east = road.built.position(np.array([start, stop]))[:, 0] - west
        assert scene[kind.capitalize()]["x"][[0, -2]] == pytest.approx(east / 1000)
        (span,) = on_map.iterfind(f".//*[@class='{kind}-span']")
        assert float(span.get("d")[1:].partition(",")[0]) == pytest.approx(east[0], abs=0.1)
        inside = (start < road.built.chainage) & (road.built.chainage < stop)
        assert not profile["Fill less cut"]["y"][inside].any()
        assert kind in earthworks_charts.section_picture(road, (start + stop) / 2).reading


def test_a_cross_section_shades_the_areas_that_were_priced(road):
    """A station's are the means over its length."""
    built, shares = road.built, np.linspace(-0.4999, 0.4999, 9)
    for at in 1 + np.flatnonzero(built.works[1:-1] == 0)[::36]:
        pictures = [earthworks_charts.section_picture(road, x) for x in (at + shares) * built.step]
        for name, area in (("Cut", built.cut_area[at]), ("Fill", built.fill_area[at])):
            marks = (picture[name] for picture in pictures)
            shaded = simpson(
                [np.trapezoid(one["y2"] - one["y"], one["x"]) for one in marks], x=shares
            )
            assert shaded == pytest.approx(area, rel=1e-3, abs=0.01)


def test_the_quantities_and_downloads_are_those_of_the_command(hauling, road, tmp_path):
    (scenario := tmp_path / "road.toml").write_bytes(downloads.scenario_file(hauling, Progress()))
    out = tmp_path / "road.stations.csv"
    arguments = ["road", "value", str(scenario), "--json", f"--out={out}"]
    printed = json.loads(CliRunner().invoke(app, arguments).stdout)
    shown = [row[1].value for row in earthworks_charts.works_table(road).rows]
    keys = "cut_m3", "fill_m3", "borrow_m3", "waste_m3", "haul_m3_km", "tunnel_m", "bridge_m"
    assert shown[:-1] == [printed[key] for key in keys]
    assert shown[-1] == printed["footprint_m2"] / 1e4
    bars = construction_charts.cost_picture(road, road)["This road"]["x1"]
    assert 1e6 * bars == pytest.approx([cost for cost in printed["costs"].values() if cost])
    assert downloads.FILES[out.name][1](hauling, Progress()) == out.read_bytes()


def test_the_report_shows_the_chosen_cross_section_and_the_class(hauling):
    value = answers.full_value(hauling.scenario, 0, Progress())
    contents = {one.title: one for one in illustrations.of_one_road(value, 300)}
    assert contents.keys() >= {"Mass haul", "Quantities", "What building it costs"}
    assert "<svg" in svg_of(contents["Cross-section at 300 m"])
    stated = {
        label: (text, source) for label, text, _, source in sentences.assumptions(value.scenario)
    }
    assert is_compiled(hauling.scenario)  # Or the status would say "Compiling" for ever.
    assert stated["Road class"][0] == "haul"
    assert stated["Design speed"][1] == "haul class, illustrative"
    assert stated["Greatest grade"] == ("1.5", "this scenario")


@pytest.mark.parametrize("budget", [0, 1e5])
def test_nothing_is_said_of_building_a_road_that_exists(budget):
    question = koala(already_built=1, mitigation_budget=budget)
    known = answers.value(question.scenario, 0, Progress())
    words = [sentences.lead(known), sentences.lead(answers.Known(known.assessment))]
    words += [figure.label for figure in sentences.key_figures(known, known)]
    words += [f"{one.title} {one.reading}" for one in illustrations.of_one_road(known.value)]
    text = " ".join([*words, summary_table(question)]).casefold()
    assert "this existing 5.9 km road" in text
    assert [word for word in ("build", "dug", "fitted", "toe", "haul") if word in text] == []


def test_a_limit_of_height_that_is_broken_says_what_to_relax():
    known = answers.assess(koala(max_grade=1.5, max_cut=3, max_fill=3).scenario)
    warnings = " ".join(sentences.warnings_of(known))
    assert "“Deepest cut”" in warnings and "allow tunnels" in warnings and "✕" not in warnings


def test_the_controls_and_the_station_are_kept_by_a_snapshot(page):
    standards, example = page._side._standards, page.snapshot()
    page._tabs.active = page._all_tabs.index(page._profile)
    set_to(standards._class, "forest")
    set_to(page._side._levers.add("bridges"), False)
    set_to(page._profile.lever, 1234)
    expected = load_scenario("koala", {"road_class": "forest", "bridges": 0})
    assert page.question.scenario.settings == expected.settings
    assert "has its own: Bridges" in standards._remark.object
    saved = json.loads(json.dumps(page.snapshot()))
    for snapshot, name, station in ((example, "none", None), (saved, "forest", 1234)):
        page.restore(snapshot)
        settle()
        assert (standards._class.value, page._profile.station) == (name, station)
    assert page._profile._section.picture.title == "Cross-section at 1,234 m"
    set_to(standards._state, 1)
    assert page._profile._mass_haul.picture is None
    set_to(standards._state, 0)
    set_to(standards._class, "none")
    assert page.question.scenario.settings == load_scenario("koala").settings
    with pytest.raises(InputError):
        page.check(saved | {"station": "far"})


def test_a_downloaded_alignment_uploads_as_the_same_road(page):
    question = koala().through([(400, 400), (1500, 2900), (4600, 4600)])
    content = downloads.FILES["road.xml"][1](question, Progress())
    page.data.receive("road", {"road.xml": content})
    settle()
    np.testing.assert_array_equal(page.question.road.coordinates, question.road.coordinates)


def test_another_programs_alignments_are_offered_by_name(page):
    lines = {"Main": xml.coord_geom(start=900 + 900j), "Spur": xml.coord_geom(start=2e3 + 2e3j)}
    text = xml.document(*(xml.alignment(line, name=name) for name, line in lines.items()))
    page.data.receive("road", {"design.xml": text.encode()})
    settle()
    assert [one.name for one in page.question.alternatives] == ["Main", "Spur"]
    slot = page.data.slots["road"]
    assert slot.controls["field"].options[1:] == ["name", "number"]
    set_to(slot.controls["field"], "name")
    set_to(slot.controls["values"], ["Spur"])
    assert page.question.road.points[0] == pytest.approx((2000, 2000))


def test_only_a_scenarios_zip_keeps_its_xml_and_never_that_of_a_raster():
    files = dict.fromkeys(["dem.tif", "dem.tif.AUX.xml", "road.xml"], b"?")
    assert list(unzipped({"a.zip": zipped(files)}, unreported)) == ["dem.tif"]
    files["road.toml"] = b"?"
    assert list(unzipped({"a.zip": zipped(files)}, unreported))[1:] == ["road.xml", "road.toml"]


def test_the_data_tab_says_why_it_counts_more_animals_than_the_future_tab():
    question = koala()
    left = answers.assess(question.scenario).assessment.animals
    assert f"{left:,.0f} koala" not in (table := summary_table(question))
    assert "before a road takes any habitat" in table
