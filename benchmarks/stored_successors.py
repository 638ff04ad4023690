"""Algorithms 1 and 2 of Brias et al. (2016) in Numba, on one thread or on CUDA.

Coordinates are recomputed where the paper stores them, which saves it time and memory.
"""

import time
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import njit

CONTROLS = 5


def fishery(x: Any, control: float, after: Any) -> bool:
    """Writes the successor under a control from −1 to 1. Returns whether `x` keeps the limits."""
    species = len(x) - 2
    catch, total = 0.5 * x[-1] * x[0], 0.0
    for i in range(1, species + 1):
        total += x[i]
    after[0] = x[0] + 0.4 * x[0] * (1 - x[0] / 600) - catch
    for i in range(1, species + 1):
        after[i] = x[i] + 0.2 * x[i] * (1 - total / 300) - 0.2 / species * catch
    after[-1] = x[-1] + 0.01 * control
    return (4 + 1.9 * 0.2) * catch - 10 * x[-1] - 150 >= 0


def populations(x: Any, control: float, after: Any) -> bool:
    for i in range(len(x) - 1):
        after[i] = x[i] + x[i] * x[-1]
    after[-1] = x[-1] + 0.5 * control
    return True


@cache
def _kernels(model: Callable[..., bool], dimensions: int, gpu: bool) -> tuple[Any, Any]:
    if gpu:
        from ecoleeway.compute.runtime.gpu import cuda
    inline = (
        cuda.jit(device=True) if gpu else njit(forceinline=True, error_model="numpy", _nrt=False)
    )
    step = inline(model)

    @inline
    def store_one(
        index: int, points: int, box: Any, x: Any, after: Any, table: Any, alive: Any
    ) -> None:
        rest = index
        for k in range(dimensions - 1, -1, -1):
            x[k] = box[0, k] + rest % points * box[1, k]
            rest //= points
        for control in range(CONTROLS):
            alive[index] = step(x, control / 2 - 1, after)
            successor = 0 if alive[index] else -1
            for k in range(dimensions):
                place = (after[k] - box[0, k]) * box[2, k]
                if successor < 0 or not -1e-9 <= place <= points - 1 + 1e-9:
                    successor = -1
                    break
                successor = successor * points + int(place + 0.500000001)
            table[index, control] = successor

    @inline
    def sweep_one(index: int, table: Any, alive: Any, still: Any, changed: Any) -> None:
        still[index] = alive[index]
        if alive[index]:
            for control in range(CONTROLS):
                if table[index, control] >= 0 and alive[table[index, control]]:
                    return
            still[index], changed[0] = False, 1

    if gpu:

        @cuda.jit
        def store(points: int, box: Any, table: Any, alive: Any) -> None:
            x = cuda.local.array(dimensions, np.float64)
            after = cuda.local.array(dimensions, np.float64)
            if cuda.grid(1) < len(alive):
                store_one(cuda.grid(1), points, box, x, after, table, alive)

        @cuda.jit
        def sweep(table: Any, alive: Any, still: Any, changed: Any) -> None:
            if cuda.grid(1) < len(alive):
                sweep_one(cuda.grid(1), table, alive, still, changed)

        return store, sweep

    @njit
    def store_all(points: int, box: Any, table: Any, alive: Any) -> None:
        x, after = np.empty(dimensions), np.empty(dimensions)
        for index in range(len(alive)):
            store_one(index, points, box, x, after, table, alive)

    @njit
    def sweep_all(table: Any, alive: Any, still: Any, changed: Any) -> None:
        for index in range(len(alive)):
            sweep_one(index, table, alive, still, changed)

    return store_all, sweep_all


def solve(
    model: Callable[..., bool], lows: np.ndarray, highs: np.ndarray, points: int, gpu: bool
) -> tuple[Any, float]:
    """Which points are viable forever (left on the device), and the seconds spent storing."""
    count, spacing = points ** len(lows), (highs - lows) / (points - 1)
    store, sweep = _kernels(model, len(lows), gpu)
    empty: Any = np.empty
    put = fetch = np.asarray
    if gpu:
        from ecoleeway.compute.runtime.gpu import cuda

        empty, put, fetch = cuda.device_array, cuda.to_device, lambda array: array.copy_to_host()
        store, sweep = store[-(-count // 256), 256], sweep[-(-count // 256), 256]
    start = time.perf_counter()
    table, alive, still = empty((count, CONTROLS), np.int32), empty(count, bool), empty(count, bool)
    store(points, put(np.array([lows, spacing, 1 / spacing])), table, alive)
    fetch(alive[:1])
    storing = time.perf_counter() - start
    while True:
        changed = put(np.zeros(1, np.int32))
        sweep(table, alive, still, changed)
        alive, still = still, alive
        if not fetch(changed)[0]:
            return alive, storing


def count_viable(alive: Any) -> int:
    return int(np.count_nonzero(alive if isinstance(alive, np.ndarray) else alive.copy_to_host()))
