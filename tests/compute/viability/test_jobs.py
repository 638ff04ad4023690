import re

import pytest
from numba.core import event

import ecoleeway
from ecoleeway.compute.runtime import memory


@pytest.mark.parametrize("method", ["nearest", "margin", "witness"])
def test_progress_rises_and_cancelling_stops_the_work(method):
    reports = []

    def follow(fraction, stage):
        reports.append(fraction)
        if fraction > 0.2:
            progress.cancel()

    progress = ecoleeway.Progress(follow)
    with pytest.raises(ecoleeway.Cancelled):
        asked = {"method": method, "points": 60, "samples": 10**6, "device": "cpu"}
        ecoleeway.kernel("fishery", progress=progress, **asked)
    assert reports == sorted(reports) and 0.2 < reports[-1] < 1


@pytest.mark.parametrize(
    "options",
    [
        {"method": "nearest", "points": 10**6},
        {"method": "margin", "points": 10**9},
        {"method": "witness", "samples": 10**15},
        {"method": "witness", "points": 10**5, "axes": ["target", "effort"]},
    ],
)
def test_too_large_a_job_is_refused_naming_a_size_that_fits(options, monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda device: 20e6)
    monkeypatch.setattr(memory, "ALWAYS_FITS", 0)
    size = "samples" if "samples" in options else "points"

    def solve(count):
        return ecoleeway.kernel("fishery", horizon=2, **options | {size: count})

    with pytest.raises(ecoleeway.InputError, match="GB of memory") as error:
        solve(options[size])
    fits = int(re.search(r"at most (\d+)", str(error.value))[1])
    assert solve(fits).viable_states > 0
    with pytest.raises(ecoleeway.InputError):
        solve(fits + 1)


@pytest.mark.parametrize("method", ["nearest", "margin", "witness"])
def test_changing_a_setting_never_compiles(method):
    ecoleeway.kernel("fishery", method=method, points=8, samples=64)
    settings = {"bycatch_ratio": 0, "safe_fraction": 0.3, "max_effort_change": 1, "fixed_cost": 0}
    with event.install_recorder("numba:compile") as recorder:
        ecoleeway.kernel(
            "fishery", method=method, points=11, samples=99, horizon=7, settings=settings
        )
    assert recorder.buffer == []


def test_the_seed_decides_the_samples():
    def draw(seed):
        return ecoleeway.kernel("fishery", method="witness", samples=500, seed=seed).to_xarray()

    assert draw(1).equals(draw(1)) and not draw(1).equals(draw(2))
    assert draw(1).sizes == {"sample": 500}
