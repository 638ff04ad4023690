"""One visitor's jobs. They run on one thread, so that no two of them ever run at once."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from ecoleeway.compute.runtime.sharing.jobs import Job
from ecoleeway.compute.runtime.sharing.turn_taking import Turns

# Of the job that the calling code is part of, if any.
current_lane: ContextVar["Lane | None"] = ContextVar("current_lane", default=None)


class Lane:
    """Jobs start by urgency, and then by arrival. A more urgent one runs inside another."""

    def __init__(self, turns: Turns) -> None:
        self._turns, self._lock = turns, threading.Lock()
        self._waiting: list[Job[Any]] = []
        self._begun: list[Job[Any]] = []
        self._charged_until, self._is_reporting = 0.0, False

    @property
    def job(self) -> Job[Any]:
        return self._begun[-1]

    @property
    def is_within_another(self) -> bool:
        """Whether a job lies unfinished beneath the one that is running."""
        return len(self._begun) > 1

    @property
    def has_waiting(self) -> bool:
        return bool(self._waiting)

    @property
    def due(self) -> float:
        """That of the job which would compute, given the turn."""
        job, following = self.job, self._following()
        if job.is_stopped:
            return 0
        if following is None or not self._is_reporting:
            return job.due
        return following.due if job.is_cancelled or following.urgency < job.urgency else job.due

    def _following(self) -> Job[Any] | None:
        with self._lock:
            return min(self._waiting, key=lambda job: job.urgency, default=None)

    def add(self, job: Job[Any]) -> None:
        with self._lock:
            self._waiting.append(job)

    def run_waiting(self) -> None:
        """All of them, or within a job those that are more urgent than it."""
        while (job := self._following()) is not None:
            if self._begun and job.urgency >= self.job.urgency:
                return
            with self._lock:
                self._waiting.remove(job)
            self._begun.append(job)
            self._take_turn()
            job.run()
            if not self.is_within_another:
                self._turns.leave(self)
            self._begun.pop()
            self._charged_until = time.monotonic()

    def at_report(self) -> None:
        """Give way to other visitors, and to this one's more urgent jobs."""
        self._is_reporting = True
        self.give_way()
        self._is_reporting = False
        self.run_waiting()

    def give_way(self) -> None:
        """To any visitor who is due first."""
        self._charge()
        self._take_turn()

    @contextmanager
    def standing_aside(self) -> Iterator[None]:
        """While it waits for something else, others compute and it is charged nothing."""
        self._charge()
        self._turns.leave(self)
        yield
        self._take_turn()

    def _charge(self) -> None:
        self.job.charge(time.monotonic() - self._charged_until)

    def _take_turn(self) -> None:
        self._turns.take(self)
        self._charged_until = time.monotonic()
