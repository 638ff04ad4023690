"""The values that a sweep gives to each varied setting, and their combinations."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from numbers import Integral
from typing import Any, NamedTuple

from ecoleeway.models.documents import ScenarioSource, parse_assignments
from ecoleeway.models.errors import refusal
from ecoleeway.models.quantity import finite_number

MOST_RUNS = 100_000

Varied = dict[str, list[Any]]
Changes = dict[str, Any]


class Request(NamedTuple):
    """What a sweep was asked for. `first` holds the first value of each varied setting."""

    source: ScenarioSource
    settings: Mapping[str, Any]
    first: Changes
    seed: int
    options: Mapping[str, Any]


def parse_vary(texts: Iterable[str]) -> dict[str, str]:
    """``KEY=VALUES`` texts as a mapping."""
    vary: dict[str, str] = {}
    for text in texts:
        key, _, values = (part.strip() for part in text.partition("="))
        if not (key and values):
            raise refusal("bad_vary", text=text)
        if key in vary:
            raise refusal("varied_twice", key=key)
        vary[key] = values
    return vary


def read_varied(vary: Mapping[str, Any]) -> Varied:
    """Each setting's values as plain numbers, lists and words."""
    if not isinstance(vary, Mapping) or not vary:
        raise refusal("nothing_varied")
    varied = {key: _values_of(key, given) for key, given in vary.items()}
    _refuse_too_many(math.prod(map(len, varied.values())))
    return varied


def combinations(varied: Varied) -> list[Changes]:
    """The last setting changes fastest."""
    return [dict(zip(varied, row, strict=True)) for row in itertools.product(*varied.values())]


def describe(changes: Changes) -> str:
    return ", ".join(f"{key} = {value}" for key, value in changes.items())


def _values_of(key: str, given: object) -> list[Any]:
    if isinstance(given, str):
        given = _evenly_spaced(key, given) if ":" in given else _listed(key, given)
    if not isinstance(given, Iterable) or isinstance(given, Mapping | set):
        raise refusal("values_not_a_list", key=key, given=given)
    values = [_plain(key, value) for value in itertools.islice(given, MOST_RUNS + 1)]
    if not values:
        raise refusal("no_values", key=key)
    if len({tuple(v) if isinstance(v, list) else v for v in values}) < len(values):
        raise refusal("value_repeated", key=key)
    return values


def _evenly_spaced(key: str, text: str) -> list[float]:
    try:
        first, last, how_many = text.split(":")
        # Exact fractions give 0.3, as a user would type it, and not 0.30000000000000004.
        low, high, count = Fraction(repr(float(first))), Fraction(repr(float(last))), int(how_many)
    except ValueError:
        raise refusal("unreadable_values", text=text, key=key) from None
    if count < (1 if low == high else 2):
        raise refusal("count_too_small", key=key, first=first, last=last)
    _refuse_too_many(count)
    values = [low + (high - low) * step / max(count - 1, 1) for step in range(count)]
    whole = all(value.denominator == 1 for value in values)
    return [int(value) if whole else float(value) for value in values]


def _listed(key: str, text: str) -> list[Any]:
    """TOML values between commas, except those commas that are within brackets."""
    items = re.split(r",(?![^\[]*\])", text)
    if not all(item.strip() for item in items):
        raise refusal("unreadable_values", text=text, key=key)
    return [parse_assignments([f"value={item}"])["value"] for item in items]


def _plain(key: str, value: object) -> Any:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Iterable):
        return [finite_number(key, item) for item in value]
    number = finite_number(key, value)
    return int(value) if isinstance(value, Integral) else number


def _refuse_too_many(runs: int) -> None:
    if runs > MOST_RUNS:
        raise refusal("too_many_runs", most=MOST_RUNS, runs=runs)
