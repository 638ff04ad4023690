"""A visitor who speaks the page's own protocol and draws nothing: a wait is the server's alone."""

import asyncio
import json
import re
import time

from tornado.httpclient import AsyncHTTPClient
from tornado.websocket import websocket_connect

PATIENCE_SECONDS = 300
FISHERY_STOPS = {
    "Bycatch ratio": [k / 100 for k in range(10, 41)],
    "Fixed cost": list(range(50, 251, 5)),
    "Fishing effort": [k / 100 for k in range(15, 81)],
}


def _models(part):
    if isinstance(part, dict):
        yield part
    if isinstance(part, dict | list):
        for inner in part.values() if isinstance(part, dict) else part:
            yield from _models(inner)


class RemoteVisitor:
    async def arrive(self, address, tool="fishery"):
        """Until the page has its answer."""
        url = f"{address}?page={tool}"
        page = await AsyncHTTPClient().fetch(url, request_timeout=PATIENCE_SECONDS)
        (token,) = re.findall(r'"token":\s*"([^"]+)"', page.body.decode())
        self._socket = await websocket_connect(
            f"ws{address.removeprefix('http')}/ws", subprotocols=["bokeh", token]
        )
        await self.read_until("ACK")
        await self._send("PULL-DOC-REQ", {})
        document = json.loads(await self.read_until('"roots"'))
        self._levers, self._values = {}, {}
        for model in _models(document):
            if {"label", "help"} <= (attributes := model.get("attributes", {})).keys():
                self._levers[attributes["label"]] = model["id"]
                self._values[attributes["label"]] = attributes.get("value", 0)
        self._first_values = dict(self._values)
        ready = {"type": "event", "name": "document_ready", "values": {"type": "map"}}
        await self._patch(kind="MessageSent", msg_type="bokeh_event", msg_data=ready)
        await self.read_until("status idle")

    def leave(self):
        self._socket.close()

    async def set_lever(self, label, value):
        self._values[label] = value
        lever = {"id": self._levers[label]}
        await self._patch(kind="ModelChanged", model=lever, attr="value", new=value)

    async def put_back(self, label):
        await self.set_lever(label, self._first_values[label])

    async def move_a_fishery_lever(self, chance):
        """The seconds until the first answer with its pictures, and until the last."""
        label = chance.choice(list(FISHERY_STOPS))
        value = chance.choice([x for x in FISHERY_STOPS[label] if x != self._values[label]])
        began = time.perf_counter()
        await self.set_lever(label, value)
        frame = await self.read_until("possible starts")
        first = time.perf_counter() - began
        if "status idle" not in frame:
            await self.read_until("status idle")
        return first, time.perf_counter() - began

    async def read_until(self, wanted):
        while True:
            frame = await asyncio.wait_for(self._socket.read_message(), PATIENCE_SECONDS)
            if frame is None:
                raise RuntimeError("The server closed the connection.")
            if isinstance(frame, str):
                if re.search(r'notice error|"msgtype":\s*"ERROR"', frame):
                    raise RuntimeError(f"A visitor was shown an error: {frame[:2000]}")
                if wanted in frame:
                    return frame

    async def _patch(self, **event):
        await self._send("PATCH-DOC", {"events": [event]})

    async def _send(self, kind, content):
        frames = {"msgid": str(time.perf_counter_ns()), "msgtype": kind}, {}, content
        # All are queued before any wait, so that cancelling cannot leave half a message.
        *_, last = [self._socket.write_message(json.dumps(frame)) for frame in frames]
        await asyncio.shield(last)
