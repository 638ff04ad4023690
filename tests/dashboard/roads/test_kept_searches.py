"""No search is lost, and one that was interrupted ends as if it had not been."""

import json
from pathlib import Path

import geopandas
import pytest
from geopandas.testing import assert_geodataframe_equal

from ecoleeway.compute.runtime import devices
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.roads import downloads
from ecoleeway.dashboard.roads.page import RoadPage
from ecoleeway.dashboard.roads.searching import search_run
from ecoleeway.models.errors import InputError
from ecoleeway.models.roads.road import Mitigation
from tests.conftest import ROOT, settle
from tests.dashboard.roads.conftest import text_in

SMALL = {"generations": 2, "population": 12, "search_paths": 128, "finalists": 2}
SMALL |= {"paths": 200, "years": 5, "intersection_points": 4}


@pytest.fixture
def page(new_page):
    return new_page(**SMALL)


def wait_for(page):
    while "status busy" in text_in(page.search.view[1]):
        settle()
    return page.search.results


def searched(page, **settings):
    for name, value in settings.items():
        page.edit(lambda question, name=name, value=value: question.with_setting(name, value))
    page.search.start()
    return wait_for(page)


def restored(page, snapshot):
    """As the browser keeps it."""
    page.check(saved := json.loads(json.dumps(snapshot)))
    page.restore(saved)
    settle()
    return page


def rows_of(results):
    return [results.to_json()[group] for group in ("best", "baselines", "front")]


def open_search_tab(page):
    restored(page, page.staged(page.snapshot(), {}, "Search"))


def layers_of(page, path):
    path.write_bytes(downloads.search_geopackage(page.search.to_download(), Progress()))
    frames = {n: geopandas.read_file(path, layer=n) for n in geopandas.list_layers(path).name}
    return {name: frame.drop(columns="seconds", errors="ignore") for name, frame in frames.items()}


def test_a_geopackage_is_the_same_after_a_reload_and_other_settings(page, new_page, tmp_path):
    page.edit(lambda question: question.with_mitigation(Mitigation.at(crossings=[900])))
    found = searched(page, mitigation_budget=5e5)
    before = layers_of(page, tmp_path / "before.gpkg")
    assert before["roads"].net_value.tolist() == [one.net_value for one in found.best]
    assert before["baselines"].name.tolist() == ["straight", "least_cost", "own"]
    page.edit(lambda question: question.with_setting("discount_rate", 3))

    again = restored(new_page(**SMALL), saved := page.snapshot())
    assert again.snapshot() == saved
    after = layers_of(again, tmp_path / "after.gpkg")
    assert after.keys() == before.keys()
    for name, layer in before.items():
        assert_geodataframe_equal(after[name], layer)
    assert again.search.roads_on_map(again.question) == page.search.roads_on_map(page.question)


def test_searches_outlast_each_other_a_landscape_and_a_reload(page, new_page, files):
    empty = page.snapshot()
    first, second = searched(page), searched(page, land_cost=100)
    assert rows_of(first) != rows_of(second)
    koala = page.snapshot()
    page.data.receive("terrain", files["terrain"])
    settle()
    assert page.search.results is None

    again = restored(new_page(**SMALL), page.snapshot())
    open_search_tab(again)
    assert "2 searches on other land" in text_in(again.search.view)
    restored(again, empty)  # As a link, a story or an option from before the searches does.
    assert rows_of(again.search.results) == rows_of(second)
    again.search.choose(again.search.kept.listed(koala["scenario"])[0].id)
    assert rows_of(again.search.results) == rows_of(first)

    step = {key: part for key, part in again.snapshot().items() if key not in again.view_keys}
    again.search.remove()
    assert rows_of(again.search.results) == rows_of(second)
    reloaded = restored(new_page(**SMALL), again.snapshot())
    assert len(reloaded.search.kept.listed(koala["scenario"])) == 1
    restored(reloaded, reloaded.snapshot() | step)  # As Undo does.
    kept = reloaded.search.kept.listed(koala["scenario"])
    assert [rows_of(one.results) for one in kept] == [rows_of(first), rows_of(second)]


