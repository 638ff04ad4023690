"""Every argument of every public function refuses a wrong type, before any work."""

import inspect
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pandas
import pytest

import ecoleeway
from ecoleeway.models.roads.reader import Inputs
from ecoleeway.models.viability.scenario import load_scenario

MODEL = load_scenario("fishery").model
STATE = dict(zip(MODEL.state_names, MODEL.start.tolist(), strict=True))
DATA = {"year": range(2000, 2012), "catch": [5.0] * 12, "cpue": np.linspace(2, 1, 12)}
NEEDED = {
    "kernel": {"scenario": "fishery"},
    "convergence": {"scenario": "fishery"},
    "check": {"scenario": "fishery", "states": STATE},
    "recover": {"scenario": "fishery", "states": STATE},
    "safe_controls": {"scenario": "fishery", "state": STATE},
    "futures": {"scenario": "fishery", "state": STATE},
    "sweep": {"scenario": "fishery", "vary": {"fixed_cost": [100]}},
    "fit": {"data": DATA},
    "rules": {"scenario": {"format": 1, "kind": "fishery", "rules": {"steady": 0}}},
    **{f"road_{job}": {"scenario": "koala"} for job in ("value", "compare", "search", "summary")},
}
OF_A_SWEEP = "method points samples uncertainty confidence horizon axes at state chance aim"
# Right for no argument.
WRONG = [object(), int, [None], {1: 2}, np.array([1j, 2j, 3j]).reshape(1, 3, 1).astype(object)]
# Wrong for these, and right for others.
ALSO_WRONG = {
    "scenario": [5, None, b"fishery", "a\0b.toml"],
    "settings": [[1], "species=2", 5],
    "at": [["target"], 5],
    "state": [[300, 300, 0.3], "target"],
    "states": [5, None, np.ones((2, 3)), [[1, 2, 3]]],
    "vary": [["fixed_cost"], None, {"fixed_cost": 5}],
    "axes": ["target", 5, {"target": 5}, {"target": (1, 2, 3)}, [["target"]]],
    "horizon": [True, "soon"],
    "progress": [print, True],
    "stop": [True],
    "scheduler": [8786],
    "checkpoint": [5, True],
    **{name: [5, b"a.tif", [5]] for name in ("terrain", "cover", "density", "no_go", "classes")},
    **{name: ["5", 2.5, True] for name in ("seed", "points", "samples", "runs", "futures")},
    **{name: [5, np.array(["cpu", "none"])] for name in ("method", "uncertainty", "device")},
}


def call(name, /, **arguments):
    """It is cancelled as the work begins."""

    def stop(_, stage):
        if stage != "Checking the values":
            raise ecoleeway.Cancelled

    given = NEEDED[name] | {"progress": ecoleeway.Progress(stop)} | arguments
    return getattr(ecoleeway, name)(**given)


def arguments_of(name):
    for argument in inspect.signature(getattr(ecoleeway, name)).parameters:
        others = {"inputs": Inputs.__annotations__, "options": OF_A_SWEEP.split()}
        yield from others.get(argument, [argument])


def test_every_public_function_is_in_the_table():
    functions = {x for x in ecoleeway.__all__ if inspect.isfunction(getattr(ecoleeway, x))}
    assert functions == {*NEEDED, "examples"}


@pytest.mark.parametrize("name", NEEDED)
def test_a_wrong_type_is_refused(name):
    faults = []
    for argument in arguments_of(name):
        for value in (*WRONG, *ALSO_WRONG.get(argument, ())):
            try:
                call(name, **{argument: value})
                faults.append((argument, value, "accepted"))
            except ecoleeway.InputError:
                pass
            except Exception as error:
                faults.append((argument, value, error))
    assert not faults


@pytest.mark.parametrize(
    "arguments",
    [
        {"settings": [], "at": ()},
        {"settings": MappingProxyType({"species": np.int64(2)})},
        {"at": pandas.Series({"target": 300})},
        {"axes": ("target",), "points": 8.0, "seed": np.int32(1), "horizon": "5"},
        {"axes": {"target": np.array([200, 400])}},
        {"axes": STATE.keys()},
        {"scenario": "populations", "axes": "y"},
        {"scenario": Path(ecoleeway.__file__).parents[1] / "assets/examples/lake.toml"},
    ],
)
def test_what_scripts_pass_is_still_taken(arguments):
    with pytest.raises(ecoleeway.Cancelled):
        call("kernel", **arguments)


@pytest.mark.parametrize(
    "inputs",
    [{"no_go": iter([])}, {"road_crs": 32611}, {"start": np.array([500, 500])}, {"settings": ()}],
)
def test_what_scripts_pass_for_a_road_is_still_taken(inputs):
    assert ecoleeway.road_summary("koala", **inputs).roads


def test_the_message_names_the_argument_and_what_it_takes():
    with pytest.raises(ecoleeway.InputError, match=r"^settings must be a mapping .*, not \[1\]\.$"):
        call("kernel", settings=[1])
    with pytest.raises(ecoleeway.InputError, match=r"^axes must be a list of states, such as \['"):
        call("kernel", axes="target")


@pytest.mark.parametrize(
    ("paths", "words"),
    [(2_000_001, "between 64 and 2000000, not 2000001."), (100.0000001, "not 100.0000001.")],
)
def test_a_number_past_a_bound_is_told_from_the_bound(paths, words):
    with pytest.raises(ecoleeway.InputError) as refused:
        ecoleeway.road_summary("koala", settings={"paths": paths})
    assert str(refused.value).endswith(words)


@pytest.mark.parametrize("cell", [np.nan, np.inf, None, pandas.NA, "n/a"])
def test_a_gap_in_a_data_frame_has_its_row_and_column(cell):
    frame = pandas.DataFrame([STATE] * 3, index=["north", "south", "east"], dtype=object)
    frame.loc["south", "effort"] = cell
    with pytest.raises(ecoleeway.InputError, match=r"row 2 \(index south\): effort must be"):
        call("check", states=frame)
    with pytest.raises(ecoleeway.InputError, match="row 3: effort must be"):
        call("check", states=[STATE, STATE, STATE | {"effort": cell}])


@pytest.mark.parametrize(
    "use",
    [
        lambda: ecoleeway.Progress(5),
        lambda: ecoleeway.kernel("fishery", points=5).plot(axes=5),
        lambda: ecoleeway.futures("fishery", {}, runs=2, points=5).policy(STATE, "first"),
    ],
)
def test_so_do_the_methods_of_results(use):
    with pytest.raises(ecoleeway.InputError):
        use()
