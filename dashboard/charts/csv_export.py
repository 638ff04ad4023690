"""A chart's data as CSV, and the names of files to download."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from ecoleeway.models.io.spreadsheets import to_csv


def file_name(title: str, suffix: str) -> str:
    return ("-".join(re.findall(r"\w+", title.casefold()))[:60] or "data") + suffix


def points_csv(rows: Iterable[Sequence[Any]]) -> bytes:
    """A row for each point, with its series and the titles of its axes. Gaps are left out."""
    whole = (row for row in rows if all(value == value for value in row))
    return to_csv(("series", "x is", "x", "y is", "y", "z is", "z"), whole)
