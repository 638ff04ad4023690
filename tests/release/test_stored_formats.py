"""What an earlier release stored still opens whole. Never change the files in `stored/`.

A new format gets a new folder of samples beside the old ones, and a migration.
"""

import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
import xarray

import ecoleeway
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.roads.page import RoadPage
from ecoleeway.dashboard.stocks.appraiser import StockAppraiser
from ecoleeway.dashboard.stocks.case import Case
from ecoleeway.dashboard.stocks.question import stored_in
from ecoleeway.dashboard.viability.page import FisheryPage, ModelPage
from ecoleeway.dashboard.workshop.autosave import Autosave
from ecoleeway.dashboard.workshop.links import read_link
from ecoleeway.dashboard.workshop.workshop_file import read_workshop
from ecoleeway.models.stocks.fitted import read_fitted
from ecoleeway.models.viability.scenario import load_scenario
from tests.conftest import settle

ROUNDED = {"method": "nearest", "points": 8}
PUBLISHED = {"movement": "published"}
VARIED = {"fixed_cost": [100, 200]}


@pytest.fixture(autouse=True)
def among_copies(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "stored/format-1", tmp_path / "s"))


def text_of(name):
    return Path(name).read_text("utf-8")


def test_a_model():
    viable = ecoleeway.kernel("model.toml").to_xarray().viable
    assert float(viable.pests[viable].max()) == pytest.approx(0.05 / 0.2, abs=0.002)


def test_a_fitted_stock():
    stored, stock = tomllib.loads(text_of("stock.toml")), read_fitted("stock.toml")
    assert stock.record() == stored["fit"] and stock.draws["K"].tolist() == stored["draws"]["K"]
    scenario = load_scenario("stock.toml")
    assert [rule.lever for rule in scenario.rules] == [
        "steady_catch",
        "steady_effort",
        "ramp_effort",
    ]
    assert scenario.uncertainty.observation == {"biomass": (0.2, 0)}


def test_a_scenario_and_its_kernel():
    stored = xarray.load_dataset("kernel.nc")
    for scenario in ("fishery.toml", tomllib.loads(stored.scenario)):
        again = ecoleeway.kernel(scenario, **ROUNDED).to_xarray()
        xarray.testing.assert_equal(again[list(stored.data_vars)], stored)
        assert stored.attrs.keys() <= again.attrs.keys()


def test_reading_a_geopackage_writes_nothing_beside_it():
    before = {*Path().iterdir()}
    assert ecoleeway.road_summary("road.toml", road="road.gpkg").roads
    assert {*Path().iterdir()} == before


def test_a_road_scenario_and_its_geopackage():
    import geopandas

    stored = geopandas.read_file("road.gpkg", layer="road").iloc[0]
    for inputs in ({}, {"road": "road.gpkg"}):
        value = ecoleeway.road_value("road.toml", settings=PUBLISHED, **inputs)
        found = value.to_dict()
        assert (found["fences"], found["wildlife_crossings"]) == ([[100, 400]], [900])
        assert list(found["species"]) == ["koala", "quoll"]
        for key in ("construction_cost", "animals_at_risk", "net_value"):
            assert found[key] == pytest.approx(stored[key], rel=1e-3)
    corrected = ecoleeway.road_value("road.toml")
    assert corrected.movement == "balanced" and "the corrected, balanced model" in str(
        corrected.notes
    )
    layers = corrected.layers()
    for name in geopandas.list_layers("road.gpkg").name:
        assert set(geopandas.read_file("road.gpkg", layer=name)) <= set(layers[name])


@pytest.mark.parametrize("settings", [{}, PUBLISHED])
def test_a_search_goes_on_from_its_checkpoint(settings):
    genes = np.load("search.npz")["roads_genes"]
    options = {"checkpoint": "search.npz", "settings": settings}
    finished = ecoleeway.road_search("road.toml", **options)
    assert finished.roads[0].to_dict()["points"] in genes.tolist()
    assert any("valued anew" in note for note in finished.notes) == (settings != PUBLISHED)
    for candidate in finished.front:
        alone = ecoleeway.road_value("road.toml", road=candidate.points, settings=settings)
        assert candidate.deaths == pytest.approx(alone.expected_deaths, rel=0.02)
    longer = ecoleeway.road_search("road.toml", generations=3, **options)
    assert (longer.generations, longer.candidates) == (3, 24)


def test_a_corrected_search_does_not_go_on_as_a_published_one():
    ecoleeway.road_search("road.toml", checkpoint="search.npz", generations=3)
    with pytest.raises(ecoleeway.InputError, match="other inputs"):
        ecoleeway.road_search("road.toml", checkpoint="search.npz", settings=PUBLISHED)


