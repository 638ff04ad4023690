"""Reading a class table: each cover code's habitat, and any densities for each species."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from ecoleeway.models.errors import InputError, refusal
from ecoleeway.models.io.tables import Table, heading_key, holds_a_number, parse_table
from ecoleeway.models.messages import Listed, Message
from ecoleeway.models.quantity import finite_number
from ecoleeway.models.roads.densities import Densities
from ecoleeway.models.roads.habitat_classes import CLASSES, LIVED_IN, check_classes, refuse_names
from ecoleeway.models.roads.landscape import NO_POLYGON, Code, Landscape, code_of
from ecoleeway.models.roads.settings import QUANTITIES

EVERY_SPECIES = ""
_KEYS = "code", "value", "name", "class", "cover"
_DENSITY = re.compile(r"(?<![a-z])densit(y|ies)(?![a-z])")
_PER = r"(\banimals|\bindividuals|\bind\b\.?|\bn\b)?\s*(\bper\b|/)\s*"
# How many of each there are in a km².
_AREAS = {
    r"(sq\.?|square)?\s*(km|kilomet\w+)\s*\^?[2²]?": 1.0,
    r"(ha|hectare)": 100.0,
    r"(ac|acre)": 247.105,
    r"(sq\.?|square)?\s*(mi|mile)\s*\^?[2²]?": 0.386102,
}
_MOST = QUANTITIES["primary_density"].high


class ClassTable(NamedTuple):
    """`densities` are per km² and by species, or under `EVERY_SPECIES`."""

    classes: dict[Code, str]
    densities: dict[str, dict[Code, float]]
    notes: list[Message]


def read_class_table(
    text: str, origin: str, landscape: Landscape, species: Sequence[str], field: str | None = None
) -> ClassTable:
    """The cover's classes are in the column `code`, or in one named as the cover's `field` is."""
    keys = [*_KEYS, field] if field else list(_KEYS)
    table = _whole_table(text, origin, keys)
    key = _key_column(table, keys, landscape, is_chosen=bool(field))
    habitat = _habitat_column(table, key)
    numeric = [heading for heading, cells in table.columns.items() if _is_numeric(heading, cells)]
    others = [h for h in numeric if h not in (key, habitat) and heading_key(h) not in _KEYS]
    columns = _density_columns(others, species, origin)
    if habitat is None and not columns:
        raise refusal("missing_column", origin=origin, missing="habitat", wanted="code, habitat")
    # Only the numbers that are used may decide which mark is the decimal one.
    used = [key, *(heading for heading, _ in columns.values())]
    numbers = replace(table, columns={heading: table.columns[heading] for heading in used})
    codes = _codes(numbers, key, landscape)
    names = table.columns[habitat] if habitat else [""] * len(codes)
    names = [name.casefold() if name.casefold() in CLASSES else name for name in names]
    densities = {
        name: _densities(numbers, heading, factor, names)
        for name, (heading, factor) in columns.items()
    }
    notes = []
    if densities:
        given, names = names, _with_own_classes(names, np.array(list(densities.values())))
        pairs = zip(given, names, strict=True)
        if empty := dict.fromkeys(old for old, new in pairs if new == "clear" != old and old):
            notes.append(Message("own_classes_clear", origin=origin, names=Listed(list(empty))))
    classes = check_classes(zip(codes, names, strict=True), origin)
    by_code = {name: _by_code(codes, values, origin) for name, values in densities.items()}
    unused = [h for h in others if h not in used and all(map(_is_number, table.columns[h]))]
    notes += [Message("columns_unused", origin=origin, columns=Listed(unused))] * bool(unused)
    return ClassTable(classes, by_code, notes)


def _is_numeric(heading: str, cells: list[str]) -> bool:
    """Densities in words, such as "high", must be refused and not passed over."""
    return any(map(holds_a_number, cells)) or (heading_key(heading) == "density" and any(cells))


def _is_number(cell: str) -> bool:
    return not re.search(r"[^\d\s.,eE+-]", cell)


def _whole_table(text: str, origin: str, keys: list[str]) -> Table:
    """Two headings tell the header from a title better than one."""
    pairs = [(key, other) for other in ("habitat", "density") for key in keys]
    for wanted in (*pairs, *((key,) for key in keys), pairs[0]):
        try:
            header = parse_table(text, wanted, origin).header
            # Columns that share a heading do no harm, unless they may hold densities.
            kept = [h for h in header if h and (header.count(h) == 1 or "densit" in h.casefold())]
            return parse_table(text, kept, origin)
        except InputError as error:
            if error.code != "missing_column":
                raise
            missing = error
    raise missing


def _key_column(table: Table, keys: list[str], landscape: Landscape, is_chosen: bool) -> str:
    """A table may have both codes and names. The cover decides which is meant."""
    present = [h for key in keys for h in table.columns if heading_key(h) == heading_key(key)]
    if not (is_chosen or landscape.has_named_codes):
        return present[0]
    return max(present, key=lambda h: len({*map(code_of, table.columns[h])} & {*landscape.codes}))


def _habitat_column(table: Table, key: str) -> str | None:
    named = [heading for heading in table.columns if heading_key(heading) == "habitat"]
    if len(named) > 1 and "habitat" not in named:
        raise refusal("repeated_column", origin=table.origin, count=len(named), name="habitat")
    holding = [
        heading
        for heading, cells in table.columns.items()
        if heading != key and any(cell.casefold() in CLASSES for cell in cells)
    ]
    return "habitat" if "habitat" in named else next(iter(named or holding), None)


def _codes(table: Table, key: str, landscape: Landscape) -> list[Code]:
    cells = table.columns[key]
    if landscape.has_named_codes:
        return [code_of(cell) if cell else NO_POLYGON for cell in cells]
    numbered = ["0" if code_of(cell) == NO_POLYGON else cell for cell in cells]
    if name := next((cell for cell in numbered if cell and not holds_a_number(cell)), None):
        raise refusal("code_not_whole", origin=table.origin, code=name)
    numbers = replace(table, columns={**table.columns, key: numbered}).numbers(key)
    rows = zip(cells, numbered, numbers, strict=True)
    codes = [code_of(number) if cell == text else NO_POLYGON for cell, text, number in rows]
    refuse_names(codes, table.origin, landscape)
    return codes


def _density_columns(
    headings: list[str], species: Sequence[str], origin: str
) -> dict[str, tuple[str, float]]:
    """By species: its column, and what turns that into animals per km²."""
    known = {heading_key(name): name for name in species}
    known |= {str(number): name for number, name in enumerate(species, start=1)}
    found: dict[str, tuple[str, float]] = {}
    for heading in headings:
        words, factor = _without_unit(heading.casefold().replace("_", " "))
        rest = " ".join(re.findall(r"[\w'-]+", _DENSITY.sub(" ", words)))
        name = known.get(heading_key(rest))
        if name is None and not (_DENSITY.search(words) or factor):
            continue
        if re.search(r"\bper\b|/", words):
            raise refusal("unknown_density_unit", origin=origin, column=heading)
        name = name or (f"species {rest}" if rest.isdigit() else rest)
        if name in found:
            raise refusal("repeated_column", origin=origin, count=2, name=heading_key(heading))
        found[name] = heading, factor or 1.0
    if EVERY_SPECIES in found:  # Beside it, "density_sd" is no species.
        return {name: one for name, one in found.items() if name in (EVERY_SPECIES, *species)}
    return found


def _without_unit(heading: str) -> tuple[str, float | None]:
    for area, factor in _AREAS.items():
        rest, count = re.subn(rf"({_PER}|\b){area}(?!\w)", " ", heading)
        if count and (_DENSITY.search(heading) or re.search(_PER, heading)):
            return rest, factor
    return heading, None


def _densities(table: Table, heading: str, factor: float, names: list[str]) -> list[float]:
    """Land with no animals needs no number."""
    cells = table.columns[heading]
    is_empty = [name in CLASSES and name not in LIVED_IN for name in names]
    filled = [cell or "0" * empty for cell, empty in zip(cells, is_empty, strict=True)]
    values = replace(table, columns={**table.columns, heading: filled}).numbers(heading)
    for line, value, name, empty in zip(table.lines, values, names, is_empty, strict=True):
        where = f"{table.origin}, line {line}: {heading}"
        if not 0 <= value * factor <= _MOST:
            raise refusal("bad_density", where=where, value=value, most=_MOST)
        if value and empty:
            raise refusal("animals_on_empty_land", where=where, value=value, habitat=name)
    return [value * factor for value in values]


def _with_own_classes(names: list[str], densities: np.ndarray) -> list[str]:
    """Classes of the user's own are drawn as primary, marginal or other, by their rank."""
    best = densities.max(axis=1, keepdims=True)
    worth = (densities / np.where(best > 0, best, 1)).sum(axis=0).tolist()
    # A misspelt barrier must not become clear land. It stays, to be refused.
    own = [
        name not in CLASSES and not get_close_matches("barrier", _words(name), cutoff=0.8)
        for name in names
    ]
    levels = sorted({one for one, is_own in zip(worth, own, strict=True) if is_own and one})
    thirds = zip(LIVED_IN, np.array_split(levels[::-1], len(LIVED_IN)), strict=True)
    ranked = {level: name for name, third in thirds for level in third.tolist()}
    rows = zip(names, worth, own, strict=True)
    return [ranked.get(one, "clear") if is_own else name for name, one, is_own in rows]


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.casefold())


