import numpy as np
import pytest

import ecoleeway
from ecoleeway.compute.viability.methods import nearest
from tests.compute.viability.oracles import Fishery, stored_successor_kernel


def rounded(scenario, points, horizon="forever", **settings):
    return ecoleeway.kernel(
        scenario, method="nearest", points=points, horizon=horizon, settings=settings, device="cpu"
    )


@pytest.mark.parametrize("seed", range(12))
def test_equals_stored_successors_on_random_fisheries(seed):
    rng = np.random.default_rng(seed)
    species, points, horizon = 1 + seed % 2, int(rng.integers(5, 15)), (3, 8, 500)[seed % 3]
    settings = {
        "species": species,
        "bycatch_ratio": list(rng.uniform(0.05, 0.4, species)),
        "bycatch_growth": list(rng.uniform(0.1, 0.6, species)),
        "bycatch_price": list(rng.uniform(0, 4, species)),
        "target_growth": rng.uniform(0.3, 0.9),
        "fixed_cost": rng.uniform(50, 200),
        "max_effort_change": rng.uniform(0.01, 0.3),
    }
    truth = Fishery(**settings)
    expected = stored_successor_kernel(
        truth.lows, truth.highs, points, truth.step, truth.holds, truth.change, horizon
    )
    found = rounded("fishery", points, horizon, **settings).to_xarray()
    assert np.nanmax(expected) >= 1
    np.testing.assert_array_equal(found.breaks_after, expected)
    np.testing.assert_array_equal(found.viable, np.isnan(expected))


@pytest.mark.parametrize("seed", range(4))
def test_equals_stored_successors_on_the_papers_populations(seed):
    rng = np.random.default_rng(seed)
    points, bound = int(rng.choice([12, 18, 24])), rng.uniform(0.2, 1)
    expected = stored_successor_kernel(
        np.array([0.2, 0.2, -2]), np.array([3, 3, 2]), points,
        lambda s, u: np.column_stack([s[:, :2] * (1 + s[:, 2:]), s[:, 2] + u]),
        lambda s: np.ones(len(s), bool), bound, 1000,
    )  # fmt: skip
    found = rounded("populations", points, populations=2, max_change=bound)
    assert found.viable_states > 0
    np.testing.assert_array_equal(found.to_xarray().breaks_after, expected)


@pytest.mark.parametrize(
    ("species", "shared", "each"),
    [(1, 4959, 4959), (2, 94_516, 41_057), (3, 1_782_764, 285_518), (4, 32_309_407, 2_632_201)],
)
def test_reference_counts(species, shared, each):
    for ratio, count in ((0.2, shared), ([0.2] * species, each)):
        kernel = rounded("fishery", 20, species=species, bycatch_ratio=ratio)
        assert kernel.states == 20 ** (species + 2)
        assert kernel.viable_states == pytest.approx(count, rel=1e-3)


def test_one_byte_fates_widen_when_sweeps_outnumber_them(monkeypatch):
    monkeypatch.setattr(nearest, "_POINTS_FOR_WIDE_FATES", 0)
    countdown = {
        "format": 1, "kind": "viability", "time": "discrete",
        "states": {"x": {"min": 0, "max": 399, "next": "x - 1 + u"}},
        "controls": {"u": {"min": 0, "max": 0}},
    }  # fmt: skip
    found = rounded(countdown, 400).to_xarray()
    np.testing.assert_array_equal(found.breaks_after, np.arange(1, 401))


@pytest.mark.slow
def test_the_best_of_two_controls_counts():
    """Only the last of 25 actions slows the fall, from three a step to one."""
    falling = {
        "format": 1,
        "kind": "viability",
        "time": "discrete",
        "states": {"x": {"min": 0, "max": 20, "next": "x - 3 + 2*floor(u*v)"}},
        "controls": {"u": {"min": 0, "max": 1}, "v": {"min": 0, "max": 1}},
    }
    found = rounded(falling, 21, 15).to_xarray()
    np.testing.assert_array_equal(found.breaks_after, [*range(1, 16), *[np.nan] * 6])


def test_warns_when_rounding_erases_the_control():
    assert any("at least 46 points" in note for note in rounded("fishery", 45, 2).notes)
    assert not any("erases" in note for note in rounded("fishery", 46, 2).notes)
