"""From pressing "Solve this model" to its first picture in Chromium, and to its full answer.

    python -m benchmarks.typed_model [--screenshot FILE.png]

Each model is the lake with a new formula, so that none has been compiled.
"""

import shutil
import tempfile
import time
from pathlib import Path

import typer
from playwright.sync_api import expect, sync_playwright

from benchmarks.workshop_start import NOTE_THE_PICTURE
from benchmarks.workshop_visitors import dashboard, wait_for_compiling_ahead
from ecoleeway.models.viability.scenario import load_scenario
from tests.browser.conftest import PATIENCE_MS, QUIET
from tests.browser.driving import open_tab, wait_until_idle

_FACTORS = "(1 + load/9)", "exp(-load/9)", "sqrt(1 + load/9)"


def main(screenshot: Path | None = None) -> None:
    lake = load_scenario("lake").to_toml()
    expect.set_options(timeout=PATIENCE_MS)
    with (
        tempfile.TemporaryDirectory() as cache,
        dashboard(env={"ECOLEEWAY_CACHE_DIR": cache}) as (address, _),
        sync_playwright() as playwright,
    ):
        wait_for_compiling_ahead()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.add_init_script(NOTE_THE_PICTURE)
        page.goto(f"{address}?page=model")
        for factor in _FACTORS:
            wait_until_idle(page)
            open_tab(page, "Edit the model")
            text = lake.replace("+ recycled", f"+ recycled*{factor}")
            page.get_by_role("textbox", name="Model").fill(text)
            button = page.get_by_role("button", name="Solve this model")
            button.hover()
            began = time.time()
            button.click()
            page.evaluate("window.paintedAt = undefined")
            page.get_by_text("Preview: Years until").wait_for()
            preview = max(page.wait_for_function("paintedAt").json_value(), time.time()) - began
            if screenshot is not None:
                page.screenshot(path=screenshot)
            expect(page.get_by_text("Preview: Years until")).to_have_count(0)
            print(f"Marked preview {preview:.1f} s, full answer {time.time() - began:.1f} s")


if __name__ == "__main__":
    typer.run(main)
