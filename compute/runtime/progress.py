"""Progress reports and cancelling, for any long computation."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from ecoleeway.models.errors import refusal
from ecoleeway.models.messages import Message

Piece = TypeVar("Piece")
Result = TypeVar("Result")
# What a worker does with one piece of a job.
Work = Callable[[Piece, "Progress"], Result]

COMPILING = "Compiling (only the first time)"  # A stage that cannot say how far it is.


class Cancelled(Exception):
    """The computation stopped because its `Progress` was cancelled."""


class Progress:
    """Follows a computation, and stops it from any thread.

    `on_report` receives the fraction done (0 to 1) and the stage's name, on the computing thread.
    """

    def __init__(self, on_report: Callable[[float, str], object] | None = None) -> None:
        if not (on_report is None or callable(on_report)):
            wanted = Message("a_function")
            raise refusal("wrong_argument", name="on_report", wanted=wanted, value=repr(on_report))
        self._on_report = on_report
        self._cancelled = threading.Event()
        self._uncounted_seconds = 0.0
        self._latest = 0.0, ""

    def cancel(self) -> None:
        """Make the computation raise `Cancelled` at its next report."""
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        """Whether `cancel` has been called. Any thread may read it."""
        return self._cancelled.is_set()

    def report(self, fraction: float, stage: str) -> None:
        """Called by solvers between short pieces of work."""
        self._latest = fraction, stage
        if (on_report := self._on_report) is not None:
            with uncounted(self):
                on_report(fraction, stage)
        if self.cancelled:
            raise Cancelled


def latest_report(progress: Progress) -> tuple[float, str]:
    return progress._latest


def disconnect(progress: Progress) -> None:
    """Let go of whoever was following it."""
    progress._on_report = None


def clock(progress: Progress) -> float:
    """A time in seconds that stands still while `progress` reports or is `uncounted`."""
    return time.perf_counter() - progress._uncounted_seconds


@contextmanager
def uncounted(progress: Progress) -> Iterator[None]:
    """Leave the enclosed work, such as compiling, out of `clock`."""
    start = clock(progress)
    try:
        yield
    finally:
        progress._uncounted_seconds += clock(progress) - start
