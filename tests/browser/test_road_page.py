"""The Road page in Chromium: dragging, levers, charts, drawing and downloads."""

import re
import tomllib
from functools import partial

import geopandas
import pytest
from playwright.sync_api import expect

from tests.browser.driving import (
    choose,
    in_scene,
    open_tab,
    plotted,
    type_into_lever,
    wait_for_change,
    wait_for_plot,
    wait_until_idle,
)
from tests.browser.road_driving import (
    centre_of,
    click_map,
    download,
    drag_handle,
    figure,
    open_road_page,
    open_section,
    settled_figure,
    stop_work,
)

pytestmark = pytest.mark.browser


def test_dragging_a_handle_changes_crossings_cost_and_value(page, server):
    open_road_page(page, server)
    labels = "Animals crossing", "Cost to build", "Deaths in year one"
    value = settled_figure(page, "Net value")
    before = {label: figure(page, label) for label in labels}

    drag_handle(page, "Bend 3", 60, 70, release=False)
    for label in labels:  # These follow while the handle is still held.
        wait_for_change(page, lambda label=label: figure(page, label), before[label])
    page.mouse.up()
    assert settled_figure(page, "Net value", unlike=value) != value
    expect(page.locator(".headline .figure").first).to_contain_text("from baseline")
    expect(page.locator(".road-map .baseline")).to_have_count(1)

    cost, handle = figure(page, "Cost to build"), page.get_by_role("button", name="Bend 1")
    handle.focus()
    left = centre_of(handle)[0]
    for _ in range(2):
        handle.press("Shift+ArrowLeft")
    wait_for_change(page, lambda: figure(page, "Cost to build"), cost)
    assert centre_of(handle)[0] == pytest.approx(left - 50, abs=1)
    handle.press("Delete")
    expect(page.locator(".road-map .handle")).to_have_count(6)
    stop_work(page)


@pytest.mark.slow
def test_every_chart_follows_the_levers(page, server):
    open_road_page(page, server, via_menu=True)
    choose(page, "Landscape", "Mine road")
    expect(page.get_by_role("slider", name="Ore price", exact=True)).to_be_visible()
    type_into_lever(page, "Population floor", 0.8)

    # The new landscape may be drawn first with its own floor.
    floor_share = "(marks.Floor.y[0] / marks.Average.y[0]).toFixed(2)"
    wait_for_change(page, lambda: plotted(page, "future", floor_share) == "0.80", False)
    for tab, chart, drawn in [
        ("Value", "rules", {"Earnings"}),
        ("Policy", "policy", {"Closed", "400 an hour"}),
        ("Profile", "profile", {"Ground", "Road"}),
    ]:
        open_tab(page, tab)
        expect(page.locator(f".{chart} p.muted")).to_contain_text(re.compile(r"\d"))
        assert drawn <= set(wait_for_plot(page, chart, "Object.keys(marks)"))
    open_tab(page, "3D")
    names = partial(in_scene, page, "terrain", "data?.map(trace => trace.name) ?? []")
    assert {"Terrain", "Road"} <= set(wait_for_change(page, names, []))
    stop_work(page)


@pytest.mark.slow
def test_protection_and_no_go_areas_are_drawn_erased_and_downloaded(page, server, tmp_path):
    open_road_page(page, server)
    bare = figure(page, "Deaths in year one")
    open_tab(page, "Protect")
    type_into_lever(page, "Mitigation budget", 0.4)
    protected = wait_for_change(page, lambda: figure(page, "Deaths in year one"), bare)
    assert float(protected) < float(bare)
    type_into_lever(page, "Mitigation budget", 0)
    assert wait_for_change(page, lambda: figure(page, "Deaths in year one"), protected) == bare

    bends = [centre_of(page.get_by_role("button", name=f"Bend {k}")) for k in range(1, 6)]
    click_map(page, "Fence", bends[0], bends[1])
    expect(page.locator(".road-map .fence")).to_have_count(1)
    click_map(page, "Crossing", bends[3])
    expect(page.locator(".protection")).to_contain_text("1.0 km of fence, 1 crossing")
    x, y = bends[2]
    click_map(page, "No-go area", (x - 40, y - 30), (x + 40, y - 30), (x, y + 40), (x - 40, y - 30))
    expect(page.locator(".headline h2")).to_contain_text("cannot be built")

    open_section(page, "Downloads")
    scenario = tomllib.loads(download(page, "Scenario", tmp_path).read_text())
    assert len(scenario["no_go"]) == len(scenario["road"]["fences"]) == 1
    package = download(page, "Road, patches, moves", tmp_path)
    road = geopandas.read_file(package, layer="road").iloc[0]
    wait_until_idle(page)
    assert f"${road.net_value / 1e6:.0f}M" == figure(page, "Net value")
    assert len(geopandas.read_file(package, layer="wildlife_crossings")) == 1

    click_map(page, "Erase", (x - 25, y - 25))
    expect(page.locator(".road-map .no-go")).to_have_count(0)
    expect(page.locator(".headline h2")).not_to_contain_text("cannot be built")
    stop_work(page)


@pytest.mark.slow
def test_the_risk_map_species_study_area_and_published_model(page, server):
    open_road_page(page, server)
    open_section(page, "Every other setting")
    type_into_lever(page, "Paths", 600)
    page.get_by_role("button", name="Risk map").click()
    expect(page.locator(".road-map .legend")).to_contain_text("Deaths a year for a km of road")
    expect(page.locator(".road-map .move")).to_have_count(0)

    open_section(page, "Animals")
    page.get_by_role("button", name="Add a species").click()
    expect(page.locator(".species-0")).to_contain_text("species 2")
    type_into_lever(page, "Name of the species", "<i>quoll")
    expect(page.locator(".species-0 th").last).to_have_text("<i>quoll")

    x, y = centre_of(page.get_by_role("button", name="Bend 4"))
    click_map(page, "Study area", (x - 90, y - 60), (x + 90, y - 60), (x, y + 90), (x - 90, y - 60))
    expect(page.locator(".species-0")).to_contain_text("living animals in the study area")

    open_tab(page, "Published")
    corrected, published, *_ = (
        page.locator(".models-0 tbody tr").first.locator("data").nth(k) for k in (0, 1)
    )
    expect(corrected).to_have_text(settled_figure(page, "Deaths in 30 years"))
    other = published.inner_text()
    choose(page, "How animals move", "As published")
    expect(page.locator(".warnings")).to_contain_text("Animals move as published")
    assert settled_figure(page, "Deaths in 30 years") == other
    stop_work(page)
