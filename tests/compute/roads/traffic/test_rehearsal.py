import gc

from numba.core.dispatcher import Dispatcher

from ecoleeway import road_value
from ecoleeway.compute.roads.traffic.rehearsal import rehearsals


def compiled_forms():
    dispatchers = (one for one in gc.get_objects() if issubclass(type(one), Dispatcher))
    ours = (one for one in dispatchers if one.py_func.__module__.startswith("ecoleeway"))
    return {(one.py_func, signature) for one in ours for signature in one.signatures}


def test_rehearsals_compile_nothing_that_a_valuation_does_not_need():
    road_value("koala", settings={"years": 2, "paths": 96}, device="cpu")
    needed = compiled_forms()
    for job in rehearsals("cpu", 1, 3):
        job()
    assert compiled_forms() <= needed
