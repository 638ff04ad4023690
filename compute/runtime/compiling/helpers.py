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

from ecoleeway.compute.runtime.helper_processes import Helper, start_helpers
from ecoleeway.compute.runtime.threads import THREADS

Job = Callable[[], object]


@contextmanager
def helped_by(jobs: Sequence[Job], between: Callable[[], object]) -> Iterator[None]:
    """If this thread has to compile, do `jobs` on the spare cores until the block ends.

    They are tiny, picklable jobs that call what the block will need, beginning with the last thing.
    `between` is called after each function that this thread compiles, and may raise to stop.
    """
    watcher = _Watcher(jobs, between)
    try:
        with (
            event.install_listener("numba:compile", watcher),
            event.install_listener("numba:compiler_lock", watcher),
        ):
            yield
    finally:
        for helper in watcher.helpers or ():
            helper.end()


class _Watcher(event.Listener):
    def __init__(self, jobs: Sequence[Job], between: Callable[[], object]) -> None:
        self._jobs, self._between = jobs, between
        self._thread: int | None = threading.get_ident()
        self._has_compiled = False
        self.helpers: list[Helper] | None = None

    def on_start(self, happening: Any) -> None:
        if happening.kind != "numba:compile" or threading.get_ident() != self._thread:
            return
        self._has_compiled = True
        if self.helpers is None:
            self.helpers = start_helpers(min(len(self._jobs), THREADS - 1))
            for first, helper in enumerate(self.helpers):
                helper.begin(partial(_do_all, self._jobs[first :: len(self.helpers)]))

    def on_end(self, _: Any) -> None:
        is_ours = self._has_compiled and threading.get_ident() == self._thread
        if is_ours and not global_compiler_lock.is_locked():
            # A report may run a more urgent job on this thread, whose compiling is not ours.
            self._has_compiled, self._thread = False, None
            self._between()
            self._thread = threading.get_ident()


def _do_all(jobs: Sequence[Job]) -> None:
    """Then end at once, since the compiler's garbage would take seconds to free."""
    gc.disable()
    for job in jobs:
        job()
    os._exit(0)
