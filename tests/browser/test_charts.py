"""Zooming and pointing at charts in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.browser.driving import (
    in_scene,
    open_tab,
    place_on,
    type_into_lever,
    wait_for_change,
    wait_for_plot,
    wait_until_idle,
)
from tests.browser.road_driving import centre_of, open_road_page, stop_work
from tests.browser.workshop_driving import lever_box

IN_VIEW = "[figure.x_range.start, figure.x_range.end, figure.y_range.start, figure.y_range.end]"
COUNT_DRAWINGS = """plot => {
    Object.assign(plot, {answers: 0, drawings: 0})
    plot.on("plotly_react", () => plot.answers++)
    plot.on("plotly_afterplot", () => plot.drawings++)
}"""


@pytest.mark.slow
def test_a_zoom_survives_a_lever_and_a_tab_and_a_click_there_picks_the_state(page, server):
    page.goto(f"{server}?page=fishery")
    wait_until_idle(page)
    whole = wait_for_plot(page, "slice", IN_VIEW)
    corner, opposite = place_on(page, "slice", 300, 150), place_on(page, "slice", 500, 50)
    page.mouse.move(*corner, steps=3)
    expect(page.locator(".bk-Tooltip:visible")).to_contain_text("Viable")
    page.mouse.down()
    page.mouse.move(*opposite, steps=3)
    page.mouse.up()
    zoomed = wait_for_plot(page, "slice", IN_VIEW, whole)
    assert zoomed == pytest.approx([300, 500, 50, 150], abs=3)

    viable = "marks.Viable.image[0].filter(Number.isFinite).length"
    before = wait_for_plot(page, "slice", viable)
    type_into_lever(page, "Bycatch ratio", 0.3)
    assert wait_for_plot(page, "slice", viable, before) < before
    open_tab(page, "Assumptions")
    expect(page.locator(".assumptions")).to_be_visible()
    open_tab(page, "Safe space")
    wait_until_idle(page)
    assert wait_for_plot(page, "slice", IN_VIEW) == zoomed

    marker = "[marks['We are here'].x[0], marks['We are here'].y[0]]"
    before = wait_for_plot(page, "slice", marker)
    page.mouse.click(*place_on(page, "slice", 400, 120))
    x, y = wait_for_plot(page, "slice", marker, before)
    assert (x, y) == pytest.approx((400, 120), abs=1)
    page.get_by_role("button", name="We are here").click()
    expect(lever_box(page, "Target stock")).to_have_value(f"{x:g}")


@pytest.mark.slow
def test_pointing_at_the_profile_marks_the_map(page, server):
    open_road_page(page, server)
    open_tab(page, "Profile")
    ends = [centre_of(page.locator(".road-map .handle").nth(k)) for k in (0, -1)]
    page.mouse.move(*place_on(page, "profile", "figure.x_range.end / 4", 100), steps=3)
    marker = page.locator(".road-map .along")
    expect(marker).to_be_visible()
    quarter = [start + (end - start) / 4 for start, end in zip(*ends, strict=True)]
    assert centre_of(marker) == pytest.approx(quarter, abs=3)
    page.mouse.move(700, 90, steps=3)
    expect(marker).to_be_hidden()
    stop_work(page)


@pytest.mark.slow
def test_a_lever_draws_the_solid_once_and_a_new_window_size_fits_it_again(page, server):
    page.goto(f"{server}?page=fishery")
    wait_until_idle(page)
    vertices = "data?.[0]?.x.length ?? 0"
    before = wait_for_change(page, lambda: in_scene(page, "volume", vertices), 0)
    plot = page.locator(".volume .js-plotly-plot")
    page.wait_for_timeout(1000)
    plot.evaluate(COUNT_DRAWINGS)
    type_into_lever(page, "Bycatch ratio", 0.27)
    wait_for_change(page, lambda: in_scene(page, "volume", vertices), before)
    wait_until_idle(page)
    page.wait_for_timeout(500)
    answers, drawings = plot.evaluate("plot => [plot.answers, plot.drawings]")
    assert drawings == answers > 0

    wide = in_scene(page, "volume", "layout.width")
    page.set_viewport_size({"width": 1200, "height": 768})
    narrow = wait_for_change(page, lambda: in_scene(page, "volume", "layout.width"), wide)
    assert narrow == pytest.approx(plot.bounding_box()["width"], abs=2)
