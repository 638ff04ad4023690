"""History, links, stories, visitors and the room, on the lake, which is the quickest to draw."""

import json
import zipfile

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import free_port, serving
from tests.browser.driving import (
    open_tab,
    type_into_lever,
    wait_for_plot,
    wait_until_idle,
)
from tests.browser.road_driving import open_section, stop_work, upload
from tests.browser.workshop_driving import (
    csv_rows,
    downloaded,
    from_menu,
    lever_box,
    open_workshop,
    pin,
    press,
)
from tests.dashboard.roads.page_files import ascii_grid

pytestmark = pytest.mark.browser

LOSS, LIMIT = "Phosphorus loss", "Clear-water limit"


@pytest.mark.slow
def test_history_links_and_bad_files(new_page, server, tmp_path):
    page = new_page()
    page.goto(f"{server}?page=model")
    type_into_lever(page, LOSS, 0.6)
    type_into_lever(page, LIMIT, 1.1)
    press(page, "Undo")
    expect(lever_box(page, LIMIT)).to_have_value("1.4")
    press(page, "Redo")
    expect(lever_box(page, LIMIT)).to_have_value("1.1")
    press(page, "Reset")
    expect(lever_box(page, LOSS)).to_have_value("0.8")
    page.keyboard.press("Control+z")
    expect(lever_box(page, LOSS)).to_have_value("0.6")
    pin(page, "Mine")

    with zipfile.ZipFile(newer := tmp_path / "newer.ecoleeway", "w") as archive:
        archive.writestr("workshop.json", json.dumps({"format": 2}))
    open_workshop(page, newer)
    expect(page.locator(".toast")).to_contain_text("has format 2, and this Ecoleeway reads up to 1")
    open_tab(page, "Assumptions")
    expect(page.locator(".assumptions")).to_contain_text("set here")
    from_menu(page, "Link to this view")
    link = page.get_by_role("textbox", name="Link").input_value()

    visitor = new_page()
    visitor.goto(link)
    expect(visitor.locator(".assumptions tr", has_text=LIMIT)).to_contain_text("1.1")
    type_into_lever(visitor, LOSS, 1.2)
    press(visitor, "Compare")
    expect(visitor.locator(".table-0 th")).to_have_text(["Figure", "Baseline", "Now (not pinned)"])
    visitor.get_by_label("Viable share at least").fill("99")
    visitor.keyboard.press("Enter")
    expect(visitor.locator(".table-1 tr", has_text="at least 99.0%")).not_to_contain_text("Yes")
    expect(lever_box(page, LOSS)).to_have_value("0.6")
    wait_until_idle(visitor)
    visitor.goto(link[:-20])
    expect(visitor.locator(".toast")).to_contain_text("damaged or cut short")


@pytest.mark.slow
def test_a_story_leads_to_a_remedy_in_large_type(page, server, tmp_path):
    page.goto(server)
    card = page.get_by_role("region", name="Your own model")
    card.get_by_role("button", name="Guided story").click()
    expect(page.locator(".slice")).to_contain_text("Blue is viable")
    csv = page.locator(".slice").get_by_role("button", name="CSV")
    header, first, *_ = csv_rows(downloaded(page, csv.click, tmp_path))
    assert dict(zip(header, first, strict=True))["x is"] == "Phosphorus load"

    type_size = "view.base_font_size * parseFloat(figure.below[0].axis_label_text_font_size)"
    size = wait_for_plot(page, "slice", type_size)
    from_menu(page, "Presentation mode")
    assert wait_for_plot(page, "slice", type_size, size) > size
    expect(page.locator(".slice h3")).to_have_css("font-size", "20.865px")
    from_menu(page, "Glossary")
    expect(page.get_by_role("dialog")).to_contain_text("How long the limits must hold.")
    page.keyboard.press("Escape")

    page.get_by_role("button", name="Next").click()
    expect(lever_box(page, "Fastest load change")).to_have_value("0.02")
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".leeway-lead")).to_contain_text("no plan found")
    page.get_by_role("button", name="Try it").first.click()
    expect(page.locator(".leeway-lead")).to_contain_text("We are here: viable")
    stop_work(page)


@pytest.mark.slow
def test_an_upload_outlives_a_reload_and_is_in_the_file(page, server, tmp_path):
    terrain = ascii_grid(tmp_path / "dem.asc", lambda row, column: 1000 + row)
    # Long enough to travel in several pieces.
    terrain.write_text(terrain.read_text() + " " * 2_000_000)
    page.goto(f"{server}?page=road")
    open_section(page, "Your own data")
    upload(page, "terrain", terrain)
    expect(page.locator(".data-summary")).to_contain_text("dem.asc")
    pin(page, "Our valley")
    press(page, "Reset")
    expect(page.locator(".data-summary")).not_to_contain_text("dem.asc")
    stop_work(page)
    page.reload()
    expect(page.get_by_role("button", name="Compare (1)")).to_be_visible()
    saved = zipfile.ZipFile(downloaded(page, lambda: from_menu(page, "Save the"), tmp_path))
    (name,) = (name for name in saved.namelist() if name.endswith("dem.asc"))
    assert saved.read(name) == terrain.read_bytes()
    stop_work(page)


def test_a_password_guards_the_page_and_keeps_a_link(page, tmp_path):
    port = free_port()
    serve = ["ecoleeway", "serve", "--no-show", "--port", str(port)]
    with serving(serve, port, tmp_path / "log.txt", {"ECOLEEWAY_PASSWORD": "heron"}) as address:
        page.goto(f"{address}#abc")
        for attempt in ("egret", "heron"):
            expect(page.locator(".bar")).to_have_count(0)
            page.get_by_label("The room's password").fill(attempt)
            with page.expect_navigation():
                page.get_by_role("button", name="Join the workshop").click()
        expect(page.get_by_role("button", name="Open the fishery")).to_be_visible()
        expect(page.locator(".toast")).to_contain_text("The link is damaged")
