"""Visitors moving the fishery's sliders at once, on loopback: their waits, and the server's memory.

    python -m benchmarks.workshop_visitors [--visitors 10] [--moves 500] [--layer workqueue]

Each visitor speaks the page's own protocol and draws nothing, so a wait is the server's alone.
"""

import asyncio
import json
import os
import random
import re
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil
import typer
from tornado.httpclient import AsyncHTTPClient
from tornado.websocket import WebSocketClientConnection, websocket_connect

from tests.browser.conftest import free_port, serving

STOPS = {
    "Bycatch ratio": [k / 100 for k in range(10, 41)],
    "Fixed cost": list(range(50, 251, 5)),
    "Fishing effort": [k / 100 for k in range(15, 81)],
}
SECONDS_TO_LOOK, PATIENCE_SECONDS = 1.0, 300


def _models(part: Any) -> Iterator[dict[str, Any]]:
    if isinstance(part, dict):
        yield part
    if isinstance(part, dict | list):
        for inner in part.values() if isinstance(part, dict) else part:
            yield from _models(inner)


class Visitor:
    socket: WebSocketClientConnection

    async def arrive(self, address: str, tool: str = "fishery") -> None:
        page = await AsyncHTTPClient().fetch(f"{address}?page={tool}", request_timeout=120)
        (token,) = re.findall(r'"token":\s*"([^"]+)"', page.body.decode())
        self.socket = await websocket_connect(
            f"ws{address.removeprefix('http')}/ws", subprotocols=["bokeh", token]
        )
        await self._read("ACK")
        await self._send("PULL-DOC-REQ", {})
        document = json.loads(await self._read('"roots"'))
        self.levers = {
            model["attributes"]["label"]: model["id"]
            for model in _models(document)
            if model.get("attributes", {}).get("label") in STOPS
        }
        self.values = {"Bycatch ratio": 0.2, "Fixed cost": 150, "Fishing effort": 0.3}
        ready = {"type": "event", "name": "document_ready", "values": {"type": "map"}}
        await self._patch(kind="MessageSent", msg_type="bokeh_event", msg_data=ready)
        await self._read("status idle")

    async def move(self, chance: random.Random) -> tuple[float, float]:
        """The seconds until the first answer with its pictures, and until the last."""
        label = chance.choice(list(STOPS))
        value = chance.choice([stop for stop in STOPS[label] if stop != self.values[label]])
        self.values[label], began = value, time.perf_counter()
        lever = {"id": self.levers[label]}
        await self._patch(kind="ModelChanged", model=lever, attr="value", new=value)
        await self._read("possible starts")
        first = time.perf_counter() - began
        await self._read("status idle")
        return first, time.perf_counter() - began

    async def _patch(self, **event: Any) -> None:
        await self._send("PATCH-DOC", {"events": [event]})

    async def _send(self, kind: str, content: dict[str, Any]) -> None:
        for frame in ({"msgid": str(time.perf_counter_ns()), "msgtype": kind}, {}, content):
            await self.socket.write_message(json.dumps(frame))

    async def _read(self, wanted: str) -> str:
        while True:
            frame = await asyncio.wait_for(self.socket.read_message(), PATIENCE_SECONDS)
            if frame is None:
                raise RuntimeError("The server closed the connection.")
            if isinstance(frame, str):
                if re.search(r'notice error|"msgtype":\s*"ERROR"', frame):
                    raise RuntimeError(f"A visitor was shown an error: {frame[:2000]}")
                if wanted in frame:
                    return frame


async def _visitor(address: str, count: int, moves: int) -> None:
    (server,) = psutil.Process().children()
    visitors = [Visitor() for _ in range(count)]
    for visitor in visitors:
        await visitor.arrive(address)
    waits: list[tuple[float, float]] = []

    def note_memory() -> None:
        megabytes, load = server.memory_info().rss / 1e6, psutil.getloadavg()[0]
        print(f"{len(waits):>4} moves: {megabytes:.0f} MB (load {load:.1f})", flush=True)

    async def keep_moving(number: int) -> None:
        chance = random.Random(number)
        for _ in range(moves // count):
            waits.append(await visitors[number].move(chance))
            if len(waits) % max(1, moves // 10) == 0:
                note_memory()
            await asyncio.sleep(SECONDS_TO_LOOK)

    note_memory()
    await asyncio.gather(*map(keep_moving, range(count)))
    for name, seconds in zip(("First", "Full"), zip(*waits, strict=True), strict=True):
        print(
            f"{name} answer: median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s"
        )


def main(visitors: int = 10, moves: int = 500, layer: str = "default") -> None:
    port = free_port()
    command = ["ecoleeway", "serve", "--no-show", "--port", str(port)]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log.txt"
        with serving(command, port, log, {"NUMBA_THREADING_LAYER": layer}) as address:
            asyncio.run(_visitor(address, visitors, moves))
    print(f"No error: {visitors} visitors, {os.cpu_count()} cores, threading layer {layer}.")


if __name__ == "__main__":
    typer.run(main)
