"""What we use of libraries that they do not promise. A release that drops one must fail here."""

import inspect
from importlib.util import find_spec
from operator import attrgetter
from pkgutil import resolve_name
from types import SimpleNamespace

import numba
import pytest

# Each is overridden or called.
HOOKS = [
    "panel.custom:JSComponent._handle_msg",
    "panel.custom:JSComponent._send_msg",
    "panel.custom:JSComponent._esm",
    "panel.custom:JSComponent._stylesheets",
    "panel.custom:JSComponent._debounce",
    "panel.models.plotly:PLOTLY_VERSION",
    "panel.pane:HTML._transform_object",
    "panel.pane:Plotly._get_model",
    "panel.pane.vtk.vtk:AbstractVTK.priority",
    "panel.custom:JSComponent._data_model__initialized",
    "panel.models.esm:ReactiveESM._defs",
    "panel.io.server:RootHandler.redirect",
    "panel.io.state:set_curdoc",
    "panel.util:edit_readonly",
    "distributed:Worker.get_current_task",
    "numba.core.cpu:CPUTargetOptions._nrt",
    "numba.misc.appdirs:user_cache_dir",
    "numba.cuda.cudadrv.driver:host_to_device",
]


@pytest.mark.parametrize("hook", HOOKS)
def test_it_is_still_there(hook):
    assert resolve_name(hook) is not None


def double(x):
    return 2 * x


@pytest.mark.parametrize("target", ["cpu", "cuda"])
def test_numbas_cache_still_has_what_ours_replaces(target):
    if target == "cuda" and not find_spec("numba_cuda"):
        pytest.skip("needs the cuda extra")
    dispatcher = (numba.njit if target == "cpu" else resolve_name("numba.cuda:jit"))(double)
    dispatcher.enable_caching()
    keeper = dispatcher._cache
    assert all(attrgetter("_cache_file._dump", "_impl.locator.ensure_cache_path")(keeper))
    own = "".join(inspect.getsource(kind) for kind in type(keeper).__mro__[:-1])
    for call in ("_cache_file.load(key)", "_cache_file.save(key, data)"):
        assert call in own
    assert "with self._guard_against_spurious_io_errors():" in own


def test_a_tuple_can_still_state_its_own_type_to_cuda():
    pytest.importorskip("numba_cuda")
    from ecoleeway.compute.runtime import gpu

    kernel = gpu.cuda.jit(double)
    typed = gpu.typed_once(kernel, (1, 2.0))
    assert kernel.typeof_pyval(typed) == kernel.typeof_pyval((1, 2.0))
    typed._numba_type_ = "its own word"
    assert kernel.typeof_pyval(typed) == "its own word"


def test_a_page_loads_while_the_worker_is_halfway_through_an_import(monkeypatch):
    from panel.io import reload

    import ecoleeway.dashboard.shell  # noqa: F401

    class Vanishing(list):
        def __getitem__(self, name):
            raise KeyError(name)

    monkeypatch.setattr(reload, "sys", SimpleNamespace(modules=Vanishing()))
    with reload.record_modules():
        reload.sys.modules.append("scipy.stats")
    assert "scipy.stats" not in reload._modules


def test_numba_still_has_what_linking_alone_rests_on():
    from numba import njit
    from numba.core.codegen import JITCodeLibrary

    from ecoleeway.compute.runtime import linking

    overridden = [name for name in vars(linking._ToBeLinked) if not name.startswith("__")]
    assert all(hasattr(JITCodeLibrary, name) for name in overridden)
    inner = linking.linked_only()(lambda x: 2 * x)
    assert njit(lambda x: inner(x) + 1)(3) == 7
    assert isinstance(next(iter(inner.overloads.values())).library, linking._ToBeLinked)
