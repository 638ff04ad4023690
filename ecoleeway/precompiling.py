"""Does each page's first work, so that its compiled code is on disk by the time it is wanted.

`compute.runtime.sharing.ahead` runs this beside the server. It prints a line once the fishery's
first picture needs nothing more, and it ends when its input does.
"""

import gc
import hashlib
import os
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

import numba
import psutil

import ecoleeway
from ecoleeway.compute.runtime.compiling import cache_folder

_LOWEST_PRIORITY = psutil.IDLE_PRIORITY_CLASS if sys.platform == "win32" else 19
_PAGES = "road", "stock", "model", "fishery"  # The longest to compile comes first.


def solve_the_fishery() -> None:
    """Without the page, whose libraries would take as long to import as this does to compile."""
    ecoleeway.kernel("fishery", points=8)


def _open_page(key: str) -> None:
    from ecoleeway.compute.runtime.job_queue import JOBS, Urgency
    from ecoleeway.dashboard.workshop.tools import TOOLS

    page = TOOLS[key].page_class()
    JOBS.submit(lambda _: None, Urgency.SEARCH).future.result()  # It runs after all the page's.
    page.close()


def _edition() -> str:
    """It changes with any code that might be compiled."""
    folders = (import_module(f"ecoleeway.{name}").__path__[0] for name in ("compute", "models"))
    sources = sorted(path for folder in folders for path in Path(folder).rglob("*.py*"))
    digest = hashlib.sha256(f"{sys.version} {numba.__version__}".encode())
    for source in sources:
        if source.suffix != ".pyc":
            digest.update(source.read_bytes())
    return digest.hexdigest()[:24]


def _once(mark: Path, rehearse: Callable[[], None]) -> None:
    if not mark.exists():
        rehearse()
        mark.touch()


def _end_with_the_input() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)


def main() -> None:
    gc.set_threshold(50_000)
    threading.Thread(target=_end_with_the_input, daemon=True).start()
    # Among the compiled code, so that whoever clears that clears these too.
    folder = cache_folder() / "compiled" / f"rehearsed-{_edition()}"
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.tempdir = str(folder)  # A sudden end leaves nothing elsewhere.
    _once(folder / "first", solve_the_fishery)
    print("ready", flush=True)
    psutil.Process().nice(_LOWEST_PRIORITY)
    for key in _PAGES:
        _once(folder / key, partial(_open_page, key))


if __name__ == "__main__":
    main()
