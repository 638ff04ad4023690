"""The Road page without a browser: edits, uploads, and saving and restoring."""

import base64
import json
from dataclasses import replace

import pytest

from ecoleeway import road_value
from ecoleeway.compute.roads.precision import money
from ecoleeway.compute.roads.valuation import value_scenario
from ecoleeway.compute.runtime.devices import choose_device
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.roads import answers, downloads
from ecoleeway.dashboard.roads.data.importing import SLOTS, Stated, take_in
from ecoleeway.dashboard.roads.data.uploads import Uploads
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.dashboard.workshop.comparison import Comparison, entries_of
from ecoleeway.dashboard.workshop.records import Option
from ecoleeway.models.documents import write_document
from ecoleeway.models.errors import InputError
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Mitigation
from tests.conftest import settle
from tests.dashboard.roads.page_files import ascii_grid


@pytest.fixture
def uploads():
    folder = Uploads()
    yield folder
    folder.close()


def taken_in(uploads, files, scenario=None, **stated):
    stored = {slot: SLOTS[slot].upload_of(uploads.store(batch)) for slot, batch in files.items()}
    if stated:
        stored["terrain"] = replace(stored["terrain"], stated=Stated(**stated))
    scenario, problems = take_in(scenario or load_scenario("koala"), stored)
    return scenario, {slot: worded(problem) for slot, problem in problems.items()}


def test_a_snapshot_carries_uploads_edits_and_baseline_to_another_page(new_page, files):
    first = new_page()
    for slot, batch in files.items():
        first.data.receive(slot, batch)
        settle()
    first.edit(lambda question: question.with_another_species().with_setting("floor", 0.7))
    first.edit(lambda question: question.with_mitigation(Mitigation.at([[100, 400]], [900])))
    first.edit(
        lambda q: q.with_area("no_go", [[500100, 5001500], [500400, 5001500], [500100, 5001900]])
    )
    first.edit(lambda question: question.with_class(8, "marginal"))
    saved = json.loads(json.dumps(first.snapshot()))
    before = answers.assess(first.question.scenario).assessment
    first.close()

    second = new_page()
    second.restore(saved)
    assert second.snapshot() == saved
    settle()
    after = answers.assess(second.question.scenario).assessment
    assert second.snapshot() == saved
    assert after is not before
    assert (after.construction_cost, after.deaths) == (before.construction_cost, before.deaths)
    assert second.question.scenario.settings["floor"] == (0.94, 0.7)
    assert second.baseline.scenario.classes == {7: "primary", 8: "other"}
    assert "ecoleeway-uploads" not in json.dumps(saved)


def test_a_species_takes_the_name_that_it_is_given():
    question = Question.about(load_scenario("koala")).with_another_species()
    named = question.with_species_name("  <b>Tiger   quoll ")
    assert [one.name for one in named.scenario.species] == ["koala", "<b>Tiger quoll"]
    for name, message in (("koala", "same name"), (" ", "Give the species a name")):
        with pytest.raises(InputError, match=message):
            question.with_species_name(name)


def test_no_comparison_mixes_the_two_models(new_page):
    page = new_page()
    page.edit(lambda question: question.with_movement("published"))
    settle()
    assert page.baseline.scenario.is_published
    pinned = Option(tool="road", name="Old", snapshot=page.snapshot())
    page.edit(lambda question: question.with_movement("balanced"))
    settle()
    compared = Comparison.of(page.appraiser, entries_of(page.snapshot(), [pinned]), {}, Progress())
    baseline, option = ([m.value for m in one.measures] for one in compared.appraisals)
    assert option == baseline
    assert "Pinned with published movement" in compared.entries[1].note


def test_the_models_side_by_side_are_those_of_the_command_line():
    shown = answers.under_each_model(load_scenario("koala", {"paths": 600}), 0, Progress())
    asked = {}, {"movement": "published", "floor": 0.94}, {"movement": "published"}
    expected = [road_value("koala", settings=one | {"paths": 600}).net_value for one in asked]
    assert [value.net_value for value in shown.values()] == expected


def test_a_snapshot_that_names_a_file_of_the_server_changes_nothing(new_page, tmp_path):
    page = new_page()
    good = page.snapshot()
    outside = ascii_grid(tmp_path / "outside.asc", lambda row, column: row)
    scenario = good["scenario"] | {"landscape": {"terrain": str(outside)}, "road": {}}
    page.restore(good | {"scenario": scenario})
    settle()
    assert page.snapshot() == good


@pytest.mark.parametrize("relative", [False, True])
def test_an_uploaded_scenario_reads_only_the_files_that_came_with_it(uploads, files, relative):
    other = uploads.store(files["terrain"]) / "dem.asc"
    name = f"../{other.parent.name}/dem.asc" if relative else str(other)
    document = {"format": 1, "kind": "road", "landscape": {"terrain": name}}
    batch = {"scenario": {"s.toml": write_document(document).encode()}}
    scenario, problems = taken_in(uploads, batch)
    assert "Upload that file with it" in problems["scenario"]
    assert scenario.sources.sample == "hills"


