"""Other processes compile ahead, only when there is compiling to do, and it can be stopped."""

import time
from functools import partial
from pathlib import Path

import numba
import psutil
import pytest

from ecoleeway import Cancelled
from ecoleeway.compute.runtime.compiling import helpers


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(helpers, "THREADS", 2)


def children():
    return set(psutil.Process().children())


def test_jobs_are_done_elsewhere_once_something_has_to_compile(tmp_path):
    double, before, between = numba.njit(lambda x: 2 * x), children(), []
    double(1)
    marks = [tmp_path / "first", tmp_path / "second"]
    jobs = [*(partial(Path.touch, mark) for mark in marks), partial(time.sleep, 600)]
    with helpers.helped_by(jobs, lambda: between.append(len(children() - before))):
        double(2)
        assert children() == before
        double(2.5)
        assert between == [1]
        for _ in range(2400):
            if not marks[1].exists():
                time.sleep(0.05)
    assert all(mark.exists() for mark in marks)
    assert children() == before


def test_stopping_ends_the_helpers_and_keeps_what_was_compiled():
    def stop():
        raise Cancelled

    double, before = numba.njit(lambda x: 2 * x), children()
    with pytest.raises(Cancelled), helpers.helped_by([partial(time.sleep, 600)], stop):
        double(1)
    assert children() == before
    assert len(double.signatures) == 1
    assert double(4) == 8


def test_without_a_python_to_start_it_compiles_alone(monkeypatch, tmp_path):
    monkeypatch.setattr("sys.executable", str(tmp_path / "gone"))
    with helpers.helped_by([print], lambda: None):
        assert numba.njit(lambda x: 2 * x)(4) == 8


def test_what_a_report_compiles_is_not_reported_again():
    answers = []
    with helpers.helped_by([], lambda: answers.append(numba.njit(lambda: 1)())):
        numba.njit(lambda: 2)()
    assert answers == [1]
