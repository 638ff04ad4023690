import numpy as np
import pytest
from scipy.stats import norm

import ecoleeway
from tests.compute.viability import oracles
from tests.compute.viability.models import UNSTABLE, model
from tests.compute.viability.oracles import Fishery


def monte_carlo(truth, state, futures, runs=20_000):
    rng = np.random.default_rng(99)
    states, alive = np.tile(np.array(state, float), (runs, 1)), np.ones(runs, bool)
    for year in range(30):
        change = futures.policy(truth.columns(states), year)["effort_change"]
        assert np.abs(change).max() <= 0.01
        luck = 1 + 0.2 * rng.standard_normal((2, runs))
        after = truth.step(states, change, *luck)
        alive &= truth.holds(after)
        states[alive] = after[alive]
    return alive.mean()


def only_at(state):
    """The options for a slice that begins at `state`."""
    rest = {name: value for name, value in state.items() if name != "target"}
    return {"axes": {"target": (state["target"], 600)}, "at": rest}


@pytest.mark.parametrize("state", [(330, 220, 0.7), (500, 120, 0.6), (150, 200, 0.72)])
def test_chance_agrees_with_independent_runs_of_the_policy(state):
    truth = Fishery()
    here = dict(zip(truth.names, state, strict=True))
    futures = ecoleeway.futures("fishery", here)
    simulated = monte_carlo(truth, state, futures)
    assert 0.2 < simulated < 0.95 and not futures.lower_bound
    assert futures.chance == pytest.approx(simulated, abs=0.02)
    on_the_map = ecoleeway.kernel("fishery", uncertainty="chance", **only_at(here)).to_xarray()
    assert simulated - 0.03 < float(on_the_map.chance[0]) < simulated + 0.02


def test_many_states_get_a_lower_bound_from_a_feedback_policy():
    truth, state = Fishery(4), (330, 55, 55, 55, 55, 0.68)
    here = dict(zip(truth.names, state, strict=True))
    futures = ecoleeway.futures("fishery", here, settings={"species": 4})
    assert futures.lower_bound
    assert futures.chance == pytest.approx(monte_carlo(truth, state, futures), abs=0.02)

    # Equal stocks are one species, whose best chance is known from the grid.
    best = ecoleeway.futures("fishery", {"target": 330, "bycatch_1": 220, "effort": 0.68}).chance
    assert best - 0.05 < futures.chance < best + 0.02
    line = ecoleeway.kernel(
        "fishery", settings={"species": 4}, uncertainty="chance", points=2, **only_at(here)
    )
    assert float(line.to_xarray().chance[0]) == pytest.approx(futures.chance, abs=0.03)


def test_chance_of_a_random_walk_matches_its_closed_form():
    walk = model(
        horizon=1,
        states={"x": {"min": 0, "max": 10, "next": "x + u + w", "open": "max"}},
        controls={"u": {"min": -0.5, "max": 0.5}},
        noise={"w": {"sd": 2, "mean": -1}},
    )
    futures = ecoleeway.futures(walk, {"x": 0.7}, runs=40_000)
    assert futures.chance == pytest.approx(norm.cdf(0.2 / 2), abs=0.01)
    mapped = ecoleeway.kernel(walk, uncertainty="chance").to_xarray().chance
    np.testing.assert_allclose(mapped, norm.cdf((mapped.x - 0.5) / 2), atol=0.025)


@pytest.mark.slow
def test_kernel_tends_to_the_deterministic_one():
    certain = ecoleeway.kernel("fishery").viable_share
    gaps = []
    for noise, points in ((0.2, 16), (0.05, 32), (0.01, 64), (0, 128)):
        settings = {"target_noise": noise, "bycatch_noise": noise}
        kernel = ecoleeway.kernel("fishery", settings=settings, points=points, uncertainty="chance")
        gaps.append(certain - kernel.viable_share)
    assert gaps == sorted(gaps, reverse=True)
    assert -0.001 < gaps[-1] < 0.015


