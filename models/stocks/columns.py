"""A table by year, wide or long, as named series that remember their lines."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ecoleeway.models.errors import InputError, refusal
from ecoleeway.models.io.tables import Table, heading_key, parse_table
from ecoleeway.models.stocks.headings import (
    YEARS,
    Role,
    error_subject,
    is_interval_end,
    role_of,
    words_of,
)

_MISSING = re.compile(r"(?i)|#?n/?a|nan|null|none|<na>|[-–—.]")
_SEASON = re.compile(r"(\d{4})\s*[/–-]\s*(?:\d\d){1,2}")
_ERRORS = Role.STANDARD_ERROR, Role.VARIATION
LAST_YEAR, _LARGEST = 9999, 1e30


class Entry(NamedTuple):
    value: float
    where: str


@dataclass
class Column:
    """`subject` names the series that a column of errors belongs to."""

    name: str
    role: Role
    origin: str
    subject: str = ""
    entries: dict[int, Entry] = field(default_factory=dict)


def has_years(text: str, origin: str) -> bool:
    return _year_table(text, origin) is not None


def read_columns(text: str, origin: str) -> list[Column]:
    """Every column of numbers. In a long table, one for each label that its rows have."""
    found = _year_table(text, origin)
    if found is None:
        raise refusal("no_year_column", origin=origin)
    year, table = found
    years = _years(table, year)
    headings = [name for name in table.columns if not _is_aside(name, year, table)]
    numeric = [name for name in headings if _holds_numbers(name, table.columns[name])]
    labels = _labels(table, years, [name for name in headings if name not in numeric])
    columns: dict[tuple[str, str], Column] = {}
    for heading, measured in _with_subjects(numeric):
        values = table.numbers(heading, if_empty=math.nan)
        for line, when, label, value in zip(table.lines, years, labels, values, strict=True):
            if math.isnan(value):
                continue
            column = columns.setdefault((heading, label), _column(heading, measured, label, origin))
            where = f"{origin}, line {line}"
            if value and not 1 / _LARGEST < abs(value) < _LARGEST:
                raise refusal("number_out_of_range", where=where, name=column.name, value=value)
            if when in column.entries:
                earlier = column.entries[when].where
                raise refusal(
                    "year_repeated", where=where, name=column.name, year=when, earlier=earlier
                )
            column.entries[when] = Entry(value, where)
    return list(columns.values())


def _year_table(text: str, origin: str) -> tuple[str, Table] | None:
    for year in YEARS:
        try:
            header = parse_table(text, [year], origin).header
        except InputError as error:
            if error.code != "missing_column":
                raise
            continue
        named = [heading for heading in dict.fromkeys(header) if heading]
        # A title can hold the word too, but then stands alone or above no such columns.
        if len(named) > 1:
            own, *others = (name for name in named if _is_called(name, year))
            if others:
                raise refusal("heading_repeated", origin=origin, name=own)
            table = parse_table(text, named, origin)
            blanked = {
                name: ["" if _MISSING.fullmatch(cell) else cell for cell in cells]
                for name, cells in table.columns.items()
            }
            return own, replace(table, columns=blanked)
    return None


def _is_called(heading: str, year: str) -> bool:
    return heading_key(heading) == heading_key(year)


def _years(table: Table, heading: str) -> list[int]:
    """A season such as 1990/91 counts as its first year."""
    cells = [_SEASON.sub(r"\1", cell) for cell in table.columns[heading]]
    years = replace(table, columns={heading: cells}).numbers(heading)
    for line, year in zip(table.lines, years, strict=True):
        if not year.is_integer():
            raise refusal("year_not_whole", where=f"{table.origin}, line {line}", year=year)
        if not 0 <= year <= LAST_YEAR:
            raise refusal("year_out_of_range", where=f"{table.origin}, line {line}", year=year)
    return [int(year) for year in years]


def _is_aside(heading: str, year: str, table: Table) -> bool:
    """The years, an end of an interval, or the count of rows that R and pandas save as "X"."""
    cells = table.columns[heading]
    counts = ([str(row + first) for row in range(len(cells))] for first in (0, 1))
    is_count = role_of(heading) is Role.UNKNOWN and cells in counts
    return is_count or cells == table.columns[year] or is_interval_end(heading, table.columns)


def _holds_numbers(heading: str, cells: list[str]) -> bool:
    """A few slips do not make a column one of words: they are refused by their lines."""
    if role_of(heading) is Role.OTHER:
        return False
    filled = [cell for cell in cells if cell]
    return 2 * sum(bool(re.match(r"[^\w\s]?\s*[.,]?\d", cell)) for cell in filled) > len(filled)


def _labels(table: Table, years: list[int], wordy: list[str]) -> list[str]:
    """What tells apart the rows of one year. In a wide table, nothing does."""
    telling = [
        table.columns[name]
        for name in wordy
        if role_of(name) is not Role.OTHER and len(set(table.columns[name])) > 1
    ]
    is_long = len(set(years)) < len(years) or Role.VALUE in map(role_of, table.columns)
    if not (is_long and telling):
        return [""] * len(years)
    return [" ".join(filter(None, cells)) for cells in zip(*telling, strict=True)]


def _with_subjects(headings: list[str]) -> Iterator[tuple[str, str]]:
    """Each heading, and the one that it measures: itself, or for a bare "se", the one before."""
    before = ""
    for heading in headings:
        if role_of(heading) in _ERRORS:
            yield heading, error_subject(heading) or before
        else:
            yield heading, (before := heading)


def _column(heading: str, measured: str, label: str, origin: str) -> Column:
    role = role_of(heading)
    if role is Role.VALUE:
        role = role_of(label)
    is_vague = role_of(measured) is Role.VALUE or words_of(measured) in ("index", "cpue", "i")
    name = label if label and is_vague else f"{label} {measured}".strip()
    if role not in _ERRORS:
        return Column(name, role, origin)
    subject = error_subject(label) if role_of(heading) is Role.VALUE else name
    return Column(f"{label} {heading}".strip(), role, origin, subject)
