"""LandXML alignments on a landscape. Their units are stated, and their CRS often is not."""

import numpy as np
import pandas as pd
import shapely

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.coordinates import convert, is_geographic, is_local, parse_crs, whole_crs
from ecoleeway.models.io.formats.landxml import ALIGNMENT, Alignment
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.landscape import Landscape
from ecoleeway.models.roads.reading.road_heights import with_usable_heights

# Programs call both kinds of foot by one name. The coordinates are those of the CRS all the same.
_SAME_UNIT = 1e-5


def alignments_in(attributes: pd.DataFrame) -> list[Alignment]:
    """None for the features of any other format, whatever their fields are called."""
    return [one for one in attributes.get(ALIGNMENT, ()) if isinstance(one, Alignment)]


def alignments_onto_grid(
    lines: np.ndarray,
    attributes: pd.DataFrame,
    text: str | None,
    landscape: Landscape,
    name: str,
    notes: list[Message],
) -> list[np.ndarray]:
    """Rows of x, y and a height or NaN, for each."""
    crs = _crs_of(text, landscape, name, notes)
    alignments = alignments_in(attributes)
    unit = alignments[0].unit
    of_crs = whole_crs(crs).axis_info[0].unit_conversion_factor if crs else 1.0
    scale = unit if abs(unit / of_crs - 1) < _SAME_UNIT else of_crs
    parts = []
    for line, alignment, title in zip(lines, alignments, attributes["name"], strict=True):
        rows = shapely.get_coordinates(line, include_z=True) / (scale, scale, 1)
        placed, swapped = (convert(one, crs, landscape.crs) for one in (rows, rows[:, [1, 0, 2]]))
        is_inside = landscape.grid.contains(placed[:, :2])
        if alignment.fault is None and not is_inside.any():
            _refuse_if_swapped(swapped, landscape, name)
        if is_inside.all() and not alignment.is_own:
            # Another program's heights may be on a datum of the site's own.
            origin = f"{name} ({title})"
            usable = with_usable_heights(placed, landscape, origin, notes, designed=False)
            if usable.shape[1] == 2:
                placed[:, 2] = np.nan
        parts.append(placed)
    return parts


def _refuse_if_swapped(swapped: np.ndarray, landscape: Landscape, name: str) -> None:
    if landscape.grid.contains(swapped[:, :2]).all():
        raise refusal("easting_first", name=name)


def _crs_of(text: str | None, landscape: Landscape, name: str, notes: list[Message]) -> str | None:
    """None where its metres are the landscape's own."""
    if landscape.crs is None:
        return None
    crs = parse_crs(text) if text else None
    if is_local(crs):
        crs = landscape.terrain_crs
        notes.append(Message("crs_assumed", name=name, assumed="in the terrain's CRS"))
    if is_geographic(crs):
        raise refusal("alignment_needs_crs", name=name)
    return crs
