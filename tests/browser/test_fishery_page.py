import re

import pytest
from playwright.sync_api import expect

import ecoleeway
from tests.browser.driving import (
    choose,
    click_along_slider,
    in_scene,
    open_tab,
    place_on,
    plotted,
    type_into_lever,
    wait_for_change,
    wait_for_plot,
    wait_until_idle,
)

pytestmark = pytest.mark.browser


def figure(page, label):
    return page.locator(".figure", has_text=label).locator(".value")


def chance_share(confidence):
    asked = {"uncertainty": "chance", "confidence": confidence, "points": 20}
    return ecoleeway.kernel("fishery", **asked).viable_share


def solid(page):
    return in_scene(page, "volume", "data?.length ? [data[0].x.length, data[0].z[0]] : 0")


def test_sliders_and_a_click_change_the_counts_the_3d_view_and_the_plan(page, server):
    page.goto(f"{server}?page=fishery")
    expect(figure(page, "Viable share")).to_have_text("44.7%")
    wait_until_idle(page)
    first = wait_for_change(page, lambda: solid(page), 0)

    plot = page.locator(".volume .js-plotly-plot").bounding_box()
    page.mouse.move(plot["x"] + 250, plot["y"] + 200)
    page.mouse.down()
    page.mouse.move(plot["x"] + 330, plot["y"] + 200, steps=3)
    page.mouse.up()
    page.wait_for_timeout(500)
    camera = in_scene(page, "volume", "layout.scene.camera.eye")

    click_along_slider(page, "Bycatch ratio", 0.5)
    expect(page.locator(".headline")).to_contain_text("points from the baseline's 44.7%")
    second = wait_for_change(page, lambda: solid(page), first)
    assert in_scene(page, "volume", "layout.scene.camera.eye") == pytest.approx(camera)

    page.get_by_role("button", name="Numerical settings").click()
    count = figure(page, "Viable states").text_content()
    click_along_slider(page, "Grid resolution", 0.15)
    expect(figure(page, "Viable states")).not_to_have_text(count)
    wait_for_change(page, lambda: solid(page), second)

    click_along_slider(page, "Fishing effort", 0.5)
    expect(page.locator(".slice")).to_contain_text("at fishing effort 0.55")
    wait_until_idle(page)
    open_tab(page, "We are here")
    expect(page.locator(".plan")).to_contain_text(
        "Viable. This plan keeps every limit for 30 years"
    )
    assert wait_for_plot(page, "plan", "marks.Steadiest?.y.length") == 31
    choose(page, "Which plan", "Most profitable")
    expect(page.locator(".plan")).to_contain_text("The plan's total of profit is")

    open_tab(page, "Safe space")
    wait_until_idle(page)

    page.mouse.click(*place_on(page, "slice", 500, 80))
    expect(figure(page, "We are here")).to_have_text("No plan found")
    open_tab(page, "We are here")
    expect(page.locator(".plan")).to_contain_text("“Bycatch stock floor” is broken")
    assert 1 < wait_for_plot(page, "plan", "marks['Best plan']?.y.length") < 31


def test_every_tab_fills_and_faults_leave_the_page_working(page, server):
    page.goto(f"{server}?page=fishery")
    wait_until_idle(page)
    open_tab(page, "How much room")
    expect(page.locator(".count-3")).to_contain_text("By starting bycatch stock")
    shares = wait_for_plot(page, "count-2", "[...marks.Now.right, ...marks['Other numbers'].right]")
    assert shares == pytest.approx([44.8, 25.7, 14.4, 7.9], abs=1)
    open_tab(page, "Way back")
    expect(page.locator(".recovery-map")).to_contain_text("Green states can return")
    open_tab(page, "Method")
    expect(page.locator(".comparison")).to_contain_text("rounding calls 58.0% viable")
    expect(page.locator(".trust")).to_contain_text("The answer is settled")
    open_tab(page, "Assumptions")
    expect(page.locator(".assumptions")).to_contain_text("Brias et al. (2016), Table 1")

    type_into_lever(page, "Fixed cost", 900)
    expect(page.locator(".headline")).to_contain_text("Relax “Profit”")
    type_into_lever(page, "Fixed cost", 150)
    expect(figure(page, "Viable share")).to_have_text("44.7%")
    page.get_by_role("button", name="Numerical settings").click()
    type_into_lever(page, "Grid resolution", 90_000)
    expect(page.locator(".notice.error")).to_contain_text("Use at most")
    expect(page.locator(".status.idle").first).to_contain_text("Out of date")
    expect(figure(page, "Viable share")).to_have_text("44.7%")
    type_into_lever(page, "Grid resolution", 20)
    type_into_lever(page, "Bycatch species", 4)
    expect(page.locator(".headline")).to_contain_text("From at least 8.")


