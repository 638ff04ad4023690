import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ecoleeway
from ecoleeway.compute.viability.jit.codegen import generate, render
from ecoleeway.models.viability import expressions
from ecoleeway.models.viability.evaluation import evaluate
from ecoleeway.models.viability.expressions import FUNCTIONS, ONE_ARGUMENT, TIME, Call, parse
from ecoleeway.models.viability.scenario import load_scenario
from tests.compute.viability.models import model

VALUES = {"x": 0.7, "y": -1.3}
OPERATIONS = {*FUNCTIONS, *"+-*/%<>", "<=", ">=", "==", "!=", "and", "or", "not", "neg"}


def value_of(text):
    return evaluate(parse(text, VALUES, "here"), VALUES)


def assert_in_grammar(tree):
    if isinstance(tree, Call):
        assert tree.operation in OPERATIONS
        for argument in tree.arguments:
            assert_in_grammar(argument)
    else:
        assert tree in (*VALUES, TIME) or (type(tree) is float and math.isfinite(tree))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2", -0.49), ("2^3^2", 512), ("2*x**2 + 1", 1.98), ("1e-1 + .5 + 2.", 2.6),
        ("x if y > 0 else y", -1.3), ("where(y < 0 < x, 1, 2)", 1), ("not x > 1 and y < 0", 1),
        ("min(3, x, 1) + max(y, -2)", -0.6), ("clip(y, -1, 1)", -1), ("ln(exp(2))", 2),
        ("cos(pi)", -1), ("(x > 0)*3", 3), ("2 × x − 1", 0.4), ("x +\n 1", 1.7), ("007", 7),
        ("y % 1", 0.7), ("2*7 % 3", 2),
    ],
)  # fmt: skip
def test_values(text, expected):
    assert value_of(text) == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    [
        "", "x.real", "x[0]", "'x'", "lambda: x", "[x]", "x, y", "x = 1", "(x := 1)", "x; y",
        "x @ y", "5% + x", "x // 2", "x << 1", "~x", "x in y", "x is y", "min(*x)", "min(x, key=y)",
        "open(x)", "exp", "exp(x)(y)", "2x", "2(x)", "1j", "0x10", "1_0", "1e999", "True", "x # y",
        "(x for x in y)", "f'{x}'", "__builtins__", "sqrt(x, y)", "max(x)", "x\0", "()", "(x",
        "x +",
    ],
)  # fmt: skip
def test_anything_else_is_refused(text):
    with pytest.raises(ecoleeway.InputError, match=r"^here: "):
        value_of(text)


PIECES = [*"xy12()+-*/^<>,. []{}:'\"=@%_\\#", "**", "<=", " if ", " else ", " not ", " and ",
          " in ", "exp(", "min(", "lambda", "import", "e", "é", "\n"]  # fmt: skip


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.text(max_size=12))
def test_any_text_gives_a_tree_in_the_grammar_or_a_message(text):
    try:
        tree = parse(text, VALUES, "here")
    except ecoleeway.InputError as error:
        assert str(error).startswith("here: ")
    else:
        assert_in_grammar(tree)


SUMS = st.recursive(
    st.sampled_from(["x", "y", "2", "0.25"]),
    lambda inner: (
        st.tuples(inner, st.sampled_from("+-*"), inner).map(" ".join)
        | inner.map("({})".format)
        | inner.map("-{}".format)
        | st.tuples(inner, inner).map(lambda pair: "max({}, {})".format(*pair))
    ),
)


@given(SUMS)
def test_arithmetic_means_what_it_does_in_python(text):
    assert value_of(text) == pytest.approx(eval(text, dict(VALUES)))


@given(
    st.sampled_from([("(", ")"), ("-", ""), ("exp(", ")"), ("x^", ""), ("x+", ""), ("not ", "")]),
    st.integers(250, 100_000),
)
def test_long_or_deep_input_is_refused(wrapping, depth):
    with pytest.raises(ecoleeway.InputError, match=r"nested more than|the most is"):
        value_of(wrapping[0] * depth + "x" + wrapping[1] * depth)


def test_refusal_needs_bounded_work(monkeypatch):
    # Each chained comparison doubles its middle part: this would have 2^40 nodes.
    with pytest.raises(ecoleeway.InputError, match="nested"):
        value_of("0<(" * 40 + "x" + ")<1" * 40)
    monkeypatch.setattr(expressions, "_Parser", None)
    with pytest.raises(ecoleeway.InputError, match="the most is"):
        value_of("x+" * 10**6)


def test_errors_point_at_the_fault_and_suggest_a_name():
    with pytest.raises(ecoleeway.InputError) as error:
        parse("load - los*x", ["load", "loss", "x"], "states.x.rate")
    assert str(error.value).splitlines() == [
        "states.x.rate: Unknown name 'los'. Did you mean 'loss'?",
        "    load - los*x",
        "           ^^^",
    ]


def test_no_user_text_or_number_reaches_generated_code():
    marked = model(
        title="zebra",
        parameters={"zebra_1": 0.123456},
        states={
            "zebra_2": {"min": 0, "max": 987, "next": "zebra_4 + 654*zebra_3", "unit": "zebra"}
        },
        controls={"zebra_3": {"min": 0, "max": "zebra_1", "label": "zebra"}},
        quantities={"zebra_4": "zebra_2^2"},
        limits={"zebra_5": "zebra_4 < 321"},
    )
    source = render("model.py", gpu=False, **generate(load_scenario(marked).model).layout)
    assert not re.search("zebra|123456|987|654|321", source)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_compiled_functions_equal_numpys(device):
    """The compiled search finds the same states viable as NumPy does, for every operation."""
    parts = [f"{name}(x/3 + 0.5)" for name in ONE_ARGUMENT]
    parts += ["x^7", "abs(x)^1.5", "atan2(x, 2)", "hypot(x, 1)", "1/(x + 2)", "clip(x, -0.3, 0.4)"]
    parts += ["(x <= 0.2 or not x != 1)", "(x if x >= 0 and x < 0.6 else 0.1)", "(x == 0)"]
    parts += ["x % 0.3137", "(floor(49*x) % 49)", "x % -0.7131"]  # No jump is on a grid point.
    formula = f"sin(40*({' + '.join(parts)}))"
    wiggly = model(
        horizon=0,
        states={"x": {"min": -1, "max": 1, "next": "x + u"}},
        controls={"u": {"min": 0, "max": 0}},
        limits={"wave": f"{formula} >= 0"},
    )
    viable = ecoleeway.kernel(wiggly, method="nearest", device=device).to_xarray().viable
    expected = evaluate(parse(formula, ["x"], "here"), {"x": viable.x.values}) >= 0
    assert 0.3 < expected.mean() < 0.7
    np.testing.assert_array_equal(viable, expected)
