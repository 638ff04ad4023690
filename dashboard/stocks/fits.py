"""Fits as snapshots keep them, so that Undo, a reload or a workshop file need not fit again."""

import base64
import zlib
from collections.abc import Mapping
from functools import lru_cache

from pydantic import BaseModel

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.stocks.fit import fit_stock
from ecoleeway.dashboard.charts.stocks.fit_summary import FitSummary, summary_of
from ecoleeway.dashboard.components.result_cache import remembered
from ecoleeway.dashboard.stocks.question import Stock
from ecoleeway.models.documents import write_document
from ecoleeway.models.errors import InputError, refuse_newer

FORMAT, SEED = 1, 0
_MOST_BYTES = 16 << 20
_ORIGIN = "The kept fit"


class _Versioned(BaseModel):
    format: int = FORMAT


class KeptFit(_Versioned):
    """`scenario` is TOML. One that was saved by ``ecoleeway fit`` has no `summary`."""

    scenario: str
    summary: FitSummary | None = None

    def packed(self) -> str:
        return base64.b64encode(zlib.compress(self.model_dump_json().encode())).decode()


@lru_cache(maxsize=32)
def unpacked(file: str) -> KeptFit:
    try:
        text = zlib.decompressobj().decompress(base64.b64decode(file), _MOST_BYTES)
        refuse_newer(_ORIGIN, _Versioned.model_validate_json(text).format, FORMAT)
        return KeptFit.model_validate_json(text)
    except InputError:
        raise
    except (ValueError, zlib.error):
        raise InputError(f"{_ORIGIN} is damaged. Open the stock's files again.") from None


def file_of(stock: Stock, files: Mapping[str, str], progress: Progress) -> str:
    """The stock's fit from among a snapshot's `files`, or else made now."""
    return files.get(stock.file) or _fitted(stock, progress)


@remembered(32)
def _fitted(stock: Stock, progress: Progress) -> str:
    fit = fit_stock(stock.series, stock.all_priors, stock.name, [], SEED, progress)
    return KeptFit(scenario=write_document(fit.scenario), summary=summary_of(fit)).packed()
