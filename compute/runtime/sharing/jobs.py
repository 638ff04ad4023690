"""A piece of a page's work, and when it is due: sooner if it is urgent, later for what it takes."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from enum import IntEnum
from typing import Generic

from ecoleeway.compute.runtime.devices import surviving_gpu_faults
from ecoleeway.compute.runtime.progress import Cancelled, Progress, Result, disconnect

# Most answers are made within the first, and so in the order in which they were asked for.
_FIRST_TURN_SECONDS, _TURN_SECONDS = 0.7, 0.3
# After each turn a job waits for as long as it has run, but for no more than this.
_LONGEST_SETBACK = 3.0


class Urgency(IntEnum):
    PREVIEW = 0
    FULL = 1
    BACKGROUND = 2
    SEARCH = 3


# For how many seconds later arrivals may go ahead of it. In a full room, first answers all do.
_PATIENCE = {Urgency.PREVIEW: 0, Urgency.FULL: 8, Urgency.BACKGROUND: 8.3, Urgency.SEARCH: 9}


class Interrupted(BaseException):
    """`Cancelled`, raised through a library that would take an `Exception` for its own."""


class Job(Generic[Result]):
    """Work handed to the queue. `future` ends with its result, its error or `Cancelled`."""

    def __init__(
        self,
        work: Callable[[Progress], Result],
        urgency: Urgency,
        on_report: Callable[[float, str], object],
    ) -> None:
        self.future: Future[Result] = Future()
        self.due = time.monotonic() + _PATIENCE[urgency]
        self.is_stopped = False
        self._work, self._urgency = surviving_gpu_faults(work), urgency
        self._progress = Progress(on_report)
        self._seconds, self._turn_ends = 0.0, _FIRST_TURN_SECONDS

    @property
    def urgency(self) -> Urgency:
        """What has taken long is no preview, whatever it was meant as."""
        is_long = self._seconds >= _FIRST_TURN_SECONDS
        return max(self._urgency, Urgency.FULL) if is_long else self._urgency

    @property
    def is_cancelled(self) -> bool:
        return self._progress.cancelled

    def cancel(self) -> None:
        """End it at its next report. What it is compiling is finished, for the job that follows."""
        self._progress.cancel()

    def stop(self) -> None:
        """As `cancel`, and end any compiling too."""
        self.is_stopped = True
        self.cancel()

    def charge(self, seconds: float) -> None:
        self._seconds += seconds
        if self._seconds >= self._turn_ends:
            self._turn_ends = self._seconds + _TURN_SECONDS
            setback = min(self._seconds, _LONGEST_SETBACK)
            self.due = time.monotonic() + _PATIENCE[self.urgency] + setback

    def run(self) -> None:
        if not self.future.set_running_or_notify_cancel():
            return
        try:
            if self.is_cancelled:
                raise Cancelled
            self.future.set_result(self._work(self._progress))
        except Interrupted:
            self.future.set_exception(Cancelled())
        except Exception as error:
            self.future.set_exception(error)
        finally:
            # A cached solver keeps its `Progress`, which would keep the whole visit.
            disconnect(self._progress)
