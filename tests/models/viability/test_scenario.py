import copy
import tomllib

import pytest

import ecoleeway
from ecoleeway.models.viability.scenario import KINDS, load_scenario
from tests.compute.viability.models import HARVEST

EXAMPLES = [
    name for name, text in ecoleeway.examples().items() if tomllib.loads(text)["kind"] in KINDS
]


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_scenario_reads_back_as_itself(name):
    scenario = load_scenario(name, horizon=12)
    assert load_scenario(tomllib.loads(scenario.to_toml())) == scenario


def test_the_fishery_example_holds_the_papers_defaults():
    assert (
        load_scenario("fishery").settings
        == load_scenario({"format": 1, "kind": "fishery"}).settings
    )


def changed(path, value):
    document = table = copy.deepcopy(HARVEST)
    *parents, key = path.split(".")
    for parent in parents:
        table = table.setdefault(parent, {})
    table[key] = value
    if value is None:
        del table[key]
    return document


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("format", 2, "Upgrade Ecoleeway"),
        ("format", None, "format = 1"),
        ("kind", "road", 'kind = "viability"'),
        ("time", None, 'Set time = "discrete"'),
        ("time", "continuous", "give `rate` and not `next`"),
        ("horizon", 2.5, "a whole number of years"),
        ("horizon", -1, "zero or more"),
        ("step", 0.5, "for continuous time"),
        ("limit", {}, "Did you mean 'limits'"),
        ("states", [1], "must be a table"),
        ("controls", {f"u{k}": {"values": [0]} for k in range(9)}, r"\[controls\] needs 0 to 8"),
        ("controls.seed.values", [0, 1], "either `min` and `max`, or a list"),
        ("controls.seed", {"values": []}, "either `min` and `max`, or a list"),
        ("controls.seed", {"values": ["stock"]}, "controls.seed"),
        ("controls.seed", {"values": list(range(1025))}, "1,025 combinations"),
        ("parameters.need", [0.1, "high"], "must be a number"),
        ("parameters.need", [0.1] * 151, "1 to 150 yearly values"),
        ("states.stock.whole", True, "`whole` needs"),
        ("states.stock.max", 0, "must be below max"),
        ("states.stock.max", "1/0", "is inf"),
        ("states.stock.min", None, "needs `min`"),
        ("states.stock.nxt", "1", "Did you mean 'next'"),
        ("states.stock.open", "top", "Choose from"),
        ("states.stock.next", "stok", "Did you mean 'stock'"),
        ("states.stock.next", True, "must be a number"),
        ("parameters.stock", 1, "used for two things"),
        ("parameters.my value", 1, "cannot be a name"),
        ("parameters.need", {"value": 3, "max": 1}, "at most 1"),
        ("parameters.need", float("nan"), "finite"),
        ("controls.seed.min", 1, "no greater than max"),
        ("controls.seed.max", "take", "not 'take'"),
        ("quantities.growth", "growth + 1", "in a circle"),
        ("limits.income", "stock", "must be an inequality"),
        ("limits.income", "stock == 1", "must be an inequality"),
        ("noise.w", {"sd": -1}, "cannot be negative"),
        ("noise.w", {"sd": 1, "min": 0}, "for normal noise"),
        ("soft", ["incom"], "Did you mean 'income'"),
    ],
)
def test_faults_in_a_model_are_named(path, value, message):
    with pytest.raises(ecoleeway.InputError, match=message):
        load_scenario(changed(path, value))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"species": 13}, "between 0 and 12"),
        ({"species": 1.5}, "whole number"),
        ({"species": 3, "bycatch_ratio": [0.1, 0.1]}, "lists 2 values, but species is 3"),
        ({"bycatch_ratio": -0.1}, "between 0 and 10"),
        ({"fixed_cost": "high"}, "must be a number"),
        ({"fixed_cost": [1]}, "must be a number"),
        ({"fixedcost": 1}, "Did you mean 'fixed_cost'"),
    ],
)
def test_faults_in_settings_are_named(settings, message):
    with pytest.raises(ecoleeway.InputError, match=message):
        load_scenario("fishery", settings)
