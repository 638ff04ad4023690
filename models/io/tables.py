"""Tables as people and spreadsheets save them."""

import csv
import io
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, islice

from ecoleeway.models.errors import InputError, refusal
from ecoleeway.models.io.files import Report, unreported

_SEPARATORS = ",;\t|"
# 1,234 is a decimal to some spreadsheets and a thousand to others.
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_TOTAL = re.compile(r"(?i)((grand |sub-? ?)?totals?|sum):?")
_SPACED_THOUSANDS = re.compile(r"[+-]?\d{1,3}(\s\d{3})+([.,]\d+)?")
_MOST_ROWS_ABOVE, _ROWS_BETWEEN_REPORTS = 5000, 20_000

Row = tuple[int, list[str]]  # Its line in the file, and its cells.
Places = dict[str, list[int]]  # Where in a row each name's columns are.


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
        cells = self.columns[column]
        if (values := _plain_numbers(cells, self._decimal_mark)) is not None:
            return values
        return [
            self._number(cell, line, column) if cell or if_empty is None else if_empty
            for line, cell in zip(self.lines, cells, strict=True)
        ]

    def _number(self, cell: str, line: int, column: str) -> float:
        where = f"{self.origin}, line {line}: {column}"
        text = cell.replace("−", "-")
        text = "".join(text.split()) if _SPACED_THOUSANDS.fullmatch(text) else text
        if not _NUMBER.fullmatch(text) or math.isinf(value := float(text.replace(",", "."))):
            found = f"'{cell}'" if cell else "empty"
            raise refusal("not_a_plain_number", where=where, found=found)
        if _MAYBE_THOUSANDS.fullmatch(text) and self._decimal_mark not in text:
            raise refusal(
                "ambiguous_number", where=where, cell=cell, value=value, thousands=value * 1000
            )
        return value

    @cached_property
    def _decimal_mark(self) -> str:
        """The mark that the table's unambiguous numbers use, or else its separator implies."""

        def is_used(mark: str) -> bool:
            marked = (cell for cells in self.columns.values() for cell in cells if mark in cell)
            return any(_NUMBER.fullmatch(x) and not _MAYBE_THOUSANDS.fullmatch(x) for x in marked)

        if len(marks := [mark for mark in ".," if is_used(mark)]) == 1:
            return marks[0]
        return "," if self.separator == ";" else "."


def _plain_numbers(cells: list[str], mark: str) -> list[float] | None:
    """The quick way, for a column in which no cell needs a second look."""
    if not re.fullmatch(f"[0-9eE+{mark}-]*", "".join(cells)):
        return None
    try:
        values = [float(cell.replace(",", ".")) for cell in cells]
    except ValueError:
        return None
    return values if all(map(math.isfinite, values)) else None


def holds_a_number(cell: str) -> bool:
    """True of "$120" too, which must be refused and not passed over. False of "site1"."""
    return bool(re.search(r"\b\d", cell))


def folded(name: str) -> str:
    """Without what people do not see as a difference: case, spacing and the form of accents."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@lru_cache(maxsize=1024)
def heading_key(heading: str) -> str:
    """A heading without its letter case, spacing, or a unit in brackets."""
    bare = re.sub(r"\s*[(\[].*[)\]]\s*$", "", heading)
    return re.sub(r"[\s_-]+", "_", folded(bare))


def parse_table(
    text: str,
    wanted: Sequence[str],
    origin: str,
    optional: Sequence[str] = (),
    report: Report = unreported,
) -> Table:
    """Read the `wanted` columns from below the first row that names them all.

    An `optional` column is read too, if it is there and holds a number.

    Titles above that row, empty rows, totals, ``#`` comments and other columns are passed over.
    """
    closest: list[str] = []
    for separator in _SEPARATORS:
        rows = _rows(text, separator, origin, report)
        for _, header in islice(rows, _MOST_ROWS_ABOVE):
            places = _places(wanted, header)
            if len(places) == len(set(wanted)):
                extra = _optional_places(optional, places, header)
                columns, lines = _columns_below(header, rows, places, extra, origin)
                return Table(origin, columns, lines, separator, header)
            closest = max(closest, list(places), key=len)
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


def _places(names: Sequence[str], headings: list[str]) -> Places:
    """Of those `names` that are among the headings."""
    exact, loose = defaultdict(list), defaultdict(list)
    for place, heading in enumerate(headings):
        exact[heading].append(place)
        loose[heading_key(heading)].append(place)
    found = {name: exact[name] or loose[heading_key(name)] for name in names}
    return {name: places for name, places in found.items() if places}


def _optional_places(names: Sequence[str], taken: Places, header: list[str]) -> Places:
    used = {place for places in taken.values() for place in places}

    def is_for(name: str, place: int) -> bool:
        return place not in used and (header[place] == name or header[place] not in names)

    found = _places(names, header)
    return {name: [at for at in places if is_for(name, at)] for name, places in found.items()}


def _rows(text: str, separator: str, origin: str, report: Report) -> Iterator[Row]:
    source = io.StringIO(text, newline=None)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    try:
        for count, row in enumerate(reader, start=1):
            if count % _ROWS_BETWEEN_REPORTS == 0:
                report(source.tell() / len(text), "Reading the table")
            cells = list(map(str.strip, row))
            # Without its space, # begins data: a spreadsheet's #DIV/0!, or site #1.
            if any(cells) and not cells[0].startswith("# "):
                yield reader.line_num, cells
    except csv.Error as error:
        raise refusal("not_csv", origin=origin, error=error) from None


def _is_total(cells: list[str]) -> bool:
    return bool(_TOTAL.fullmatch(next(filter(None, cells))))


def _columns_below(
    header: list[str], rows: Iterator[Row], wanted: Places, optional: Places, origin: str
) -> tuple[dict[str, list[str]], list[int]]:
    """The columns by name, and each row's line. Other cells are dropped as they are read."""
    _refuse_repeats(wanted, origin)
    kept: dict[int, list[str]] = {at: [] for at in chain(*wanted.values(), *optional.values())}
    lines, width = [], len(header)
    for line, cells in rows:
        if cells == header or _is_total(cells):
            continue
        if len(cells) != width:
            if any(cells[width:]):
                raise refusal("too_many_values", origin=origin, line=line)
            cells.extend([""] * (width - len(cells)))
        lines.append(line)
        for place, column in kept.items():
            column.append(cells[place])
    if not lines:
        raise refusal("no_rows", origin=origin)
    # A column of words that happens to share a name, such as "Species", is only a label.
    places = wanted | {
        name: numeric
        for name, found in optional.items()
        if (numeric := [at for at in found if any(map(holds_a_number, kept[at]))])
    }
    _refuse_repeats(places, origin)
    return {name: kept[found[0]] for name, found in places.items()}, lines


def _refuse_repeats(places: Places, origin: str) -> None:
    for name, found in places.items():
        if len(found) > 1:
            raise refusal("repeated_column", origin=origin, count=len(found), name=name)
