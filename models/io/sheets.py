"""The tables in a CSV file, a workbook or a data frame, each as CSV text."""

import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.archives import DAMAGE, open_archive
from ecoleeway.models.io.files import MAX_TEXT_BYTES, read_bounded, read_text

WORKBOOKS = ".xlsx", ".xlsm"
# Enough decimals that no number looks like thousands with a separator.
_NUMBER_FORMAT = "{:.15e}".format


def read_sheets(source: Any) -> dict[str, str]:
    """By the name that a message should give each. Lines are a sheet's own rows."""
    import pandas

    if isinstance(source, Mapping | pandas.DataFrame):
        try:
            frame = pandas.DataFrame(source)
        except ValueError as error:
            raise refusal("data_not_a_table", error=error) from None
        return {"The table": _as_csv(frame.reset_index(drop=not frame.index.name), header=True)}
    if not isinstance(source, str | os.PathLike):
        raise refusal("data_not_a_table", error=type(source).__name__)
    if Path(source).suffix.casefold() in (".xls", ".ods", ".numbers"):
        raise refusal("other_workbook", path=source)
    if Path(source).suffix.casefold() not in WORKBOOKS:
        return {str(source): read_text(source)}
    content = io.BytesIO(read_bounded(source))
    try:
        open_archive(content, str(source), MAX_TEXT_BYTES)
        cells = {"header": None, "dtype": object, "keep_default_na": False}
        sheets = pandas.read_excel(content, sheet_name=None, engine="openpyxl", **cells)
    except (*DAMAGE, KeyError, SyntaxError, OSError):
        raise refusal("damaged_workbook", path=source) from None
    return {
        f"{source}, sheet “{name}”": _as_csv(sheet, header=False)
        for name, sheet in sheets.items()
        if not sheet.empty
    }


def _as_csv(frame: Any, header: bool) -> str:
    def spelt(cell: object) -> object:
        return _NUMBER_FORMAT(cell) if isinstance(cell, float) else cell

    return str(frame.astype(object).map(spelt).to_csv(header=header, index=False))
