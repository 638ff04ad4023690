"""What holds for any model, on random fisheries of a target and a bycatch."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy.ndimage import maximum_filter, minimum_filter

import ecoleeway
from tests.compute.viability.harvests import Mixed

POINTS = 31
FISHERIES = [Mixed.drawn(seed) for seed in range(4)]
both_methods = pytest.mark.parametrize("method", ["margin", "witness"])


def kernel(document, method="margin", horizon=None, uncertainty="none", **settings):
    found = ecoleeway.kernel(
        document, method=method, points=POINTS, axes=list(document["states"]), horizon=horizon,
        uncertainty=uncertainty, settings=settings,
    )  # fmt: skip
    return found.to_xarray().viable.transpose("target", "other").values


def assert_contains(larger, smaller):
    """Up to the points within a cell of the smaller one's boundary."""
    assert smaller.any() and larger[minimum_filter(smaller, 3)].all()
    assert (smaller & ~larger).mean() < 0.005


def assert_same(one, other):
    assert_contains(one, other)
    assert_contains(other, one)


@both_methods
def test_more_freedom_never_shrinks_the_kernel(method):
    for fishery in FISHERIES:
        document = fishery.known().document
        by_range = [kernel(document, method, most=most) for most in (1.5, 3, 10, 100, 10_000)]
        for narrower, wider in pairwise(by_range):
            assert_contains(wider, narrower)
        assert_contains(kernel(document, method, need=0.9 * fishery.need), by_range[2])
        assert_contains(kernel(document, method, horizon=12), by_range[2])
        assert_contains(by_range[2], kernel(document, method, horizon=22))


@pytest.mark.slow
def test_a_shorter_horizon_contains_forever():
    for fishery in FISHERIES:
        document, need = fishery.known().document, 0.3 * fishery.need
        forever = kernel(document, horizon="forever", need=need)
        assert_contains(kernel(document, horizon=60, need=need), forever)


@pytest.mark.slow
def test_smaller_worst_case_noise_never_shrinks_the_kernel():
    for fishery in FISHERIES:
        document = fishery.known().document
        rough, mild, none = (
            kernel(document, uncertainty="worst", swing=s) for s in (0.15, 0.05, 0)
        )
        assert_contains(mild, rough)
        assert_contains(none, mild)
        assert_same(none, kernel(document))
        # Slow growth every year is the worst that can happen.
        assert_same(rough, kernel(document, growth=0.85 * fishery.growth))


@pytest.mark.slow
@both_methods
def test_other_units_change_nothing(method):
    for fishery, (a, b, c) in zip(
        FISHERIES, 10 ** np.random.default_rng(0).uniform(-5, 5, (4, 3)), strict=True
    ):
        factors = {"capacity": a, "floor": a, "need": a, "other_capacity": b, "other_floor": b}
        factors |= {"catchability": 1 / c, "other_catchability": 1 / c}
        other = replace(fishery, **{k: f * getattr(fishery, k) for k, f in factors.items()})
        assert_same(
            kernel(other.known().document, method, most=10 * c),
            kernel(fishery.known().document, method),
        )


@pytest.mark.slow
@both_methods
def test_the_order_of_states_and_an_idle_control_change_nothing(method):
    for fishery in FISHERIES:
        document = fishery.known().document
        rearranged = document | {
            "states": dict(reversed(document["states"].items())),
            "controls": {"idle": {"min": -3, "max": 40}, **document["controls"]},
        }
        assert_same(kernel(rearranged, method), kernel(document, method))


@both_methods
def test_what_a_constant_control_or_a_steady_state_keeps_is_viable(method):
    for fishery in FISHERIES:
        known = fishery.known()
        axes = np.meshgrid(*np.linspace(*known.box, POINTS).T, indexing="ij")
        kept = np.zeros(POINTS**2, bool)
        for effort in np.linspace(0, 4, 81):
            states, held = np.column_stack([axis.ravel() for axis in axes]), True
            for _ in range(20):
                states, now = fishery.step(states, effort)
                held &= now
            kept |= held
        found = kernel(known.document, method)
        assert_contains(found, kept.reshape(found.shape))
        exact = known.viable(np.column_stack([axis.ravel() for axis in axes]), 10, 20)
        assert not found[~maximum_filter(exact.reshape(found.shape), 3)].any()

        # At this effort both stocks stand still, and the catch just pays.
        effort = 0.2 * fishery.other_growth / fishery.other_catchability
        taken = -np.expm1(-np.array([fishery.catchability, fishery.other_catchability]) * effort)
        x, y = known.box[1] * (1 - taken / [fishery.growth, fishery.other_growth])
        steady = ecoleeway.kernel(
            known.document, method=method, horizon="forever", points=POINTS, at={"other": y},
            axes={"target": (x, fishery.capacity)}, settings={"need": 0.999 * x * taken[0]},
        )  # fmt: skip
        assert steady.to_xarray().viable.all()
