"""Compiles functions that only other compiled functions call, for linking alone.

Numba optimises every function and makes machine code of it, with all that it calls. Up a chain of
calls that repeats the same work, for code that is never run: about half of all compiling. This
rests on methods that Numba keeps private. Should they go, only the saving does, and a test says so.
"""

from typing import Any

from numba import njit
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typed_passes import NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes

# These serve inner functions, comprehensions and arithmetic on whole arrays.
_NEEDLESS = InlineClosureLikes, NopythonRewrites


class _NoEngine:
    """The code generator, less its writing into machine code that was never made."""

    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)

    def set_env(self, *_: Any) -> None:
        pass


class _ToBeLinked(JITCodeLibrary):
    """It holds only its own code, until a function that will run asks for it."""

    @property
    def codegen(self) -> Any:
        return _NoEngine(self._codegen)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        whole = _own_module(self).clone()
        for library in _called_by(self):
            whole.link_in(_own_module(library), preserve=True)
        return whole


def _own_module(library: Any) -> Any:
    return JITCodeLibrary._get_module_for_linking(library)


def _called_by(library: Any) -> list[Any]:
    """At any depth. Each comes after all its callers, or linking would drop it as unused."""
    order: list[Any] = []

    def visit(caller: Any) -> None:
        for callee in caller._linking_libraries if isinstance(caller, _ToBeLinked) else ():
            if callee not in order:
                visit(callee)
                order.append(callee)

    visit(library)
    return order[::-1]


class _ForLinking(Compiler):
    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [one for one in pipeline.passes if one[0] not in _NEEDLESS]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _ToBeLinked(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def linked_only(**options: Any) -> Any:
    """As `njit`, for a function that Python cannot call, and that has no function within it."""
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return njit(pipeline_class=_ForLinking, **options)
