"""Time, yearly parameters, listed values, counts and no control, each against plain simulation."""

import itertools

import numpy as np
import pytest

import ecoleeway
from ecoleeway.models.viability.scenario import load_scenario
from tests.compute.viability.models import OPEN_OR_CLOSED, RISING, stock
from tests.compute.viability.oracles import Fishery

STOCKS = np.linspace(0.1, 1, 181)
both_methods = pytest.mark.parametrize("method", ["margin", "witness"])


def bears(harvests):
    x, alive = STOCKS, True
    for harvest in harvests:
        x = np.maximum(x + 0.5 * x * (1 - x) - harvest, 0)
        alive &= x >= 0.1
    return alive


def viable_stocks(document, **options):
    kernel = ecoleeway.kernel(document, axes=["x"], points=len(STOCKS), **options)
    return kernel.to_xarray().viable.values


@both_methods
@pytest.mark.parametrize(
    ("settings", "needs"),
    [
        ({"trend": 0.012}, 0.1 + 0.012 * np.arange(9)),
        ({"need": [0, 0.3, 0.02, 0.14]}, [0, 0.3, 0.02] + [0.14] * 6),
    ],
)
def test_limits_change_with_time(method, settings, needs):
    np.testing.assert_array_equal(
        viable_stocks(RISING, method=method, settings=settings), bears(needs)
    )
    (verdict,) = ecoleeway.check(RISING, {"x": STOCKS[bears(needs)][0]}, settings=settings)
    assert verdict.viable and (np.array(verdict.plan["take"]) >= needs).all()


def test_a_safe_first_move_looks_ahead_from_the_next_year():
    needs = [0, 0.3, 0.02] + [0.14] * 6
    safe = ecoleeway.safe_controls(RISING, {"x": STOCKS[120]}, settings={"need": needs[:4]})
    expected = [bears([take, *needs[1:]])[120] for take in safe["take"].values]
    assert safe.values.tolist() == expected and 0 < sum(expected) < len(expected)


def test_what_cannot_follow_time_says_so():
    with pytest.raises(ecoleeway.InputError, match="nothing that changes with time"):
        ecoleeway.kernel(RISING, method="nearest")
    with pytest.raises(ecoleeway.InputError, match="Set a horizon"):
        ecoleeway.kernel(RISING, method="margin", horizon="forever")


def test_a_name_of_the_models_own_called_t_keeps_its_meaning():
    assert not load_scenario(stock("t", parameters={"t": 0.1})).model.timed
    assert load_scenario(stock("0.01*t")).model.timed


@pytest.mark.slow
@both_methods
def test_open_or_closed_matches_every_sequence(method):
    seasons = ["".join(years) for years in itertools.product("01", repeat=9)]
    for closed in range(3):
        allowed = [years for years in seasons if "000" not in "0" * closed + years]
        truth = np.any([bears([0.3 * int(year) for year in years]) for years in allowed], axis=0)
        found = viable_stocks(OPEN_OR_CLOSED, method=method, at={"closed": closed})
        np.testing.assert_array_equal(found, truth)
    (verdict,) = ecoleeway.check(OPEN_OR_CLOSED, {"x": 0.55, "closed": 1})
    assert verdict.viable and not verdict.sensitive and set(verdict.plan["fishing"]) == {0, 1}


@pytest.mark.slow
@both_methods
def test_a_three_year_quota_counts_its_years(method):
    document = stock(
        "take",
        states={
            "quota": {"min": 0, "max": 0.3, "next": "take"},
            "year": {"min": 0, "max": 2, "next": "(year + 1) % 3"},
        },
        controls={"offer": {"min": 0, "max": 0.3}},
        quantities={"take": "offer if year == 0 else quota"},
        limits={"income": "take >= 0.1"},
    )
    for year, bound_for in enumerate((0, 2, 1)):
        found = viable_stocks(document, method=method, at={"quota": 0.2, "year": year})
        np.testing.assert_array_equal(found, bears([0.2] * bound_for + [0.1] * (9 - bound_for)))
    kernel = ecoleeway.kernel(document, method=method, points=11, samples=64)
    assert kernel.viable_share > 0.5 and any("is a count" in note for note in kernel.notes)


@pytest.mark.slow
@both_methods
def test_a_model_needs_no_control(method):
    np.testing.assert_array_equal(viable_stocks(stock(0.11), method=method), bears([0.11] * 9))
    poor, fine = ecoleeway.check(stock(0.11), {"x": [0.15, 0.7]})
    assert (poor.viable, fine.viable, fine.plan) == (False, True, {})


@pytest.mark.slow
def test_the_fishery_without_bycatch_is_one_whose_nets_take_none():
    viable = ecoleeway.kernel("fishery", settings={"species": 0}, points=21).to_xarray().viable
    assert viable.dims == ("target", "effort")
    target, effort = (
        axis.ravel() for axis in np.meshgrid(viable.target, viable.effort, indexing="ij")
    )
    states = np.column_stack([target, np.full_like(target, 300), effort])
    truth = Fishery(bycatch_ratio=0).proved_viable(states)
    assert (viable.values.ravel() != truth).mean() < 0.002
