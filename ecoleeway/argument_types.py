"""Refusing an argument of the wrong type, as a public function is called.

An argument means the same in every function, so its name says what it may be. Most numbers are not
listed: each is checked where its bounds are declared.
"""

import os
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from functools import wraps
from inspect import signature
from numbers import Integral, Number
from typing import Any

import numpy as np

from ecoleeway.compute.runtime.devices import Arguments
from ecoleeway.compute.runtime.progress import Result
from ecoleeway.models.errors import refusal
from ecoleeway.models.messages import Message


def _is_nothing(value: Any) -> bool:
    """Such as [] or False, which scripts pass to mean none."""
    return isinstance(value, str | list | tuple | set | int) and not value


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _is_file(value: Any) -> bool:
    return isinstance(value, str | os.PathLike) and "\0" not in str(value)


def _are_several(value: Any, is_one: Callable[[Any], bool]) -> bool:
    return isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0 and all(map(is_one, value))


def _are_files(value: Any) -> bool:
    return _is_file(value) or _are_several(value, _is_file)


def _is_mapping(value: Any) -> bool:
    return _is_nothing(value) or (isinstance(value, Mapping) and _are_several(value, _is_text))


def _are_axes(value: Any) -> bool:
    def is_range(ends: Any) -> bool:
        return isinstance(ends, Sized) and _are_several(ends, _is_number) and len(ends) == 2

    has_ranges = not isinstance(value, Mapping) or all(map(is_range, value.values()))
    return _are_several(value, _is_text) and has_ranges


def _is_number(value: Any) -> bool:
    return isinstance(value, Number)


def _is_crs(value: Any) -> bool:
    return isinstance(value, str | Integral) or _has("to_wkt")(value)


def _has(method: str) -> Callable[[Any], bool]:
    return lambda value: hasattr(value, method) and not isinstance(value, type)


# The code of what is wanted, a test of it, and the arguments that take it.
_KINDS: list[tuple[str, Callable[[Any], bool], str]] = [
    ("a_mapping", _is_mapping, "settings at state"),
    ("some_text", _is_text, "method uncertainty device road_class"),
    ("some_text", lambda x: _is_nothing(x) or _is_text(x), "aim name"),
    ("an_address", lambda x: _is_text(x) or hasattr(x, "scheduler_address"), "scheduler"),
    ("a_file", _is_file, "checkpoint cover density"),
    ("a_file_or_mapping", lambda x: _is_file(x) or isinstance(x, Mapping), "scenario classes"),
    ("some_files", _are_files, "terrain no_go study_area features"),
    ("a_crs", _is_crs, "terrain_crs cover_crs road_crs features_crs roadkill_crs"),
    ("a_condition", lambda x: _are_several(x, _is_text) or isinstance(x, Mapping), "where"),
    ("a_number", _is_number, "risk"),
    ("true_or_false", lambda x: isinstance(x, Number | str | np.bool_), "chance search"),
    ("some_axes", _are_axes, "axes"),
    ("a_progress", lambda x: _is_nothing(x) or _has("report")(x), "progress"),
    ("an_event", _has("is_set"), "stop"),
]
_BY_NAME = {name: (code, test) for code, test, names in _KINDS for name in names.split()}


def checking_arguments(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A call that does not fit the signature is left to Python's own `TypeError`."""
    names = [*signature(function).parameters]

    @wraps(function)
    def run(*arguments: Any, **keywords: Any) -> Result:
        first = map(_checked, names, arguments)
        named = {name: _checked(name, value) for name, value in keywords.items()}
        return function(*first, *arguments[len(names) :], **named)

    return run


def _checked(name: str, value: Any) -> Any:
    if name not in _BY_NAME or (value is None and name != "scenario"):
        return value
    code, is_right = _BY_NAME[name]
    usable = value
    if isinstance(value, Iterator):  # Such as `Path.glob`'s, which the test would use up.
        usable = list(value)
    elif code == "a_mapping" and _has("keys")(value):  # Such as a row of a data frame.
        usable = dict(value)
    if not is_right(usable):
        raise refusal("wrong_argument", name=name, wanted=Message(code), value=reprlib.repr(value))
    return usable
