"""Using the Road page as a person does."""

import re

from playwright.sync_api import expect

from tests.browser.driving import wait_until_idle
from tests.browser.workshop_driving import downloaded


def open_road_page(page, server, via_menu=False):
    page.goto(server if via_menu else f"{server}?page=road")
    if via_menu:
        page.get_by_role("button", name="Road", exact=True).click()
    expect(page.locator(".road-map .centre-line")).to_be_attached()


def stop_work(page):
    """Free the shared server, and let it finish writing before the page is closed."""
    stops = page.get_by_role("button", name="Stop", exact=True)
    for _ in range(20):
        if not page.locator(".status.busy").count():
            break
        stops.evaluate_all("buttons => buttons.forEach(button => button.click())")
        page.wait_for_timeout(700)
    wait_until_idle(page)


def _value_under(page, label):
    card = page.locator(".headline .figure").filter(has=page.get_by_text(label, exact=True))
    return card.locator(".value")


def figure(page, label):
    return _value_under(page, label).inner_text()


def settled_figure(page, label, unlike="…"):
    """The figure, once it is worked out in full and is not `unlike`."""
    expect(_value_under(page, label)).to_have_text(re.compile(rf"^(?!{re.escape(unlike)}$).*\d"))
    return figure(page, label)


def centre_of(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag_handle(page, name, right, down, release=True):
    x, y = centre_of(page.get_by_role("button", name=name, exact=True))
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + right, y + down, steps=4)
    if release:
        page.mouse.up()


def click_map(page, tool, *places):
    page.get_by_role("toolbar").get_by_role("button", name=tool).click()
    for place in places:
        page.mouse.click(*place)


def open_section(page, title):
    page.get_by_role("button", name=title, exact=True).click()


def upload(page, slot, *files):
    page.locator(f".upload-{slot} input[type=file]").set_input_files(files)


def download(page, label, folder):
    return downloaded(page, page.get_by_role("button", name=label).click, folder)
