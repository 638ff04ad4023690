"""Using the header, and what it opens, as a facilitator does."""

import csv
import io

from playwright.sync_api import expect

from tests.browser.driving import wait_until_idle


def reload(page):
    wait_until_idle(page)  # Bokeh logs errors if a page goes while it is being written to.
    page.reload()


def press(page, label):
    page.locator(".bar").get_by_role("button", name=label).first.click()


def from_menu(page, label):
    page.get_by_text("Workshop ▾").click()
    press(page, label)


def pin(page, name, note=""):
    press(page, "Pin")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name").fill(name)
    dialog.get_by_label("Note").fill(note)
    dialog.get_by_role("button", name="Pin it").click()
    expect(page.locator(".toast")).to_contain_text(f"Pinned “{name}”")


def downloaded(page, click, folder):
    with page.expect_download() as started:
        click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def open_workshop(page, path):
    page.locator("#workshop-file").set_input_files(path)


def lever_box(page, label):
    return page.get_by_role("textbox", name=label, exact=True)


def csv_rows(path):
    return list(csv.reader(io.StringIO(path.read_text("utf-8-sig"))))
