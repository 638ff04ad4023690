"""Reading a raster of animals per km², or of suitability, in place of cover and classes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from rasterio.enums import Resampling

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.files import Report
from ecoleeway.models.io.mosaics import Piece, read_pieces
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.habitat_classes import LIVED_IN
from ecoleeway.models.roads.landscape import Landscape
from ecoleeway.models.roads.reading.cover import NOTED_SHARE, STAGE, share_missing, sheet_over
from ecoleeway.models.roads.samples import SAMPLE_CLASSES
from ecoleeway.models.roads.settings import QUANTITIES

_MOST = QUANTITIES["primary_density"].high


def read_density(
    path: str, stated_crs: str | None, unit: str, landscape: Landscape, report: Report
) -> Landscape:
    """Its codes are a sample's: the best, middle and worst third of the habitat, then the rest."""
    grid, notes, name = landscape.grid, list(landscape.notes), Path(path).name
    sheet = sheet_over(path, stated_crs, landscape, notes, report)
    ((tile, _),) = sheet.places
    values = np.full(landscape.heights.shape, np.nan)
    highest = 1 if unit == "suitability" else _MOST

    def take(piece: Piece) -> None:
        for extreme in (one.reduce(piece.cells, None) for one in (np.fmin, np.fmax)):
            value = float(extreme) * tile.scale + tile.offset
            if value < 0 or value > highest * (1 + 1e-6):
                raise refusal("not_a_density", name=name, value=value, highest=highest)
        values[piece.rows, piece.columns] = piece.warped(Resampling.average)

    read_pieces(sheet, grid, landscape.crs, take, lambda share: report(share, STAGE))
    if (missing := share_missing(values, landscape, name)) > NOTED_SHARE:
        notes.append(Message("density_has_gaps", name=name, missing=missing))
    values = np.nan_to_num(values * tile.scale + tile.offset)
    is_suitability = unit == "suitability" or (unit == "auto" and values.max() <= 1 + 1e-6)
    if unit == "auto":
        code = "taken_as_suitability" if is_suitability else "taken_as_density"
        notes.append(Message(code, name=name, highest=values.max()))
    cover = _bands(values)
    counts = np.bincount(cover.ravel(), minlength=len(SAMPLE_CLASSES))
    means = np.bincount(cover.ravel(), values.ravel(), len(counts)) / np.maximum(counts, 1)
    unevenness = np.divide(values, means[cover], np.ones_like(values), where=values > 0)
    return replace(
        landscape,
        cover=cover,
        codes=tuple(SAMPLE_CLASSES),
        code_means=dict(zip(SAMPLE_CLASSES, means.tolist(), strict=True)),
        unevenness=None if np.allclose(unevenness, 1) else unevenness.astype(np.float32),
        is_suitability=bool(is_suitability),
        notes=tuple(notes),
    )


def _bands(values: np.ndarray) -> np.ndarray:
    """Three values or fewer get a band each."""
    lived_in = values[values > 0].astype(np.float32)
    lowest = np.unique(lived_in)
    if len(lowest) > len(LIVED_IN):
        lowest = np.unique(np.quantile(lived_in, np.arange(len(LIVED_IN)) / len(LIVED_IN)))
    bands = len(lowest) - np.searchsorted(lowest, values.astype(np.float32), "right")
    return np.where(values.astype(np.float32) > 0, bands, len(LIVED_IN)).astype(np.int32)
