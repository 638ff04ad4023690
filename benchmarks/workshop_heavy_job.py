"""How long one visitor waits for the fishery's levers while another does something heavy.

python -m benchmarks.workshop_heavy_job [--seconds 10]

The server is a room's, on loopback, and begins with no compiled code.
"""

import asyncio
import random
import statistics
import tempfile
import time
from typing import Any

import typer

from benchmarks.workshop_visitors import dashboard
from tests.dashboard.workshop.remote_visitor import RemoteVisitor

ROOM = "tests.browser.workshop.room_on_loopback serve --no-show --room"
SECONDS_TO_LOOK = 0.3
HEAVY_LEVERS = {
    "A model to compile": ("Bycatch species", 2),
    "A horizon of 20,000": ("Horizon", 20_000),
    "A grid of 200 points an axis": ("Grid resolution", 200),
}


async def _compare(address: str, seconds: float) -> None:
    visitor, chance = RemoteVisitor(), random.Random(0)
    await visitor.arrive(address)

    async def report(name: str, other: asyncio.Future[Any]) -> None:
        waits, ends = [], time.monotonic() + seconds
        while not waits or (time.monotonic() < ends and not other.done()):
            waits.append((await visitor.move_a_fishery_lever(chance))[0])
            await asyncio.sleep(SECONDS_TO_LOOK)
        median, worst = statistics.median(waits), max(waits)
        print(f"{name}: median {median:.2f} s, worst {worst:.2f} s, of {len(waits)}", flush=True)

    await report("Alone", asyncio.Future())
    road = asyncio.create_task(RemoteVisitor().arrive(address, "road"))
    await report("A first road", road)
    await road
    for name, (label, value) in HEAVY_LEVERS.items():
        other = RemoteVisitor()
        await other.arrive(address)
        await other.set_lever(label, value)
        answered = asyncio.create_task(other.read_until("status idle"))
        await report(name, answered)
        answered.cancel()
        await other.put_back(label)  # A closed visit's work would go on for a while.


def main(seconds: float = 10) -> None:
    with tempfile.TemporaryDirectory() as cache:
        env = {"ECOLEEWAY_CACHE_DIR": cache, "IMPORT_TOOLS_AS_USUAL": "1"}
        with dashboard(*ROOM.split(), env=env) as (address, _):
            asyncio.run(_compare(address, seconds))


if __name__ == "__main__":
    typer.run(main)
