"""A real Dask scheduler and workers, each in its own process, listening only on 127.0.0.1."""

import json
import os
import subprocess
import sys
import time

from distributed import Client

from tests.conftest import ROOT

LISTENING = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
_SETTINGS = {"NUMBA_NUM_THREADS": "1", "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return found


class Loopback:
    """Processes run in an empty `folder`. Workers have one core, unlike the tests' own process."""

    def __init__(self, folder):
        self._folder, self.workers = folder, {}
        found = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port=0", f"--scheduler-file={found}")
        wait_until(lambda: found.exists() and found.read_text().rstrip().endswith("}"))
        self.address = json.loads(found.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)

    def _start(self, role, *arguments):
        with (self._folder / f"{role}.log").open("a") as log:
            return subprocess.Popen(
                [sys.executable, "-m", "dask", role, *LISTENING, *arguments],
                cwd=self._folder, stdout=log, stderr=log,
                env=os.environ | _SETTINGS | {"PYTHONPATH": _import_path()},
            )  # fmt: skip

    def add_worker(self):
        before = set(self.client.nthreads())
        options = "--nthreads=1", "--no-nanny", "--memory-limit=0", "--local-directory=."
        process = self._start("worker", self.address, *options)
        try:
            (address,) = wait_until(lambda: set(self.client.nthreads()) - before)
        except BaseException:
            process.kill()
            raise
        self.workers[address] = process

    def kill_worker(self, address):
        process = self.workers.pop(address)
        process.kill()
        process.wait()
        wait_until(lambda: address not in self.client.nthreads())

    def with_workers(self, count):
        while len(self.workers) < count:
            self.add_worker()
        while len(self.workers) > count:
            self.kill_worker(list(self.workers)[-1])
        return self.address

    def pieces_done(self):
        """How many tasks each worker has ever finished."""
        return self.client.run(lambda dask_worker: dask_worker.state.executed_count)

    def close(self):
        self.client.close()
        for process in (*self.workers.values(), self.scheduler):
            process.kill()
            process.wait()


def _import_path():
    return os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
