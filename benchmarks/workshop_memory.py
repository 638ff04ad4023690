"""The server's memory as visitors come to each page in turn, get their answer and leave.

python -m benchmarks.workshop_memory [--visits 50]
"""

import asyncio
from itertools import cycle

import psutil
import typer

from benchmarks.workshop_visitors import dashboard
from tests.dashboard.workshop.remote_visitor import RemoteVisitor

PAGES = "fishery", "stock", "road", "model"
# A closed visit is dropped after 2 s in place of 45, and Panel collects it 5 s later.
SERVE = "panel serve app.py --address 127.0.0.1"
SOON = "--unused-session-lifetime 2000 --check-unused-sessions 500"
SECONDS_TO_DROP, VISITS_IN_A_ROW = 9, 10


async def _come_and_go(address: str, server: psutil.Process, visits: int) -> None:
    pages = cycle(PAGES)
    # The first row loads every page's libraries and code, and is not counted.
    for counted in range(0, visits + 1, VISITS_IN_A_ROW):
        for _ in range(VISITS_IN_A_ROW):
            visitor = RemoteVisitor()
            await visitor.arrive(address, next(pages))
            visitor.leave()
        await asyncio.sleep(SECONDS_TO_DROP)
        print(f"{counted:>4} visits: {server.memory_info().rss / 1e6:.0f} MB", flush=True)


def main(visits: int = 50) -> None:
    with dashboard(*SERVE.split(), *SOON.split()) as (address, server):
        asyncio.run(_come_and_go(address, server, visits))


if __name__ == "__main__":
    typer.run(main)
