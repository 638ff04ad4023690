"""Compiling with a disk cache that notices edits to called functions in other files."""

import hashlib
import re
from collections.abc import Callable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from numba import njit
from numba.extending import register_jitable

from ecoleeway.compute.caching import kept_on_disk

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORT = re.compile(r"^from (ecoleeway\.\w+\.roads[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _source(module: str) -> str:
    return Path(find_spec(module).origin).read_text("utf-8")  # type: ignore[union-attr, arg-type]


def _imported_by(module: str) -> Iterator[str]:
    for parent, names in _IMPORT.findall(_source(module)):
        yield parent
        if find_spec(parent).submodule_search_locations:  # type: ignore[union-attr]
            children = (f"{parent}.{name}" for name in re.findall(r"\w+", names))
            yield from filter(find_spec, children)


@cache
def _fingerprint(module: str) -> str:
    """A digest of a module's source and that of every road module that it imports, at any depth."""
    found = [module]
    for name in found:
        found += sorted(set(_imported_by(name)) - set(found))
    return hashlib.sha256("".join(map(_source, found)).encode()).hexdigest()[:12]


def fingerprinted(function: Function, wrapped: Callable[..., Any] | None = None) -> Function:
    """Rename a function after all the source that it may call: Numba names cache files so."""
    named = wrapped or function
    digests = _fingerprint(function.__module__) + (_fingerprint(named.__module__) * bool(wrapped))
    function.__qualname__ = f"{named.__name__}_{digests}"
    return function


def _jit(function: Any, **options: Any) -> Any:
    return kept_on_disk(njit(nogil=True, error_model="numpy", **options)(function))


def compiled(function: Function) -> Function:
    """Compile for the CPU, to be called from Python on any thread."""
    return _jit(fingerprinted(function))


def compiled_loop(function: Function, wrapped: Callable[..., Any] | None = None) -> Function:
    """Like `compiled`, for a loop that allocates nothing.

    Without reference counting, threads that share arrays do not contend for their counters.
    """
    return _jit(fingerprinted(function, wrapped), _nrt=False)


def compiled_sum(function: Function) -> Function:
    """Like `compiled_loop`, for sums that may be added up in any order, and so by SIMD."""
    return _jit(fingerprinted(function), _nrt=False, fastmath={"reassoc", "contract"})


def shared(function: Function) -> Function:
    """Leave a function plain Python, and let compiled code on the CPU or the GPU call it."""
    return register_jitable(function)


def inlined(function: Function) -> Function:
    """Like `shared`, for a function that is too long for LLVM to inline, yet quick to return."""
    return register_jitable(forceinline=True)(function)
