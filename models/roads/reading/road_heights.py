"""Whether the third numbers of a road's points are its heights."""

import numpy as np

from ecoleeway.models.messages import Message
from ecoleeway.models.roads.landscape import EARTHLY_HEIGHTS, HEIGHT_MARKERS, Landscape

_FURTHEST_FROM_GROUND = 50.0
# A height this near the ground is believed, whatever else it could be.
_NEAR_GROUND = 3.0
_FOOT, _BETTER_FIT = 0.3048, 4


def with_usable_heights(
    line: np.ndarray, landscape: Landscape, name: str, notes: list[Message], *, designed: bool
) -> np.ndarray:
    """The line, less its heights if they cannot be used. Many editors write 0 for none.

    Heights that were `designed`, here or by hand, are known to be metres on the terrain's datum.
    """
    if line.shape[1] == 2 or not (designed or np.nan_to_num(line[:, 2]).any()):
        return line[:, :2]
    heights = line[:, 2]
    if np.isnan(heights).all():
        return line[:, :2]
    ground = landscape.ground_at(line)
    problem = _missing_height(heights, ground, name)
    if problem is None and not designed:
        problem = _other_datum(heights, ground, name)
    if problem is None:
        return line
    notes.append(problem)
    return line[:, :2]


def _missing_height(heights: np.ndarray, ground: np.ndarray, name: str) -> Message | None:
    """A marker is believed where the road is no further from the ground than it is elsewhere."""
    earthly = (EARTHLY_HEIGHTS[0] <= heights) & (heights <= EARTHLY_HEIGHTS[1])
    marked, offsets = np.isin(heights, HEIGHT_MARKERS), np.abs(heights - ground)
    usual = 2 * offsets[earthly & ~marked].max(initial=0)
    # Round numbers other than 0 are also what designers choose.
    allowed = np.where(heights == 0, _NEAR_GROUND, _FURTHEST_FROM_GROUND)
    missing = ~earthly | (marked & (offsets > np.maximum(allowed, usual)))
    if not missing.any():
        return None
    at = int(missing.argmax())
    height = "no height" if np.isnan(heights[at]) else f"a height of {heights[at]:g}"
    return Message("height_missing", name=name, point=at + 1, height=height, ground=ground[at])


def _other_datum(heights: np.ndarray, ground: np.ndarray, name: str) -> Message | None:
    """On low land, feet and heights above the ground are not far off, but they fit far worse."""
    offset = float(np.median(np.abs(heights - ground)))
    otherwise = min(np.median(np.abs(heights * _FOOT - ground)), np.median(np.abs(heights)))
    if offset > _FURTHEST_FROM_GROUND or offset > max(_NEAR_GROUND, _BETTER_FIT * otherwise):
        return Message("heights_left_out", name=name, offset=offset)
    return None
