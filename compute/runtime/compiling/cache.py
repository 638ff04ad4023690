"""The one cache that keeps machine code on disk.

Numba's own ``cache=True`` misses edits to a called function in another file, raises on a short
file or a full disk, and runs whatever a file holds. Here an entry is named by all the source that
its function may call, and one that is damaged is compiled anew.
"""

import ast
import hashlib
import os
import pickle
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, NamedTuple

import numba
from numba.misc.appdirs import user_cache_dir


def cache_folder() -> Path:
    return Path(os.environ.get("ECOLEEWAY_CACHE_DIR") or user_cache_dir("ecoleeway", False))


def kept_on_disk(dispatcher: Any, calling: Any = None) -> Any:
    """`calling` is a function that the compiled one has in its closure, and does not import."""
    try:
        dispatcher.enable_caching()
    except (RuntimeError, AttributeError):  # The second is the CUDA simulator's.
        return dispatcher
    function, keeper = dispatcher.py_func, dispatcher._cache
    sources = [fingerprint(one.__module__) for one in (function, calling) if one]
    keeper._cache_file = _Entries(function.__name__, sources, keeper._cache_file._dump)
    keeper._impl.locator.ensure_cache_path = lambda: None
    # A missing or damaged entry fails in many ways, and so does a disk.
    keeper._guard_against_spurious_io_errors = lambda: suppress(Exception)
    return dispatcher


class _Entries(NamedTuple):
    """One function's compiled forms, a file each. zlib's checksum finds damage."""

    name: str
    sources: list[str]
    dump: Callable[[Any], bytes]

    def _path(self, key: Any) -> Path:
        facts = repr((key, self.sources, sys.version, numba.__version__)).encode()
        return cache_folder() / "compiled" / f"{self.name}-{hashlib.sha256(facts).hexdigest()[:24]}"

    def load(self, key: Any) -> Any:
        stored_key, code = pickle.loads(zlib.decompress(self._path(key).read_bytes()))
        return code if stored_key == key else None

    def save(self, key: Any, code: Any) -> None:
        write_whole(self._path(key), zlib.compress(self.dump((key, code)), level=1))


def write_whole(path: Path, content: bytes) -> None:
    """Another process sees all of the file, or none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        (draft := Path(folder) / "draft").write_bytes(content)
        draft.replace(path)


@cache
def fingerprint(module: str) -> str:
    """A digest of a module's source and that of our modules which it imports, at any depth."""
    found = [module]
    for name in found:
        found += sorted(_imported_by(name) - {*found})
    return hashlib.sha256(repr([(name, _source(name)) for name in found]).encode()).hexdigest()


@cache
def _source(module: str) -> str:
    return Path(str(sys.modules[module].__file__)).read_text("utf-8")


@cache
def _imported_by(module: str) -> set[str]:
    """Compiled code sees only globals, so imports within functions do not count."""

    def names(node: ast.AST) -> Iterator[str]:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            relative = "." * node.level + (node.module or "")
            parent = resolve_name(relative, sys.modules[module].__package__)
            yield from (parent, *(f"{parent}.{alias.name}" for alias in node.names))

    imported = {name for node in ast.parse(_source(module)).body for name in names(node)}
    return {name for name in imported if name.startswith("ecoleeway") and name in sys.modules}
