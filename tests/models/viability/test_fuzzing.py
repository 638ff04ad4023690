"""Damaged formulas and scenarios give a result or a message, and never a traceback."""

import copy
import datetime
import math
import os
import random
import re
import tomllib
from contextlib import suppress

import pytest

import ecoleeway
from ecoleeway.models.documents import parse_document, write_document
from ecoleeway.models.roads import reader as roads
from ecoleeway.models.viability.evaluation import evaluate
from ecoleeway.models.viability.expressions import FUNCTIONS, TIME, WORDS, parse, slack_of
from ecoleeway.models.viability.scenario import load_scenario

# FUZZ=100 tries a hundred times as many.
EFFORT = int(os.environ.get("FUZZ", "1"))

MODEL = """
format = 1
kind = "viability"
title = "Every key"
time = "discrete"
time_unit = "year"
horizon = 10
soft = ["enough"]
settings = { r = 0.4 }
draws = { r = [0.3, 0.5] }
distributions = { K = { lognormal = [10, 0.1] } }
observation = { x = { log_sd = 0.1, sd = 0 } }
rules = { steady = { u = "quota", shut = 0 } }
decisions = { rule = "steady", values = [0, 1], chance_of = "grown" }
limits = { enough = { rule = "x >= 1 and u <= price", soft = true } }
quantities = { grown = "x + r*x*(1 - x/K)" }
noise = { e = { sd = 0.1, mean = 0, bound = 1 }, w = { min = 0, max = "quota" } }
controls = { u = { min = 0, max = "x" }, shut = { values = [0, 1] } }
[parameters]
r = { value = 0.3, min = 0, max = 1, label = "Growth", unit = "1/year", help = "", source = "" }
K = { value = 10, min = 1 }
quota = { value = 0.5, max = 1 }
price = [1, 2]
[states]
x = { min = 0, max = "2*K", next = "grown - u*shut + e", open = "max", start = 5, view_max = 9 }
n = { min = 0, max = 2, next = "(n + 1) % 3", whole = true, soft = "min" }
"""
ROAD = """
format = 1
kind = "road"
title = "Every key"
seed = 1
benefit = "shortcut"
species = ["koala"]
landscape = { sample = "hills", seed = 3, max_cells = 100000 }
classes = { 1 = "primary", 2 = "other" }
densities = { koala = { 1 = 5 } }
road = { points = [[400, 400], [4600, 4600]], fences = [[100, 900]], crossings = [500] }
no_go = [{ points = [[0, 900], [0, 1900], [90, 990]], holes = [] }]
study_area = [{ points = [[0, 0], [0, 4900], [4900, 990]] }]
features = [{ kind = "river", cost = 5, points = [[0, 900], [900, 0]] }]
roadkill = { points = [[500, 500]], years = 2, found = 0.5, species = "koala" }
settings = { movement = "balanced", floor = 0.9, years = 5, move_range = [300] }
published = { floor = 0.8 }
"""
SCENARIOS = {"model": MODEL, "road": ROAD} | ecoleeway.examples()
VALUES = [
    *(0, -1, 1, 2, 0.5, 1e-320, 1e299, -1e299, 1e308, 10**400, math.inf, -math.inf, math.nan),
    *(True, "", " ", "x", "t", "1/0", "0/0", "-K", "9^9^9", "1e299*1e9", "x > 1", "forever"),
    *("\0", "é" * 300, "{x}", datetime.date(2020, 1, 1), datetime.time(1)),
    *([], [[]], [0], [1, 2], ["x"], [[1, 2]], [{}], [1e299, -1e299], [math.nan, 1], [[1], 2]),
    *({}, {"": 1}, {"x": {}}, {"x": []}, {"value": "x"}, {"min": 1, "max": 1}),
]
TOKENS = [
    *FUNCTIONS,
    *WORDS,
    *"xyt()(),,+-*/%^<>=!−×·≤≥.²٣_\\\0\n\ud800",
    *("**", "<=", "==", "0", "1", ".5", "1e300", "1e-999", "pi", "9" * 400, "lambda"),
]


