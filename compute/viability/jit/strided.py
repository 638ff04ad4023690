"""Tuples to and from flat arrays on the CPU, as single steps for Numba's compiler.

Written out item by item, as they are for CUDA, they take a tenth of all compiling.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_INDEX = types.intp


def _places(context: Any, builder: Any, array: Any, values: Any, count: int) -> list[Any]:
    """Pointers to `count` items. `values` begin with the array, a start and a stride."""
    data = context.make_array(array)(context, builder, values[0]).data
    start, stride = values[1:3]
    offsets = (builder.add(start, builder.mul(stride, stride.type(k))) for k in range(count))
    return [builder.gep(data, [offset], inbounds=True) for offset in offsets]


def reader(count: int) -> Any:
    """``read(array, start, stride)``, which gives `count` items."""

    @intrinsic
    def read(_: Any, array: Any, start: Any, stride: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            places = _places(context, builder, array, values, count)
            return cgutils.pack_array(builder, [builder.load(place) for place in places])

        return types.UniTuple(array.dtype, count)(array, _INDEX, _INDEX), emit

    return read


@intrinsic
def write_strided(_: Any, array: Any, start: Any, stride: Any, items: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for k, place in enumerate(_places(context, builder, array, values, len(items))):
            item = builder.extract_value(values[3], k)
            builder.store(context.cast(builder, item, items[k], array.dtype), place)

    return types.none(array, _INDEX, _INDEX, items), emit


@intrinsic
def use_widest_vectors(_: Any) -> Any:
    """In the calling loop. LLVM otherwise leaves half of an AVX-512 register unused."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        # The set's own `add` knows only attributes without a value.
        set.add(builder.function.attributes, '"prefer-vector-width"="512"')

    return types.none(), emit
