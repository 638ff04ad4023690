"""Models whose best controls lie inside their ranges, against their exact kernels."""

import numpy as np
import pytest
from scipy.stats import qmc

import ecoleeway
from tests.compute.viability.harvests import KNOWN, TIPPING_POINTS
from tests.compute.viability.models import EIGHT_FLEETS, HARMS, model, stock


def coordinates(dataset, names):
    return np.column_stack(
        [dataset[n].broadcast_like(dataset.viable).values.ravel() for n in names]
    )


def marked(names):
    quick = "catch floor", "rising cost"
    return [x if x in quick else pytest.param(x, marks=pytest.mark.slow) for x in names]


@pytest.mark.parametrize("name", marked(KNOWN))
def test_every_range_gives_the_exact_kernel_and_plans_that_replay(name):
    known = KNOWN[name]
    evenly = qmc.scale(qmc.Sobol(known.box.shape[1], rng=0).random(4096), *known.box)
    for horizon in known.horizons:
        for most in known.ranges:
            asked = {"settings": {"most": most}, "horizon": horizon}
            share = known.viable(evenly, most, horizon).mean()
            for method in ("margin", "witness"):
                size = {"samples": 1024, "points": 201 if len(evenly.T) == 1 else 61}
                kernel = ecoleeway.kernel(known.document, method=method, **size, **asked)
                found = kernel.to_xarray()
                truth = known.viable(coordinates(found, known.document["states"]), most, horizon)
                assert (found.viable.values.ravel() != truth).mean() < 0.01, (method, asked)
                assert kernel.viable_share == pytest.approx(share, abs=0.01), (method, asked)

    # Half of these lie near the boundary.
    states, most, horizon = known.sample(4000), known.ranges[-1], known.horizons[0]
    states = states[known.viable(states, most, horizon)]
    near = ~known.viable(states - 0.02 * np.ptp(known.box, axis=0), most, horizon)
    states = np.vstack([states[near][:50], states[:50]])
    verdicts = ecoleeway.check(
        known.document, known.columns(states), settings={"most": most}, horizon=horizon
    )
    assert np.mean([verdict.viable for verdict in verdicts]) >= 0.99
    assert all(known.replays(verdict, most) for verdict in verdicts if verdict.viable)


@pytest.mark.parametrize("name", marked(TIPPING_POINTS))
@pytest.mark.parametrize("points", [9, 30, 101])
def test_nothing_beyond_a_tipping_point_is_viable(name, points):
    document, tipping = KNOWN[name].document, TIPPING_POINTS[name]
    for axes in (None, {"x": (tipping - 0.02, tipping + 0.2)}):
        kernel = ecoleeway.kernel(document, horizon="forever", points=points, axes=axes, samples=8)
        viable = kernel.to_xarray().viable
        assert viable.any() and float(viable.x[viable].min()) >= tipping - 1e-9


def share_that_bears(harvest):
    x, alive = np.linspace(0.1, 1, 10_001), True
    for _ in range(9):
        x = np.maximum(x + 0.5 * x * (1 - x) - harvest, 0)
        alive &= x >= 0.1
    return alive.mean()


@pytest.mark.slow
def test_a_strong_control_that_no_limit_names_finds_its_window():
    # The second state keeps last year's take, so the window is on a state.
    taken = {"min": 0.1, "max": 0.4, "next": "take"}
    document = stock("take", states={"taken": taken}, controls={"take": {"min": 0, "max": 500}})
    kernel = ecoleeway.kernel(document, points=101, samples=2048)
    assert kernel.viable_share == pytest.approx(share_that_bears(0.1), abs=0.003)


SHARP_PEAK = stock("0.1 + 0.05*abs(u - 617)", controls={"u": {"min": 0, "max": 10_000}})
# The middle gear earns most for its harm.
GEAR_AND_EFFORT = stock(
    "gear*effort",
    controls={"effort": {"min": 0, "max": 50}, "gear": {"values": [1, 1.5, 3]}},
    limits={"income": "effort*min(gear^2, 2) >= 0.14"},
)


@pytest.mark.slow
@pytest.mark.parametrize(("document", "least_harm"), [(SHARP_PEAK, 0.1), (GEAR_AND_EFFORT, 0.105)])
def test_a_far_peak_and_a_listed_value_beside_a_range_are_found(document, least_harm):
    for method in ("margin", "witness"):
        share = ecoleeway.kernel(document, method=method, samples=512).viable_share
        assert share == pytest.approx(share_that_bears(least_harm), abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["margin", "witness"])
def test_eight_controls_find_their_best_mix(method):
    exact = share_that_bears(0.8**2 / sum(1 / harm for harm in HARMS))  # By Cauchy and Schwarz.
    share = ecoleeway.kernel(EIGHT_FLEETS, method=method, samples=512).viable_share
    assert share == pytest.approx(exact, abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("most", [1, 1000])
def test_in_continuous_time_a_wide_range_changes_nothing(most):
    document = model(
        "continuous",
        states={"x": {"min": 0.1, "max": 1, "open": "max", "rate": "0.6*x*(1 - x) - effort*x"}},
        controls={"effort": {"min": 0, "max": most}},
        limits={"profit": "effort*x - 0.2*effort^2 >= 0.105"},
    )
    kernel = ecoleeway.kernel(document, horizon="forever", points=201, samples=64)
    viable = kernel.to_xarray().viable
    assert viable.equals((viable.x >= TIPPING_POINTS["rising cost"]).rename("viable"))
    assert any("too fast to follow" in note for note in kernel.notes) == (most == 1000)


def test_a_grid_that_is_visibly_short_asks_plans_and_says_so():
    asked = {"settings": {"bycatch_ratio": 0.4}, "samples": 2**14}
    default = ecoleeway.kernel("fishery", **asked)
    searched = ecoleeway.kernel("fishery", method="witness", **asked)
    assert default.viable_share == pytest.approx(searched.viable_share, abs=0.001)
    assert any("also searched for a plan" in note for note in default.notes)
    line = {"axes": {"target": (291, 600)}, "at": {"bycatch_1": 225, "effort": 0.7}}
    assert ecoleeway.kernel("fishery", **line, **asked).to_xarray().viable[0]


def test_convergence_fails_where_another_method_disagrees():
    result = ecoleeway.convergence(KNOWN["catch floor"].document, method="nearest")
    shares = {check["changes"]: check["share"] for check in result.checks}
    assert shares == {"grid": 0, "method": 1}
    assert not result.settled and "not settled" in result.summary
