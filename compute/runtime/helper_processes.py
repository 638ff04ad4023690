"""Another Python process, for work that holds the GIL.

Unlike those of `multiprocessing`, it neither forks nor runs the user's script again.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

_PROGRAM = """
import sys
sys.path[:] = sys.argv[1:]
import os, pickle
answers = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
work = pickle.load(sys.stdin.buffer)()
while True:
    pickle.dump(work(*pickle.load(sys.stdin.buffer)), answers)
    answers.flush()
"""
_ONE_CORE = dict.fromkeys(("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


class Helper:
    """It says nothing, and ends when its work fails or this process ends."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", _PROGRAM, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ONE_CORE,
        )
        self._questions: Any = self._process.stdin
        self._answers: Any = self._process.stdout

    def begin(self, prepare: Callable[[], object]) -> None:
        """Have it call `prepare`, which returns the function that answers `ask`."""
        self._send(prepare)

    def ask(self, *arguments: Any) -> Any:
        """Wait for the answer, which is None if the helper has ended."""
        self._send(arguments)
        with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            return pickle.load(self._answers)
        return None

    def end(self) -> None:
        """Any thread may call this."""
        self._process.kill()
        self._process.wait()
        for pipe in (self._questions, self._answers):
            with suppress(OSError):
                pipe.close()

    def _send(self, message: Any) -> None:
        with suppress(OSError, ValueError):
            pickle.dump(message, self._questions)
            self._questions.flush()


def start_helpers(count: int) -> list[Helper]:
    """As many as the system allows."""
    helpers: list[Helper] = []
    with suppress(OSError):
        while len(helpers) < count:
            helpers.append(Helper())
    return helpers
