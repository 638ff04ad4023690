"""The land that a road takes, to the toes of its slopes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ecoleeway.compute.roads.geometry.earthworks import Section, slope_width
from ecoleeway.compute.roads.geometry.structures import BRIDGE, EARTHWORKS, WORKS
from ecoleeway.compute.runtime.compiling import compiled
from ecoleeway.models.io.raster_grid import RasterGrid
from ecoleeway.models.messages import Message

# How much ground an outline shows beyond the toes, in widths of the road.
_VERGE = 0.5
_POINTS_ACROSS = 121
# A slope gets a note if it is steepened by more degrees than this, and is higher than these metres.
_NOTED_STEEPENING, _NOTED_WALL = 2.0, 2.0


class CrossSection(NamedTuple):
    """Rows of offset and height, from left to right as seen by a driver who leaves the start.

    Offsets are negative on the left. `ground` is that on which the section is priced. `built`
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


@compiled
def land_beyond_roadbed(
    widths: np.ndarray, works: np.ndarray, prices: np.ndarray, width: float
) -> np.ndarray:
    """What a metre's land costs more than its roadbed's. A bridge buys that, and a tunnel none."""
    costs = np.zeros(len(works))
    for at in range(len(works)):
        if works[at] != BRIDGE:
            costs[at] = prices[at] * (widths[at, 0] + widths[at, 1] - width)
    return costs


@compiled
def taken_from_cells(
    amounts: np.ndarray, grid: RasterGrid, vertices: np.ndarray, step: float, widths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Cells, numbered along the rows, and how much of their `amounts` lies under a road.

    Each side of each segment is taken in strips that are narrower than a cell.
    """
    room = 0
    for at in range(len(widths)):
        room += int(widths[at, 0] / grid.cell) + int(widths[at, 1] / grid.cell) + 2
    cells, taken, count = np.zeros(room, np.int64), np.zeros(room), 0
    for at in range(len(widths)):
        dx, dy = vertices[at + 1, 0] - vertices[at, 0], vertices[at + 1, 1] - vertices[at, 1]
        x, y = (
            (vertices[at, 0] + vertices[at + 1, 0]) / 2,
            (vertices[at, 1] + vertices[at + 1, 1]) / 2,
        )
        for hand in range(2):
            strips = int(widths[at, hand] / grid.cell) + 1
            width = widths[at, hand] / strips
            for strip in range(strips):
                aside = (1 - 2 * hand) * (strip + 0.5) * width / step
                row = round((grid.north - (y + dx * aside)) / grid.cell - 0.5)
                column = round((x - dy * aside - grid.west) / grid.cell - 0.5)
                if 0 <= row < grid.rows and 0 <= column < grid.columns:
                    cells[count] = row * grid.columns + column
                    taken[count] = amounts[row, column] * step * width / grid.cell**2
                    count += 1
    return cells[:count], taken[:count]


def outline(
    height: float,
    toes: np.ndarray,
    ground_at: Callable[[np.ndarray], np.ndarray],
    kind: int,
    width: float,
) -> CrossSection:
    """`toes` are how far the slopes reach to the left and the right. `ground_at` takes offsets to
    the left."""
    half = width / 2
    left, right = toes if kind == EARTHWORKS else (half, half)
    corners, verge = np.array([-left, -half, half, right]), _VERGE * width
    offsets = np.union1d(corners, np.linspace(-left - verge, right + verge, _POINTS_ACROSS))
    built = np.column_stack([corners, ground_at(-corners)])
    built[1:-1, 1] = height
    ground = np.column_stack([offsets, ground_at(-offsets)])
    return CrossSection(WORKS[kind], ground, built if kind == EARTHWORKS else built[1:-1])


def notes_on_slopes(
    toes: np.ndarray, rises: np.ndarray, step: float, section: Section
) -> list[Message]:
    """Where they were steepened to meet the hillside. `rises` are from the road up to its toes."""
    angles = np.degrees(np.arctan2(np.abs(rises), toes - section.width / 2))
    usual = np.degrees(np.arctan(np.where(rises > 0, section.cut_slope, section.fill_slope)))
    is_wall = (angles > usual + _NOTED_STEEPENING) & (np.abs(rises) > _NOTED_WALL)
    if not is_wall.any():
        return []
    steepest = (angles * is_wall).max(axis=1)
    metres, at = np.trapezoid(1.0 * (steepest > 0), dx=step), steepest.argmax() * step
    facts = {"metres": metres, "angle": steepest.max(), "at": at}
    return [Message("slopes_steepened", **{name: float(x) for name, x in facts.items()})]
