"""What this GPU can do at best, from which each row's floor follows."""

from functools import cache
from typing import Any

import numpy as np

from benchmarks.measuring import Row, median_seconds
from ecoleeway.compute.runtime.devices import Device

_THREADS, _TURNS = 2**22, 16384


@cache
def ceilings() -> dict[str, float]:
    """Bytes a second of a large copy, and operations a second of fused multiply-adds."""
    from ecoleeway.compute.runtime.gpu import cuda

    @cuda.jit
    def multiply_add(values: Any) -> None:
        index = cuda.grid(1)
        a = b = c = d = factor = values[index]
        for _ in range(_TURNS // 32):
            for _ in range(32):  # Short enough to be unrolled, so that counting costs nothing.
                a, b, c, d = a * factor + b, b * factor + c, c * factor + d, d * factor + a
        values[index] = a + b + c + d

    def rate(amount: float, launch: Any) -> float:
        launch()
        return amount / median_seconds(lambda: (launch(), cuda.synchronize()), budget=0.1)

    source, target = cuda.device_array(2**32, np.uint8), cuda.device_array(2**32, np.uint8)
    found = {"bytes": rate(2 * source.size, lambda: target.copy_to_device(source))}
    for name in ("float32", "float64"):
        values = cuda.to_device(np.random.default_rng(0).uniform(-0.01, 0, _THREADS).astype(name))
        kernel = multiply_add[_THREADS // 256, 256]
        found[name] = rate(8 * _THREADS * _TURNS, lambda k=kernel, v=values: k(v))
    return found


def floor(device: Device, moved: float, operations: float, precision: str = "float64") -> Row:
    """The least time in which a GPU could move these bytes and do these operations."""
    if not device.is_gpu:
        return {}
    best = ceilings()
    seconds = max(moved / best["bytes"], operations / best[precision])
    return {"bytes": float(moved), "operations": float(operations), "floor_seconds": seconds}