@pytest.mark.parametrize("name", ["dem.vrt", "dem.tif.ovr", "dem.tif.msk", "dem.tif.aux.xml", ".."])
def test_files_that_could_point_elsewhere_are_refused(uploads, name):
    with pytest.raises(InputError, match="not a kind of file"):
        uploads.store({"dem.tif": b"", name: b"<VRTDataset/>"})
    assert not list(uploads.folder.iterdir())


def test_folders_in_a_name_are_dropped(uploads):
    uploads.take_back({"x/../../a.csv": base64.b64encode(b"1").decode(), "x/..\\..\\b.csv": ""})
    (batch,) = uploads.folder.iterdir()
    assert sorted(path.name for path in batch.iterdir()) == ["a.csv", "b.csv"]


def test_a_bad_file_is_named_without_its_folder_and_the_others_go_in(uploads, files):
    scenario, problems = taken_in(uploads, files | {"road": {"road.gpkg": b"not a package"}})
    assert list(problems) == ["road"]
    assert problems["road"].startswith("road.gpkg is not")
    assert scenario.classes == {7: "primary", 8: "other"}


def test_a_terrain_elsewhere_drops_the_cover_and_road_and_says_so(uploads, files, tmp_path):
    first = Question.about(taken_in(uploads, files)[0]).scenario
    same, _ = taken_in(uploads, {"terrain": files["terrain"]}, first, height_unit="ft")
    assert same.road is first.road
    assert same.sources.cover == first.sources.cover
    assert same.landscape.heights == pytest.approx(0.3048 * first.landscape.heights)

    far = ascii_grid(tmp_path / "far.asc", lambda row, column: row, west=600_000)
    moved, problems = taken_in(uploads, {"terrain": {"far.asc": far.read_bytes()}}, first)
    assert (problems, moved.road, moved.sources.cover) == ({}, None, None)
    assert any("earlier land cover was left out" in note for note in moved.notes)


def test_a_downloaded_scenario_opens_again_with_its_rasters(uploads, files):
    question = Question.about(taken_in(uploads, files)[0]).with_setting("traffic", 250)
    text = downloads.scenario_file(question, Progress())
    again, problems = taken_in(
        uploads, {"scenario": {"road.toml": text, **files["terrain"], **files["cover"]}}
    )
    assert not problems
    assert downloads.scenario_file(Question.about(again), Progress()) == text
    assert str(uploads.folder).encode() not in downloads.geopackage(
        question.with_setting("paths", 300), Progress()
    )


def test_species_are_added_set_and_removed_one_by_one():
    two = Question.about(load_scenario("koala")).with_another_species().with_setting("growth", 0.05)
    assert [one.growth.mean for one in two.scenario.species] == [0.014, 0.05]
    (left,) = Question(two.scenario, 0).without_species().scenario.species
    assert (left.name, left.growth.mean) == ("species 2", 0.05)


def test_ends_are_typed_in_metres_or_degrees(uploads, files):
    question = Question.about(taken_in(uploads, files, crs="EPSG:32611")[0])
    ends = question.between("500100, 5000100", "−116.99 45.16").road.points[[0, -1]]
    assert ends[0].tolist() == [500100, 5000100]
    assert ends[1] == pytest.approx([500786, 5000724], abs=2)
    for bad, message in [("500100", "two numbers"), ("1e9, 1e9", "terrain"), ("nan 1", "finite")]:
        with pytest.raises(InputError, match=message):
            question.between(bad, "500100, 5000100")


def test_a_baseline_past_a_limit_does_not_block_the_remedy(new_page):
    page = new_page()
    good = page.question
    page.baseline = good.with_setting("block_size", 25)
    page.edit(lambda _: good.with_setting("land_cost", 0))
    settle()
    cost = answers.assess(page.question.scenario).assessment.construction_cost
    assert money(cost) in page.main[0].object


def test_a_class_table_that_comes_before_its_terrain_is_kept(uploads, files):
    early, _ = taken_in(uploads, {"classes": {"c.csv": b"code,habitat\n1,barrier\n7,other\n"}})
    scenario, _ = taken_in(uploads, {"terrain": files["terrain"]}, early)
    assert scenario.classes == {1: "barrier", 7: "other"}
    assert taken_in(uploads, {"terrain": files["terrain"]})[0].classes == {}


def test_the_page_agrees_with_the_library_and_its_geopackage_uploads_again(uploads):
    bent = [[400, 400], [3000, 2000], [4600, 4600]]
    question = Question.about(load_scenario("koala", {"paths": 600}), seed=3).through(bent)
    shown = answers.value(question.scenario, question.seed, Progress()).value
    expected = value_scenario(question.scenario, choose_device("auto"), 3, Progress())
    assert shown.net_value == pytest.approx(expected.net_value)
    package = downloads.geopackage(question, Progress())
    again, problems = taken_in(uploads, {"road": {"road.gpkg": package}})
    assert (problems, again.road.points.tolist()) == ({}, bent)
