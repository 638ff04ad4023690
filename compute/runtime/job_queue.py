"""The one background thread on which every page's computations run.

A single thread owns the CUDA context and keeps visitors from crowding the cores. Whenever a job
reports progress, more urgent jobs run first, so that a long search never holds up a slider.
"""

import heapq
import itertools
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from enum import IntEnum
from typing import Generic

from ecoleeway.compute.runtime.devices import surviving_gpu_faults
from ecoleeway.compute.runtime.progress import Cancelled, Progress, Result

# The server waits this long for the worker's hold on the GIL, each time that it has used a socket.
_SECONDS_TO_LET_GO = 0.0005


class Urgency(IntEnum):
    PREVIEW = 0
    FULL = 1
    BACKGROUND = 2
    SEARCH = 3


class Job(Generic[Result]):
    """Work handed to the worker. `future` ends with its result, its error or `Cancelled`."""

    def __init__(self, work: Callable[[Progress], Result], progress: Progress) -> None:
        self._work = surviving_gpu_faults(work)
        self._progress = progress
        self.future: Future[Result] = Future()

    def cancel(self) -> None:
        self._progress.cancel()

    def run(self) -> None:
        if not self.future.set_running_or_notify_cancel():
            return
        try:
            if self._progress.cancelled:
                raise Cancelled
            self.future.set_result(self._work(self._progress))
        except Exception as error:
            self.future.set_exception(error)


class JobQueue:
    """Runs jobs by urgency, and in order of arrival within one urgency."""

    def __init__(self) -> None:
        self._waiting: list[tuple[int, int, Job]] = []
        self._arrivals = itertools.count()
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._serve, name="ecoleeway-worker", daemon=True)

    def submit(
        self,
        work: Callable[[Progress], Result],
        urgency: Urgency = Urgency.FULL,
        on_report: Callable[[float, str], object] | None = None,
    ) -> Job[Result]:
        """Queue ``work(progress)``. `on_report` is called on the worker's thread."""

        def report(fraction: float, stage: str) -> None:
            if on_report is not None:
                on_report(fraction, stage)
            self._run_waiting(more_urgent_than=urgency)

        job = Job(work, Progress(report))
        with self._changed:
            heapq.heappush(self._waiting, (urgency, next(self._arrivals), job))
            if self._thread.ident is None:
                sys.setswitchinterval(_SECONDS_TO_LET_GO)
                self._thread.start()
            self._changed.notify()
        return job

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
            self._run_waiting(more_urgent_than=len(Urgency))

    def _run_waiting(self, more_urgent_than: int) -> None:
        while True:
            with self._changed:
                if not self._waiting or self._waiting[0][0] >= more_urgent_than:
                    return
                *_, job = heapq.heappop(self._waiting)
            job.run()


JOBS = JobQueue()
