"""Choosing between the CPU and a GPU, and asking how much memory each has free."""

import ctypes
import os
import sys
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec

import psutil

from ecoleeway.models.errors import InputError, refuse_unknown

DEVICES = ("auto", "cpu", "cuda")
# Bytes for which it is not worth asking what is free.
ALWAYS_FITS = 256 << 20


@dataclass(frozen=True)
class Device:
    """Where a job runs: "cpu" or "cuda". `note` says why, when ``auto`` chose the CPU."""

    kind: str
    note: str = ""

    @property
    def is_gpu(self) -> bool:
        return self.kind == "cuda"


def choose_device(requested: str, *, worth_a_gpu: bool = True) -> Device:
    """Resolve "auto", "cpu" or "cuda". Under "auto", small jobs stay on the CPU."""
    refuse_unknown("device", [requested], DEVICES)
    if requested == "cpu":
        return Device("cpu")
    if problem := gpu_problem():
        if requested == "cuda":
            raise InputError(f"Cannot use CUDA: {problem}. Use the device 'cpu' or 'auto'.")
        return Device("cpu", f"Using the CPU: {problem}.")
    if requested == "auto" and not worth_a_gpu:
        return Device("cpu", "Using the CPU: the job is too small to gain from the GPU.")
    return Device("cuda")


@cache
def gpu_problem() -> str:
    """Why no GPU can be used, or "" if a trial kernel runs on one."""
    if find_spec("numba_cuda") is None:
        return "GPU support is not installed (it comes with the `cuda` extra)"
    if not (_has_driver() or os.environ.get("NUMBA_ENABLE_CUDASIM") == "1"):
        return "no NVIDIA driver was found"
    try:
        from ecoleeway.compute.gpu import cuda

        if not cuda.is_available():
            return "no NVIDIA GPU was found"
        flag = cuda.device_array(1)
        cuda.jit(cache=True)(_trial_kernel)[1, 1](flag)
        flag.copy_to_host()
    except Exception as error:  # Drivers and toolkits fail in many ways.
        return f"the GPU failed a trial run ({type(error).__name__}: {str(error).strip()[:200]})"
    return ""


def _has_driver() -> bool:
    """Numba-CUDA takes over a second to import, only to say that there is none."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def _trial_kernel(flag: list[float]) -> None:
    flag[0] = 1.0


def free_memory(device: Device) -> int:
    """Bytes that a job on `device` may still allocate."""
    if not device.is_gpu:
        return int(psutil.virtual_memory().available)
    from ecoleeway.compute.gpu import cuda

    context = cuda.current_context()
    # Arrays that Python has dropped are freed lazily, and would count as in use.
    if pending := getattr(context, "deallocations", None):
        pending.clear()
    return int(min(context.get_memory_info().free, 2**62))
