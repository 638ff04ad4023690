"""Where every page's computations run: in the background, and one visitor's at a time.

A job gives way whenever it reports progress, to its visitor's more urgent jobs and to any visitor
who is due first. So neither a long search nor a heavy solve holds up a slider.
"""

import threading
from collections.abc import Callable, Hashable
from importlib import import_module

from ecoleeway.compute.runtime.progress import Progress, Result
from ecoleeway.compute.runtime.sharing.jobs import Job, Urgency
from ecoleeway.compute.runtime.sharing.lanes import Lane, current_lane
from ecoleeway.compute.runtime.sharing.turn_taking import Turns, prepare_interpreter

__all__ = ["JOBS", "Job", "JobQueue", "Urgency"]


class JobQueue:
    def __init__(self) -> None:
        self._turns, self._lock = Turns(), threading.Lock()
        self._lanes: dict[Hashable, Lane] = {}  # Of the visitors who have work to do.

    def others_served(self, visitor: Hashable) -> int:
        """How many other visitors have a job that is running or waiting."""
        with self._lock:
            return len(self._lanes) - (visitor in self._lanes)

    def submit(
        self,
        work: Callable[[Progress], Result],
        urgency: Urgency = Urgency.FULL,
        on_report: Callable[[float, str], object] | None = None,
        visitor: Hashable = None,
    ) -> Job[Result]:
        """Queue ``work(progress)``. `on_report` is called on the thread that does it."""

        def report(fraction: float, stage: str) -> None:
            if on_report is not None:
                on_report(fraction, stage)
            if current_lane.get() is lane:
                lane.at_report()

        job = Job(work, urgency, report)
        with self._lock:
            is_new = visitor not in self._lanes
            lane = self._lanes.setdefault(visitor, Lane(self._turns))
            lane.add(job)
        if is_new:
            prepare_interpreter()
            threading.Thread(
                target=self._serve, args=(visitor, lane), name="ecoleeway-worker", daemon=True
            ).start()
        return job

    def _serve(self, visitor: Hashable, lane: Lane) -> None:
        import_module("ecoleeway.compute.runtime.sharing.compiler")  # Numba is slow to import.
        current_lane.set(lane)
        while True:
            lane.run_waiting()
            with self._lock:
                if not lane.has_waiting:
                    del self._lanes[visitor]
                    return


JOBS = JobQueue()
