"""Hands a CPU loop its job as one block of bytes.

Numba would compile code to unbox each of a job's hundred numbers, which for most loops takes longer
than compiling the loop, and would work out the type of each at every call.
"""

import struct
from dataclasses import dataclass
from functools import cache
from typing import Any, cast

import numpy as np
from numba import from_dtype, types
from numba.extending import NativeValue, intrinsic, models, register_model, unbox

# Every number takes eight bytes, and an array sixteen: its address and its size.
_FORMATS = {
    float: "d",
    np.float64: "d",
    np.float32: "f4x",
    int: "q",
    np.int64: "q",
    np.uint32: "I4x",
    bool: "?7x",
}


@dataclass(frozen=True)
class Packed:
    """It keeps alive the `job` whose arrays its `block` points to."""

    block: bytes
    job: tuple[Any, ...]
    _numba_type_: "_PackedType"


class _PackedType(types.Type):
    def __init__(self, job: Any) -> None:
        self.job = job
        super().__init__(f"packed({job})")


register_model(_PackedType)(models.OpaqueModel)


def pack(job: tuple[Any, ...]) -> Packed:
    """`job` holds numbers, flat arrays, and tuples of all three."""
    numbers: list[Any] = []
    packed_type, layout = _described(_flatten(job, numbers))
    return Packed(layout.pack(*numbers), job, packed_type)


def _flatten(value: Any, numbers: list[Any]) -> Any:
    """Adds to `numbers`, and returns the form of `value`."""
    if isinstance(value, tuple):
        return type(value), *[_flatten(part, numbers) for part in value]
    if isinstance(value, np.ndarray):
        if value.ndim != 1 or not value.flags.c_contiguous:
            raise TypeError("A compiled loop takes only flat arrays without gaps.")
        numbers += value.ctypes.data, value.size
        return value.dtype
    numbers.append(value)
    return type(value)


@cache
def _described(form: Any) -> tuple[_PackedType, struct.Struct]:
    return _PackedType(_type_of(form)), struct.Struct("=" + _format_of(form))


def _type_of(form: Any) -> Any:
    if isinstance(form, tuple):
        return types.BaseTuple.from_types([*map(_type_of, form[1:])], form[0])
    return from_dtype(form)[::1] if isinstance(form, np.dtype) else from_dtype(np.dtype(form))


def _format_of(form: Any) -> str:
    if isinstance(form, tuple):
        return "".join(map(_format_of, form[1:]))
    return "Qq" if isinstance(form, np.dtype) else _FORMATS[form]


@unbox(_PackedType)
def _address_of(_: Any, packed: Any, boxing: Any) -> NativeValue:
    block = boxing.pyapi.object_getattr_string(packed, "block")
    address = boxing.pyapi.bytes_as_string(block)
    boxing.pyapi.decref(block)
    return NativeValue(address)


@intrinsic
def unpacked(_: Any, packed: Any) -> Any:
    """The job, in compiled code."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        offset = 0

        def load(kind: Any) -> Any:
            nonlocal offset
            place = builder.gep(values[0], [context.get_constant(types.intp, offset)])
            offset += 8
            place = builder.bitcast(place, context.get_data_type(kind).as_pointer())
            return context.unpack_value(builder, kind, place, align=1)

        def build(kind: Any) -> Any:
            if isinstance(kind, types.BaseTuple):
                return context.make_tuple(builder, kind, [build(part) for part in cast(Any, kind)])
            if not isinstance(kind, types.Array):
                return load(kind)
            data = load(types.CPointer(kind.dtype))
            return _flat_array(context, builder, kind, data, load(types.intp))

        return build(packed.job)

    return packed.job(packed), emit


def _flat_array(context: Any, builder: Any, kind: Any, data: Any, size: Any) -> Any:
    """An array over memory that it does not own."""
    array, itemsize = (
        context.make_array(kind)(context, builder),
        size.type(kind.dtype.bitwidth // 8),
    )
    context.populate_array(
        array, data=data, shape=[size], strides=[itemsize], itemsize=itemsize, meminfo=None
    )
    return array._getvalue()