def formula(draw, depth):
    """A right one, as a list of tokens."""
    if not depth:
        return [draw.choice(["x", "y", "t", "0", "2", "1e300"])]
    first, second, third = (formula(draw, draw.randrange(depth)) for _ in range(3))
    name, count = draw.choice([*FUNCTIONS.items()])
    arguments = [first, [*first, ",", *second], [*first, ",", *second, ",", *third]]
    return draw.choice(
        [
            [*first, draw.choice([*"+-*/%^<>", "==", "and", "or"]), *second],
            ["(", draw.choice(["-", "+", "not"]), *first, ")"],
            ["(", *first, "if", *second, "else", *third, ")"],
            [name, "(", *arguments[(count or 2) - 1], ")"],
        ]
    )


def damaged(draw, pieces, spares):
    pieces = list(pieces)
    for _ in range(draw.randint(1, 3)):
        at, removed = draw.randrange(len(pieces) + 1), draw.randrange(2)
        repeated = pieces[at : at + draw.randint(1, 3)] * draw.choice([2, 300])
        pieces[at : at + removed] = draw.choice([[], [draw.choice(spares)], repeated])
    return pieces


def test_formulas():
    draw, values, read = random.Random(0), {"x": 0.0, "y": -1.5}, 0
    for _ in range(1500 * EFFORT):
        tokens = formula(draw, 4)
        evaluate(parse(" ".join(tokens), values, "here"), values | {TIME: 1.0})
        with suppress(ecoleeway.InputError):
            tree = parse(draw.choice(["", " "]).join(damaged(draw, tokens, TOKENS)), values, "here")
            read += 1
            float(evaluate(tree, values | {TIME: 1.0}))
            slack_of(tree, "here")
    assert read > 50, "some damage must get past the parser"


def places_in(holder):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder[:2]):
        yield holder, key
        if isinstance(value, dict | list):
            yield from places_in(value)


def load(document, name):
    """A viability scenario must also read back from what it writes."""
    if tomllib.loads(SCENARIOS[name])["kind"] == "road":
        roads.load_scenario(document).to_document()
    else:
        load_scenario(parse_document(load_scenario(document).to_toml()))


@pytest.mark.parametrize("name", ["model", "road", "fishery", "lake", "populations"])
def test_scenarios_with_wrong_values(name):
    draw, clean = random.Random(0), tomllib.loads(SCENARIOS[name])
    load(clean, name)
    for _ in range((300 if name in ("model", "road") else 40) * EFFORT):
        document = copy.deepcopy(clean)
        for _ in range(draw.choice([1, 1, 2])):
            holder, key = draw.choice([*places_in(document)])
            if draw.random() < 0.1:
                del holder[key]
            else:
                holder[key] = copy.deepcopy(draw.choice(VALUES))
        try:
            with suppress(ecoleeway.InputError):
                load(document, name)
        except Exception as error:
            error.add_note(write_document(document))
            raise


@pytest.mark.parametrize("name", ["model", "road"])
def test_scenarios_with_damaged_text(name, tmp_path):
    draw, path = random.Random(0), tmp_path / "scenario.toml"
    pieces = re.findall(rb"\w+|\W", SCENARIOS[name].encode())
    spares = [
        *pieces,
        b"\xff",
        b"\0",
        b"\r",
        b"\xef\xbb\xbf",
        b"'''",
        b"\\u",
        b"a." * 400,
        b"9" * 5000,
    ]
    refused = set()
    for _ in range(200 * EFFORT):
        path.write_bytes(b"".join(damaged(draw, pieces, spares)))
        try:
            load(path, name)
        except ecoleeway.InputError as error:
            refused.add(error.code)
    assert "" not in refused and len(refused) > 3


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("fit" + ".a" * 100_000 + " = 1", "nested_too_deeply"),
        ("[fit" + ' . "\\"" . \'b\'' * 50_000 + "]", "nested_too_deeply"),
        ("fit = " + "[" * 200 + "]" * 200, "nested_too_deeply"),
        ("fit = " + "{a.a.a.a.a.a = " * 150 + "1" + "}" * 150, "nested_too_deeply"),
        ("horizon = 0x" + "f" * 9000, "number_too_long"),
        ("parameters.a = { value = 1, min = 1e299 }", "too_low"),
    ],
    ids=range(6),
)
def test_what_once_hung_or_crashed(line, code):
    with pytest.raises(ecoleeway.InputError) as refused:
        load_scenario(parse_document(f'format = 1\nkind = "viability"\n{line}'))
    assert refused.value.code == code
