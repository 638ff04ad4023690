"""Scenario documents: versioned TOML, from an example's name, a file or a mapping."""

import copy
import os
import re
import tomllib
from collections.abc import Collection, Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from ecoleeway.models.errors import refusal, refuse_newer, unknown_name
from ecoleeway.models.io.files import as_path, read_text

FORMAT = 1

Document = dict[str, Any]
ScenarioSource = str | os.PathLike[str] | Mapping[str, Any]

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
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise refusal("invalid_toml", origin=origin, error=error, hint=_hint(text, error)) from None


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
    named, waiting = [path], [*parse_document(read_text(path), source).values()]
    while waiting:
        match waiting.pop():
            case str(text):
                named.append(path.parent / text)
            case dict(table):
                waiting += table.values()
            case list(values):
                waiting += values
    return named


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
            values[key] = tomllib.loads(f"value = {text}")["value"]
        except (ValueError, RecursionError):
            values[key] = text
    return values
