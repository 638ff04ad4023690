"""Runs a compiled loop on every core.

Loops are plain ``njit(nogil=True)`` functions on a Python thread pool. Numba's own
``parallel=True`` compiles several times more slowly, and under its ``workqueue`` threading layer
two concurrent calls abort the process.
"""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import Any

from numba import config

THREADS: int = config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
_CHUNKS_PER_THREAD = 4


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool for each process, since a fork inherits no threads."""
    return ThreadPoolExecutor(THREADS, thread_name_prefix="ecoleeway-core")


def run_on_cores(
    loop: Callable[..., object], start: int, stop: int, *arguments: Any, grain: int = 1
) -> None:
    """Call ``loop(first, last, *arguments)`` on chunks that together cover start to stop.

    A chunk's length is a multiple of `grain`, except for the last one.
    """
    grains = -(-(stop - start) // grain)
    size = grain * max(1, -(-grains // (THREADS * _CHUNKS_PER_THREAD)))
    firsts = range(start, stop, size)
    waiting = iter(firsts)

    def take_chunks() -> None:
        for first in waiting:
            loop(first, min(first + size, stop), *arguments)

    # A helper may be the one that compiles the loop, as part of the caller's job.
    pool, count = _pool(os.getpid()), min(THREADS, len(firsts)) - 1
    helpers = [pool.submit(copy_context().run, take_chunks) for _ in range(count)]
    try:
        take_chunks()
    finally:
        deque(waiting, maxlen=0)  # After an error or Ctrl-C, no more chunks are begun.
        for helper in helpers:
            if not helper.cancel():
                helper.result()
