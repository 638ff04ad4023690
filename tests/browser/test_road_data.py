"""Users' own landscapes through the Road page."""

import json

import pytest
from playwright.sync_api import expect

from ecoleeway.compute.roads.precision import money
from ecoleeway.compute.roads.site import Site
from ecoleeway.models.roads.reader import load_scenario
from tests.browser.driving import choose, wait_for_change
from tests.browser.road_driving import figure, open_road_page, open_section, stop_work, upload
from tests.compute.roads.builders import DATA, needs_data
from tests.dashboard.roads.page_files import ascii_grid

pytestmark = pytest.mark.browser

REAL = {
    "lolo": ("elevation.tif", "landcover_fbfm40.tif", "valley_highway_traced.geojson"),
    "sagehen": ("dem.img", "us_140evt_utm.img", None),
}
SAGEHEN_ROAD = {"type": "LineString", "coordinates": [[218200, 4372600], [221000, 4368200]]}


@needs_data
@pytest.mark.parametrize("name", REAL)
def test_a_real_landscape_gives_the_numbers_of_the_library(page, server, tmp_path, name):
    terrain, cover, road = (file and DATA / name / file for file in REAL[name])
    if road is None:
        (road := tmp_path / "road.geojson").write_text(json.dumps(SAGEHEN_ROAD))
    files = {
        "terrain": terrain,
        "cover": cover,
        "classes": DATA / name / "classes.csv",
        "road": road,
    }
    scenario = load_scenario("koala", **files)
    expected = Site(scenario).assess(scenario.road)

    open_road_page(page, server)
    open_section(page, "Your own data")
    for slot, file in files.items():
        upload(page, slot, file)
    figures = page.locator(".headline .figure")
    expect(figures.nth(3)).to_contain_text(money(expected.construction_cost))
    expect(figures.nth(1)).to_contain_text(f"{expected.deaths:.1f}")
    expect(figures.nth(2).locator(".value")).to_contain_text("$")
    expect(page.locator(".what-was-read")).to_contain_text(scenario.landscape.crs)
    assert page.locator(".road-map .move").count() > 20
    stop_work(page)


def test_a_bare_grid_is_put_right_on_the_page(page, server, tmp_path):
    terrain = ascii_grid(tmp_path / "dem.asc", lambda row, column: 1000 + 0 * row)
    cover = ascii_grid(tmp_path / "cover.asc", lambda row, column: 7 + (column > 29))
    (far := tmp_path / "far.geojson").write_text(
        json.dumps({"type": "LineString", "coordinates": [[-110, 45], [-110.1, 45]]})
    )
    open_road_page(page, server)
    open_section(page, "Your own data")
    upload(page, "cover", cover)
    expect(page.locator(".problem-cover")).to_contain_text("waiting for its terrain")
    upload(page, "terrain", terrain)
    expect(page.locator(".data-summary")).to_contain_text("cover.asc")
    summary = page.locator(".what-was-read")
    expect(page.locator(".warnings")).to_contain_text("2 cover codes without a class")

    choose(page, "Height unit", "US survey feet")
    expect(summary).to_contain_text("305 to 305 m, read as US survey feet")
    box = page.get_by_role("textbox", name="Terrain CRS")
    box.fill("EPSG:32611")
    box.press("Enter")
    expect(summary).to_contain_text("in EPSG:32611")

    open_section(page, "Habitat classes")
    page.get_by_role("combobox", name="Class of code 7").select_option("primary")
    expect(page.locator(".warnings")).to_contain_text("1 cover code without a class")
    risk = wait_for_change(page, lambda: figure(page, "Deaths in year one"), "0")
    density = page.get_by_role("spinbutton", name="Density of code 7")
    density.fill("500")
    density.press("Enter")
    expect(page.locator(".what-was-read tr", has_text="Animals")).to_contain_text("500 koala")
    risk = wait_for_change(page, lambda: figure(page, "Deaths in year one"), risk)

    upload(page, "road", far)
    expect(page.locator(".problem-road")).to_contain_text("500000 to 502000")
    assert figure(page, "Deaths in year one") == risk
    stop_work(page)
