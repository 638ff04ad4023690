"""Visitors moving the fishery's sliders at once, on loopback: their waits, and the server's memory.

python -m benchmarks.workshop_visitors [--visitors 10] [--moves 500] [--layer workqueue]
"""

import asyncio
import os
import random
import statistics
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import typer

from tests.browser.conftest import free_port, serving
from tests.dashboard.workshop.remote_visitor import RemoteVisitor

SECONDS_TO_LOOK = 1.0


@contextmanager
def dashboard(
    *command: str, env: dict[str, str] | None = None
) -> Iterator[tuple[str, psutil.Process]]:
    """The address and the process of a server: by default, ``ecoleeway serve``."""
    port, words = free_port(), command or ("ecoleeway", "serve", "--no-show")
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log.txt"
        with serving([*words, "--port", str(port)], port, log, env) as address:
            (server,) = psutil.Process().children()
            yield address, server


def _is_compiling(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return "ecoleeway.precompiling" in process.cmdline()
    return False


def wait_for_compiling_ahead() -> None:
    """It would take a share of the cores."""
    family = psutil.Process().children(recursive=True)
    psutil.wait_procs([one for one in family if _is_compiling(one)])


async def _move_levers(address: str, server: psutil.Process, count: int, moves: int) -> None:
    visitors = [RemoteVisitor() for _ in range(count)]
    for visitor in visitors:
        await visitor.arrive(address)
    waits: list[tuple[float, float]] = []

    def note_memory() -> None:
        megabytes, load = server.memory_info().rss / 1e6, psutil.getloadavg()[0]
        print(f"{len(waits):>4} moves: {megabytes:.0f} MB (load {load:.1f})", flush=True)

    async def keep_moving(number: int) -> None:
        chance = random.Random(number)
        for _ in range(moves // count):
            waits.append(await visitors[number].move_a_fishery_lever(chance))
            if len(waits) % max(1, moves // 5) == 0:
                note_memory()
            await asyncio.sleep(SECONDS_TO_LOOK)

    note_memory()
    before = _cpu_seconds(server)
    await asyncio.gather(*map(keep_moving, range(count)))
    for name, seconds in zip(("First", "Full"), zip(*waits, strict=True), strict=True):
        print(
            f"{name} answer: median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s"
        )
    spent = (
        (now - then) / len(waits) for now, then in zip(_cpu_seconds(server), before, strict=True)
    )
    print("CPU a move: {:.3f} s, of which {:.3f} s on the event loop".format(*spent))


def _cpu_seconds(server: psutil.Process) -> tuple[float, float]:
    """In all, and on its first thread."""
    whole, first = server.cpu_times(), server.threads()[0]
    return whole.user + whole.system, first.user_time + first.system_time


def main(visitors: int = 10, moves: int = 500, layer: str = "default") -> None:
    with dashboard(env={"NUMBA_THREADING_LAYER": layer}) as (address, server):
        wait_for_compiling_ahead()
        asyncio.run(_move_levers(address, server, visitors, moves))
    print(f"No error: {visitors} visitors, {os.cpu_count()} cores, threading layer {layer}.")


if __name__ == "__main__":
    typer.run(main)
