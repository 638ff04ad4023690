"""Stored digests go on matching, and two scenarios are the same only if their content is."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from ecoleeway.compute.roads.search.checkpoint import identity_of_search
from ecoleeway.dashboard.roads.searching.found_roads import FoundRoads, search_terms
from ecoleeway.models.quantity import Quantity
from ecoleeway.models.roads import settings
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.viability import fishery
from ecoleeway.models.viability import scenario as viability
from tests.conftest import ROOT

NEW = Quantity("added_later", 2, "Added later")
# As Ecoleeway 0.2 wrote them, for the stored sample.
OF_A_SEARCH = "10ec4914b06b7efb8df65c8817787d04d0a66e3c662f6fc33dcb64ba46a3e119"
OF_SAVED_ROADS = "fb38a11cbfae2cff47cc471968b7838e07e19175456415d04c4c3b16a9963c0b"


@pytest.fixture
def sample(tmp_path):
    return shutil.copytree(ROOT / "tests/release/stored/format-1", tmp_path / "s") / "road.toml"


def test_a_new_road_setting_changes_no_stored_digest_until_it_is_used(sample, monkeypatch):
    monkeypatch.setitem(settings.QUANTITIES, NEW.name, NEW)
    monkeypatch.setitem(settings.DEFAULTS, NEW.name, NEW.default)
    scenario, ends = load_scenario(sample), np.zeros((2, 2))
    assert identity_of_search(scenario, ends, 3) == OF_A_SEARCH
    assert identity_of_search(scenario.with_settings({NEW.name: 3}), ends, 3) != OF_A_SEARCH
    saved = {"best": [], "baselines": [], "front": [], "basis": "", "terms": OF_SAVED_ROADS}
    assert FoundRoads.from_json(saved).with_present_terms(scenario).terms == search_terms(scenario)


def test_nor_does_a_new_fishery_setting(monkeypatch):
    before = viability.load_scenario("fishery").document_that_counts
    monkeypatch.setattr(fishery, "SETTINGS", (*fishery.SETTINGS, NEW))
    assert viability.load_scenario("fishery").document_that_counts == before
    assert viability.load_scenario("fishery", {NEW.name: 3}).document_that_counts != before


def test_files_count_by_content_and_titles_not_at_all(sample):
    first, terrain = load_scenario(sample), sample.with_name("dem.asc")
    renamed = replace(first, title="Another")
    assert search_terms(renamed) == search_terms(first) and renamed != first
    assert load_scenario(sample) == first
    terrain.write_text(terrain.read_text().rstrip().rpartition(" ")[0] + " 123.456\n")
    second = load_scenario(sample)
    assert second != first and search_terms(second) != search_terms(first)
