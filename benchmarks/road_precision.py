"""Counts the float64 instructions in the road kernels' PTX. It needs Numba-CUDA, but no GPU.

    python -m benchmarks.road_precision

Most laptop GPUs do these 32 to 64 times more slowly than float32.
"""

import time

from tests.compute.roads.jit.ptx import count_float64, road_launches, to_ptx


def main() -> None:
    print("| Kernel | Instructions | float64 | Of those, in innermost loops | To PTX |")
    print("|---|--:|--:|--:|--:|")
    for name, (kernel, arguments) in road_launches().items():
        start = time.process_time()
        counts = count_float64(to_ptx(kernel, arguments))
        seconds = time.process_time() - start
        print(f"| {name} | {' | '.join(f'{count:,}' for count in counts)} | {seconds:.1f} s |")


if __name__ == "__main__":
    main()
