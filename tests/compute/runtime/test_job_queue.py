import threading

import numpy as np
import pytest

from ecoleeway.compute.runtime.job_queue import JobQueue, Urgency
from ecoleeway.compute.runtime.progress import Cancelled
from ecoleeway.compute.runtime.threads import run_on_cores


def test_an_urgent_job_runs_within_a_long_one_which_can_then_be_cancelled():
    worker, begun = JobQueue(), threading.Event()

    def endless(progress):
        while True:
            begun.set()
            progress.report(0.5, "Searching")

    long = worker.submit(endless, Urgency.BACKGROUND)
    assert begun.wait(30)
    queued = worker.submit(lambda _: pytest.fail("a cancelled job ran"), Urgency.BACKGROUND)
    queued.cancel()
    assert worker.submit(lambda _: 42, Urgency.PREVIEW).future.result(30) == 42
    assert not long.future.done()
    long.cancel()
    for job in (long, queued):
        with pytest.raises(Cancelled):
            job.future.result(30)


def test_a_failing_job_leaves_the_worker_running():
    worker = JobQueue()
    with pytest.raises(ZeroDivisionError):
        worker.submit(lambda _: 1 / 0).future.result(30)
    assert (
        worker.submit(lambda _: threading.current_thread().name).future.result(30)
        == "ecoleeway-worker"
    )


@pytest.mark.parametrize(("start", "stop", "grain"), [(0, 0, 1), (3, 1000, 1), (5, 1000, 64)])
def test_chunks_cover_the_range_once(start, stop, grain):
    visits = np.zeros(1000, int)

    def visit(first, last, counts):
        counts[first:last] += 1

    run_on_cores(visit, start, stop, visits, grain=grain)
    assert visits.tolist() == [int(start <= k < stop) for k in range(1000)]
