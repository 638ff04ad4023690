import numpy as np
import pytest

import ecoleeway
from tests.compute.viability.oracles import UNEQUAL, Fishery


def states_of(dataset, names):
    table = dataset.to_dataframe().reset_index()
    return table[names].to_numpy(), table["viable"].to_numpy()


@pytest.mark.parametrize(("species", "reference"), [(1, 44.8), (2, 25.7), (3, 14.4), (4, 7.9)])
def test_default_method_is_within_a_point_of_the_reference(species, reference):
    kernel = ecoleeway.kernel("fishery", settings={"species": species})
    assert kernel.method == ("margin" if species == 1 else "witness")
    assert 100 * kernel.viable_share == pytest.approx(reference, abs=1)
    assert 0 < kernel.viable_share_se < 0.002


@pytest.mark.parametrize(
    ("species", "horizon", "reference"),
    [(1, 10, 50.7), (1, 100, 44.7), (2, 100, 5.0), (4, 10, 29.1)],
)
def test_other_horizons(species, horizon, reference):
    kernel = ecoleeway.kernel("fishery", settings={"species": species}, horizon=horizon)
    assert 100 * kernel.viable_share == pytest.approx(reference, abs=1)


@pytest.mark.parametrize(
    "settings", [{}, {"species": 2}, {"species": 4}, UNEQUAL], ids=["1", "2", "4", "unequal"]
)
def test_plans_survive_and_few_viable_states_are_missed(settings):
    truth = Fishery(**settings)
    states = truth.sample(4000 if settings.get("species") == 4 else 800)
    verdicts = ecoleeway.check("fishery", truth.columns(states), settings=settings)
    for state, verdict in zip(states, verdicts, strict=True):
        holds = truth.holds(truth.replay(state, verdict.plan["effort_change"]))
        if verdict.viable:
            assert holds.all() and len(holds) == 31
            assert (verdict.proved, verdict.years, verdict.limit) == (True, 30, None)
        else:
            assert holds[:-1].all() and not holds[-1]
            assert verdict.years == max(len(holds) - 2, 0)
            assert verdict.proved == (len(holds) == 1)
    proved = truth.proved_viable(states)
    viable = np.array([verdict.viable for verdict in verdicts])
    assert proved.sum() > 150
    assert (proved & ~viable).sum() <= 0.01 * proved.sum()


@pytest.mark.parametrize("change", [0.01, 0.013, 0.001, 0.0, 0.2])
def test_margin_agrees_with_plans_on_and_off_the_lattice(change):
    settings = {"max_effort_change": change}
    truth, dataset = Fishery(**settings), ecoleeway.kernel("fishery", settings=settings).to_xarray()
    states, viable = states_of(dataset, truth.names)
    chosen = np.random.default_rng(0).choice(len(states), 1500, replace=False)
    verdicts = ecoleeway.check("fishery", truth.columns(states[chosen]), settings=settings)
    planned = np.array([verdict.viable for verdict in verdicts])
    assert (viable[chosen] & ~planned).sum() <= 1
    assert (planned & ~viable[chosen]).mean() < 0.01


def test_effort_gets_its_own_lattice():
    assert ecoleeway.kernel("fishery", points=20).to_xarray().viable.shape == (20, 20, 91)


def test_margin_beyond_three_states_is_sound_though_cautious():
    options = {"settings": {"species": 2}, "samples": 4096}
    on_grid = ecoleeway.kernel("fishery", method="margin", points=10, **options)
    by_plans = ecoleeway.kernel("fishery", method="witness", **options)
    assert 0.9 * by_plans.viable_share < on_grid.viable_share <= by_plans.viable_share + 0.001


@pytest.mark.parametrize("species", [1, 2, 3, 4, 12])
def test_default_slice_is_not_empty(species):
    axes = ["target", "bycatch_1", "effort" if species == 1 else "bycatch_2"]
    kernel = ecoleeway.kernel(
        "fishery", settings={"species": species}, method="witness", axes=axes, points=16
    )
    assert kernel.states == 16**3
    assert kernel.viable_states > 40


def test_equal_stocks_behave_as_one_species():
    one = Fishery()
    states = one.sample(300)
    many = np.column_stack([states[:, 0], *[states[:, 1] / 4] * 4, states[:, 2]])
    alone = ecoleeway.check("fishery", one.columns(states))
    shared = ecoleeway.check("fishery", Fishery(4).columns(many), settings={"species": 4})
    assert [verdict.viable for verdict in shared] == [verdict.viable for verdict in alone]


@pytest.mark.parametrize("method", ["nearest", "margin", "witness"])
def test_one_solve_gives_every_shorter_horizon(method):
    def solve(horizon):
        options = {"points": 14} if method != "witness" else {"samples": 3000}
        return ecoleeway.kernel("fishery", method=method, horizon=horizon, **options).to_xarray()

    from_longer = ~(solve(30).breaks_after <= 10)
    assert float((from_longer != solve(10).viable).mean()) <= (0 if method == "nearest" else 0.003)


@pytest.mark.parametrize("method", ["margin", "witness"])
def test_slices_agree_with_verdicts(method):
    kernel = ecoleeway.kernel(
        "fishery", method=method, axes=["effort", "target"], at={"bycatch_1": 90}, points=25
    )
    dataset, truth = kernel.to_xarray(), Fishery()
    assert dataset.viable.dims == ("target", "effort") and dataset.bycatch_1 == 90
    states, viable = states_of(dataset, truth.names)
    verdicts = ecoleeway.check("fishery", truth.columns(states))
    planned = np.array([verdict.viable for verdict in verdicts])
    assert not (viable & ~planned).any() and (planned & ~viable).mean() < 0.01


def test_forever_is_claimed_only_for_a_steady_state():
    settled = ecoleeway.check(
        "fishery", {"target": 330, "bycatch_1": 220, "effort": 0.7}, horizon="forever"
    )[0]
    assert settled.equilibrium and "forever" in settled.summary
    path = Fishery().replay([330, 220, 0.7], settled.plan["effort_change"] + [0] * 3000)
    assert Fishery().holds(path).all()

    # Unequal stocks drift apart, too slowly for a rollout to see.
    drifting = {"target": 330, "bycatch_1": 110, "bycatch_2": 110.000001, "effort": 0.3}
    lasting = ecoleeway.check("fishery", drifting, settings={"species": 2}, horizon="forever")[0]
    assert lasting.viable and not lasting.equilibrium and "at least" in lasting.summary


def test_safe_controls_are_those_that_lead_to_viable_states():
    truth, state = Fishery(), np.array([[330, 200, 0.785]])
    safe = ecoleeway.safe_controls("fishery", dict(zip(truth.names, state[0], strict=True)))
    successors = np.vstack([truth.step(state, change) for change in safe.effort_change.values])
    assert 0 < safe.sum() < safe.size
    np.testing.assert_array_equal(safe, truth.proved_viable(successors, years=29))


def test_says_which_limit_to_relax():
    kernel = ecoleeway.kernel("fishery", settings={"fixed_cost": 400}, points=12)
    assert kernel.viable_states == 0
    assert any("Relax “Profit”" in note for note in kernel.notes)
