"""The process that compiles ahead of the server."""

import subprocess
import sys
import time

import pytest

from ecoleeway import precompiling
from ecoleeway.compute.runtime.sharing import ahead
from ecoleeway.dashboard.workshop.tools import TOOLS
from tests.conftest import ROOT

FIRST_PICTURE = """
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.viability.question import Question
from ecoleeway.dashboard.viability.tabs import SafeSpaceTab
from ecoleeway.models.viability.scenario import load_scenario
from numba.core import event
question = Question.about(load_scenario("fishery"))
with event.install_recorder("numba:compile") as compiled:
    SafeSpaceTab.pictures(question, question, Progress())
print(sorted({one.data["dispatcher"].__name__ for _, one in compiled.buffer}))
"""
LIGHT_START = """
import sys
import ecoleeway.dashboard.shell
print(sorted({"holoviews", "matplotlib", "numba", "pandas", "scipy"} & {*sys.modules}))
"""


def output_of(script):
    run = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout.strip()


def test_every_page_is_rehearsed():
    assert sorted(precompiling._PAGES) == sorted(TOOLS)


@pytest.mark.slow
def test_the_start_page_waits_for_no_library_of_charts_or_solvers():
    assert output_of(LIGHT_START) == "[]"


@pytest.mark.slow
@pytest.mark.parametrize("can_be_kept", [True, False])
def test_it_leaves_the_first_picture_nothing_to_compile_or_else_gives_up(
    tmp_path, monkeypatch, can_be_kept
):
    (tmp_path / "a file").touch()
    cache = tmp_path / ("cache" if can_be_kept else "a file")
    monkeypatch.setenv("ECOLEEWAY_CACHE_DIR", str(cache))
    with ahead.compile_ahead.__wrapped__() as process:
        while ahead.awaited.is_set():
            time.sleep(0.1)
        process.stdin.close()
        assert (process.wait(120) == 0) == can_be_kept
    if can_be_kept:
        assert output_of(FIRST_PICTURE) == "[]"
