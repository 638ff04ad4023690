"""Scenario documents: versioned TOML, from an example's name, a file or a mapping."""

import copy
import os
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from ecoleeway.models.errors import InputError, refusal, refuse_newer, unknown_name
from ecoleeway.models.io.files import as_path, read_text

FORMAT = 1

Document = dict[str, Any]
ScenarioSource = str | os.PathLike[str] | Mapping[str, Any]

_MOST_DEPTH, _MOST_BITS = 32, 10_000
# The parser's time and memory grow with the square of the number of parts in a dotted key.
_KEY_PART = r"""[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""
_ENDLESS_KEY = re.compile(rf"(?:\.[ \t]*(?:{_KEY_PART})[ \t]*){{{_MOST_DEPTH}}}")
_SLIPS = {
    "[“”„‘’]": ' Use straight quotes: "…".',
    r"\\": " Write a Windows path with / or in 'single quotes'.",
    r"=\s*-?\d+,\d": " Write decimals with a point, and no thousands separator.",
    ";": " Part a list's values with commas.",
    r"[^\S \t]|\u200b": " The line holds an unusual space. Type it again.",
}


def examples() -> dict[str, str]:
    """The TOML text of each shipped example, by name."""
    folder = files("ecoleeway.assets") / "examples"
    return {
        entry.name.removesuffix(".toml"): entry.read_text(encoding="utf-8")
        for entry in sorted(folder.iterdir(), key=lambda entry: entry.name)
        if entry.name.endswith(".toml")
    }


def parse_document(text: str, origin: str = "The scenario") -> Document:
    """Parse TOML text, naming `origin` in any error."""
    if _ENDLESS_KEY.search(text):
        raise refusal("nested_too_deeply", origin=origin, most=_MOST_DEPTH)
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise refusal("invalid_toml", origin=origin, error=error, hint=_hint(text, error)) from None
    _refuse_unwieldy(document, origin)
    return document


def _refuse_unwieldy(document: object, origin: str) -> None:
    """What Python could neither copy nor print."""
    for value in _values_in(document, origin):
        if isinstance(value, int) and value.bit_length() > _MOST_BITS:
            raise refusal("number_too_long", origin=origin)


def _values_in(holder: object, origin: str, depth: int = 0) -> Iterator[object]:
    """All but the floats that its tables and lists hold, at any depth."""
    if depth > _MOST_DEPTH:
        raise refusal("nested_too_deeply", origin=origin, most=_MOST_DEPTH)
    if isinstance(holder, dict | list):
        for value in holder.values() if isinstance(holder, dict) else holder:
            if not isinstance(value, float):  # Draws and points are many, and need no look.
                yield from _values_in(value, origin, depth + 1)
    else:
        yield holder


def _hint(text: str, error: Exception) -> str:
    """The line that `error` is about, after any likely cause."""
    found = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(found[1]) - 1 if found else -1].strip()[:200]
    causes = (cause for pattern, cause in _SLIPS.items() if re.search(pattern, line))
    return next(causes, "") + (f"\n    {line}" if line else "")


def read_document(source: ScenarioSource, kinds: Collection[str]) -> Document:
    """Read a scenario and check that its format is known and its kind is among `kinds`."""
    shipped = examples()
    if isinstance(source, Mapping):
        _refuse_unwieldy(dict(source), "The scenario")
        document = copy.deepcopy(dict(source))
    elif isinstance(source, str) and source in shipped:
        document = parse_document(shipped[source])
    elif as_path(source).suffix or Path(source).exists():
        document = parse_document(read_text(source), str(source))
    else:
        raise refusal("unknown_example", why=unknown_name("example", source, shipped))

    if miswritten := [key for key in document if isinstance(key, str) and key != key.lower()]:
        raise refusal("upper_case_key", key=miswritten[0])
    version = document.get("format")
    if type(version) is not int or version < 1:
        raise refusal("format_unstated", format=FORMAT)
    refuse_newer("The scenario", version, FORMAT)
    kind = document.get("kind")
    document["kind"] = str(kind).strip().lower()
    if document["kind"] not in kinds:
        wanted = " or ".join(f'kind = "{name}"' for name in kinds)
        raise refusal("wrong_kind", wanted=wanted, kind=kind)
    return document


def files_of(source: str) -> list[Path]:
    """A scenario's own file, and each of its texts taken as the name of a file beside it."""
    path = Path(source)
    if source in examples() or not os.path.isfile(path):  # noqa: PTH113 (It never raises.)
        return []
    values = _values_in(parse_document(read_text(path), source), source)
    return [path, *(path.parent / value for value in values if isinstance(value, str))]


def write_document(document: Mapping[str, Any]) -> str:
    """The TOML text that reads back as `document`."""
    import tomli_w  # Only writers need it: the solvers run without.

    return tomli_w.dumps(document)


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Turn ``KEY=VALUE`` texts into a mapping. Values are TOML; a bare word is taken as text."""
    values = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals and text):
            raise refusal("not_an_assignment", assignment=assignment)
        try:
            values[key] = parse_document(f"value = {text}")["value"]
        except InputError:
            values[key] = text
    return values
