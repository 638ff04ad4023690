"""Files as GIS users keep them, through the Road page's uploads and the choices that it offers."""

import io
import itertools
import json
import threading
import zipfile
from contextlib import contextmanager

import numpy as np
import pytest

from ecoleeway.compute.roads.roadkill import fit_observed
from ecoleeway.compute.runtime.job_queue import JOBS, Urgency
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.components.picture_pane import PicturePane
from ecoleeway.dashboard.roads import answers, downloads
from ecoleeway.dashboard.roads.data.code_densities import with_class
from ecoleeway.dashboard.roads.data.zips import unzipped, zipped
from ecoleeway.dashboard.roads.page import RoadPage
from ecoleeway.dashboard.workshop.pinned import PinnedOptions
from ecoleeway.dashboard.workshop.tools import TOOLS
from ecoleeway.dashboard.workshop.workspace import Workspace
from ecoleeway.models.errors import InputError
from ecoleeway.models.io.files import unreported
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.summary import summarise
from tests.conftest import settle
from tests.models.roads.gis_files import (
    CLASSES,
    ROAD,
    SOUTH,
    WEST,
    cells_of,
    code,
    codes_of,
    height,
    shapely,
    write_cells,
    write_features,
    write_lines,
    write_tiles,
)

HALF_KM2 = 4.5  # Each of the cover's two codes.
HALVES = [shapely.box(WEST + x, SOUTH, WEST + x + 1500, SOUTH + 3000) for x in (0, 1500)]
DETOUR = ROAD + np.array([(0, 0), (-300, 500), (0, 800), (0, 0)])


@pytest.fixture
def clean(tmp_path):
    (classes := tmp_path / "classes.csv").write_text("code,habitat\n11,primary\n12,other\n")
    return {
        "terrain": write_cells(tmp_path / "terrain.tif", cells_of(height)),
        "cover": write_cells(tmp_path / "cover.tif", cells_of(code)),
        "classes": classes,
        "road": write_lines(tmp_path / "road.gpkg", [ROAD]),
    }


