"""Times the Road page on `koala`, in Chromium: from a drag to each answer on the screen.

    python -m benchmarks.road_page [--drags 8] [--port N] [--screenshot FILE.png]

It takes about a minute. The server and the browser share this machine's cores.
"""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

import psutil
from playwright.sync_api import Page, expect, sync_playwright

from tests.browser.conftest import PATIENCE_MS, QUIET, free_port, serving
from tests.browser.driving import open_tab, wait_until_idle
from tests.browser.road_driving import centre_of, open_road_page, stop_work

# Notes the first frame after the last pointer event in which each figure has changed.
WATCH = """headline => {
    const root = headline.getRootNode()
    const card = place => root.querySelectorAll(".figure")[place]
    const text = (place, part) => card(place).querySelector(part).textContent
    const cost = text(3, ".value"), waits = window.waits = {}
    let moved, released
    addEventListener("pointermove", event => moved = event.timeStamp, {capture: true, once: true})
    addEventListener("pointerup", event => released = event.timeStamp, {capture: true, once: true})
    const look = () => {
        const now = performance.now()
        if (text(3, ".value") !== cost) waits.cost ??= now - moved
        if (released && text(0, ".value") !== "…") waits.preview ??= now - released
        if (waits.preview && !text(2, "div").includes("preview")) waits.full = now - released
        else if (window.waits === waits) requestAnimationFrame(look)
    }
    look()
}"""
NAMES = {
    "cost": "drag to new crossings and cost",
    "preview": "release to a preview value",
    "full": "release to the full value",
}


def time_drag(page: Page, pixels: float, until: str) -> dict[str, float]:
    x, y = centre_of(page.get_by_role("button", name="Bend 3", exact=True))
    page.mouse.move(x, y)
    page.mouse.down()
    page.locator(".headline h2").evaluate(WATCH)
    page.mouse.move(x + pixels, y + pixels + 1)
    page.wait_for_function("waits.cost")
    page.mouse.up()
    page.wait_for_function(f"waits.{until}", polling=100)
    return page.evaluate("waits")


def report(page: Page, drags: int, until: str, first: int) -> None:
    # Back and forth, never to the same place, so that no answer is cached.
    runs = [time_drag(page, (first + 2 * k) * (-1) ** k, until) for k in range(drags)]
    for key, name in NAMES.items():
        if seconds := [run[key] / 1000 for run in runs if key in run]:
            print(
                f"  {name}: median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s"
            )


def measure(page: Page, address: str, drags: int, screenshot: Path | None) -> None:
    open_road_page(page, address)
    wait_until_idle(page)
    print(f"{drags} drags, load {psutil.getloadavg()[0]:.2f}")
    report(page, drags, "full", 31)
    if screenshot is not None:
        page.mouse.move(0, 0)
        page.wait_for_timeout(1000)
        page.screenshot(path=screenshot)
    open_tab(page, "Search")
    page.get_by_role("button", name="Search for better roads").click()
    expect(page.locator(".search-words")).to_contain_text("generation")
    print("While a search runs")
    report(page, drags, "preview", 50)
    stop_work(page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drags", type=int, default=8)
    parser.add_argument("--port", type=int, default=free_port())
    parser.add_argument("--screenshot", type=Path)
    options = parser.parse_args()
    expect.set_options(timeout=PATIENCE_MS)
    command = ["panel", "serve", "app.py", "--address", "127.0.0.1", "--port", str(options.port)]
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(command, options.port, Path(folder) / "log.txt") as address,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        measure(page, address, options.drags, options.screenshot)


if __name__ == "__main__":
    main()
