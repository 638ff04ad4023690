"""The time from ``ecoleeway serve`` to the fishery's first picture in Chromium, cold and warm.

    python -m benchmarks.workshop_start

Cold has no compiled model, but has Python's bytecode, as pip leaves it. The start page's button
is pressed as soon as it appears.
"""

import os
import shutil
import tempfile
import time
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from benchmarks.workshop_visitors import wait_for_compiling_ahead
from tests.browser.conftest import QUIET, free_port, serving

WARM_RUNS = 3
# The page notes the time itself, since it cannot be asked while it is busy with the 3D view.
NOTE_THE_PICTURE = """
const draw = CanvasRenderingContext2D.prototype.drawImage;
CanvasRenderingContext2D.prototype.drawImage = function (...given) {
  requestAnimationFrame(() => setTimeout(() => (window.paintedAt ??= Date.now() / 1000)));
  return draw.apply(this, given);
};
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        cache = Path(folder) / "cache"
        env = {
            "ECOLEEWAY_CACHE_DIR": str(cache),
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": os.environ.get("PYTHONPYCACHEPREFIX", f"{folder}/bytecode"),
        }
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for name in ("Making bytecode", "Cold", *["Warm"] * WARM_RUNS):
            if name == "Cold":
                shutil.rmtree(cache, ignore_errors=True)
            page, port = browser.new_page(viewport={"width": 1366, "height": 768}), free_port()
            page.set_default_timeout(300_000)
            command = ["ecoleeway", "serve", "--no-show", "--port", str(port)]
            page.add_init_script(NOTE_THE_PICTURE)
            began = time.time()
            with serving(command, port, Path(folder) / "log.txt", env) as address:
                page.goto(address)
                page.get_by_role("button", name="Open the fishery").click()
                start_page = time.time() - began
                flat = page.wait_for_function("window.paintedAt").json_value() - began
                page.locator(".volume canvas").first.wait_for()
                solid = time.time() - began
                page.get_by_text("Solved on").wait_for()
                print(
                    f"{name}: start page {start_page:.1f} s, first picture {flat:.1f} s, "
                    f"3D view {solid:.1f} s, full answer {time.time() - began:.1f} s "
                    f"(load {psutil.getloadavg()[0]:.1f})",
                    flush=True,
                )
                page.close()
                if name == "Cold":
                    wait_for_compiling_ahead()


if __name__ == "__main__":
    main()
