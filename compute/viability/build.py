"""Writes each model's kernels to the cache as a package, and imports it.

The package is named by a hash of all its text. Numba's own cache notices only edits to a
function's own file, so this is what makes it safe to keep compiled code across restarts.
"""

import hashlib
import importlib
import importlib.util
import os
import sys
import tempfile
import threading
from functools import cache
from importlib.resources import files
from pathlib import Path
from types import ModuleType
from typing import Any

from numba.misc.appdirs import user_cache_dir

from ecoleeway.compute.viability.codegen import render
from ecoleeway.models.files import replacing

# Each per-state function that gets a loop: its file, and whether it runs over a grid's points.
LOOPS = {
    "mark_outside": ("nearest", True),
    "sweep_nearest": ("nearest", True),
    "sweep_values": ("values", True),
    "fill": ("values", False),
    "retry_rejected": ("values", True),
    "judge_state": ("values", False),
    "choose_action": ("values", False),
    "begin_search": ("plans", False),
    "search_plans": ("plans", False),
    "judge_plan": ("plans", False),
    "count_survivals": ("plans", False),
    "steer_by_plan": ("plans", False),
}
_importing = threading.Lock()


def load_loops(layout: dict[str, Any], gpu: bool) -> ModuleType:
    """The module of `LOOPS` for one model and target. Each compiles when first called."""
    model_source = render("model.py", gpu=gpu, **layout)
    with _importing:
        return _import_package(model_source, gpu)


@cache
def _import_package(model_source: str, gpu: bool) -> ModuleType:
    sources = {
        entry.name: entry.read_text("utf-8")
        for entry in files("ecoleeway.compute.viability.kernels").iterdir()
        if entry.name.endswith(".py")
    }
    sources |= {"model.py": model_source, "loops.py": render("loops.py", gpu=gpu, loops=LOOPS)}
    name = "ecoleeway_" + hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:20]
    folder = _cache_folder() / name
    folder.mkdir(exist_ok=True)
    for file_name, text in sources.items():
        path = folder / file_name
        if not path.is_file() or path.read_bytes() != text.encode():
            with replacing(path) as draft:
                draft.write_bytes(text.encode())

    spec = importlib.util.spec_from_file_location(name, folder / "__init__.py")
    assert spec is not None
    sys.modules[name] = importlib.util.module_from_spec(spec)
    return importlib.import_module(f"{name}.loops")


@cache
def _cache_folder() -> Path:
    folder = Path(os.environ.get("ECOLEEWAY_CACHE_DIR") or user_cache_dir("ecoleeway", False))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:  # With nowhere to keep it, code is compiled afresh in each process.
        return Path(tempfile.mkdtemp(prefix="ecoleeway-"))
    return folder
