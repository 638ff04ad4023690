"""A visitor's files as a stock: tables of catches, indices and errors, or a saved fit."""

import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from ecoleeway.dashboard.charts.wording import UPLOADS_PREFIX, worded
from ecoleeway.dashboard.stocks.case import read_saved
from ecoleeway.dashboard.stocks.fits import KeptFit
from ecoleeway.dashboard.stocks.question import LONGEST_HORIZON, LONGEST_NAME, Stock, table_of
from ecoleeway.models.documents import parse_document
from ecoleeway.models.errors import InputError
from ecoleeway.models.identity import digest
from ecoleeway.models.io.files import read_text
from ecoleeway.models.io.sheets import WORKBOOKS
from ecoleeway.models.stocks.headings import Role, role_of
from ecoleeway.models.stocks.reader import name_of, read_stock
from ecoleeway.models.viability.scenario import DEFAULT_HORIZON

MOST_BYTES = 8 << 20
TABLES = (".csv", ".tsv", ".txt", *WORKBOOKS)
_LONGEST_FILE_NAME = 60

# Their contents, by their names.
Files = Mapping[str, bytes]


@dataclass(frozen=True)
class Imported:
    """`files` are for the snapshot. A saved scenario brings its `horizon`."""

    stock: Stock
    files: dict[str, str] = field(default_factory=dict)
    horizon: int | None = None


def holds_errors(name: str) -> bool:
    """Such as swordfish_se.csv."""
    return role_of(Path(name).stem) is Role.STANDARD_ERROR


def import_stock(data: Files, errors: Files) -> Imported:
    if sum(map(len, (*data.values(), *errors.values()))) > MOST_BYTES:
        raise InputError(f"A stock's files may hold {MOST_BYTES >> 20} MB. Give one row a year.")
    with tempfile.TemporaryDirectory(prefix=UPLOADS_PREFIX) as folder:
        paths, of_errors = (_written(files, Path(folder).resolve()) for files in (data, errors))
        if any(path.suffix.casefold() == ".toml" for path in paths):
            if paths[1:] or of_errors:
                raise InputError("A saved fit is opened alone, without any table.")
            return _saved(paths[0])
        series, notes = read_stock(paths, of_errors or None)
    name = name_of(paths[0])[:LONGEST_NAME]
    return Imported(Stock(name=name, table=table_of(series), notes=tuple(map(worded, notes))))


def _written(files: Files, folder: Path) -> list[Path]:
    """Each in a folder of its own, which `worded` leaves out of any message."""
    paths = []
    for given, content in files.items():
        name = re.sub(r'[\x00-\x1f<>:"|?*\ud800-\udfff]', "_", PureWindowsPath(given).name)
        own = folder / f"{len([*folder.iterdir()]):016x}"
        own.mkdir()
        paths.append(own / (name[-_LONGEST_FILE_NAME:].strip(". ") or "table"))
        paths[-1].write_bytes(content)
    return paths


def _saved(path: Path) -> Imported:
    text = read_text(path)
    scenario, name = read_saved(parse_document(text, path.name)), digest(text)[:24] + ".fit"
    is_offered = 1 <= scenario.horizon <= LONGEST_HORIZON
    return Imported(
        Stock(name=scenario.model.title[:LONGEST_NAME], saved=name),
        {name: KeptFit(scenario=text).packed()},
        int(scenario.horizon) if is_offered else DEFAULT_HORIZON,
    )
