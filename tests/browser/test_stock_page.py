"""From a visitor's own files to a pinned rule, in the browser."""

import pytest
from playwright.sync_api import expect

from tests.browser.driving import choose, open_tab, type_into_lever, wait_for_plot, wait_until_idle
from tests.browser.workshop_driving import pin
from tests.dashboard.stocks.tables import as_csv, frame_of

pytestmark = pytest.mark.browser


def test_own_files_are_fitted_and_a_rule_is_pinned(server, page):
    page.goto(f"{server}?page=stock")
    headline, whole = page.locator(".headline h2"), frame_of(1)
    expect(headline).to_contain_text("Simulated stock: “Constant catch”")
    parts = {
        "hake_catch.csv": whole[["Year", "Catch"]],
        "hake_indices.csv": whole[["Year", "CPUE"]].rename(columns={"CPUE": "<b>CPUE</b>"}),
    }
    page.locator(".stock-data input[type=file]").set_input_files(
        [{"name": x, "mimeType": "text/csv", "buffer": as_csv(part)} for x, part in parts.items()]
    )
    assert wait_for_plot(page, "data-0", "Array.from(marks.Catch.y)") == whole["Catch"].tolist()
    expect(page.locator(".data-2 table")).to_contain_text("<b>CPUE</b>")
    expect(headline).to_contain_text("Hake: “Constant catch”")

    type_into_lever(page, "Horizon", 8)
    choose(page, "Rule", "Ramp")
    type_into_lever(page, "Ramp: full effort", 0)
    expect(headline).to_have_text("Hake: “Ramp” keeps every limit for 8 years in 0.0% of futures.")
    open_tab(page, "Rules")
    assert wait_for_plot(page, "rules-1", "[marks.Ramp.x[0], marks.Ramp.y[0]]") == [0, 0]
    wait_until_idle(page)
    pin(page, "In port")
    bar = page.locator(".bar").bounding_box()
    assert bar["height"] < 50 and bar["x"] + bar["width"] <= 1366
