"""Small tables as people and spreadsheets save them."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ecoleeway.models.errors import InputError, refusal

_SEPARATORS = ",;\t|"
# 1,234 is a decimal to some spreadsheets and a thousand to others.
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_TOTAL = re.compile(r"(?i)((grand |sub-? ?)?totals?|sum):?")
_SPACED_THOUSANDS = re.compile(r"[+-]?\d{1,3}(\s\d{3})+([.,]\d+)?")


@dataclass(frozen=True)
class Table:
    """The wanted columns as stripped text, each row's line in the file, and every heading."""

    origin: str
    columns: Mapping[str, list[str]]
    lines: list[int]
    separator: str
    header: list[str]

    def numbers(self, column: str, if_empty: float | None = None) -> list[float]:
        """A column as finite numbers, with a decimal point or a decimal comma."""
        mark = self._decimal_mark()
        values = []
        for line, cell in zip(self.lines, self.columns[column], strict=True):
            if not cell and if_empty is not None:
                values.append(if_empty)
                continue
            where = f"{self.origin}, line {line}: {column}"
            text = cell.replace("−", "-")
            text = "".join(text.split()) if _SPACED_THOUSANDS.fullmatch(text) else text
            if not _NUMBER.fullmatch(text) or math.isinf(value := float(text.replace(",", "."))):
                found = f"'{cell}'" if cell else "empty"
                raise refusal("not_a_plain_number", where=where, found=found)
            if _MAYBE_THOUSANDS.fullmatch(text) and mark not in text:
                raise refusal(
                    "ambiguous_number", where=where, cell=cell, value=value, thousands=value * 1000
                )
            values.append(value)
        return values

    def _decimal_mark(self) -> str:
        """The mark that the table's unambiguous numbers use, or else its separator implies."""
        marks = {
            mark
            for cells in self.columns.values()
            for cell in cells
            if _NUMBER.fullmatch(cell) and not _MAYBE_THOUSANDS.fullmatch(cell)
            for mark in ".,"
            if mark in cell
        }
        if len(marks) == 1:
            return marks.pop()
        return "," if self.separator == ";" else "."


def holds_a_number(cell: str) -> bool:
    """True of "$120" too, which must be refused and not passed over. False of "site1"."""
    return bool(re.search(r"\b\d", cell))


def folded(name: str) -> str:
    """Without what people do not see as a difference: case, spacing and the form of accents."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def heading_key(heading: str) -> str:
    """A heading without its letter case, spacing, or a unit in brackets."""
    bare = re.sub(r"\s*[(\[].*[)\]]\s*$", "", heading)
    return re.sub(r"[\s_-]+", "_", folded(bare))


def parse_table(
    text: str, wanted: Sequence[str], origin: str, optional: Sequence[str] = ()
) -> Table:
    """Read the `wanted` columns from below the first row that names them all.

    An `optional` column is read too, if it is there and holds a number.

    Titles above that row, empty rows, totals, ``#`` comments and other columns are passed over.
    """
    closest: list[str] = []
    for separator in _SEPARATORS:
        rows = _rows(text, separator, origin)
        for position, (_, cells) in enumerate(rows):
            places = {name: _places(name, cells) for name in wanted}
            found = [name for name in wanted if places[name]]
            if len(found) == len(wanted):
                places |= _optional_places(optional, places, rows[position:])
                return _table_below(rows[position:], places, origin, separator)
            closest = max(closest, found, key=len)
    missing = ", ".join(name for name in wanted if name not in closest)
    raise refusal("missing_column", origin=origin, missing=missing, wanted=", ".join(wanted))


def parse_any_of(text: str, known: Sequence[str], origin: str) -> Table:
    """Read whichever of the `known` columns there are."""
    for name in known:
        try:
            return parse_table(text, [name], origin, [one for one in known if one != name])
        except InputError as error:
            if error.code != "missing_column":
                raise
    raise refusal("no_known_column", origin=origin, wanted=", ".join(known))


def _places(name: str, headings: list[str]) -> list[int]:
    exact = [place for place, heading in enumerate(headings) if heading == name]
    key = heading_key(name)
    return exact or [place for place, heading in enumerate(headings) if heading_key(heading) == key]


def _optional_places(
    names: Sequence[str], taken: Mapping[str, list[int]], rows: list[tuple[int, list[str]]]
) -> dict[str, list[int]]:
    """A column of words that happens to share a name, such as "Species", is only a label."""
    (_, header), *body = rows
    used = {place for places in taken.values() for place in places}

    def is_for(name: str, place: int) -> bool:
        cells = (row[place] for _, row in body if place < len(row))
        free = place not in used and (header[place] == name or header[place] not in names)
        return free and any(map(holds_a_number, cells))

    found = {name: [at for at in _places(name, header) if is_for(name, at)] for name in names}
    return {name: places for name, places in found.items() if places}


def _rows(text: str, separator: str, origin: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise refusal("not_csv", origin=origin, error=error) from None
    # Without its space, # begins data: a spreadsheet's #DIV/0!, or site #1.
    return [(line, cells) for line, cells in rows if any(cells) and not cells[0].startswith("# ")]


def _is_total(cells: list[str]) -> bool:
    return bool(_TOTAL.fullmatch(next(filter(None, cells))))


def _table_below(
    rows: list[tuple[int, list[str]]], places: dict[str, list[int]], origin: str, separator: str
) -> Table:
    (_, header), *body = rows
    for name, found in places.items():
        if len(found) > 1:
            raise refusal("repeated_column", origin=origin, count=len(found), name=name)
    body = [(line, cells) for line, cells in body if cells != header and not _is_total(cells)]
    if not body:
        raise refusal("no_rows", origin=origin)
    for line, cells in body:
        if any(cells[len(header) :]):
            raise refusal("too_many_values", origin=origin, line=line)
        cells.extend([""] * (len(header) - len(cells)))
    columns = {name: [cells[found[0]] for _, cells in body] for name, found in places.items()}
    return Table(origin, columns, [line for line, _ in body], separator, header)
