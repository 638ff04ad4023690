import numpy as np
import pytest
from scipy.ndimage import maximum_filter, minimum_filter

import ecoleeway
from tests.compute.viability import oracles
from tests.compute.viability.models import HARVEST, UNSTABLE, model

TRUTH = {
    "population": oracles.population_kernel,
    "consumption": oracles.consumption_kernel,
    "lake": oracles.lake_kernel,
}


def misjudged(name, **options):
    """Where the kernel is wrong, and which points lie within a cell of the true boundary."""
    viable = ecoleeway.kernel(name, **options).to_xarray().viable
    truth = TRUTH[name](*np.meshgrid(*(viable[d].values for d in viable.dims), indexing="ij"))
    return viable.values != truth, maximum_filter(truth, 3) != minimum_filter(truth, 3)


@pytest.mark.parametrize("name", TRUTH)
def test_default_settings_misjudge_at_most_one_point(name):
    wrong, at_boundary = misjudged(name)
    assert wrong.shape == (201, 201)
    assert wrong.sum() <= 1
    assert not (wrong & ~at_boundary).any()


@pytest.mark.parametrize("name", TRUTH)
def test_errors_shrink_as_the_grid_is_refined(name):
    from ecoleeway.compute.viability.methods.margin import MarginSolver
    from ecoleeway.compute.viability.methods.options import Options
    from ecoleeway.models.viability.scenario import load_scenario

    scenario = load_scenario(name)
    states = np.random.default_rng(0).uniform(
        scenario.model.lows, scenario.model.highs, (200_000, 2)
    )
    errors = []
    for points in (13, 101, 301):
        solver = MarginSolver(scenario, Options("margin", points), ecoleeway.Progress())
        errors.append((solver.judge(states).viable != TRUTH[name](*states.T)).sum())
    assert errors[0] >= errors[1] > errors[2]


def test_a_parameter_moves_the_kernel_as_the_closed_form_says():
    viable = ecoleeway.kernel("population", settings={"c": 1.3}, points=101).to_xarray().viable
    truth = oracles.population_kernel(viable.x, viable.y, c=1.3)
    assert (viable != truth).sum() <= 1


@pytest.mark.parametrize(
    ("name", "rate", "box"),
    [
        ("population", lambda s, u: [s[0] * s[1], u], ([0.2, -2], [3, 2])),
        ("consumption", lambda s, u: [s[0] - s[1], u], ([0, 0], [2, 3])),
    ],
)
def test_continuous_plans_replay_under_another_integrator(name, rate, box):
    x, y = np.random.default_rng(1).uniform(*box, (24, 2)).T
    verdicts = ecoleeway.check(name, {"x": x, "y": y}, horizon=8)
    truly = TRUTH[name](x, y)
    assert all(verdict.viable for verdict, viable in zip(verdicts, truly, strict=True) if viable)
    for verdict in (verdict for verdict in verdicts if verdict.viable):
        assert len(verdict.plan["u"]) * verdict.step == pytest.approx(8)
        assert np.abs(verdict.plan["u"]).max() <= 0.5
        path = oracles.integrate(
            rate, list(verdict.state.values()), verdict.plan["u"], verdict.step
        )
        assert (path >= np.array(box[0]) - 1e-6).all() and (path <= np.array(box[1]) + 1e-6).all()


def test_an_unstable_system_gets_only_as_much_plan_as_replays():
    (verdict,) = ecoleeway.check("consumption", {"x": 1, "y": 1.3})
    assert verdict.viable and verdict.sensitive and "at least" in verdict.summary
    path = oracles.integrate(
        lambda s, u: [s[0] - s[1], u], [1, 1.3], verdict.plan["u"], verdict.step
    )
    assert verdict.years > 5 and (path >= 0).all() and (path <= [2, 3]).all()


@pytest.mark.parametrize("method", ["margin", "nearest"])
def test_one_unstable_state(method):
    viable = ecoleeway.kernel(UNSTABLE, method=method).to_xarray().viable
    assert float(abs(viable.x[viable]).max()) == pytest.approx(1.6, abs=0.009)
    assert viable.where(abs(viable.x) < 1.59, True).all()


@pytest.mark.parametrize("method", ["margin", "witness"])
def test_two_controls_with_moving_bounds_and_a_limit_on_them(method):
    # Seeding never pays, so income needs take >= 0.16, which the cap allows from a stock of 0.32.
    options = {"axes": ["stock"]} if method == "witness" else {}
    viable = ecoleeway.kernel(HARVEST, method=method, **options).to_xarray().viable
    assert float(viable.stock[viable].min()) == pytest.approx(0.32, abs=0.002)
    assert viable.where(viable.stock > 0.322, True).all()


def test_plans_keep_limits_on_controls():
    poor, fine = ecoleeway.check(HARVEST, {"stock": [0.3, 0.33]})
    assert (poor.viable, poor.limit, poor.years) == (False, "income", 0)
    stock = 0.33
    for take, seed in zip(fine.plan["take"], fine.plan["seed"], strict=True):
        assert take <= 0.5 * stock + 1e-15 and 0 <= seed <= 0.02 and take - 2 * seed >= 0.16
        stock += 0.8 * stock * (1 - stock) - take + seed
    assert fine.viable and len(fine.plan["take"]) == 25


@pytest.mark.slow
@pytest.mark.parametrize("method", ["nearest", "margin", "witness"])
def test_an_open_edge_is_no_limit_and_undefined_steps_are_reported(method):
    def solve(edge):
        states = {"x": {"min": -1, "max": 1, "next": "x + sqrt(x) + u", "open": edge}}
        growing = model(horizon=5, states=states, controls={"u": {"min": 0.1, "max": 0.2}})
        return ecoleeway.kernel(growing, method=method, points=101, axes=["x"])

    kernel = solve("max")
    viable = kernel.to_xarray().viable
    np.testing.assert_array_equal(viable, viable.x >= 0)
    assert any("The formula of 'x' gives NaN or infinity" in note for note in kernel.notes)
    assert solve("none").viable_states == 0


def test_convergence_tells_a_settled_answer_from_a_rough_one():
    fine = ecoleeway.convergence("population")
    rough = ecoleeway.convergence("fishery", method="nearest", points=20)
    assert fine.settled and fine.disagreement < 0.001
    assert not rough.settled and "not settled" in rough.summary
    assert [check["changes"] for check in fine.checks] == ["grid", "controls", "time", "method"]
    searched = ecoleeway.convergence("fishery", settings={"species": 2})
    assert 0 <= searched.fine_share - searched.coarse_share < 0.003
