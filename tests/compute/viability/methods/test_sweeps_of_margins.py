"""The shortcuts of `margin`'s sweeps change no answer."""

import numpy as np
import pytest

import ecoleeway
from ecoleeway.compute.viability.methods import outlook
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.compute.viability.methods.solver import open_solver
from ecoleeway.models.viability.scenario import load_scenario


def drifting(loss):
    return {
        "format": 1,
        "kind": "viability",
        "time": "discrete",
        "parameters": {"loss": loss},
        "states": {"x": {"min": 0, "max": 1, "next": "x - loss + u"}},
        "controls": {"u": {"min": "-loss", "max": 0}},
    }


def kernel_and_sweeps(scenario, **options):
    stages = set()
    progress = ecoleeway.Progress(lambda _, stage: stages.add(stage))
    kernel = ecoleeway.kernel(scenario, device="cpu", samples=256, progress=progress, **options)
    return kernel, sum(stage.startswith("Sweep") for stage in stages)


@pytest.mark.parametrize("bytes_of_layers", [0, 2**25])
def test_stopping_at_the_fixed_point_changes_nothing(monkeypatch, bytes_of_layers):
    monkeypatch.setattr(outlook, "_BYTES_IF_GENTLE", bytes_of_layers)
    asked = {"points": 8, "horizon": 1000, "settings": {"max_effort_change": 0.1}}
    early, sweeps = kernel_and_sweeps("fishery", **asked)
    monkeypatch.setattr(outlook, "_has_settled", lambda *_: False)
    late, all_sweeps = kernel_and_sweeps("fishery", **asked)
    assert sweeps <= 500 and all_sweeps == 1000
    assert early.viable_share == late.viable_share > 0
    np.testing.assert_array_equal(early.to_xarray().breaks_after, late.to_xarray().breaks_after)


@pytest.mark.slow
def test_a_slow_drift_is_not_taken_for_a_fixed_point():
    kernel, _ = kernel_and_sweeps(drifting(5e-5), points=21, horizon=2100)
    viable = kernel.to_xarray().viable
    np.testing.assert_array_equal(viable, viable.x >= 0.105)


@pytest.mark.slow
@pytest.mark.parametrize(("scenario", "points"), [("fishery", 12), ("population", 41)])
def test_stored_successors_give_the_very_same_margins(monkeypatch, scenario, points):
    def margins():
        options = Options("margin", points, device="cpu")
        return open_solver(load_scenario(scenario), options, ecoleeway.Progress()).outlook.last

    stored = margins()
    monkeypatch.setattr(outlook, "_BYTES_OF_SUCCESSORS", 0)
    assert stored.min() < 0 < stored.max()
    np.testing.assert_array_equal(stored, margins())


def test_the_default_fishery_stores_its_successors(monkeypatch):
    tables, store = [], outlook._stored_successors
    monkeypatch.setattr(
        outlook, "_stored_successors", lambda *given: tables.append(store(*given)) or tables[-1]
    )
    ecoleeway.kernel("fishery", device="cpu")
    assert tables[0] is not None
