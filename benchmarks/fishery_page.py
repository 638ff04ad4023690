"""From a change of a lever to a new 3D picture, in Chromium."""

import shutil
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from benchmarks.measuring import OURS, Row
from benchmarks.workshop_visitors import wait_for_compiling_ahead
from ecoleeway.compute.runtime.devices import Device
from tests.browser.conftest import PATIENCE_MS, QUIET, free_port, serving
from tests.browser.driving import type_into_lever, wait_until_idle

_MOVES = 9
# From the lever's change until the answer arrives, and until Plotly has drawn it.
_WATCH = """plot => {
    const waits = window.waits = {}
    let changed
    addEventListener("keydown", event => changed = event.timeStamp, {capture: true, once: true})
    const react = Plotly.react
    Plotly.react = (target, ...rest) => {
        if (target !== plot) return react(target, ...rest)
        Plotly.react = react
        waits.arrived = performance.now() - changed
        return react(target, ...rest).then(result => {
            requestAnimationFrame(() => waits.drawn = performance.now() - changed)
            return result
        })
    }
}"""


def fishery_page(device: Device) -> Iterator[Row]:
    if device.is_gpu:
        return
    port = free_port()
    command = ["panel", "serve", "app.py", "--address", "127.0.0.1", "--port", str(port)]
    expect.set_options(timeout=PATIENCE_MS)
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(command, port, Path(folder) / "log.txt") as address,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(f"{address}?page=fishery")
        wait_for_compiling_ahead()
        for species in (1, 4):
            wait_until_idle(page)
            type_into_lever(page, "Bycatch species", species)
            waits = []
            for move in range(_MOVES):
                page.wait_for_timeout(1000)
                wait_until_idle(page)
                page.locator(".volume .js-plotly-plot").evaluate(_WATCH)
                type_into_lever(page, "Bycatch ratio", 0.151 + move / 100)
                page.wait_for_function("waits.drawn", polling=200)
                waits.append(page.evaluate("waits"))
            for moment, wording in (("arrived", "reaches the browser"), ("drawn", "is drawn")):
                seconds = statistics.median(wait[moment] for wait in waits) / 1000
                work = f"{species} bycatch species: until the new kernel {wording}"
                yield {"work": work, "by": OURS, "seconds": seconds}
