"""One source for a path's arithmetic: a number on a GPU thread, a SIMD vector on the CPU.

Path code names its column by a value `at`. Where that is an integer, everything here is plain
scalar code. Where it is a `span` of `LANES` columns, the same code works on LLVM vectors, which
stay in registers as the compiler's own vectorised loops would not.

Vectors hold float32, truth values, or integers that wrap at 32 bits. Scalar integers are wider, so
code that may overflow must mask its results.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    overload,
    register_model,
    type_callable,
)

LANES = 32

_INT, _FLOAT = ir.IntType(32), ir.FloatType()


class _Vector(types.Type):
    def __init__(self, scalar: types.Type) -> None:
        self.scalar = scalar
        super().__init__(f"lanes({scalar})")


class _Span(types.Type):
    def __init__(self) -> None:
        super().__init__("span")


_FLOATS, _INTEGERS, _TRUTHS = map(_Vector, (types.float32, types.uint32, types.boolean))
_SPAN = _Span()


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        element = manager.lookup(vector.scalar).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


@register_model(_Span)
class _SpanModel(models.PrimitiveModel):
    def __init__(self, manager: Any, span_type: _Span) -> None:
        super().__init__(manager, span_type, manager.lookup(types.intp).get_value_type())


def _span(typing_context: Any, first: Any) -> Any:
    """The `LANES` columns from `first` on."""
    return _SPAN(types.intp), lambda context, builder, signature, values: values[0]


span: Any = intrinsic(_span)


def _as_vector(context: Any, builder: Any, value: Any, given: Any, wanted: _Vector) -> Any:
    if isinstance(given, _Vector):
        return value
    scalar = context.cast(builder, value, given, wanted.scalar)
    single = builder.insert_element(context.get_value_type(wanted)(None), scalar, _INT(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_INT, LANES)(None))


def _define(function: Callable[..., Any], result: Any, *patterns: tuple[Any, ...]) -> Any:
    """Give `function` a vector form, for arguments whose types match one of `patterns`."""

    def typer(*given: Any) -> Any:
        if any(len(p) == len(given) and all(map(isinstance, given, p)) for p in patterns):
            return result(*given) if not isinstance(result, types.Type) else result
        return None

    by_count: dict[int, Any] = {
        1: lambda a: typer(a),
        2: lambda a, b: typer(a, b),
        3: lambda a, b, c: typer(a, b, c),
        4: lambda a, b, c, d: typer(a, b, c, d),
    }
    type_callable(function)(lambda context: by_count[len(patterns[0])])

    def register(lowering: Any) -> None:
        for pattern in patterns:
            lower_builtin(function, *pattern)(lowering)

    return register


def _define_binary(function: Any, emit: Callable[..., Any], result: _Vector | None = None) -> None:
    def common(*given: Any) -> _Vector:
        return next(kind for kind in given if isinstance(kind, _Vector))

    patterns = (_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)

    @_define(function, result or common, *patterns)
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = common(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        left, right = (_as_vector(context, builder, *pair, kind) for pair in pairs)
        return emit(builder, left, right)


def _arithmetic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        if left.type.element == _FLOAT:
            return getattr(builder, f"f{name}")(left, right, flags=["contract"])
        return getattr(builder, name)(left, right)

    return emit


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(sign, left, right)


def _extreme(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, a, b), a, b)


for _name in ("add", "sub", "mul"):
    _define_binary(getattr(operator, _name), _arithmetic(_name))
    _define_binary(getattr(operator, f"i{_name}"), _arithmetic(_name))
_define_binary(operator.truediv, ir.IRBuilder.fdiv)
for _name, _emit in {"xor": "xor", "and_": "and_", "rshift": "lshr"}.items():
    _define_binary(getattr(operator, _name), getattr(ir.IRBuilder, _emit))
for _name, _sign in {"lt": "<", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define_binary(getattr(operator, _name), _comparison(_sign), _TRUTHS)


def _scalar_form(function: Any) -> Any:
    """Compile the function's own body wherever no argument is a vector or a span."""

    def choose(*given: Any) -> Any:
        return None if any(isinstance(kind, _Vector | _Span) for kind in given) else function

    overload(function, strict=False)(choose)
    return function


@_scalar_form
def load(table: Any, row: Any, at: Any) -> Any:
    """A table has rows and columns, or is flat scratch memory with rows of `LANES`."""
    if table.ndim == 1:
        return table[np.uintp(row * LANES + at)]
    return table[np.uintp(row), np.uintp(at)]


@_scalar_form
def store(table: Any, row: Any, at: Any, value: Any) -> None:
    if table.ndim == 1:
        table[np.uintp(row * LANES + at)] = value
    else:
        table[np.uintp(row), np.uintp(at)] = value


@_scalar_form
def look_up(table: Any, row: Any, column: Any, offset: Any) -> Any:
    """Each lane's own entry of a row, `offset` after `column`: a whole number held as a float.

    Look-ups that differ only in their offset share the work of taking `column` apart.
    """
    return table[np.uintp(row), np.uintp(np.uint32(column) + offset)]


@_scalar_form
def look_up_pair(table: Any, row: Any, column: Any, offset: Any) -> Any:
    """That entry and the next, which on the CPU one load fetches."""
    first = np.uintp(np.uint32(column) + offset)
    return table[np.uintp(row), first], table[np.uintp(row), first + np.uintp(1)]