@pytest.mark.parametrize("gust", [0.0, 0.2, 0.45])
def test_worst_case_matches_its_closed_form(gust):
    kernel = ecoleeway.kernel(UNSTABLE, uncertainty="worst", settings={"gust": gust})
    viable, edge = kernel.to_xarray().viable, (0.8 - gust) / 0.5
    assert not viable.where(abs(viable.x) > edge + 1e-6, False).any()
    assert viable.where(abs(viable.x) < edge - 0.01, True).all()


@pytest.mark.slow
def test_more_confidence_leaves_less_room():
    usual, sure = (
        ecoleeway.kernel("fishery", uncertainty="chance", confidence=level).to_xarray()
        for level in (0.9, 0.99)
    )
    assert (sure.viable != (usual.chance >= 0.99)).sum() <= 2 and sure.chance.equals(usual.chance)
    assert sure.viable.sum() < (usual.chance >= 0.5).sum()
    assert sure.viable.equals(sure.chance >= 0.99) and usual.viable.equals(usual.chance >= 0.9)
    assert (usual.viable >= sure.viable).all() and usual.viable.sum() > sure.viable.sum() > 0


@pytest.mark.parametrize(
    ("scenario", "options", "message"),
    [
        ("population", {"uncertainty": "chance"}, "no noise"),
        ("lake", {"uncertainty": "chance"}, "finite horizon"),
        ("fishery", {"uncertainty": "worst", "method": "witness"}, "Use 'margin'"),
        ("fishery", {"uncertainty": "chance", "confidence": 90}, "between 0.01 and 1"),
    ],
)
def test_impossible_requests_are_refused(scenario, options, message):
    with pytest.raises(ecoleeway.InputError, match=message):
        ecoleeway.kernel(scenario, **options)


def test_fishery_recoveries_replay_and_are_quickest():
    truth = Fishery()
    states = truth.sample(150)
    recoveries = ecoleeway.recover("fishery", truth.columns(states))
    assert sum(bool(recovery.years) for recovery in recoveries) > 10
    assert sum(recovery.years is None for recovery in recoveries) > 10
    for state, recovery in zip(states, recoveries, strict=True):
        if not recovery.years:
            continue
        years, path = int(recovery.years), truth.replay(state, recovery.plan["effort_change"])
        assert len(path) == years + 31 and recovery.broken == ["profit"]
        assert truth.stocks_and_effort_hold(path).all() and truth.holds(path[years:]).all()
        # No steady change of effort is in the kernel a year sooner.
        sooner = [truth.replay(state, [u] * (years - 1)) for u in np.linspace(-0.01, 0.01, 5)]
        ends = [way[-1] for way in sooner if truth.stocks_and_effort_hold(way).all()]
        assert not ends or not truth.proved_viable(np.array(ends)).any()


def test_the_user_chooses_which_limits_are_soft():
    state = {"target": 100, "bycatch_1": 200, "effort": 0.2}
    (stuck,) = ecoleeway.recover("fishery", state, settings={"soft": []})
    assert stuck.years is None and "Mark one as soft" in stuck.summary


def test_lake_recovers_as_fast_as_cutting_the_load_allows():
    def rate(state, change):
        return [change, oracles.lake_rate(*state)]

    (recovery,) = ecoleeway.recover("lake", {"load": 0.3, "phosphorus": 1.8}, horizon=10)
    path = oracles.integrate(rate, [0.3, 1.8], recovery.plan["change"], recovery.step, checks=1)
    back = round(recovery.years / recovery.step)
    assert recovery.broken == ["clear_water"]
    assert (path[:, 0] >= 0.1 - 1e-9).all() and (path[back:, 1] <= 1.4 + 1e-9).all()
    fastest = oracles.integrate(rate, [0.3, 1.8], [-0.09] * 222 + [0] * 300, 0.01, checks=1)
    assert recovery.years == pytest.approx(0.01 * np.argmax(fastest[:, 1] <= 1.4), abs=0.11)