def _by_code(codes: list[Code], values: list[float], origin: str) -> dict[Code, float]:
    found: dict[Code, float] = {}
    for code, value in zip(codes, values, strict=True):
        if found.setdefault(code, value) != value:
            facts = {"classes": f"{found[code]:g}", "name": f"{value:g} per km²"}
            raise refusal("code_in_two_classes", origin=origin, code=code, **facts)
    return found


def check_densities(tables: Mapping[str, object], landscape: Landscape) -> Densities:
    """A scenario's ``[densities]``, which has a table for each species."""
    found = {}
    for name, table in tables.items():
        where = f"[densities.{name}]"
        if not isinstance(table, Mapping):
            raise refusal("not_a_table", where=where)
        found[name] = {code_of(c): finite_number(f"{where} {c}", x) for c, x in table.items()}
        refuse_names(found[name], where, landscape)
        for code, value in found[name].items():
            if not 0 <= value <= _MOST:
                raise refusal("bad_density", where=f"{where} {code}", value=value, most=_MOST)
    return found


def species_for(table: ClassTable, names: Sequence[str], origin: str) -> tuple[str, ...]:
    """The scenario's species and the table's. A lone one that the table lacks gives way."""
    own = [name for name in table.densities if name != EVERY_SPECIES]
    added = [name for name in own if name not in names]
    if not added or all(name in own for name in names):
        return (*names, *added)
    if len(names) > 1:
        raise refusal("species_differ", origin=origin, own=Listed(own), names=Listed(names))
    return tuple(own)
