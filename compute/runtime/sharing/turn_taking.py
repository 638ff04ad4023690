"""One thread computes at a time, and hands over when it reports: to whichever is due first."""

import ctypes
import platform
import sys
import threading
import time
from contextlib import nullcontext
from functools import cache, cached_property
from typing import Protocol

# Work that has not reported for this long cannot be relied on to. The next runs beside it.
SECONDS_OF_SILENCE = 0.3
SECONDS_BETWEEN_LOOKS = 0.05
# The server waits this long for a worker's hold on the GIL, each time that it has used a socket.
_SECONDS_TO_LET_GO = 0.0005
_M_ARENA_MAX = -8  # From glibc's malloc.h.


class Claim(Protocol):
    @property
    def due(self) -> float:
        """When it should be served, by `time.monotonic`."""


class Turns:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: list[Claim] = []
        self._holder: Claim | None = None
        self._heard = 0.0

    def take(self, claim: Claim) -> None:
        """Return once it is the turn of `claim`, which is at once if none is due before it."""
        with self._changed:
            self._waiting.insert(0, claim)
            if self._holder is claim and self._first() is not claim:
                self._holder = None
                self._changed.notify_all()
            while not (self._holder is claim or (self._is_free() and self._first() is claim)):
                self._changed.wait(SECONDS_BETWEEN_LOOKS)
            self._waiting.remove(claim)
            self._holder, self._heard = claim, time.monotonic()

    def leave(self, claim: Claim) -> None:
        with self._changed:
            if self._holder is claim:
                self._holder = None
                self._changed.notify_all()

    def _first(self) -> Claim:
        return min(self._waiting, key=lambda claim: claim.due)

    def _is_free(self) -> bool:
        return self._holder is None or time.monotonic() - self._heard > SECONDS_OF_SILENCE


@cache
def prepare_interpreter() -> None:
    """For threads that stop in the middle of their work, beside a server."""
    sys.setswitchinterval(_SECONDS_TO_LET_GO)
    if platform.libc_ver()[0] == "glibc":
        # Or else each thread has a heap of its own, and each heap keeps the room of a solve.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    if sys.version_info < (3, 12):
        # One lock served all objects of a class, so one visitor's solve would hold up another's.
        cached_property.lock = property(lambda _: nullcontext(), lambda *_: None)  # type: ignore[attr-defined]
