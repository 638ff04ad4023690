"""Our shortcuts through Numba's compiler save work, and change no answer."""

import gc

import numba
import numpy as np
import pytest
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.target_extension import CPU, jit_registry
from numba.core.types.functions import BaseFunction
from numba.core.typing.context import BaseContext

from ecoleeway.compute.runtime.compiling import pipeline, shared


def lean(function, **options):
    return numba.njit(pipeline_class=pipeline.LeanCompiler, **options)(function)


@shared
def ratio(a, b):
    return a / b


@shared
def twice_the_ratio(a, b):
    return 2 * ratio(a, b)


def test_a_callee_is_compiled_once_and_never_to_machine_code():
    with event.install_recorder("numba:compile") as recorder:
        assert lean(lambda a: ratio(a, a) + twice_the_ratio(a, a))(np.float32(3)) == 3
    compiled = [one.data["dispatcher"] for _, one in recorder.buffer if one.is_start]
    (callee,) = (one for one in compiled if one.py_func is ratio)
    (result,) = callee.overloads.values()
    assert result.library.get_pointer_to_function(result.fndesc.llvm_func_name) == 0


def test_a_callee_takes_each_callers_options_in_any_order():
    for model in ("numpy", "python", "numpy"):
        divide = lean(lambda a: twice_the_ratio(a, 0.0), error_model=model)
        if model == "numpy":
            assert divide(1.0) == np.inf
        else:
            with pytest.raises(ZeroDivisionError):
                divide(1.0)


def test_numba_is_left_as_it_was_even_by_a_failure():
    def state():
        hooks = jit_registry[CPU], BaseFunction.get_call_type, BaseContext.resolve_value_type
        return *hooks, gc.isenabled()

    before = state()
    with pytest.raises(numba.TypingError):
        lean(lambda a: ratio(a, None))(1.0)
    assert state() == before
    assert numba.njit(lambda a: twice_the_ratio(a, 4.0))(1.0) == 0.5


def test_numba_still_has_what_the_shortcuts_replace():
    assert hasattr(JITCodeLibrary, "_optimize_functions")
    function = lean(lambda a: a + 1)
    assert function(1) == 2
    assert "optnone" in function.inspect_llvm(function.signatures[0]), "the wrapper was found"
