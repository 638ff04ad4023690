"""Visitors share the computer by what their jobs take. Events order these tests, and no clock."""

import gc
import threading
import time
import weakref
from concurrent.futures import wait
from functools import cached_property

import numba
import numpy as np
import pytest

import ecoleeway
from ecoleeway.compute.runtime.job_queue import JobQueue, Urgency
from ecoleeway.compute.runtime.progress import Cancelled
from ecoleeway.compute.runtime.sharing import ahead, jobs, turn_taking
from ecoleeway.compute.runtime.threads import run_on_cores
from ecoleeway.dashboard.components.result_cache import remembered
from tests.dashboard.workshop.conftest import PESTS

PATIENCE = 60


@pytest.fixture
def queue(monkeypatch):
    monkeypatch.setattr(jobs, "_FIRST_TURN_SECONDS", 0.01)
    monkeypatch.setattr(jobs, "_TURN_SECONDS", 0.01)
    monkeypatch.setattr(turn_taking, "SECONDS_OF_SILENCE", 10 * PATIENCE)
    return JobQueue()


def endless(queue, urgency=Urgency.PREVIEW, visitor="heavy", around=lambda work: work()):
    """A job that has begun, and an event that it sets at every step."""
    stepped = threading.Event()

    def work(progress):
        while True:
            stepped.set()
            progress.report(0.25, "Sweeping")

    job = queue.submit(lambda progress: around(lambda: work(progress)), urgency, visitor=visitor)
    assert stepped.wait(PATIENCE)
    return job, stepped


def until_waiting(queue, count):
    while len(queue._turns._waiting) < count:
        time.sleep(0.001)


def end(*running):
    for job in running:
        job.cancel()
    for job in running:
        with pytest.raises(Cancelled):
            job.future.result(PATIENCE)


@pytest.mark.parametrize("urgency", [Urgency.PREVIEW, Urgency.BACKGROUND])
def test_an_endless_preview_holds_up_no_other_visitor(queue, urgency):
    heavy, _ = endless(queue)
    assert queue.submit(lambda _: 42, urgency, visitor="light").future.result(PATIENCE) == 42
    end(heavy)


def test_an_endless_preview_gives_way_to_its_own_visitors_other_page(queue):
    heavy, _ = endless(queue)
    assert queue.submit(lambda _: 7, Urgency.PREVIEW, visitor="heavy").future.result(PATIENCE) == 7
    end(heavy)


def test_heavy_jobs_all_go_on_and_never_compute_at_once(queue):
    computing, seen, order = threading.Lock(), threading.Event(), []

    def work(name, progress):
        while True:
            assert computing.acquire(blocking=False)
            if order[-1:] != [name]:
                order.append(name)
            if all(order.count(one) >= 3 for one in "abc"):
                seen.set()
            seen.wait(0.001)
            computing.release()
            progress.report(0, "")

    running = [queue.submit(lambda p, name=name: work(name, p), visitor=name) for name in "abc"]
    assert seen.wait(PATIENCE)
    end(*running)


def test_a_job_is_set_back_by_what_it_has_taken_but_not_for_ever(monkeypatch):
    monkeypatch.setattr(jobs.time, "monotonic", lambda: 100.0)
    job, dues = jobs.Job(lambda _: None, Urgency.PREVIEW, print), []
    for seconds in (0.5, 0.25, 0.25, 0.25, 600):
        job.charge(seconds)
        dues.append(job.due)
    assert dues == [100, 108.75, 108.75, 109.25, 111]


def test_in_a_full_room_first_answers_go_before_full_ones_and_each_in_order(queue, monkeypatch):
    monkeypatch.setattr(jobs, "_FIRST_TURN_SECONDS", PATIENCE)
    begun, release, order = threading.Event(), threading.Event(), []
    queue.submit(lambda _: begun.set() or release.wait(PATIENCE), visitor="earlier")
    assert begun.wait(PATIENCE)
    urgencies = {"A": Urgency.FULL, "b": Urgency.PREVIEW, "C": Urgency.FULL, "d": Urgency.PREVIEW}
    asked = [
        queue.submit(lambda _, name=name: order.append(name), urgency, visitor=name)
        for name, urgency in urgencies.items()
    ]
    until_waiting(queue, 4)
    assert [queue.others_served(name) for name in ("A", "idle")] == [4, 5]
    release.set()
    wait([job.future for job in asked], PATIENCE)
    assert order == ["b", "d", "A", "C"]


def test_silent_work_is_overtaken_by_other_visitors_alone(queue, monkeypatch):
    monkeypatch.setattr(turn_taking, "SECONDS_OF_SILENCE", 0.01)
    begun, release = threading.Event(), threading.Event()
    queue.submit(lambda _: begun.set() or release.wait(PATIENCE), visitor="silent")
    assert begun.wait(PATIENCE)
    own = queue.submit(lambda _: release.is_set(), Urgency.PREVIEW, visitor="silent")
    assert not queue.submit(lambda _: release.is_set(), visitor="other").future.result(PATIENCE)
    release.set()
    assert own.future.result(PATIENCE)


def test_a_cached_property_in_the_making_holds_up_no_other_object(queue):
    class Solver:
        def __init__(self, work):
            self.work = work

        @cached_property
        def on_grid(self):
            return self.work()

    heavy, _ = endless(queue, around=lambda work: Solver(work).on_grid)
    light = queue.submit(lambda _: Solver(lambda: 3).on_grid, Urgency.PREVIEW, visitor="light")
    assert light.future.result(PATIENCE) == 3
    end(heavy)


