import json
import os
import subprocess
import sys

import pytest

from tests.conftest import ROOT


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's caps on a process")
def test_input_past_each_limit_is_refused_within_caps_on_memory_and_time(tmp_path):
    env = os.environ | {"PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1"}
    finished = subprocess.run(
        [sys.executable, "-m", "tests.release.capped"],
        cwd=tmp_path, env=env, capture_output=True, text=True, check=False,
    )  # fmt: skip
    assert finished.returncode == 0, finished.stderr
    refusals = json.loads(finished.stdout)
    assert refusals and not {key: said for key, said in refusals.items() if key not in said}
