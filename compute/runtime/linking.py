"""Compiles functions that only other compiled functions call, for linking alone.

Numba optimises every function and makes machine code of it, with all that it calls. Up a chain of
calls that repeats the same work, for code that is never run: about half of all compiling. This
rests on methods that Numba keeps private. Should they go, only the saving does, and a test says so.
"""

from typing import Any

from numba import njit
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _NoEngine:
    """The code generator, less its writing into machine code that was never made."""

    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)

    def set_env(self, *_: Any) -> None:
        pass


class _ToBeLinked(JITCodeLibrary):
    @property
    def codegen(self) -> Any:
        return _NoEngine(self._codegen)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class _ForLinking(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _ToBeLinked(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def linked_only(**options: Any) -> Any:
    """As `njit`, for a function that Python cannot call."""
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return njit(pipeline_class=_ForLinking, **options)
