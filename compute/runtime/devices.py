"""Choosing between the CPU and a GPU, and leaving a GPU that fails."""

import ctypes
import os
import sys
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, wraps
from importlib.util import find_spec
from typing import ParamSpec

from ecoleeway.compute.runtime.progress import Result
from ecoleeway.models.errors import InputError, refuse_unknown
from ecoleeway.models.messages import Message

DEVICES = ("auto", "cpu", "cuda")

Arguments = ParamSpec("Arguments")
_gpu_fault = ContextVar("gpu_fault", default="")


@dataclass(frozen=True)
class Device:
    """Where a job runs: "cpu" or "cuda". `note` says why, when ``auto`` chose the CPU."""

    kind: str
    note: Message | None = None

    @property
    def is_gpu(self) -> bool:
        return self.kind == "cuda"


class GpuUnusable(InputError):
    """The device "cuda" was asked for, and the GPU is missing or has failed."""


class GpuTooSmall(InputError):
    """A job is refused for the GPU's memory, and may yet fit in the computer's."""


def choose_device(requested: str, *, worth_a_gpu: bool = True) -> Device:
    """Resolve "auto", "cpu" or "cuda". Under "auto", small jobs stay on the CPU."""
    refuse_unknown("device", [requested], DEVICES)
    if requested == "cpu":
        return Device("cpu")
    if problem := _gpu_fault.get() or gpu_problem():
        if requested == "cuda":
            raise GpuUnusable(Message("no_cuda", why=problem))
        failed = gpu_has_just_failed() or isinstance(problem, Message)
        return Device("cpu", Message("gpu_failed" if failed else "using_cpu", why=problem))
    if requested == "auto" and not worth_a_gpu:
        return Device("cpu", Message("using_cpu", why="the job is too small to gain from the GPU"))
    return Device("cuda")


def surviving_gpu_faults(job: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """If the GPU fails during `job`, do it again without the GPU.

    `choose_device` then gives the fault as its note under "auto", and as its error under "cuda".
    """

    @wraps(job)
    def run(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        try:
            return job(*arguments, **keywords)
        except GpuTooSmall as error:
            fault = str(error).removesuffix(".")
        except Exception as error:
            if not type(error).__module__.startswith(("numba.cuda.", "cuda.")):
                raise
            full = "OUT_OF_MEMORY" in str(error)
            fault = "the GPU ran out of memory" if full else f"the GPU failed ({_briefly(error)})"
        before = _gpu_fault.set(fault)
        try:
            return job(*arguments, **keywords)
        finally:
            _gpu_fault.reset(before)

    return run


def gpu_has_just_failed() -> bool:
    """Whether this job is being done again, so that nothing kept on the GPU can be used."""
    return bool(_gpu_fault.get())


def _briefly(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip()[:200]}"


@cache
def gpu_problem() -> str:
    """Why no GPU can be used, or "" if a trial kernel runs on one."""
    if find_spec("numba_cuda") is None:
        return "GPU support is not installed (it comes with the `cuda` extra)"
    if not (_has_driver() or os.environ.get("NUMBA_ENABLE_CUDASIM") == "1"):
        return "no NVIDIA driver was found"
    try:
        from ecoleeway.compute.runtime.gpu import cuda, cuda_kernel

        if not cuda.is_available():
            return "no NVIDIA GPU was found"
        flag = cuda.device_array(1)
        cuda_kernel(_trial_kernel)[1, 1](flag)
        flag.copy_to_host()
    except Exception as error:  # Drivers and toolkits fail in many ways.
        return Message("failed_trial", error=_briefly(error))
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
