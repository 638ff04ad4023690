"""Writes each model's kernels to the cache as a package, named by its text, and imports it."""

import hashlib
import importlib
import importlib.util
import sys
import tempfile
import threading
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from ecoleeway.compute.runtime.compiling import cache_folder, write_whole
from ecoleeway.compute.viability.codes import STATES_PER_THREAD
from ecoleeway.compute.viability.jit.codegen import render
from ecoleeway.compute.viability.jit.narrowing import in_float32


class Loop(NamedTuple):
    """A per-state function that gets a loop, by the file that is its `home`.

    It runs only on states that its `guard` function passes. With `rows`, it is also given each grid
    point's coordinates. `on_cpu` names a file that has the CPU's own version of the loop.
    A CUDA thread is dealt up to `per_thread` states: fewer where their work is uneven. A guarded
    loop is held to a number of `registers`, since more warps gain more than a few spills cost.
    """

    home: str
    guard: str = ""
    rows: bool = False
    on_cpu: str = ""
    per_thread: int = STATES_PER_THREAD
    registers: int = 64


_ROUGH = "rough_search"
LOOPS = {
    "mark_outside": Loop("rounding", rows=True),
    "sweep_nearest": Loop("rounding", guard="awaits_sweep", on_cpu="cpu_sweeps"),
    "count_viable": Loop("rounding", per_thread=1),
    "fill": Loop("values"),
    "sweep_values": Loop("values", guard="awaits_update", on_cpu="cpu_sweeps", registers=48),
    "store_successors": Loop("successors", on_cpu="cpu_sweeps", per_thread=1),
    "sweep_stored": Loop("successors", per_thread=2),
    "erode": Loop("retries", rows=True),
    "look_up": Loop("retries"),
    "retry_state": Loop("retries", guard="awaits_retry", on_cpu="cpu_retries", registers=80),
    "choose_action": Loop("values"),
    "begin_search": Loop("plans"),
    "search_plans": Loop("plans", guard="awaits_search", on_cpu="cpu_search", per_thread=2),
    "begin_roughly": Loop(_ROUGH),
    "search_roughly": Loop(_ROUGH, guard="awaits_rough_search", per_thread=2),
    "confirm_plan": Loop(_ROUGH, per_thread=1),
    "judge_plan": Loop("plans"),
    "steer_by_plan": Loop("plans"),
    "simulate_table": Loop("simulation", on_cpu="cpu_simulation", per_thread=1),
    "simulate_plans": Loop("simulation", per_thread=1),
    "choose_by_table": Loop("simulation"),
    "steer_levels": Loop("simulation"),
    "improve_plan": Loop("refining", per_thread=1),
    "trace_levels": Loop("refining"),
}
_importing = threading.Lock()
_loaded: dict[tuple[str, bool], ModuleType] = {}


def load_loops(layout: dict[str, Any], gpu: bool) -> ModuleType:
    """The module of `LOOPS` for one model and target. Each compiles when first called."""
    with _importing:
        key = repr(layout), gpu
        if key not in _loaded:
            _loaded[key] = _import_package(render("model.py", gpu=gpu, **layout), gpu)
        return _loaded[key]


@cache
def loop_named(loops: ModuleType, name: str) -> Any:
    return getattr(importlib.import_module(f".{_module_of(LOOPS[name])}", loops.__package__), name)


def _module_of(spec: Loop) -> str:
    """The loops in float32 are imported only if they are used."""
    return "rough_loops" if spec.home == _ROUGH else "loops"


def _import_package(model_source: str, gpu: bool) -> ModuleType:
    sources = {
        entry.name: entry.read_text("utf-8")
        for entry in files("ecoleeway.compute.viability.jit.per_state").iterdir()
        if entry.name.endswith(".py")
    }
    sources["model.py"] = model_source
    sources |= {f"{name}32.py": in_float32(sources[f"{name}.py"]) for name in ("model", "plans")}
    for module in ("loops", "rough_loops"):
        loops = {name: spec for name, spec in LOOPS.items() if _module_of(spec) == module}
        homes = {spec.home for spec in loops.values()}
        homes |= {spec.on_cpu for spec in loops.values() if spec.on_cpu and not gpu}
        sources[f"{module}.py"] = render("loops.py", gpu=gpu, loops=loops, homes=sorted(homes))
    return import_generated(sources, "loops")


def import_generated(sources: dict[str, str], module: str) -> ModuleType:
    """One module of the package that has these files."""
    sources = {"__init__.py": ""} | sources
    name = "ecoleeway_" + hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:20]
    try:
        _write_package(folder := cache_folder() / name, sources)
    except OSError:  # With nowhere to keep it, each process compiles afresh.
        _write_package(folder := Path(_scratch().name) / name, sources)

    spec = importlib.util.spec_from_file_location(name, folder / "__init__.py")
    assert spec is not None
    sys.modules[name] = importlib.util.module_from_spec(spec)
    return importlib.import_module(f"{name}.{module}")


def _write_package(folder: Path, sources: dict[str, str]) -> None:
    for file_name, text in sources.items():
        path = folder / file_name
        if not path.is_file() or path.read_bytes() != text.encode():
            write_whole(path, text.encode())
    for bytecode in folder.glob("__pycache__/*.pyc"):  # Python would not notice damage in these.
        with suppress(OSError):
            bytecode.unlink()


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="ecoleeway-")
