"""One whole story in Firefox. Playwright drives only its own build of that, so Marionette does."""

import os
import re
import shutil

import pytest

from ecoleeway.dashboard.workshop.tools import TOOLS
from tests.browser.conftest import PATIENCE_MS, free_port

pytestmark = [pytest.mark.browser, pytest.mark.slow]

# Panel draws each part in a shadow root of its own.
FIND = """
const within = (root) => [...root.querySelectorAll("*")].flatMap(
  (element) => (element.shadowRoot ? [element, ...within(element.shadowRoot)] : [element]));
const [selector, text] = arguments;
return within(document).find((element) => element.matches(selector) && element.checkVisibility()
  && (element.value || element.textContent).includes(text)) ?? null;
"""


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector, text=""):
        from marionette_driver import Wait

        wait = Wait(self.driver, timeout=PATIENCE_MS / 1000, interval=0.2)
        return wait.until(
            lambda driver: driver.execute_script(FIND, [selector, text]),
            message=f"{selector}: {text}",
        )

    def click(self, selector, text=""):
        """The header may be drawn anew between finding a button and clicking it."""
        from marionette_driver import Wait, errors

        wait = Wait(self.driver, timeout=30, ignored_exceptions=errors.StaleElementException)
        self.find(selector, text)
        # While the page loads, a spinner lies over it and would take the click.
        wait.until(lambda driver: not driver.execute_script(FIND, ["#loader", ""]))
        wait.until(lambda _: self.find(selector, text).click() or True)


@pytest.fixture
def firefox(tmp_path):
    """The test fails on any error in the page's scripts."""
    from marionette_driver.marionette import Marionette

    names = "firefox", "firefox-esr"
    path = os.environ.get("FIREFOX") or next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "no Firefox found: put it on PATH or name it in FIREFOX"
        )
    log = tmp_path / "firefox.txt"
    driver = Marionette(
        bin=os.path.realpath(path),
        app="fxdesktop",
        port=free_port(),
        headless=True,
        gecko_log=str(log),
        workspace=str(tmp_path),
        prefs={"network.dns.disabled": True},  # So that Firefox itself calls no other host.
    )
    try:
        driver.start_session()
        driver.set_window_rect(width=1366, height=768)
        yield Firefox(driver)
    finally:
        driver.cleanup()
    assert not re.findall(r"JavaScript error: (?:blob:)?http.*", log.read_text("utf-8"))


def test_a_story_a_pin_a_reload_and_undo(firefox, server):
    story, lever = TOOLS["model"].story, "input[type=text][aria-label='Fastest load change']"
    firefox.driver.navigate(server)
    firefox.click("[data-action=story][data-key=model]")
    for number, step in enumerate(story):
        firefox.find(".story", step.title)
        firefox.find(lever, str(step.levers.get("max_change", 0.09)))
        firefox.find("h2", {"explore": "%", "leeway": "We are here"}[step.view])
        if number == 1:
            firefox.click("#pin")
            firefox.click("dialog button", "Pin it")
            firefox.find("#compare", "(1)")
        firefox.click("#next")
    firefox.find("textarea", "Shallow lake")
    firefox.find(".status.idle")
    loaded = "return performance.getEntriesByType('resource').map((entry) => entry.name)"
    addresses = firefox.driver.execute_script(loaded)
    assert addresses and all(server.removesuffix("app") in address for address in addresses)

    firefox.driver.refresh()
    firefox.find("#compare", "(1)")
    firefox.click("#undo")
    firefox.find(lever, str(story[-2].levers["max_change"]))
    firefox.find(".status.idle")
