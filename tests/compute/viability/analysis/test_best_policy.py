"""The best policy under uncertain parameters and blurred states, against closed forms."""

import math

import numpy as np
import pytest
from scipy.stats import norm

import ecoleeway
from tests.compute.viability.analysis.test_rules import POND, chance_at, near

# In one step the level must be brought to within 0.3 of zero. It is N(0, 1), and is seen with an
# error of deviation 1, so the best push is minus half of what is seen.
DART = {
    "format": 1,
    "kind": "viability",
    "time": "discrete",
    "horizon": 1,
    "parameters": {"gain": 1, "blur": 1},
    "states": {"level": {"min": -8, "max": 8, "start": 0, "next": "level + push"}},
    "controls": {"push": {"min": -4, "max": 4}},
    "limits": {"near": "abs(level + push) <= 0.3"},
    "distributions": {"level": {"normal": [0, 1]}},
    "observation": {"level": {"sd": "blur"}},
    "rules": {"Trusting": {"push": "-gain*level"}},
}


def within(deviation):
    return 2 * norm.cdf(0.3 / deviation) - 1


@pytest.mark.parametrize("blur", [1, 0.7])
def test_it_learns_how_far_to_trust_what_it_sees(blur):
    found = ecoleeway.rules(DART, settings={"blur": blur}, futures=40_000)
    assert found.rules[0].chance == near(within(blur), 40_000)
    assert found.best.chance == near(within(blur / math.hypot(blur, 1)), 40_000)
    assert not {"best_is_steady", "best_is_a_rule"} & {note.code for note in found.notes}


def test_its_chance_is_not_flattered_by_the_search():
    """On so few futures, the greatest of the chances that were tried is far above the truth."""
    chances = [ecoleeway.rules(DART, futures=30, seed=seed).best.chance for seed in range(12)]
    best = within(math.sqrt(0.5))
    assert np.mean(chances) < best + 2 * math.sqrt(best * (1 - best) / 360)


@pytest.mark.slow
def test_futures_need_no_noise_where_parameters_are_uncertain():
    found = ecoleeway.futures(POND, {}, runs=20_000, points=101)
    assert found.chance == near(chance_at(1.3)) and found.lower_bound
    assert found.policy({"stock": [5.0]}, 0)["take"] == pytest.approx([1.3], abs=0.02)
    assert max(found.plan_chance, found.rule_chance) < found.chance + 0.01
    with pytest.raises(ecoleeway.InputError, match="finite horizon"):
        ecoleeway.futures(POND, {}, horizon="forever")
    with pytest.raises(ecoleeway.InputError, match="no noise"):
        ecoleeway.futures(POND | {"distributions": {}}, {})


@pytest.mark.slow
def test_the_chance_of_each_first_move_allows_for_the_uncertain_parameters():
    found = ecoleeway.safe_controls(POND, {}, uncertainty="chance", confidence=0.7, points=101)
    takes = found["take"].to_numpy()
    exact = np.array([chance_at((take + 9 * 1.3) / 10) * (take >= 1.3) for take in takes])
    assert found.chance.to_numpy() == pytest.approx(exact, abs=0.04)
    assert found.any() and (found == (found.chance >= 0.7)).all()


@pytest.mark.slow
def test_futures_take_a_grids_size_for_a_model_with_draws_and_no_noise():
    sized, usual = (ecoleeway.futures(POND, {}, points=n, runs=400).chance for n in (101, None))
    assert sized == pytest.approx(usual, abs=0.05)
