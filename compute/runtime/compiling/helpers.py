"""Compiles on several cores. Numba holds the GIL and a lock, so that takes other processes.

They only fill the cache. Whatever they have not finished, the caller compiles for itself.
"""

import gc
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from ecoleeway.compute.runtime.processes import Helper, start_helpers
from ecoleeway.compute.runtime.threads import THREADS

Job = Callable[[], object]


@contextmanager
def helped_by(jobs: Sequence[Job], between: Callable[[], object]) -> Iterator[None]:
    """If this thread has to compile, do `jobs` on the spare cores until the block ends.

    They are tiny, picklable jobs that call what the block will need, beginning with the last thing.
    `between` is called after each function that this thread compiles, and may raise to stop.
    """
    helpers: list[Helper] = []
    thread, compiled, started = threading.get_ident(), False, False

    def on_compiling() -> None:
        nonlocal compiled, started
        if threading.get_ident() != thread:
            return
        compiled = True
        if not started:
            started = True
            helpers.extend(start_helpers(min(len(jobs), THREADS - 1)))
            for first, helper in enumerate(helpers):
                helper.begin(partial(_do_all, jobs[first :: len(helpers)]))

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
            helper.end()


def _do_all(jobs: Sequence[Job]) -> None:
    """Its garbage would take seconds to free."""
    gc.disable()
    for job in jobs:
        job()
    os._exit(0)


class _Calling(event.Listener):
    def __init__(self, at_start: Job = lambda: None, at_end: Job = lambda: None) -> None:
        self._at_start, self._at_end = at_start, at_end

    def on_start(self, _: Any) -> None:
        self._at_start()

    def on_end(self, _: Any) -> None:
        self._at_end()
