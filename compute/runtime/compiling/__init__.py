"""The ways to compile a function."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

from ecoleeway.compute.runtime.compiling.cache import cache_folder, kept_on_disk, write_whole
from ecoleeway.compute.runtime.compiling.pipeline import LeanCompiler

__all__ = [
    "cache_folder",
    "compiled",
    "compiled_loop",
    "compiled_sum",
    "inlined",
    "kept_on_disk",
    "shared",
    "shared_sum",
    "write_whole",
]

Function = TypeVar("Function", bound=Callable[..., Any])

_IN_ANY_ORDER = {"reassoc", "contract"}


def compiled(function: Function, calling: Any = None, **options: Any) -> Function:
    """Compile for the CPU, to be called from Python on any thread."""
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    options.setdefault("pipeline_class", LeanCompiler)
    return kept_on_disk(numba.njit(**options)(function), calling)


def compiled_loop(function: Function, calling: Any = None) -> Function:
    """Like `compiled`, for a loop that allocates nothing.

    Without reference counting, threads that share arrays do not contend for their counters.
    """
    return compiled(function, calling, _nrt=False)


def compiled_sum(function: Function) -> Function:
    """Like `compiled_loop`, for sums that may be added up in any order, and so by SIMD."""
    return compiled(function, _nrt=False, fastmath=_IN_ANY_ORDER)


def shared(function: Function) -> Function:
    """Leave a function plain Python, and let compiled code on the CPU or the GPU call it."""
    return register_jitable(function)


def shared_sum(function: Function) -> Function:
    """Like `shared`, for sums as in `compiled_sum`."""
    return register_jitable(fastmath=_IN_ANY_ORDER)(function)


def inlined(function: Function) -> Function:
    """Like `shared`, for a function that is too long for LLVM to inline, yet quick to return."""
    return register_jitable(forceinline=True)(function)
