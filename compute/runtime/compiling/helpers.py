"""Compiles on several cores. Numba holds the GIL and a lock, so that takes other processes.

They only fill the cache. Whatever they have not finished, the caller compiles for itself.
"""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from ecoleeway.compute.runtime.threads import THREADS

# A helper ends at once: its garbage takes seconds to free.
_PROGRAM = """
import sys
sys.path[:] = sys.argv[1:]
import gc, os, pickle
gc.disable()
for job in pickle.load(sys.stdin.buffer):
    job()
os._exit(0)
"""

Job = Callable[[], object]


@contextmanager
def helped_by(jobs: Sequence[Job], between: Callable[[], object]) -> Iterator[None]:
    """If this thread has to compile, do `jobs` on the spare cores until the block ends.

    They are tiny, picklable jobs that call what the block will need, beginning with the last thing.
    `between` is called after each function that this thread compiles, and may raise to stop.
    """
    helpers: list[subprocess.Popen[bytes]] = []
    thread, compiled, started = threading.get_ident(), False, False

    def on_compiling() -> None:
        nonlocal compiled, started
        if threading.get_ident() != thread:
            return
        compiled = True
        if not started:
            started, count = True, min(len(jobs), THREADS - 1)
            with suppress(OSError):
                helpers.extend(_start(jobs[first::count]) for first in range(count))

    def on_unlocking() -> None:
        nonlocal compiled
        if threading.get_ident() == thread and compiled and not global_compiler_lock.is_locked():
            compiled = False
            between()

    try:
        with (
            event.install_listener("numba:compile", _Calling(at_start=on_compiling)),
            event.install_listener("numba:compiler_lock", _Calling(at_end=on_unlocking)),
        ):
            yield
    finally:
        for helper in helpers:
            helper.kill()
            helper.wait()


def _start(jobs: Sequence[Job]) -> subprocess.Popen[bytes]:
    helper = subprocess.Popen(
        [sys.executable, "-c", _PROGRAM, *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    assert helper.stdin is not None
    with helper.stdin:
        pickle.dump(jobs, helper.stdin)
    return helper


class _Calling(event.Listener):
    def __init__(self, at_start: Job = lambda: None, at_end: Job = lambda: None) -> None:
        self._at_start, self._at_end = at_start, at_end

    def on_start(self, _: Any) -> None:
        self._at_start()

    def on_end(self, _: Any) -> None:
        self._at_end()