@pytest.mark.slow
def test_a_search_that_was_killed_ends_as_if_it_had_not_been(page, new_page, monkeypatch):
    monkeypatch.setattr(search_run, "_SECONDS_BETWEEN_DRAWINGS", -1)
    stored = []
    page.param.watch(lambda _: stored.append(page.snapshot()), "edits")
    whole = searched(page, generations=4)
    assert page.snapshot()["search"]["unfinished"] is None
    by_generation = {
        one["search"]["unfinished"]["generation"]: one
        for one in stored
        if one["search"] and one["search"]["unfinished"]
    }
    for generation in (2, 4):  # The last is killed while its best roads are valued.
        again = restored(new_page(**SMALL), by_generation[generation])
        open_search_tab(again)
        assert again.search.view[0].label == "Carry on searching"
        again.edit(lambda question: question.with_setting("land_cost", 100))
        again.search.carry_on()
        assert rows_of(wait_for(again)) == rows_of(whole)
        assert not again.snapshot()["other_searches"]

    restored(page, by_generation[2])  # An option that was pinned meanwhile takes nothing back.
    assert rows_of(page.search.results) == rows_of(whole)


@pytest.fixture
def sample():
    """A snapshot with a finished search, and on show one that was stopped. Never change it."""
    return json.loads(Path(ROOT, "tests/release/stored/road-searches-2.json").read_text("utf-8"))


def test_searches_in_format_2_open_and_carry_on(page, sample):
    restored(page, sample)
    assert page.question.anchors.to_json() == sample["anchors"]
    finished, stopped = page.search.kept.listed(sample["scenario"])
    assert (finished.text, stopped.saved) == (*sample["other_searches"], sample["search"])
    page.search.carry_on()
    assert "Valued in full" in wait_for(page).basis and "trying 36 roads" in wait_for(page).basis


def test_a_damaged_or_newer_search_is_named(page, sample):
    search, unfinished = sample["search"], sample["search"]["unfinished"]
    for changed, message in [
        ({"search": search | {"format": 3}}, "has format 3.*Upgrade"),
        ({"search": search | {"scenario": {}}}, "damaged: scenario.landscape"),
        ({"other_searches": ["[NaN]"]}, "damaged or incomplete"),
        ({"other_searches": ["[]"]}, "damaged"),
    ]:
        with pytest.raises(InputError, match=message):
            RoadPage.check(sample | changed)
    cut = unfinished | {"arrays": unfinished["arrays"] | {"surrogate_outcomes": ""}}
    restored(page, sample | {"search": search | {"unfinished": cut}}).search.carry_on()
    assert wait_for(page).best
    assert "cannot carry on" in text_in(page.search.view[1])


def test_a_search_without_a_feasible_road_names_the_lever_until_it_is_relaxed(page):
    searched(page, max_grade=0.1)
    assert "Raise “Greatest grade”" in text_in(page.search.view[1])
    assert page.search.view[0].label == "Search for better roads"
    page.edit(lambda question: question.with_setting("max_grade", 8))
    assert "error" not in text_in(page.search.view[1])


def test_a_gpus_fault_is_shown_with_the_value_and_the_search(page, monkeypatch):
    fault = "Using the CPU: the GPU ran out of memory."
    open_search_tab(page)
    assert "GPU" not in text_in(page.main)
    monkeypatch.setattr(devices, "_gpu_fault", devices.ContextVar("", default=fault[15:-1]))
    searched(page, land_cost=123)
    assert fault in page._warnings.object and fault in text_in(page.search.view)
    monkeypatch.undo()
    searched(page, land_cost=124)
    assert fault not in page._warnings.object + text_in(page.search.view)