@pytest.mark.slow
def test_noise_gives_a_chance_and_futures(page, server):
    page.goto(f"{server}?page=fishery")
    wait_until_idle(page)
    type_into_lever(page, "Fishing effort", 0.7)
    page.get_by_role("button", name="Numerical settings").click()
    type_into_lever(page, "Grid resolution", 20)
    page.get_by_role("button", name="Uncertainty").click()
    choose(page, "Good and bad years", "Chance of success")
    share = page.locator(".headline h2")
    expect(share).to_contain_text(f"From {chance_share(0.9):.1%} of possible starts")
    type_into_lever(page, "Confidence", 0.5)
    expect(share).to_contain_text(f"From {chance_share(0.5):.1%} of possible starts")
    open_tab(page, "We are here")
    expect(figure(page, "Chance from here")).to_contain_text("8")
    alone = ecoleeway.futures("fishery", {"effort": 0.7}, points=20)
    expect(page.locator(".chance")).to_contain_text(alone.rule[0])
    expect(page.locator(".futures")).to_contain_text(f"{(~alone.survived).sum():,} break a limit")
    assert "Futures that fail" in wait_for_plot(page, "futures", "Object.keys(marks)")


def test_typing_a_model_with_a_typo_and_correcting_it(page, server):
    text = """format = 1
kind = "viability"
time = "discrete"
horizon = "forever"
[parameters]
gain = { value = 1.1, min = 1, max = 2, label = "<b>Gain</b>" }
[states]
pests = { min = 0, max = 1, next = "gian*pests - cull", label = "<img src=x> pests" }
[controls]
cull = { min = 0, max = 0.05 }
"""
    page.goto(f"{server}?page=model")
    open_tab(page, "Edit the model")
    editor = page.get_by_role("textbox", name="Model")
    editor.fill(text)
    page.get_by_role("button", name="Solve this model").click()
    expect(page.locator(".model-problem")).to_contain_text(
        "Unknown name 'gian'. Did you mean 'gain'?"
    )
    expect(editor).to_have_value(text)

    editor.fill(text.replace("gian", "gain"))
    page.get_by_role("button", name="Solve this model").click()
    expect(page.get_by_role("switch", name="Forever")).to_be_checked()
    # Exactly 50% and 20% are viable. The grid's cells are 0.25% wide.
    expect(figure(page, "Viable share")).to_have_text(re.compile(r"^(49\.[89]|50\.[012])%$"))
    label = "figure.below[0].axis_label"
    wait_for_change(page, lambda: plotted(page, "slice", label) == "<img src=x> pests", False)
    page.mouse.move(*place_on(page, "slice", 0.2, 0.5), steps=3)
    expect(page.locator(".bk-Tooltip:visible")).to_contain_text("<img src=x> pests")
    type_into_lever(page, "<b>Gain</b>", 1.25)
    expect(figure(page, "Viable share")).to_have_text(re.compile(r"^(19\.[89]|20\.[012])%$"))


def test_stop_appears_during_a_long_solve_and_ends_it(page, server):
    page.goto(f"{server}?page=fishery")
    wait_until_idle(page)
    stop = page.get_by_role("button", name="Stop", exact=True)
    expect(stop).to_be_hidden()
    type_into_lever(page, "Horizon", 3000)
    type_into_lever(page, "Grid resolution", 200)
    expect(page.locator(".long-job")).to_contain_text(re.compile(r"\d{3} MB of memory"))
    page.get_by_role("button", name="Go ahead").click()
    stop.click()
    expect(page.get_by_text("Stopped", exact=True)).to_be_visible()
    expect(stop).to_be_hidden()
