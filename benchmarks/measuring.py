"""Warm medians, compile time and peak memory."""

import gc
import statistics
import threading
import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.memory import free_memory

# One line of results: `work`, `by`, `seconds`, and whatever else is known about it.
Row = dict[str, Any]
OURS = "Ecoleeway"
_SECONDS_TO_RUN_ONCE = 8


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def median_seconds(work: Callable[[], Any], budget: float = 0.5) -> float:
    """Of warm runs: at least three, unless they are slow. A result's own `seconds` count."""
    times: list[float] = []
    while sum(times) < budget or (len(times) < 3 and sum(times) < 2 * _SECONDS_TO_RUN_ONCE):
        result, seconds = timed(work)
        times.append(getattr(result, "seconds", seconds))
        kept_on = getattr(result, "device", None)
        del result
        if kept_on == "cuda":  # Or else a later run would pay for freeing this one's result.
            free_memory(Device("cuda"))
    return statistics.median(times)


def measure(
    work: Callable[[], Any], device: Device, small: Callable[[], Any] | None = None
) -> tuple[Any, Row]:
    """Run `work` and return its result. A `small` version of it spares slow work a cold run."""
    warm_up = small or work
    first = timed(warm_up)[1]
    row = {"compile_seconds": max(0.0, first - timed(warm_up)[1])}
    with _peak_bytes(device) as peak:
        result, seconds = timed(work)
    slow = seconds > _SECONDS_TO_RUN_ONCE
    row["seconds"] = getattr(result, "seconds", seconds) if slow else median_seconds(work)
    return result, row | {"megabytes": peak[0] / 1e6}


@contextmanager
def _peak_bytes(device: Device) -> Iterator[list[int]]:
    """The most that arrays take at once, on the device that computes."""
    peak = [0]
    gc.collect()
    if not device.is_gpu:
        tracemalloc.start()
        yield peak
        peak[0] = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return
    from ecoleeway.compute.runtime.gpu import cuda

    free, done = free_memory(device), threading.Event()

    def watch() -> None:
        while True:
            finished = done.wait(0.0005)
            peak[0] = max(peak[0], free - cuda.current_context().get_memory_info().free)
            if finished:
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    yield peak
    done.set()
    watcher.join()
