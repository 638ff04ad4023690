"""Compiling ahead of need, in a process of its own that fills the cache on disk.

It starts before the server has imported its libraries, and so on a core that would be idle. Should
it fail, each job compiles what it needs, as it does any model that is typed.
"""

import os
import subprocess
import sys
import threading
from functools import cache

# While this is set, a job that is about to compile waits, since the code is being made for it.
awaited = threading.Event()


@cache
def compile_ahead() -> subprocess.Popen[bytes]:
    """It ends with this process, however that ends, since its input is then closed."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "ecoleeway.precompiling"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    awaited.set()
    threading.Thread(target=_follow, args=[process], daemon=True).start()
    return process


def _follow(process: subprocess.Popen[bytes]) -> None:
    assert process.stdout is not None
    process.stdout.readline()
    awaited.clear()
    process.wait()
