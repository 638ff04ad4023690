"""The one place that imports Numba-CUDA. Import this only once a GPU is wanted."""

import warnings
from functools import cache
from typing import Any

import numpy as np
from numba import cuda
from numba.cuda.cudadrv.driver import host_to_device

from ecoleeway.compute.runtime.compiling import kept_on_disk

# Small launches are deliberate: previews and single states.
warnings.filterwarnings("ignore", message=".*Grid size .* under-utilization")

__all__ = ["cuda", "cuda_kernel", "launch", "to_device", "typed_once"]


def cuda_kernel(function: Any, calling: Any = None, **options: Any) -> Any:
    """What `compiled` is for the CPU."""
    return kept_on_disk(cuda.jit(**options)(function), calling)


def to_device(array: np.ndarray) -> Any:
    """As ``cuda.to_device``, whose checks take longer than copying a small array."""
    copy = cuda.device_array(array.shape, array.dtype)
    if array.size:
        host_to_device(copy, np.ascontiguousarray(array), array.nbytes)
    return copy


class _Typed(tuple[Any, ...]):
    _numba_type_: Any


_argument_types: dict[Any, Any] = {}


@cache
def _register_typed() -> None:
    from numba.cuda.extending import typeof_impl  # type: ignore[attr-defined]

    typeof_impl.register(_Typed, lambda value, _: value._numba_type_)


def typed_once(kernel: Any, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """A tuple for `kernel`, whose inner tuples must have the same types in every launch.

    Working out the type of a tuple that holds arrays takes longer than many kernels run.
    """
    if not hasattr(kernel, "typeof_pyval"):  # The simulator's kernels are plain Python.
        return arguments
    variant = kernel, *(getattr(one, "dtype", type(one)) for one in arguments)
    if variant not in _argument_types:
        _register_typed()
        _argument_types[variant] = kernel.typeof_pyval(arguments)
    typed = _Typed(arguments)
    typed._numba_type_ = _argument_types[variant]
    return typed


_functions: dict[Any, Any] = {}
_NUMBERS = {float, int, bool, np.float64, np.float32, np.int64, np.uint32}


def launch(kernel: Any, blocks: int, threads: int, *arguments: Any) -> None:
    """As ``kernel[blocks, threads](*arguments)``, for numbers, flat arrays and tuples of all three.

    Numba-CUDA takes some microseconds to pass each number, and a job has a hundred.
    """
    if not hasattr(kernel, "typeof_pyval"):
        kernel[blocks, threads](*arguments)
        return
    from cuda import core

    parameters: list[Any] = []
    variant = kernel, _flatten(arguments, parameters)
    if variant not in _functions:
        compiled = kernel.compile(tuple(map(kernel.typeof_pyval, arguments)))
        _functions[variant] = compiled._codelibrary.get_cufunc()
    cuda.current_context()  # Each thread must be attached to the GPU.
    config = core.LaunchConfig(grid=blocks, block=threads)
    core.launch(core.LEGACY_DEFAULT_STREAM, config, _functions[variant].kernel, *parameters)


def _flatten(value: tuple[Any, ...], parameters: list[Any]) -> tuple[Any, ...]:
    """Adds to `parameters` what Numba's calling convention asks, and returns the types."""
    kinds = [*map(type, value)]
    if _NUMBERS.issuperset(kinds):
        parameters += value
        return tuple(kinds)
    form: list[Any] = []
    for part in value:
        if isinstance(part, tuple):
            form.append(_flatten(part, parameters))
        elif type(part) in _NUMBERS:
            parameters.append(part)
            form.append(type(part))
        else:
            (size,), (stride,) = part.shape, part.strides
            address = part.device_ctypes_pointer.value or 0
            parameters += 0, 0, size, part.dtype.itemsize, address, size, stride
            form.append(part.dtype)
    return tuple(form)
