"""Numba's compiler, less the work that it would do twice or for nothing.

All of it holds only while one of our functions compiles, under Numba's own lock, so other users of
Numba in the process are not affected. It rests on attributes that Numba keeps private.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from types import BuiltinFunctionType, CodeType
from typing import Any

from numba import jit
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, Flags
from numba.core.target_extension import CPU, jit_registry
from numba.core.targetconfig import ConfigStack
from numba.core.typed_passes import NopythonRewrites
from numba.core.types.functions import BaseFunction
from numba.core.typing.context import BaseContext
from numba.core.untyped_passes import InlineClosureLikes

from ecoleeway.compute.runtime.linking import _ToBeLinked

# The options that a called function takes from its caller.
_INHERITED = "nrt", "fastmath", "error_model", "forceinline"

_find_call_type = BaseFunction.get_call_type
_find_value_type = BaseContext.resolve_value_type
_call_types: dict[Any, tuple[Any, Any]] = {}


class _FewerPasses(Compiler):
    def define_pipelines(self) -> list[Any]:
        """Each pass ends by analysing the whole function again, even if it has changed nothing."""
        # The first fuses arithmetic on whole arrays, and the second inlines inner functions.
        needless: set[type] = {NopythonRewrites}
        if not any(isinstance(one, CodeType) for one in self.state.func_id.code.co_consts):
            needless.add(InlineClosureLikes)
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [one for one in pipeline.passes if one[0] not in needless]
        pipeline.finalize()
        return [pipeline]


class LeanCompiler(_FewerPasses):
    """For a function that Python calls. What it calls in turn is optimised once, as part of it."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _OptimisedOnce(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        with (
            _without_collecting(),
            _callees_only_linked(),
            _replaced(BaseFunction, "get_call_type", _call_type),
            _replaced(BaseContext, "resolve_value_type", _value_type),
        ):
            return super().compile_extra(function)


class _CalleeCompiler(_FewerPasses):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _ToBeLinked(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _OptimisedOnce(JITCodeLibrary):
    def add_ir_module(self, module: Any) -> None:
        # The wrapper that unpacks Python's arguments is long, and spends its time in calls.
        if module.name == "wrapper":
            for function in module.functions:
                if function.name.startswith("_ZN7cpython"):
                    function.attributes.add("noinline")
                    function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        """The passes over the whole module include these."""
        module.data_layout = self._codegen._data_layout


def _call_type(callee: Any, context: Any, arguments: Any, keywords: Any) -> Any:
    """Type each call once. Numba does so in every round of inference, and again as it lowers.

    It also compiles a callee anew for callers whose options differ in any way. Here it sees only
    those that are inherited.
    """
    caller = ConfigStack.top_or_none()
    if keywords or caller is None:
        return _find_call_type(callee, context, arguments, keywords)
    inherited = [getattr(caller, name) for name in _INHERITED]
    key = callee, context, *arguments, repr(inherited)
    if key not in _call_types:
        with ConfigStack().enter(_flags_of(inherited)):
            signature = _find_call_type(callee, context, arguments, keywords)
        _call_types[key] = signature, callee.get_impl_key(signature)
    signature, implementation = _call_types[key]
    callee._impl_keys[signature.args] = implementation
    return signature


def _value_type(context: Any, value: Any) -> Any:
    """For each operator, Numba looks in this table only after it has raised an error."""
    known = context._lookup_global(value) if isinstance(value, BuiltinFunctionType) else None
    return _find_value_type(context, value) if known is None else known


def _flags_of(inherited: list[Any]) -> Flags:
    flags = Flags()
    for name, value in zip(_INHERITED, inherited, strict=True):
        setattr(flags, name, value)
    return flags


@contextmanager
def _callees_only_linked() -> Iterator[None]:
    """Those are `shared` functions, and Numba's versions of NumPy's and Python's."""
    usual = jit_registry.pop(CPU)
    jit_registry[CPU] = partial(jit, pipeline_class=_CalleeCompiler, no_cfunc_wrapper=True)
    try:
        yield
    finally:
        del jit_registry[CPU]
        jit_registry[CPU] = usual


@contextmanager
def _replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    usual = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, usual)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Compiling makes millions of objects that stay alive, and each collection visits them all."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()
