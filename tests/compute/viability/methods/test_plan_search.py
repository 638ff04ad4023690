"""The plan search's shortcuts, against the same search without them."""

import numpy as np
import pytest

import ecoleeway
from benchmarks import plain_search
from ecoleeway.compute.viability.methods import plan_search
from tests.compute.viability.oracles import UNEQUAL

SLICE = {"axes": ["target", "bycatch_1", "bycatch_2"], "points": 17, "settings": UNEQUAL}


def breaks_after():
    return ecoleeway.kernel("fishery", device="cpu", **SLICE).to_xarray().breaks_after.values


@pytest.mark.slow
def test_lanes_and_skipped_trials_find_what_a_plain_search_does():
    found = breaks_after()
    assert 0 < np.isnan(found).sum() < found.size
    np.testing.assert_array_equal(found, plain_search.prepare(**SLICE)().reshape(found.shape))


@pytest.mark.slow
def test_a_search_in_float32_finds_the_same(monkeypatch):
    exact = breaks_after()
    monkeypatch.setattr(plan_search, "_FLOAT32_DEVICES", {"cpu"})
    rough = breaks_after()
    assert (np.nan_to_num(rough, nan=-1) != np.nan_to_num(exact, nan=-1)).mean() < 2e-3
    assert abs(np.isnan(rough).sum() - np.isnan(exact).sum()) <= 1
