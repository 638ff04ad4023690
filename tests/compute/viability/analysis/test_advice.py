"""Which plan is given, among those that keep every limit."""

import json

import numpy as np
import pytest
from scipy.optimize import minimize

import ecoleeway
from tests.compute.viability.harvests import RISING_COST
from tests.compute.viability.models import UNSTABLE
from tests.compute.viability.oracles import Fishery

TRUTH, STATE = Fishery(), {"target": 330, "bycatch_1": 220, "effort": 0.7}


def path_of(verdict):
    path = TRUTH.replay(list(verdict.state.values()), verdict.plan["effort_change"])
    assert TRUTH.holds(path).all()
    return path


def test_holding_steady_wins_where_it_is_safe():
    states = TRUTH.sample(300)
    with np.errstate(all="ignore"):
        steady = [TRUTH.holds(TRUTH.replay(state, [0] * 30)).all() for state in states]
    verdicts = ecoleeway.check("fishery", TRUTH.columns(states[steady]))
    assert len(verdicts) > 20
    assert all(verdict.plan["effort_change"] == [0] * 30 for verdict in verdicts)


def test_plans_that_must_act_seldom_ride_a_limit():
    states = TRUTH.sample(300)
    verdicts = [v for v in ecoleeway.check("fishery", TRUTH.columns(states)) if v.viable]
    acting = [verdict for verdict in verdicts if any(verdict.plan["effort_change"])]
    least_profits = np.array([TRUTH.profit(path_of(verdict))[1:].min() for verdict in acting])
    assert len(acting) > 30 and np.median(least_profits) > 20
    for verdict, least in zip(acting, least_profits, strict=True):
        assert least > 1 or ("profit" in verdict.rides and "It rides" in verdict.summary)


def test_an_aim_gets_as_much_as_a_general_optimiser():
    def run(changes):
        return TRUTH.replay(list(STATE.values()), 0.01 * np.clip(changes, -1, 1))

    def room(changes):
        path = run(changes)
        return np.hstack([*(path - TRUTH.lows).T, 1 - path[:, -1], TRUTH.profit(path)])

    best = minimize(
        lambda changes: -TRUTH.profit(run(changes)).mean(), np.zeros(30), method="SLSQP",
        bounds=[(-1, 1)] * 30, constraints={"type": "ineq", "fun": room},
    )  # fmt: skip
    (steady,), (richest,) = (ecoleeway.check("fishery", STATE, aim=a) for a in (None, "profit"))
    total = TRUTH.profit(path_of(richest)).sum()
    assert richest.aim_total == pytest.approx(total) and richest.aim == "profit"
    assert total >= -31 * best.fun * 0.999 > TRUTH.profit(path_of(steady)).sum()


def test_the_safest_plan_leaves_most_room_and_the_greediest_says_that_it_rides():
    safest, greediest = (
        ecoleeway.check(RISING_COST.document, {"x": 0.7}, horizon=15, aim=aim)[0]
        for aim in ("safest", "effort*x")
    )
    assert RISING_COST.replays(safest, 5) and RISING_COST.replays(greediest, 5)
    assert not safest.rides and greediest.rides and "It rides" in greediest.summary
    assert min(safest.path["x"]) > min(greediest.path["x"])


@pytest.mark.parametrize(
    ("aim", "message"), [("proft", "Did you mean 'profit'"), ("catch +", "The aim"), (3, "text")]
)
def test_a_faulty_aim_is_named(aim, message):
    with pytest.raises(ecoleeway.InputError, match=message):
        ecoleeway.check("fishery", STATE, aim=aim)


@pytest.mark.slow
def test_safe_controls_under_the_worst_noise_match_their_closed_form():
    certain, worst = (
        ecoleeway.safe_controls(UNSTABLE, {"x": 1.01}, uncertainty=kind)
        for kind in ("none", "worst")
    )
    assert certain.values.tolist() == (abs(1.515 + certain.u) <= 1.6).values.tolist()
    assert worst.values.tolist() == (abs(1.515 + worst.u) + 0.2 <= 1.2).values.tolist()


@pytest.mark.slow
def test_the_command_gives_the_chance_of_the_policy_the_plan_and_the_rule(command, tmp_path):
    (states := tmp_path / "states.csv").write_text("target,bycatch_1,effort\n330,220,0.7")
    printed = command("check", "fishery", states, "--chance", "--aim", "profit", "--json").stdout
    (row,) = json.loads(printed)["results"]
    rng, runs = np.random.default_rng(5), np.tile(list(STATE.values()), (20_000, 1))
    for change in row["plan"]["effort_change"]:
        runs = TRUTH.step(runs, change, *(1 + 0.2 * rng.standard_normal((2, len(runs)))))
        runs = runs[TRUTH.holds(runs)]
    assert row["plan_chance"] == pytest.approx(len(runs) / 20_000, abs=0.02)
    assert row["plan_chance"] < row["rule_chance"] <= row["chance"] + 2 * row["chance_se"]
    assert row["rule_chance"] > row["chance"] - 0.05 and row["rule"]
