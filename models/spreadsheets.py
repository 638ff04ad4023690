"""Keeps text from acting as a formula when a spreadsheet opens it."""

import re
import unicodedata
from typing import Any

_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def inert(cell: Any) -> Any:
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell):
        return cell
    # Some spreadsheets take the full-width signs for formulas too.
    return f"'{cell}" if _FORMULA.match(unicodedata.normalize("NFKC", cell)) else cell
