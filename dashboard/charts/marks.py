"""What charts are made of: HoloViews elements, each with a name and a look that suits any backend.

Options are set only when a chart is rendered, since they cost far more than its data.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike

from ecoleeway.dashboard.charts import theme

# Evenly spaced colours, from the lowest value to the highest.
Palette = tuple[str, ...]


@dataclass(frozen=True)
class Look:
    """`size` is a line's width or a dot's diameter, in pixels.

    `dash` is "solid", "dashed", "dotted" or "dashdot". `symbol` is "circle", "square", "diamond" or
    "triangle". A mark that is not `listed` stays out of the legend.
    """

    colour: str
    size: float = 2.5
    dash: str = "solid"
    opacity: float = 1
    symbol: str = "circle"
    hollow: bool = False
    align: str = "center"
    palette: Palette = ()
    listed: bool = True


@dataclass(frozen=True, eq=False)
class Mark:
    """`tips` are what hovering over each point says. A palette runs from 0 to `top`."""

    name: str
    element: hv.Element
    look: Look
    tips: Sequence[str] = ()
    top: float = 1

    def __getitem__(self, column: str) -> np.ndarray:
        return self.element.dimension_values(column)


def _columns(**columns: ArrayLike) -> dict[str, np.ndarray]:
    arrays = np.broadcast_arrays(*(np.asarray(one, float) for one in columns.values()))
    return {name: np.array(one, ndmin=1) for name, one in zip(columns, arrays, strict=True)}


def line(name: str, x: ArrayLike, y: ArrayLike, colour: str, **look: Any) -> Mark:
    return Mark(name, hv.Curve(_columns(x=x, y=y), "x", "y"), Look(colour, **look))


def strokes(
    name: str, pieces: Sequence[ArrayLike], colour: str, tips: Sequence[str] = (), **look: Any
) -> Mark:
    """Separate lines, each as rows of x and y, with a tip for each."""
    gapped = [np.vstack([np.asarray(piece)[:, :2], [np.nan, np.nan]]) for piece in pieces]
    x, y = np.vstack(gapped or [np.empty((0, 2))]).T
    each = [tip for tip, piece in zip(tips, gapped, strict=False) for _ in piece]
    return Mark(name, line(name, x, y, colour).element, Look(colour, **look), each)


def band(
    name: str, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, **look: Any
) -> Mark:
    area = hv.Area(_columns(x=x, y=low, y2=high), "x", ["y", "y2"])
    look.setdefault("opacity", 0.4)
    return Mark(name, area, Look(colour, **look))


def dots(
    name: str, x: ArrayLike, y: ArrayLike, colour: str, tips: Sequence[str] = (), **look: Any
) -> Mark:
    look.setdefault("size", 10)
    return Mark(name, hv.Points(_columns(x=x, y=y)), Look(colour, **look), tips)


def swatch(name: str, colour: str) -> Mark:
    """An entry in the legend alone."""
    return dots(name, np.nan, np.nan, colour, symbol="square", size=14)


def lettering(
    x: ArrayLike, y: ArrayLike, texts: Sequence[str], colour: str = theme.INK, align: str = "center"
) -> Mark:
    labels = hv.Labels(_columns(x=x, y=y) | {"text": list(texts)}, ["x", "y"], "text")
    return Mark("", labels, Look(colour, align=align, listed=False))


def bars(
    name: str,
    rows: ArrayLike,
    lengths: ArrayLike,
    colour: str,
    tips: Sequence[str],
    thickness: float = 0.7,
    **look: Any,
) -> Mark:
    """Level bars from zero. Row 0 is at the top of an axis with `names`."""
    middle = -np.asarray(rows, float)
    corners = _columns(x0=0, y0=middle - thickness / 2, x1=lengths, y1=middle + thickness / 2)
    return Mark(name, hv.Rectangles(corners), Look(colour, **look), tips)


def bar_labels(rows: ArrayLike, lengths: ArrayLike, texts: Sequence[str]) -> Mark:
    ends = np.maximum(lengths, 0)
    return lettering(ends, -np.asarray(rows, float), [f" {text}" for text in texts], align="left")


def _image(x: np.ndarray, y: np.ndarray, values: np.ndarray) -> hv.Image:
    """`values` has a row for each of `x`. The cells are even, and centred on `x` and `y`."""
    (left, right), (bottom, top) = _outer_edges(x), _outer_edges(y)
    return hv.Image(values.T[::-1].astype(np.float32), bounds=(left, bottom, right, top))


def _outer_edges(centres: np.ndarray) -> tuple[float, float]:
    half = np.ptp(centres) / (2 * len(centres) - 2) if len(centres) > 1 else 0.5
    return float(centres[0] - half), float(centres[-1] + half)


def cells(name: str, x: np.ndarray, y: np.ndarray, where: np.ndarray, colour: str) -> Mark:
    return Mark(name, _image(x, y, np.where(where, 1, np.nan)), Look(colour))


def shading(
    name: str, x: np.ndarray, y: np.ndarray, values: np.ndarray, palette: Palette, top: float
) -> Mark:
    return Mark(name, _image(x, y, values), Look(palette[0], palette=palette), top=top)


def backdrop(colours: np.ndarray, bounds: tuple[float, float, float, float]) -> Mark:
    """`colours` are RGBA from 0 to 1, with the top row first."""
    pixels = (255 * colours.clip(0, 1)).astype(np.uint8)
    return Mark("", hv.RGB(pixels, vdims=list("RGBA"), bounds=bounds), Look("", listed=False))


def regions(name: str, areas: Sequence[Sequence[np.ndarray]], colour: str) -> Mark:
    """Each area is its outer ring and any holes."""
    shapes = [{"x": ring[:, 0], "y": ring[:, 1], "holes": [[*holes]]} for ring, *holes in areas]
    return Mark(name, hv.Polygons(shapes), Look(colour, opacity=0.4))
