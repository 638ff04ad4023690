"""The plan search's shortcuts, against the same search without them."""

import numpy as np
import pytest

import ecoleeway
from benchmarks import plain_search
from ecoleeway.compute.viability.methods import plan_search
from tests.compute.viability.models import RUGGED
from tests.compute.viability.oracles import UNEQUAL

SLICE = {"axes": ["target", "bycatch_1", "bycatch_2"], "points": 17, "settings": UNEQUAL}


def breaks_after(scenario="fishery", asked=SLICE):
    return ecoleeway.kernel(scenario, device="cpu", **asked).to_xarray().breaks_after.values


@pytest.mark.slow
def test_lanes_and_skipped_trials_find_what_a_plain_search_does():
    found = breaks_after()
    assert 0 < np.isnan(found).sum() < found.size
    np.testing.assert_array_equal(found, plain_search.prepare(**SLICE)().reshape(found.shape))


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", [("fishery", SLICE), (RUGGED, {"method": "witness", "samples": 4096})]
)
def test_a_search_in_float32_finds_the_same(monkeypatch, case):
    exact = breaks_after(*case)
    monkeypatch.setattr(plan_search, "_FLOAT32_DEVICES", {"cpu"})
    monkeypatch.delattr(plan_search, "_search_exactly")
    rough = breaks_after(*case)
    assert 0 < np.isnan(exact).sum() < exact.size
    assert (np.nan_to_num(rough, nan=-1) != np.nan_to_num(exact, nan=-1)).mean() < 2e-3
    assert abs(np.isnan(rough).sum() - np.isnan(exact).sum()) <= 1


@pytest.mark.slow
def test_a_plan_that_lasts_only_in_float32_is_no_proof(monkeypatch):
    monkeypatch.setattr(plan_search, "_FLOAT32_DEVICES", {"cpu"})
    monkeypatch.delattr(plan_search, "_search_exactly")
    leaking = RUGGED | {"states": {"x": {"min": 1, "max": 2, "next": "x - 0.05 - 1e-8 + u"}}}
    near_the_edge = {"method": "witness", "axes": {"x": (1 + 5e-9, 1 + 20.5e-8)}, "points": 21}
    expected = [*range(1, 13), *[np.nan] * 9]
    np.testing.assert_array_equal(breaks_after(leaking, near_the_edge), expected)
