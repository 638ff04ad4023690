"""The land that a road takes, to the toes of its slopes."""

from typing import NamedTuple

import numpy as np

from ecoleeway.compute.roads.geometry.earthworks import Section, slope_width
from ecoleeway.compute.roads.geometry.structures import EARTHWORKS, WORKS
from ecoleeway.compute.runtime.compiling import compiled

# How much ground an outline shows beyond the toes, in widths of the road.
_VERGE = 0.5


class CrossSection(NamedTuple):
    """Rows of offset and height, from left to right as seen by a driver who leaves the start.

    Offsets are negative on the left. `ground` is the plane on which the section is priced. `built`
    runs from toe to toe, and is only the roadbed on a bridge or in a tunnel.
    """

    works: str
    ground: np.ndarray
    built: np.ndarray


@compiled
def toe_offsets(
    depth: np.ndarray, tilt: np.ndarray, works: np.ndarray, section: Section
) -> np.ndarray:
    toes = np.zeros((len(depth), 2))
    for at in range(len(depth)):
        if works[at] == EARTHWORKS:
            toes[at, 0] = section.width / 2 + slope_width(depth[at], tilt[at], section)
            toes[at, 1] = section.width / 2 + slope_width(depth[at], -tilt[at], section)
    return toes


def outline(height: float, ground: float, tilt: float, kind: int, section: Section) -> CrossSection:
    half = left = right = section.width / 2
    built = [(-half, height), (half, height)]
    if kind == EARTHWORKS:
        left, right = (half + slope_width(ground - height, rise, section) for rise in (tilt, -tilt))
        built = [(-left, ground + tilt * left), *built, (right, ground - tilt * right)]
    verge = _VERGE * section.width
    offsets = np.array([-left - verge, right + verge])
    plane = np.column_stack([offsets, ground - tilt * offsets])
    return CrossSection(WORKS[kind], plane, np.array(built))