def test_a_road_sweep_goes_on_with_the_model_that_it_began_with():
    varied, small = {"floor": [0.9, 0.97]}, {"paths": 300, "years": 6}
    lines = text_of("road-sweep.checkpoint").splitlines(keepends=True)
    Path("half.checkpoint").write_text("".join(lines[:-1]), "utf-8")
    resumed = ecoleeway.sweep("koala", varied, settings=small, checkpoint="half.checkpoint")
    published = ecoleeway.sweep("koala", varied, settings=small | PUBLISHED)
    assert any("1 of 2 runs were read" in note for note in resumed.notes)
    assert any("published movement" in note for note in resumed.notes)
    for key in ("net_value", "expected_deaths"):
        found, expected = ([run[key] for run in one.runs] for one in (resumed, published))
        assert found == pytest.approx(expected, rel=1e-4)


def test_a_sweep_and_its_checkpoint(monkeypatch):
    monkeypatch.setattr("ecoleeway.compute.sweeps.running.__version__", "99")
    stored, table = json.loads(text_of("sweep.json")), xarray.load_dataset("sweep.nc")
    resumed = ecoleeway.sweep("fishery.toml", VARIED, checkpoint="sweep.checkpoint", **ROUNDED)
    assert resumed.runs == stored["runs"]
    assert "2 of 2 runs were read" in resumed.notes[0] and "Ecoleeway 0.1.0" in resumed.notes[1]
    again = ecoleeway.sweep(tomllib.loads(stored["scenario"]), stored["varied"], **ROUNDED)
    xarray.testing.assert_equal(again.to_xarray().viable_states, table.viable_states)
    assert stored["runs"][0].keys() <= again.runs[0].keys()


def holds(whole, part):
    """Whether all of `part` is in `whole`. A later version may add to it."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    return whole == part


def test_a_workshop_in_its_file_the_browser_and_a_link():
    workshop = read_workshop(Path("workshop.ecoleeway").read_bytes())
    kept = Autosave(json.loads(text_of("browser.json")))
    assert (kept.problem, kept.workshop.held) == ("", workshop.held)
    assert read_link(text_of("link.txt").strip().partition("#")[2]) == workshop.places[0]
    assert [(option.name, option.note) for option in workshop.options] == [
        (f"{tool} option", "Ünï 🐟") for tool in ("fishery", "road", "model")
    ]
    assert workshop.places[1].targets == {"net_value": 1e6}
    pages = FisheryPage(), RoadPage(), ModelPage()
    for page, option in zip(pages, workshop.options, strict=True):
        page.restore(option.snapshot)
        if option.tool != "road":  # That one reads its rasters first.
            page.close()
    settle()
    for page, option in zip(pages, workshop.options, strict=True):
        assert holds(page.snapshot(), {k: v for k, v in option.snapshot.items() if k != "search"})
    fishery, road, _ = pages
    stored, shown = workshop.options[1].snapshot["search"], road.snapshot()["search"]
    for group in ("best", "baselines", "front"):
        assert [row[:2] for row in shown[group]] == [row[:2] for row in stored[group]]
    best = road.search.results.best[0]
    corrected = ecoleeway.road_value(road.question.with_road(best.road).scenario.to_document())
    assert best.deaths == pytest.approx(corrected.expected_deaths) != stored["best"][0][3]
    assert "corrected model" in road._warnings.object and "corrected model" in shown["basis"]
    assert fishery.question.scenario.settings["fixed_cost"] == 180
    assert fishery._all_tabs[fishery._tabs.active].title == "Assumptions"
    assert road.question.scenario.landscape.heights.shape == (40, 40) and road.search.results.best
    road.close()


def test_a_workshop_with_a_stock_opens_with_its_fit(monkeypatch):
    monkeypatch.delattr("ecoleeway.dashboard.stocks.fits._fitted")
    (option,) = read_workshop(Path("stock-workshop.ecoleeway").read_bytes()).options
    stored = stored_in(option.snapshot)
    assert holds(stored.model_dump(mode="json"), option.snapshot)
    case = Case.of(stored.scenario, stored.files, Progress())
    (stock,) = case.question.stocks
    assert (option.name, stock.name, stock.all_priors.r_prior) == ("Ramp 🐟", "Hake", (0.35, 0.5))
    assert stock.series.names == ("CPUE", "Survey") and len(stock.series.years) == 40
    assert (case.rule.name, case.scenario.horizon, case.settings["ramp_top"]) == ("Ramp", 10, 0.4)
    assert case.summary(0).converged and len(case.scenario.uncertainty.draws["K"]) == 1000
    appraisal = StockAppraiser().appraise(option.snapshot, Progress())
    assert appraisal.measures[0].value == pytest.approx(0.696, abs=0.015)


def test_files_from_a_newer_version_are_refused():
    Path("model.toml").write_text(text_of("model.toml").replace("format = 1", "format = 99"))
    np.savez("newer.npz", format=99)
    for attempt in (
        lambda: ecoleeway.kernel("model.toml"),
        lambda: ecoleeway.road_search("road.toml", checkpoint="newer.npz"),
    ):
        with pytest.raises(ecoleeway.InputError, match=r"has format 99.*Upgrade"):
            attempt()
