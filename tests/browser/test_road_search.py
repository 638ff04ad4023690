"""A search on the Road page."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.driving import (
    open_tab,
    place_on,
    type_into_lever,
    wait_for_change,
    wait_for_plot,
)
from tests.browser.road_driving import (
    drag_handle,
    figure,
    open_road_page,
    open_section,
    settled_figure,
    stop_work,
)

pytestmark = pytest.mark.browser


def test_a_search_is_watched_stopped_and_a_road_is_picked_and_edited(page, server):
    open_road_page(page, server)
    open_section(page, "Every other setting")
    type_into_lever(page, "Paths", 1500)
    page.get_by_role("button", name="Make this the baseline").click()
    open_tab(page, "Search")
    open_section(page, "Search settings")
    type_into_lever(page, "Generations", 10_000)
    type_into_lever(page, "Roads in a generation", 40)
    type_into_lever(page, "Roads returned", 2)
    straight_cost = figure(page, "Cost to build")

    page.get_by_role("button", name="Search for better roads").click()
    words = page.locator(".search-words")
    expect(words).to_contain_text(re.compile(r"after generation ([2-9]|\d\d+) of 10,000"))
    assert page.locator(".road-map .other-road").count() >= 3
    page.get_by_role("button", name="Stop, and keep").click()
    expect(words).to_contain_text("Valued in full")
    expect(page.get_by_role("button", name="Carry on searching")).to_be_visible()
    assert {"Straight", "Least-cost"} <= set(wait_for_plot(page, "front", "Object.keys(marks)"))

    best = "marks['Road 1'].x[0]", "marks['Road 1'].y[0]"
    page.mouse.click(*place_on(page, "front", *best))
    listed = page.locator(".found [aria-pressed=true]")
    expect(listed).to_contain_text("Road 1")
    millions = float(re.search(r"\$([\d.]+)M", listed.inner_text())[1])
    assert float(settled_figure(page, "Net value")[1:-1]) == pytest.approx(millions, abs=0.55)
    expect(page.locator(".headline .figure").nth(2)).to_contain_text("▲")
    cost = figure(page, "Cost to build")
    assert cost != straight_cost

    bend = page.get_by_role("button", name="Bend").nth(3).get_attribute("aria-label")
    drag_handle(page, bend, 40, 40)
    wait_for_change(page, lambda: figure(page, "Cost to build"), cost)
    expect(listed).to_have_count(0)
    type_into_lever(page, "Discount rate", 3)
    expect(page.locator(".search-warning")).to_contain_text("other settings")
    stop_work(page)
