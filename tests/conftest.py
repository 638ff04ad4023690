import asyncio
import gc
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Thread

import pytest
from hypothesis import settings

from ecoleeway.compute.runtime.devices import gpu_problem
from ecoleeway.compute.runtime.job_queue import JOBS, Urgency

ROOT = Path(__file__).parent.parent
SIMULATED = os.environ.get("NUMBA_ENABLE_CUDASIM") == "1"

gc.set_threshold(50_000)  # As the command does: imports and compiling take a quarter less.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_configure():
    """The simulator polls its threads without letting go of the GIL, which makes each barrier wait
    out whole time slices. With these two changes they take turns instead."""
    if SIMULATED:
        from numba.cuda.simulator.kernel import BlockThread

        BlockThread.is_alive = lambda thread: time.sleep(0) or Thread.is_alive(thread)
        sys.setswitchinterval(1)


def pytest_runtest_setup(item):
    if time.time() > float(os.environ.get("NO_TEST_STARTS_AFTER", "inf")):
        pytest.skip("this host is too slow to run it within CI's time")
    if item.get_closest_marker("gpu") and (SIMULATED or gpu_problem()):
        pytest.skip("needs a real GPU")
    if item.get_closest_marker("cuda") and gpu_problem():
        if SIMULATED:
            pytest.fail(gpu_problem())
        pytest.skip("needs a GPU or the CUDA simulator")


def run_async(coroutine):
    """On a thread of its own, since Playwright's event loop may be running on this one."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, coroutine).result()


def settle():
    """Waits for the pages' work. Each stage queues the next before less urgent work can start."""
    JOBS.submit(lambda _: None, Urgency.SEARCH).future.result()


@pytest.fixture(scope="session")
def command():
    """Runs `ecoleeway ...` in a new process and returns it, finished."""

    def run(*arguments, env=None):
        return subprocess.run(
            [sys.executable, "-m", "ecoleeway", *map(str, arguments)],
            cwd=ROOT,
            env={**os.environ, "PYTHONUTF8": "1", **(env or {})},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )

    return run
