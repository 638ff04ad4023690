"""Two tabs of one browser, two visitors in one room, and a phone."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import free_port, serving
from tests.browser.driving import type_into_lever, wait_until_idle
from tests.browser.workshop_driving import from_menu, lever_box, pin, press, reload

pytestmark = pytest.mark.browser

LOSS = "Phosphorus loss"


def set_loss(page, value):
    type_into_lever(page, LOSS, value)
    pin(page, f"Loss {value}")  # Its toast shows that the server has had the lever too.


@pytest.mark.slow
def test_two_tabs_keep_their_own_levers_and_share_their_options(page, server):
    page.goto(f"{server}?page=model")
    set_loss(page, 0.6)
    # As a duplicated tab does, this one inherits the first's session storage.
    with page.expect_popup() as opened:
        page.evaluate("void open(location.href)")
    second = opened.value
    expect(lever_box(second, LOSS)).to_have_value("0.6")
    set_loss(second, 1.1)
    expect(page.get_by_role("button", name="Compare (2)")).to_be_visible()
    reload(page)
    expect(lever_box(page, LOSS)).to_have_value("0.6")
    wait_until_idle(second)
    second.close()

    from_menu(page, "Work from other tabs")
    page.get_by_role("dialog").get_by_role("button", name="Untitled, changed").click()
    expect(lever_box(page, LOSS)).to_have_value("1.1")
    press(page, "Undo")
    expect(lever_box(page, LOSS)).to_have_value("0.6")
    wait_until_idle(page)


@pytest.mark.slow
def test_a_room_lets_in_those_with_the_password_and_passes_a_link(new_page, tmp_path):
    port = free_port()
    command = ["tests.browser.workshop.room_on_loopback", "serve", "--no-show", "--room"]
    command += ["--password", "heron", "--port", str(port)]
    room = f"http://127.0.0.1:{port}/"

    def give(page, password):
        expect(page.locator(".bar")).to_have_count(0)
        page.get_by_label("The room's password").fill(password)
        with page.expect_navigation():
            page.get_by_role("button", name="Join the workshop").click()

    host, guest = new_page(), new_page()
    with serving(command, port, tmp_path / "log.txt"):
        guest.goto(room)
        give(guest, "egret")
        expect(guest.get_by_role("alert")).to_contain_text("not the password")
        give(guest, "heron")
        expect(guest.get_by_text("Others in this room")).to_contain_text(room)

        host.goto(f"http://localhost:{port}/?page=model")
        give(host, "heron")
        set_loss(host, 0.6)
        from_menu(host, "Link to this view")
        link = host.get_by_role("textbox", name="Link").input_value()
        assert link.startswith(f"{room}?page=model#")

        # The guest's page is older than the server's first import of this tool.
        press(guest, "Your own model")
        expect(lever_box(guest, LOSS)).to_have_value("0.8")
        guest.goto(link)
        expect(lever_box(guest, LOSS)).to_have_value("0.6")
        expect(guest.locator("#compare")).to_have_text("Compare")
        set_loss(guest, 1.1)
        expect(lever_box(host, LOSS)).to_have_value("0.6")
        for page in (host, guest):
            wait_until_idle(page)
            page.close()


def test_on_a_phone_the_header_result_and_levers_lie_clear_of_each_other(page, server):
    width, height = 390, 780
    page.set_viewport_size({"width": width, "height": height})
    page.request.get(server)  # `panel serve` has run none of the app before its first visit.
    page.goto(f"{server.removesuffix('app')}?page=model")
    expect(page.locator(".headline h2")).to_be_visible()
    pin(page, "For the longest header")

    def span(selector):
        box = page.locator(selector).first.bounding_box()
        assert box["x"] >= 0 and box["x"] + box["width"] <= width
        return box["y"], box["y"] + box["height"]

    header, result, levers = map(span, ("header.header", ".headline h2", "nav .sidebar"))
    assert header[1] <= result[0] < result[1] <= levers[0] < levers[1] <= height + 1
    for control in page.locator(".bar :is(button, summary):visible").all():
        box = control.bounding_box()
        assert box["x"] + box["width"] <= width and 0 <= box["y"] <= header[1] - box["height"]
    page.get_by_label("Close drawer").click()
    expect(lever_box(page, LOSS)).to_be_hidden()
    assert span("main.main")[1] == pytest.approx(height, abs=1)
    page.get_by_label("Open drawer").click()
    expect(lever_box(page, LOSS)).to_be_in_viewport()
    wait_until_idle(page)
    page.get_by_role("button", name="Home").click()
    expect(page.locator("nav:has(.sidebar)")).to_be_hidden()
    assert span("main.main")[1] == pytest.approx(height, abs=1)
