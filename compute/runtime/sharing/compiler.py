"""Makes a job's compiling as polite as its computing: it gives way, and it can be stopped.

Numba announces each pass of its compiler, and each time that it takes its one lock.
"""

import threading
import time

from numba.core import event

from ecoleeway.compute.runtime.sharing import ahead
from ecoleeway.compute.runtime.sharing.jobs import Interrupted
from ecoleeway.compute.runtime.sharing.lanes import Lane, current_lane
from ecoleeway.compute.runtime.sharing.turn_taking import SECONDS_BETWEEN_LOOKS


class _AtEachPass(event.Listener):
    def on_start(self, _: event.Event) -> None:
        if (lane := current_lane.get()) is not None:
            lane.give_way()
            if lane.job.is_stopped:
                raise Interrupted

    def on_end(self, _: event.Event) -> None:
        pass


class _QueueForTheLock(event.Listener):
    """First come, first served. Blocked in Numba's own lock, a job could not be cancelled."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._lanes: list[Lane] = []  # Once for each time that it holds or awaits the lock.

    def on_start(self, _: event.Event) -> None:
        if (lane := current_lane.get()) is None:
            return
        with self._lock:
            self._lanes.append(lane)
        if self._may_go_on(lane):
            return
        with lane.standing_aside():
            while not (self._may_go_on(lane) or lane.job.is_cancelled):
                time.sleep(SECONDS_BETWEEN_LOOKS)
        if lane.job.is_cancelled:
            self._let_go(lane)
            raise Interrupted

    def on_end(self, _: event.Event) -> None:
        if (lane := current_lane.get()) is not None:
            self._let_go(lane)

    def _may_go_on(self, lane: Lane) -> bool:
        return self._lanes[0] is lane and not ahead.awaited.is_set()

    def _let_go(self, lane: Lane) -> None:
        with self._lock:
            last = max(place for place, one in enumerate(self._lanes) if one is lane)
            del self._lanes[last]


event.register("numba:run_pass", _AtEachPass())
event.register("numba:compiler_lock", _QueueForTheLock())
