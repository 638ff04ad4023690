"""Runs a program on this checkout or another, in a new process with caches of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

RELEASE = "e25f0fd"
ROOT = Path(__file__).parent.parent


class Run(NamedTuple):
    printed: str
    seconds: float
    core_seconds: float


class Checkout(NamedTuple):
    source: Path
    scratch: Path

    def run(self, program: str) -> Run:
        cache = str(self.scratch / "compiled")
        env = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(self.source), os.environ.get("PYTHONPATH", "")]),
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(self.scratch / "bytecode"),
            **dict.fromkeys(("ECOLEEWAY_CACHE_DIR", "NUMBA_CACHE_DIR", "CUDA_CACHE_PATH"), cache),
        }
        start, before = time.perf_counter(), os.times().children_user
        command = [sys.executable, "-c", program]
        printed = subprocess.check_output(command, cwd=self.source, env=env, text=True)
        return Run(printed.strip(), time.perf_counter() - start, os.times().children_user - before)


@contextmanager
def checked_out(commit_or_folder: str | Path) -> Iterator[Checkout]:
    with tempfile.TemporaryDirectory() as name:
        scratch, source = Path(name), Path(commit_or_folder).resolve()
        if not source.is_dir():
            source, archive = scratch / "source", scratch / "source.tar"
            subprocess.check_call(["git", "archive", "-o", archive, commit_or_folder], cwd=ROOT)
            shutil.unpack_archive(archive, source)
        yield Checkout(source, scratch)