@_scalar_form
def uniform(value: Any, at: Any) -> Any:
    """The same float in every lane."""
    return np.float32(value)


@_scalar_form
def column_numbers(at: Any) -> Any:
    return at


@_scalar_form
def first_column(at: Any) -> Any:
    return at


@_scalar_form
def as_float(integer: Any) -> Any:
    return np.float32(np.int32(integer))


@_scalar_form
def whole_part(value: Any) -> Any:
    return np.float32(math.floor(value))


@_scalar_form
def root(value: Any) -> Any:
    return np.float32(math.sqrt(value))


@_scalar_form
def any_lane(condition: Any) -> Any:
    """Only for skipping work: on a GPU, each thread answers for itself."""
    return condition


@_scalar_form
def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    return np.float32(if_true) if condition else np.float32(if_false)


@_scalar_form
def lesser(a: Any, b: Any) -> Any:
    return where(a < b, a, b)


@_scalar_form
def greater(a: Any, b: Any) -> Any:
    return where(a > b, a, b)


_define_binary(lesser, _extreme("<"))
_define_binary(greater, _extreme(">"))


def _row_start(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """The address of a row of a C-ordered float32 table."""
    table_type, row_type = signature.args[:2]
    assert (table_type.dtype, table_type.layout) == (types.float32, "C")
    table = context.make_array(table_type)(context, builder, values[0])
    row = context.cast(builder, values[1], row_type, types.intp)
    width = builder.extract_value(table.shape, 1) if table_type.ndim == 2 else row.type(LANES)
    return builder.gep(table.data, [builder.mul(row, width)])


def _span_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    first = builder.gep(_row_start(context, builder, signature, values), [values[2]])
    return builder.bitcast(first, ir.VectorType(_FLOAT, LANES).as_pointer())


@_define(load, _FLOATS, (types.Array, types.Integer, _Span))
def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _span_address(context, builder, signature, values)
    return builder.load(address, align=4, typ=ir.VectorType(_FLOAT, LANES))


@_define(store, types.none, (types.Array, types.Integer, _Span, _Vector))
def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[3], _span_address(context, builder, signature, values), align=4)
    return context.get_dummy_value()


@_define(look_up, _FLOATS, (types.Array, types.Integer, _Vector, types.Integer))
def _look_up(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    row = builder.gep(_row_start(context, builder, signature, values), [values[3]])
    columns = builder.fptosi(values[2], ir.VectorType(_INT, LANES))
    found = ir.VectorType(_FLOAT, LANES)(None)
    for lane in map(_INT, range(LANES)):
        entry = builder.load(builder.gep(row, [builder.extract_element(columns, lane)]))
        found = builder.insert_element(found, entry, lane)
    return found


@_define(
    look_up_pair, types.UniTuple(_FLOATS, 2), (types.Array, types.Integer, _Vector, types.Integer)
)
def _look_up_pair(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    row = builder.gep(_row_start(context, builder, signature, values), [values[3]])
    columns, pair = builder.fptosi(values[2], ir.VectorType(_INT, LANES)), ir.IntType(64)
    found = ir.VectorType(pair, LANES)(None)
    for lane in map(_INT, range(LANES)):
        address = builder.gep(row, [builder.extract_element(columns, lane)])
        entry = builder.load(builder.bitcast(address, pair.as_pointer()), align=4, typ=pair)
        found = builder.insert_element(found, entry, lane)
    both = builder.bitcast(found, ir.VectorType(_FLOAT, 2 * LANES))
    picks = (ir.VectorType(_INT, LANES)(list(range(first, 2 * LANES, 2))) for first in (0, 1))
    halves = [builder.shuffle_vector(both, both, pick) for pick in picks]
    return context.make_tuple(builder, signature.return_type, halves)


@_define(uniform, _FLOATS, (types.Number, _Span))
def _uniform(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _as_vector(context, builder, values[0], signature.args[0], _FLOATS)


@_define(column_numbers, _INTEGERS, (_Span,))
def _column_numbers(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    first = _as_vector(context, builder, values[0], types.intp, _INTEGERS)
    return builder.add(first, ir.VectorType(_INT, LANES)(list(range(LANES))))


@_define(first_column, types.intp, (_Span,))
def _first_column(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return values[0]


@_define(as_float, _FLOATS, (_Vector,))
def _as_float(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.sitofp(values[0], ir.VectorType(_FLOAT, LANES))


@_define(whole_part, _FLOATS, (_Vector,))
def _whole_part(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.sitofp(builder.fptosi(values[0], ir.VectorType(_INT, LANES)), values[0].type)


@_define(root, _FLOATS, (_Vector,))
def _root(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    shape = ir.FunctionType(values[0].type, [values[0].type])
    function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.sqrt.v{LANES}f32")
    return builder.call(function, values)


@_define(any_lane, types.boolean, (_Vector,))
def _any_lane(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    bits = builder.bitcast(values[0], ir.IntType(LANES))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


@_define(where, _FLOATS, (_Vector, types.Type, types.Type))
def _where(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pairs = zip(values[1:], signature.args[1:], strict=True)
    return builder.select(values[0], *(_as_vector(context, builder, *p, _FLOATS) for p in pairs))