@pytest.fixture(scope="module")
def two_pages():
    """They read and assess, and leave out the valuation and the drawing, which take the time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(answers, "value", lambda scenario, *_: answers.assess(scenario))
        patch.setattr(PicturePane, "display", lambda *_: None)
        patch.setattr("ecoleeway.dashboard.roads.page.map_layers", lambda *_: None)
        pages = RoadPage(), RoadPage()
        yield pages, pages[0].snapshot()
        settle()
    for page in pages:
        page.close()


@pytest.fixture
def blank_page(two_pages):
    """Gives each in turn, back at the example. A new page would take a second."""
    pages, example = itertools.cycle(two_pages[0]), two_pages[1]

    def make():
        (page := next(pages)).restore(example)
        settle()
        return page

    return make


@pytest.fixture
def page(blank_page, clean):
    page = blank_page()
    with held_worker():
        for slot, path in clean.items():
            page.data.receive(slot, {path.name: path.read_bytes()})
    return page


@contextmanager
def held_worker():
    gate = threading.Event()
    JOBS.submit(lambda _: gate.wait(30), Urgency.PREVIEW)
    yield
    gate.set()
    settle()


def upload(page, slot, *paths):
    page.data.receive(slot, {path.name: path.read_bytes() for path in paths})
    settle()


def upload_table(page, text):
    page.data.receive("classes", {"classes.csv": text.encode()})
    settle()


def choose(page, slot, fact, answer):
    control = page.data.slots[slot].controls[fact]
    assert fact == "crs" or set(np.atleast_1d(answer)) <= set(control.options)
    control.value = answer
    settle()


def edit(page, change):
    page.edit(change)
    settle()


def problem(page, slot):
    return page.data.slots[slot].problem.object


def offered(page, slot):
    return {fact: control.value for fact, control in page.data.slots[slot].controls.items()}


def figures(scenario):
    assessment = answers.assess(scenario).assessment
    return assessment.construction_cost, assessment.deaths


def animals(page):
    scenario = page.question.scenario
    counted = summarise(scenario).animals
    return {one.name: counted[one.name] / one.start_share for one in scenario.species}


def reopened(page, blank_page, tmp_path):
    """Another page from its snapshot, once that and its download are seen to give its figures."""
    saved, expected = json.loads(json.dumps(page.snapshot())), figures(page.question.scenario)
    assert "ecoleeway-uploads" not in json.dumps(saved)
    bundle = downloads.scenario_with_files(page.question, Progress())
    zipfile.ZipFile(io.BytesIO(bundle)).extractall(tmp_path / "download")
    assert figures(load_scenario(tmp_path / "download" / "road.toml")) == expected
    other = blank_page()
    other.data.receive("scenario", {"road.zip": bundle})
    settle()
    assert figures(other.question.scenario) == expected
    other.restore(saved)
    settle()
    assert other.snapshot() == saved
    assert figures(other.question.scenario) == expected
    return other


def test_plain_files_call_for_no_choices(page, clean):
    assert figures(page.question.scenario) == figures(load_scenario("koala", **clean))
    shown = {slot: set(offered(page, slot)) for slot in page.data.slots if offered(page, slot)}
    assert shown == {"terrain": {"crs", "height_unit"}, "cover": {"crs"}, "road": {"crs"}}


def test_tiles_loose_or_zipped_are_the_whole_terrain(page, clean, blank_page, tmp_path):
    whole, tiles = figures(page.question.scenario), write_tiles(clean["terrain"], 2)
    upload(page, "terrain", *tiles)
    assert len(page.question.scenario.sources.terrain_files) == 4
    assert figures(page.question.scenario) == pytest.approx(whole)

    members = {f"{number}/dem.tif": tile.read_bytes() for number, tile in enumerate(tiles)}
    litter = dict.fromkeys(["__MACOSX/0/._dem.tif", "0/dem.tif.aux.xml", "readme.txt"], b"?")
    page.data.receive("terrain", {"tiles.zip": zipped(members | litter)})
    settle()
    assert page.question.scenario.sources.terrain.endswith("0_dem.tif")
    assert figures(page.question.scenario) == pytest.approx(whole)

    other = reopened(page, blank_page, tmp_path)
    choose(other, "terrain", "height_unit", "Feet")
    heights = other.question.scenario.landscape.heights
    assert heights == pytest.approx(0.3048 * cells_of(height), rel=1e-5)


def test_a_zip_for_each_tile_and_zips_that_are_not_unpacked():
    files = {f"{name}.zip": zipped({"dem.tif": name.encode()}) for name in "ab"}
    assert unzipped(files, unreported) == {"dem.tif": b"a", "b_dem.tif": b"b"}
    shapefile = {"cover.zip": zipped({"cover.shp": b""})}
    assert unzipped(shapefile, unreported) == shapefile
    with pytest.raises(InputError, match=r"a\.zip is damaged"):
        unzipped({"a.zip": files["a.zip"][:30]}, unreported)


def test_a_stopped_reading_does_not_come_back_with_the_next_file(page, clean):
    before, tiles = page.question.scenario.sources, write_tiles(clean["terrain"], 2)
    with held_worker():
        page.data.receive("terrain", {tile.name: tile.read_bytes() for tile in tiles})
        page.data.runner.stop()
    upload(page, "road", clean["road"])
    assert page.question.scenario.sources == before


@pytest.mark.parametrize("marker", [0, np.finfo("float32").min])
def test_undeclared_nodata_is_put_right_with_one_choice(page, blank_page, tmp_path, marker):
    cells = cells_of(height)
    cells[:, :5] = marker
    upload(page, "terrain", write_cells(tmp_path / "bordered.tif", cells))
    assert "Missing heights" in problem(page, "terrain")
    choose(page, "terrain", "nodata", label := f"Cells of {marker:.8g}")
    assert not problem(page, "terrain")
    assert np.isnan(page.question.scenario.landscape.heights).sum() == 5 * len(cells)
    assert offered(reopened(page, blank_page, tmp_path), "terrain")["nodata"] == label


def test_what_was_said_of_a_file_goes_with_it(page, clean):
    choose(page, "terrain", "height_unit", "Feet")
    upload(page, "terrain", clean["terrain"])
    assert offered(page, "terrain")["height_unit"] == "As in the file"
    assert page.question.scenario.landscape.heights == pytest.approx(cells_of(height))


def test_polygons_by_a_layer_and_a_field_of_names(page, clean, blank_page, tmp_path):
    expected, package = figures(page.question.scenario), tmp_path / "terrain.gpkg"
    write_features(package, HALVES, layer="now", code=[11, 12], kind=["Old forest", "Farm"])
    write_features(package, HALVES, layer="then", kind=["Old forest", "Old forest"])
    upload_table(page, "name,habitat\nOld forest,primary\nFarm,other\n")
    upload(page, "cover", package)
    assert "Cover field" in problem(page, "cover")
    choose(page, "cover", "field", "kind")
    assert "Cover layer" in problem(page, "cover")
    choose(page, "cover", "layer", "now")
    assert not (problem(page, "cover") or problem(page, "classes"))
    assert figures(page.question.scenario) == pytest.approx(expected)

    other = reopened(page, blank_page, tmp_path)
    assert offered(other, "cover") == {"layer": "now", "field": "kind", "crs": ""}
    upload(other, "cover", clean["cover"])
    assert other.question.scenario.unmapped.keys() == CLASSES.keys()
    reopened(other, blank_page, tmp_path)


def test_a_table_of_codes_and_names_may_come_before_its_polygons(blank_page, clean, tmp_path):
    page = blank_page()
    upload(page, "terrain", clean["terrain"])
    upload_table(page, "code,name,habitat\n11,wood,primary\n12,farm,other\n")
    upload(page, "cover", write_features(tmp_path / "a.gpkg", HALVES, name=["wood", "farm"]))
    choose(page, "cover", "field", "name")
    assert page.question.scenario.classes == {"wood": "primary", "farm": "other"}


def test_a_raster_of_density_comes_and_goes_without_a_trace(page, clean, blank_page, tmp_path):
    before, best = page.question.scenario, page.question.setting("primary_density")
    values = cells_of(lambda x, y: np.where(code(x, y) == 11, 0.8, 0.2))
    upload(page, "density", write_cells(tmp_path / "terrain.img", values))
    assert animals(page)["koala"] == pytest.approx(best * HALF_KM2)
    choose(page, "density", "density_unit", "Animals per km²")
    assert animals(page)["koala"] == pytest.approx(HALF_KM2)
    reopened(page, blank_page, tmp_path)
    edit(page, lambda question: question.with_setting("primary_density", 1.8))
    choose(page, "terrain", "height_unit", "Metres")
    assert animals(page)["koala"] == pytest.approx(2 * HALF_KM2)
    choose(page, "density", "density_unit", "Suitability, from 0 to 1")
    assert animals(page)["koala"] == pytest.approx(best * HALF_KM2)

    upload(page, "classes", clean["classes"])
    assert "takes the place of" in problem(page, "classes")
    upload(page, "cover", clean["cover"])
    assert figures(page.question.scenario) == figures(before)


def test_densities_are_edited_and_downloaded_without_loss(page, clean, blank_page, tmp_path):
    before = animals(page)
    upload_table(page, "code,habitat,density koala,density quoll\n11,primary,8,1\n12,primary,2,3\n")
    assert animals(page) == pytest.approx({"koala": 10 * HALF_KM2, "quoll": 4 * HALF_KM2})
    edit(page, lambda question: question.with_setting("primary_density", 10))
    assert [row[3] for row in page._classes.rows] == ["16", "4"]
    edit(page, lambda question: with_class(with_class(question, 12, "clear"), 12, "marginal"))
    page._classes._handle_msg({"code": "11", "density": 6})
    edit(page, lambda question: question.with_species_name("bear").with_another_species())
    expected = {"bear": 10 * HALF_KM2, "quoll": 4 * HALF_KM2, "species 3": 10 * HALF_KM2}
    assert animals(page) == pytest.approx(expected)
    assert codes_of(page.question.scenario) == ["species_from_table"]
    reopened(page, blank_page, tmp_path)

    edit(page, lambda question: with_class(question, 12, "barrier"))
    (table := tmp_path / "edited.csv").write_bytes(downloads.class_table(page.question, Progress()))
    again = load_scenario("koala", **clean | {"classes": table})
    assert summarise(again).animals == pytest.approx(summarise(page.question.scenario).animals)
    upload(page, "classes", clean["classes"])
    assert animals(page)["bear"] == pytest.approx(before["koala"])


def test_one_route_is_chosen_from_a_network(page, tmp_path):
    spurs = [[DETOUR[1], DETOUR[1] + (900, 60 * number)] for number in range(14)]
    lines = [shapely.LineString(line) for line in (DETOUR[:2], DETOUR[1:], *spurs)]
    refs = ["A1", "A2", *(f"S{number}" for number in range(14))]
    package = write_features(tmp_path / "network.gpkg", lines, layer="roads", ref=refs)
    write_features(package, [shapely.LineString(ROAD[:2])], layer="creeks")
    upload(page, "road", package)
    choose(page, "road", "layer", "roads")
    assert "more than one road" in problem(page, "road")
    assert not page.question.alternatives
    choose(page, "road", "field", "ref")
    choose(page, "road", "values", ["A1", "A2"])
    assert not problem(page, "road")
    assert page.question.road.points == pytest.approx(DETOUR)


def test_lines_bar_a_road_but_bound_no_study_area(page, tmp_path):
    fence = shapely.LineString([(WEST + 2000, SOUTH), (WEST + 2000, SOUTH + 3000)])
    package = write_features(tmp_path / "project.gpkg", [HALVES[0]], layer="park")
    write_features(package, [fence], layer="fence")
    for slot in ("study_area", "no_go"):
        upload(page, slot, package)
        assert "2 layers" in problem(page, slot)
    choose(page, "study_area", "layer", "All of them")
    choose(page, "no_go", "layer", "fence")
    scenario = page.question.scenario
    assert (len(scenario.study_area), len(scenario.no_go)) == (1, 1)
    assert 0 < answers.assess(scenario).assessment.built.breaches["no_go"] < 200


def test_alternatives_are_taken_kept_and_pinned(blank_page, clean, tmp_path):
    page, pinned = blank_page(), {}
    lines = [shapely.LineString(line) for line in (ROAD, DETOUR)]
    options = write_features(tmp_path / "options.gpkg", lines, name=["Valley", "Ridge"])
    page.pin_options = pinned.update
    for slot, path in {"terrain": clean["terrain"], "road": options}.items():
        upload(page, slot, path)
    for slot in ("cover", "classes"):
        upload(page, slot, clean[slot])
    assert "Valley" in problem(page, "road") and "Ridge" in problem(page, "road")
    page.pin_alternatives()
    settle()
    assert not problem(page, "road")
    assert page.baseline.road.points == pytest.approx(ROAD)
    assert list(pinned) == ["Valley", "Ridge"]

    other = reopened(page, blank_page, tmp_path)
    for name, snapshot in pinned.items():
        expected = load_scenario("koala", **clean | {"road": options}, where={"name": name})
        other.take_alternative(name)
        settle()
        assert other.alternatives.choices.current == name
        assert figures(other.question.scenario) == figures(expected)
        assert snapshot["scenario"] == other.snapshot()["scenario"]
    upload(other, "road", clean["road"])
    assert "alternatives" not in other.snapshot()


def test_what_was_read_is_shown_though_nothing_can_be_solved(page, clean, monkeypatch):
    def refuse(*_):
        raise InputError("Too large.")

    monkeypatch.setattr(answers, "assess", refuse)
    upload_table(page, "code,habitat,density\n11,primary,100\n12,barrier,0\n")
    choose(page, "terrain", "height_unit", "Feet")
    low, high = (round(0.3048 * float(end(cells_of(height)))) for end in (np.min, np.max))
    shown = page.data_tab.table.object
    assert f"{low} to {high} m, read as feet" in shown and "3.0 × 3.0 km" in shown
    assert "4.50 km² primary, 4.50 km² barrier" in shown and "450 koala" in shown
    assert page.data_tab.map.picture["Ends"]["x"].tolist() == ROAD[[0, -1], 0].tolist()


def test_a_river_costs_both_roads_a_bridge_and_stays_with_its_land(page, blank_page, tmp_path):
    river = shapely.LineString([(WEST + 800, SOUTH), (WEST + 800, SOUTH + 3000)])
    upload(
        page, "features", write_features(tmp_path / "a.kml", [river], kind=["river"], cost=[7e5])
    )
    for question in (page.question, page.baseline):
        assert answers.assess(question.scenario).assessment.costs["bridges"] == 7e5
    assert "1 new bridge, for $700k" in page._warnings.object
    other = reopened(page, blank_page, tmp_path)
    upload(other, "terrain", write_cells(tmp_path / "far.tif", cells_of(height), west=600_000))
    assert not other.question.scenario.features


def test_the_danger_is_scaled_to_the_count_of_kills(page, blank_page, tmp_path):
    places = shapely.line_interpolate_point(shapely.LineString(ROAD), np.arange(100, 700, 100))
    (kills := tmp_path / "kills.csv").write_text(
        "x,y,species\n" + "".join(f"{place.x},{place.y},koala\n" for place in places)
    )
    upload(page, "roadkill", kills)
    view = page.data_tab.roadkill
    assert page._map.shows_risk and view.scale.disabled
    edit(page, lambda question: question.with_species_name("bear"))
    for box, text in ((view.years, "1"), (view.found, "50")):
        box.value = text
        settle()
    view.apply_scale()
    settle()
    assert figures(page.question.scenario)[1] == pytest.approx(6 / 0.5, rel=0.01)
    assert view.scale.disabled
    again = reopened(page, blank_page, tmp_path).question.scenario
    fit = fit_observed(answers.assess(again).assessment, again.roadkill)
    assert (fit.count, fit.expected) == pytest.approx((6, 6), rel=0.01)


def test_the_workshop_pins_each_alternative_once(two_pages):
    options = PinnedOptions()
    workspace = Workspace(TOOLS["road"], options, lambda: None, lambda actions: actions)
    features = [
        {"type": "Feature", "properties": {"name": name}, "geometry": line.__geo_interface__}
        for name, bend in {"West": (1500, 3000), "East": (3000, 1500)}.items()
        for line in [shapely.LineString([(400, 400), bend, (4600, 4600)])]
    ]
    text = json.dumps({"type": "FeatureCollection", "features": features})
    workspace._page.data.receive("road", {"options.geojson": text.encode()})
    settle()
    with held_worker():
        for _ in range(2):
            workspace._page.pin_alternatives()
        workspace.close()
    assert [option.name for option in options.of("road")] == ["West", "East"]
    assert workspace.view == "compare"
