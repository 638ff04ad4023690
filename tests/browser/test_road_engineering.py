"""A road's class, its structures and its exports, as a visitor uses them."""

import pytest
from playwright.sync_api import expect

from tests.browser.driving import choose, open_tab, type_into_lever, wait_for_plot
from tests.browser.road_driving import (
    download,
    open_road_page,
    open_section,
    settled_figure,
    stop_work,
    upload,
)

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_a_class_its_structures_and_a_cross_section_outlast_a_reload_and_undo(
    page, server, tmp_path
):
    open_road_page(page, server)
    choose(page, "Road class", "Haul")
    open_section(page, "Road standards")
    expect(page.get_by_role("textbox", name="Design speed", exact=True)).to_have_value("50")
    for label, value in (("Deepest cut", 12), ("Highest fill", 12), ("Greatest grade", 1.5)):
        type_into_lever(page, label, value)
    expect(page.locator(".road-map .tunnel-span")).to_have_count(1)
    cost = settled_figure(page, "Cost to build")

    open_tab(page, "Profile")
    type_into_lever(page, "Cross-section", 1600)
    expect(page.locator(".section")).to_contain_text("in a tunnel")
    type_into_lever(page, "Cross-section", 300)
    expect(page.locator(".section")).to_contain_text("Cross-section at 300 m")
    road = "marks.Road?.y[0]"
    shown = f"figure.y_range.start < {road} && {road} < figure.y_range.end || null"
    assert wait_for_plot(page, "section", shown)

    open_section(page, "Downloads")
    alignment = download(page, "Alignment and profile", tmp_path)
    assert b"ENTITIES" in download(page, "Drawing", tmp_path).read_bytes()
    choose(page, "New or existing", "An existing road")
    expect(page.locator(".headline")).to_contain_text("This existing 5.9 km road")
    expect(page.locator(".road-map .tunnel-span")).to_have_count(0)
    stop_work(page)

    page.reload()
    expect(page.locator(".headline")).to_contain_text("Spent on it")
    page.get_by_role("button", name="Undo").click()
    assert settled_figure(page, "Cost to build") == cost
    expect(page.locator(".section")).to_contain_text("Cross-section at 300 m")

    open_section(page, "Your own data")
    upload(page, "road", alignment)
    expect(page.locator(".what-was-read")).to_be_visible()
    assert settled_figure(page, "Cost to build") == cost
    stop_work(page)
