"""Rules on futures whose chances are known in closed form."""

import math

import numpy as np
import pytest
from scipy.stats import norm

import ecoleeway
from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.rules.simulating import follow_rules, open_backend
from ecoleeway.models.documents import write_document
from ecoleeway.models.viability.scenario import load_scenario

# After ten years the stock is its start, plus ten times the inflow less the take.
POND = {
    "format": 1,
    "kind": "viability",
    "time": "discrete",
    "horizon": 10,
    "parameters": {"inflow": 1, "quota": {"value": 1.4, "min": 0, "max": 3}},
    "states": {
        "stock": {"min": 0, "max": 20, "open": "max", "start": 5, "next": "stock + inflow - take"}
    },
    "controls": {"take": {"min": 0, "max": 3}},
    "limits": {"income": "take >= 1.3"},
    "distributions": {"inflow": {"normal": [1, 0.2]}, "stock": {"normal": [5, 1]}},
    "rules": {"Steady": {"take": "quota"}, "Share": {"take": "0.4*stock"}, "Later": {"take": "t"}},
}


def chance_at(take, inflow=1):
    return norm.cdf((5 + 10 * (inflow - take)) / math.hypot(2, 1))


def results(document, count=20_000, device="cpu", **settings):
    scenario = load_scenario(document, settings)
    backend = open_backend(scenario, count, Device(device), 0, Progress())
    return list(follow_rules(scenario, backend, {}))


def near(chance, count=20_000):
    return pytest.approx(chance, abs=4 * math.sqrt(chance * (1 - chance) / count))


def test_a_future_keeps_its_draw_and_the_draws_follow_a_lever():
    steady, _, later = results(POND)
    assert steady.chance == near(chance_at(1.4)) and steady.limits["income"] == 1
    assert later.yearly["take"] == [0, 1, 2, *[3] * 7]
    assert later.changes["take"] == pytest.approx(3 / 9) and later.chance == 0
    assert results(POND, inflow=0.8)[0].chance == near(chance_at(1.4, inflow=0.8))


@pytest.mark.cuda
def test_the_gpu_follows_the_same_futures():
    for own, other in zip(results(POND, 60, "cuda"), results(POND, 60), strict=True):
        assert own.limits == other.limits and own.means == pytest.approx(other.means)


@pytest.mark.gpu
def test_the_gpu_tunes_and_finds_the_best_as_the_closed_form_does():
    noisy = POND | {"noise": {"rain": {"sd": 0.1}}, "observation": {"stock": 0.1}}
    noisy["states"] = {"stock": POND["states"]["stock"] | {"next": "stock + inflow + rain - take"}}
    found, spread = ecoleeway.rules(noisy, risk=0.3, device="cuda", futures=20_000), math.sqrt(5.1)
    exact = 1.5 - norm.ppf(0.7) * spread / 10
    assert found.device == "cuda" and found.best.chance == near(norm.cdf(2 / spread))
    assert found.rules[0].settings["quota"] == pytest.approx(exact, abs=0.008)


def test_a_rule_reads_the_point_value_and_a_blurred_state():
    rules = {"Inflow": {"take": "inflow + 0.5"}, "Share": {"take": "0.4*stock"}}
    blurred = POND | {"rules": rules, "observation": {"stock": 0.3}, "horizon": 1}
    by_inflow, share = results(blurred | {"distributions": {"inflow": {"uniform": [0, 1]}}})
    assert by_inflow.limits["income"] == 1 and by_inflow.means["take"] == 1.5
    assert share.limits["income"] == near(norm.sf(math.log(1.3 / 2) / 0.3))


def test_joint_draws_stay_joint_from_a_file_as_a_sampler_writes_it(tmp_path):
    (tmp_path / "draws.csv").write_text("Draws\nchain;Inflow;stock\n1;0,5;9,5\n1;1,5;0,5\n")
    document = {key: x for key, x in POND.items() if key != "distributions"} | {
        "draws": "draws.csv"
    }
    (tmp_path / "pond.toml").write_text(write_document(document))
    assert results(tmp_path / "pond.toml")[0].chance == 1  # Apart, a quarter would fail.
    assert load_scenario(tmp_path / "pond.toml").document["draws"]["inflow"] == [0.5, 1.5]
    with pytest.raises(ecoleeway.InputError, match="only a scenario in a file"):
        load_scenario(document)


def test_tuning_finds_the_most_take_at_a_risk_and_the_best_takes_the_least():
    found = ecoleeway.rules(POND, risk=0.3, futures=20_000)
    exact = 1.5 - norm.ppf(0.7) * math.hypot(2, 1) / 10
    assert found.rules[0].settings["quota"] == pytest.approx(exact, abs=0.008)
    assert found.best.chance == near(chance_at(1.3))
    assert [note.facts["name"] for note in found.notes if note.code == "rule_not_tunable"] == [
        "Share",
        "Later",
    ]


def test_continuous_time_and_listed_values():
    stock = {"min": 0, "max": 9, "start": 5, "rate": "take - inflow*stock"}
    decay = POND | {
        "time": "continuous",
        "step": 1,
        "states": {"stock": stock},
        "distributions": {},
    }
    decay |= {"controls": {"take": {"values": [0, 2, 7]}}, "rules": {"Steady": {"take": 1.2}}}
    (steady,) = results(decay, 2)
    assert steady.yearly["stock"] == pytest.approx(2 + 3 * np.exp(-np.arange(10)), rel=1e-5)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"rules": {"A": {"tak": 1}}}, "Did you mean 'take'"),
        ({"rules": {"A": {"take": "take"}}}, "not known when the rule acts"),
        ({"rules": {}}, "names no rules"),
        ({"horizon": "forever"}, "horizon above 0 that ends"),
        ({"distributions": {"inflow": {"normal": [1, -1]}}}, "needs one of normal"),
        ({"draws": {"inflow": [1, 2]}}, "both draws and a distribution"),
        ({"draws": {"quota": [1, 2], "x": [1]}}, "equally long"),
        ({"noise": {"luck": {"sd": "inflow"}}}, "multiply it by 'inflow'"),
    ],
)
def test_what_cannot_be_meant_is_refused(change, said):
    with pytest.raises(ecoleeway.InputError, match=said):
        ecoleeway.rules(POND | change)
