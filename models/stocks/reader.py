"""A stock's series from the tables in which it is kept."""

import math
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ecoleeway.models.errors import refusal, unknown_name
from ecoleeway.models.io.sheets import read_sheets
from ecoleeway.models.messages import Listed, Message
from ecoleeway.models.stocks.columns import Column, has_years, read_columns
from ecoleeway.models.stocks.headings import Role, is_total, role_of, words_of
from ecoleeway.models.stocks.series import StockSeries

FEWEST_YEARS, _MOST_YEARS, _MOST_INDICES, FEWEST_VALUES = 5, 500, 50, 3
_ERRORS = Role.STANDARD_ERROR, Role.VARIATION
# The deviation of a logarithm. Beyond it an index would be known only within a factor of 20.
_LARGEST_ERROR = 1.5


def read_stock(data: Any, errors: Any = None) -> tuple[StockSeries, list[Message]]:
    """`data` is one table or a list of them. `errors` has a column for each index.

    The notes say what was taken for what, wherever a heading leaves room for doubt.
    """
    columns = [*_columns(data)]
    for column in _columns(errors) if errors is not None else ():
        columns.append(_as_errors(column, Role.STANDARD_ERROR))
    notes: list[Message] = []
    years, catches = _catches([one for one in columns if one.role is Role.CATCH], columns, notes)
    indices = _indices(columns, years, notes)
    table = np.full((len(indices), len(years)), np.nan)
    for row, index in zip(table, indices, strict=True):
        for year, entry in index.entries.items():
            row[year - years[0]] = entry.value
    known = _errors([one for one in columns if one.role in _ERRORS], columns, indices, years, notes)
    return StockSeries(years, catches, tuple(one.name for one in indices), table, known), notes


def name_of(table: Any) -> str:
    """Such as "Swordfish" for swordfish_catch.csv."""
    stem = Path(table).stem if isinstance(table, str | os.PathLike) else ""
    words = re.sub(
        r"(?i)\b(catch(es)?|landings|ind(ex|ices)|cpue|data)\b", "", re.sub("[_-]", " ", stem)
    )
    return " ".join(words.split()).capitalize() or "The stock"


def _columns(data: Any) -> Iterable[Column]:
    for source in data if isinstance(data, list | tuple) else [data]:
        sheets = read_sheets(source)
        # A workbook's other sheets are its notes.
        dated = {origin: text for origin, text in sheets.items() if has_years(text, origin)}
        for origin, text in (dated or sheets).items():
            role = (
                role_of(origin.rpartition(", sheet “")[2].rstrip("”")) if len(sheets) > 1 else None
            )
            for column in read_columns(text, origin):
                if role is Role.CATCH and column.role is Role.UNKNOWN:
                    column.role = role
                yield _as_errors(column, role) if role in _ERRORS else column


def _as_errors(column: Column, role: Role) -> Column:
    if column.role in _ERRORS:
        return column
    return Column(column.name, role, column.origin, column.name, column.entries)


def _catches(
    parts: list[Column], columns: list[Column], notes: list[Message]
) -> tuple[np.ndarray, np.ndarray]:
    if not parts:
        raise refusal("no_catches", found=_names(columns))
    _refuse_repeats(parts)
    totals = [part for part in parts if is_total(part.name)]
    if len(parts) > 1:
        parts = totals if len(totals) == 1 else parts
        notes.append(Message("catches_taken", names=Listed([f"“{x.name}”" for x in parts], " + ")))
    by_year: dict[int, float] = {}
    for part in parts:
        for year, (value, where) in part.entries.items():
            if value < 0:
                raise refusal("negative_catch", where=where, year=year, value=value)
            by_year[year] = by_year.get(year, 0) + value
    first, last = min(by_year), max(by_year)
    if not FEWEST_YEARS <= last - first + 1 <= _MOST_YEARS:
        raise refusal("span_of_catches", first=first, last=last, low=FEWEST_YEARS, high=_MOST_YEARS)
    for year in range(first, last):
        if year not in by_year:
            after = next(part.entries[year - 1] for part in parts if year - 1 in part.entries)
            raise refusal("catch_missing", where=after.where, year=year)
    if not any(by_year.values()):
        raise refusal("nothing_caught")
    years = np.arange(first, last + 1)
    return years, np.array([by_year[year] for year in years.tolist()], float)


def _indices(columns: list[Column], years: np.ndarray, notes: list[Message]) -> list[Column]:
    found = [one for one in columns if one.role in (Role.INDEX, Role.UNKNOWN)]
    _refuse_repeats(found)
    if len(found) > _MOST_INDICES:
        raise refusal("too_many_indices", count=len(found), most=_MOST_INDICES)
    for index in found:
        for year, (value, where) in index.entries.items():
            if value <= 0:
                raise refusal(
                    "index_not_positive", where=where, name=index.name, year=year, value=value
                )
            if not years[0] <= year <= years[-1]:
                span = {"first": years[0], "last": years[-1]}
                raise refusal(
                    "index_without_catch", where=where, name=index.name, year=year, **span
                )
    if brief := [one for one in found if len(one.entries) < FEWEST_VALUES]:
        notes.append(Message("index_too_short", names=_names(brief), fewest=FEWEST_VALUES))
    if not (kept := [one for one in found if one not in brief]):
        raise refusal("no_index", fewest=FEWEST_VALUES)
    with_catches = {one.origin for one in columns if one.role is Role.CATCH}
    if guessed := [x for x in kept if x.role is Role.UNKNOWN and x.origin in with_catches]:
        notes.append(Message("taken_for_indices", names=_names(guessed)))
    return kept


def _errors(
    given: list[Column],
    columns: list[Column],
    indices: list[Column],
    years: np.ndarray,
    notes: list[Message],
) -> np.ndarray:
    """An index's gaps in them take the mean of its others, so that none weighs more by a gap."""
    table = np.zeros((len(indices), len(years)))
    rows = {words_of(index.name): row for row, index in enumerate(indices)}
    unused = {words_of(one.name) for one in columns if one.role not in _ERRORS} - rows.keys()
    for errors in given:
        subject = words_of(errors.subject) or (next(iter(rows)) if len(rows) == 1 else "")
        if subject in unused:
            continue
        if subject not in rows:
            why = unknown_name("index", errors.subject or errors.name, (x.name for x in indices))
            raise refusal("errors_of_no_index", origin=errors.origin, why=why)
        index, own = indices[rows[subject]], {}
        for year in index.entries.keys() & errors.entries.keys():
            value, where = errors.entries[year]
            own[year] = math.sqrt(math.log1p(value**2)) if errors.role is Role.VARIATION else value
            if value < 0 or own[year] > _LARGEST_ERROR:
                raise refusal("bad_standard_error", where=where, name=index.name, value=value)
        if own and len(own) < len(index.entries):
            notes.append(Message("errors_filled", name=index.name))
        usual = float(np.mean([*own.values()])) if own else 0.0
        for year in index.entries:
            table[rows[subject], year - years[0]] = own.get(year, usual)
    return table


def _refuse_repeats(columns: list[Column]) -> None:
    seen: dict[str, Column] = {}
    for column in columns:
        if (first := seen.setdefault(column.name.casefold(), column)) is not column:
            raise refusal(
                "series_repeated", name=column.name, one=first.origin, other=column.origin
            )


def _names(columns: list[Column]) -> Listed:
    return Listed([f"“{column.name}”" for column in columns])
