"""The compile cache never runs code from before an edit."""

import subprocess
import sys

import pytest

from tests.conftest import ROOT

PROGRAM = """
from ecoleeway.compute.runtime.compiling import compiled
{statement}

@compiled
def answer():
    return {call}()
"""
INNER = """
from ecoleeway.compute.runtime.compiling import shared
from .constants import NUMBER

@shared
def inner():
    return NUMBER
"""


@pytest.mark.parametrize(
    ("statement", "call"),
    [
        ("from ecoleeway_toy.rooms.deep import inner as module", "module.inner"),
        ("from .rooms.deep.inner import (\n    inner,\n)", "inner"),
    ],
)
def test_an_edit_in_a_nested_package_is_noticed(statement, call, tmp_path, monkeypatch):
    (deep := tmp_path / "ecoleeway_toy/rooms/deep").mkdir(parents=True)
    for folder in (deep, *deep.parents[:2]):
        (folder / "__init__.py").touch()
    (deep / "inner.py").write_text(INNER)
    (deep.parents[1] / "outer.py").write_text(PROGRAM.format(statement=statement, call=call))
    monkeypatch.setenv("ECOLEEWAY_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    ask = "from ecoleeway_toy.outer import answer; print(answer(), len(answer.stats.cache_hits))"
    for number, loaded in ((1, 0), (2, 0), (1, 1)):
        (deep / "constants.py").write_text(f"NUMBER = {number}")
        printed = subprocess.check_output([sys.executable, "-Bc", ask], cwd=tmp_path, text=True)
        assert printed.split() == [str(number), str(loaded)]
    assert not list(tmp_path.rglob("*.nb[ci]")), "nothing is kept beside the source"
