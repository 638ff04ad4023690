"""How long one visitor waits for the fishery's levers while another does something heavy.

python -m benchmarks.workshop_heavy_job [--seconds 10]

The server is a room's, on loopback, and begins with no compiled code.
"""

import asyncio
import random
import statistics
import tempfile
import time
from contextlib import suppress

import typer

from benchmarks.workshop_visitors import dashboard
from tests.dashboard.workshop.remote_visitor import RemoteVisitor

ROOM = "tests.browser.workshop.room_on_loopback serve --no-show --room"
SECONDS_TO_LOOK = 0.3
# The page that the other visitor opens, and the levers that are set on it.
HEAVY: dict[str, tuple[str, dict[str, float]]] = {
    "A first road": ("road", {}),
    "A model to compile": ("fishery", {"Bycatch species": 2}),
    "A horizon of 20,000": ("fishery", {"Horizon": 20_000}),
    "A grid of 200 points an axis": ("fishery", {"Grid resolution": 200}),
}


async def _be_heavy(address: str, page: str, levers: dict[str, float]) -> None:
    visitor = RemoteVisitor()
    try:
        await visitor.arrive(address, page)
        for label, value in levers.items():
            await visitor.set_lever(label, value)
            await visitor.read_until("status idle")
    finally:
        with suppress(AttributeError):  # It has yet to connect.
            for label in levers:  # A closed visit's work would go on for a while.
                await visitor.put_back(label)


async def _compare(address: str, seconds: float) -> None:
    visitor, chance = RemoteVisitor(), random.Random(0)
    await visitor.arrive(address)

    async def report(name: str, other: asyncio.Future[None]) -> None:
        waits, ends = [], time.monotonic() + seconds
        while not waits or (time.monotonic() < ends and not other.done()):
            waits.append((await visitor.move_a_fishery_lever(chance))[0])
            await asyncio.sleep(SECONDS_TO_LOOK)
        median, worst = statistics.median(waits), max(waits)
        print(f"{name}: median {median:.2f} s, worst {worst:.2f} s, of {len(waits)}", flush=True)

    await report("Alone", asyncio.Future())
    for name, (page, levers) in HEAVY.items():
        other = asyncio.create_task(_be_heavy(address, page, levers))
        await report(name, other)
        if levers:
            other.cancel()
        with suppress(asyncio.CancelledError):
            await other


def main(seconds: float = 10) -> None:
    with tempfile.TemporaryDirectory() as cache:
        env = {"ECOLEEWAY_CACHE_DIR": cache, "IMPORT_TOOLS_AS_USUAL": "1"}
        with dashboard(*ROOM.split(), env=env) as (address, _):
            asyncio.run(_compare(address, seconds))


if __name__ == "__main__":
    typer.run(main)
