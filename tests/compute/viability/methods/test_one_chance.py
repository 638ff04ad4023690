"""The map, one state's futures and exact dynamic programming all tell of one chance."""

import numpy as np
import pytest
from scipy.stats import norm

import ecoleeway
from ecoleeway.compute.viability.analysis.futures import chance_solver, futures_of
from ecoleeway.compute.viability.methods.chance import ERROR_ON_A_MAP
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.models.viability.scenario import load_scenario
from tests.compute.viability.models import NOISY_STOCK
from tests.compute.viability.oracles import Fishery


def gaps_along_the_boundary(species):
    """Between the map and each state's own futures."""
    solver = chance_solver(
        load_scenario("fishery", {"species": species}), Options(), ecoleeway.Progress()
    )
    states = Fishery(species).sample(2000)
    mapped = solver.judge(states).chances
    doubtful = np.flatnonzero((mapped > 0.2) & (mapped < 0.98))[:50]
    alone = [one.chance for one in futures_of(solver, states[doubtful], lambda _: None)]
    return abs(mapped[doubtful] - alone)


@pytest.mark.slow
@pytest.mark.parametrize("species", [1, 4])
def test_the_map_agrees_with_each_states_futures_along_the_boundary(species):
    gaps = gaps_along_the_boundary(species)
    assert len(gaps) == 50
    assert gaps.max() <= 0.03 + ERROR_ON_A_MAP


def exact_chances():
    """By the state, and by the state and first take. Each cell's probability is exact."""
    edges, takes = np.linspace(0.2, 1, 201), np.linspace(0.11, 0.51, 81)
    x = (edges[1:] + edges[:-1]) / 2
    means = (x + 0.5 * x * (1 - x))[:, None] - takes
    moves, chance = np.diff(norm.cdf(edges, means[..., None], 0.1)), np.ones(len(x))
    for _ in range(12):
        chance = (by_take := moves @ chance).max(axis=1)
    return x, takes, chance, by_take


@pytest.mark.slow
def test_the_policy_is_as_good_as_exact_dynamic_programming():
    x, takes, best, by_take = exact_chances()
    mapped = ecoleeway.kernel(NOISY_STOCK, uncertainty="chance", points=201, samples=64)
    np.testing.assert_allclose(mapped.to_xarray().chance.interp(x=x), best, atol=0.035)
    for cell in (10, 60, 120, 195):
        futures = ecoleeway.futures(NOISY_STOCK, {"x": x[cell]}, points=201, runs=20_000)
        assert futures.chance == pytest.approx(best[cell], abs=0.012)
        assert futures.survived.mean() == futures.chance
        assert np.isnan(futures.paths["x"][~futures.survived, -1]).any()

    safe = ecoleeway.safe_controls(
        NOISY_STOCK, {"x": x[195]}, uncertainty="chance", confidence=0.5, points=201
    )
    allowed = safe.sel(take=slice(0.11, 0.51))
    expected = np.interp(allowed["take"], takes, by_take[195])
    np.testing.assert_allclose(allowed.chance, expected, atol=0.03)
    assert safe.any() and (safe == (safe.chance >= 0.5)).all()