def test_a_result_that_keeps_its_progress_does_not_keep_the_page(queue):
    class Page:
        def show(self, *_):
            pass

    page = Page()
    alive = weakref.ref(page)
    kept = queue.submit(lambda progress: progress, on_report=page.show).future.result(PATIENCE)
    queue.submit(lambda _: None).future.result(PATIENCE)
    del page
    gc.collect()
    assert alive() is None
    kept.report(1, "A late report goes nowhere")


@pytest.mark.parametrize("first_is_cancelled", [False, True])
def test_equal_requests_under_way_share_one_solve(queue, first_is_cancelled):
    makers, begun, waiting, release = [], *(threading.Event() for _ in range(3))

    @remembered(2)
    def solve(question, progress):
        makers.append(progress)
        while not release.is_set():
            progress.report(0.75, "Sweeping")
            begun.set()
        progress.report(1, "Done")
        return [question]

    def ask(visitor, on_report=None):
        return queue.submit(lambda p: solve("same", p), Urgency.PREVIEW, on_report, visitor)

    first = ask("first")
    assert begun.wait(PATIENCE)
    second = ask("second", lambda *report: report == (0.75, "Sweeping") and waiting.set())
    assert waiting.wait(PATIENCE)
    if first_is_cancelled:
        end(first)
    release.set()
    assert second.future.result(PATIENCE) == ["same"]
    assert len(makers) == 1 + first_is_cancelled


def uncompiled():
    """It calls another compiled function, so that one compile lies within another."""
    square = numba.njit(lambda x: x * x)

    @numba.njit(nogil=True)
    def squares(first, last, out):
        for k in range(first, last):
            out[k] = square(k)

    def work(_):
        run_on_cores(squares, 0, 64, out := np.zeros(64))
        return out.tolist()

    return squares, work


class AtPass(numba.core.event.Listener):
    def __init__(self, number, act):
        self.passes, self.number, self.act = 0, number, act

    def on_start(self, _):
        self.passes += 1
        if self.passes == self.number:
            self.act()

    def on_end(self, _):
        pass


def at_pass(number, act):
    return numba.core.event.install_listener("numba:run_pass", AtPass(number, act))


def compile_until(queue, work, number, act):
    """The future of a job to which `act` is done at that pass of the compiler."""
    submitted = threading.Event()
    with at_pass(number, lambda: act(job)):
        job = queue.submit(lambda progress: submitted.wait(PATIENCE) and work(progress))
        submitted.set()
        job.future.exception(PATIENCE)
    return job.future


@pytest.mark.parametrize("number", [1, 25, 45])
def test_stop_ends_a_compile_at_any_pass_and_spoils_nothing(queue, number):
    squares, work = uncompiled()
    assert isinstance(compile_until(queue, work, number, jobs.Job.stop).exception(), Cancelled)
    assert not squares.overloads
    assert queue.submit(work).future.result(PATIENCE) == [k * k for k in range(64)]


def test_a_lever_that_is_moved_meanwhile_does_not_throw_a_compile_away(queue):
    squares, work = uncompiled()
    compile_until(queue, work, 5, jobs.Job.cancel)
    assert squares.overloads


def test_others_are_served_in_the_middle_of_a_compile_and_may_compile_after_it(queue):
    (squares, work), (_, other_work), others = uncompiled(), uncompiled(), []

    def others_arrive(job):
        job.charge(5)
        others.append(queue.submit(other_work, Urgency.PREVIEW, visitor="compiling too"))
        others.append(
            queue.submit(lambda _: len(squares.overloads), Urgency.PREVIEW, None, "lever")
        )
        until_waiting(queue, 2)

    first = compile_until(queue, work, 5, others_arrive)
    assert [one.future.result(PATIENCE) for one in others] == [first.result(), 0]


def test_a_job_waits_for_code_that_is_being_made_for_it_and_can_be_cancelled(queue, monkeypatch):
    monkeypatch.setattr(ahead, "awaited", awaited := threading.Event())
    awaited.set()
    (squares, work), begun = uncompiled(), threading.Event()
    job = queue.submit(lambda progress: begun.set() or work(progress))
    assert begun.wait(PATIENCE)
    assert queue.submit(lambda _: 1, visitor="other").future.result(PATIENCE) == 1
    end(job)
    assert not squares.overloads


@pytest.mark.slow
def test_a_typed_model_that_is_stopped_again_and_again_is_still_solved_rightly(
    queue, tmp_path, monkeypatch
):
    monkeypatch.setenv("ECOLEEWAY_CACHE_DIR", str(tmp_path))
    # No other test has this form. The viable starts are those up to 0.05 / (1.1 − 1).
    pests = {"min": 0, "max": 1, "next": "gain*abs(pests) - abs(abs(cull))"}

    def solve(progress):
        return ecoleeway.kernel(PESTS | {"states": {"pests": pests}}, progress=progress)

    for number in (10, 70, 130):
        assert isinstance(compile_until(queue, solve, number, jobs.Job.stop).exception(), Cancelled)
    assert queue.submit(solve).future.result().viable_share == pytest.approx(0.5, abs=0.005)
