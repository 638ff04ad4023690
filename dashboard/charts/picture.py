"""A flat chart: frames of marks, with a title and a line on how to read it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import holoviews as hv
import numpy as np

from ecoleeway.dashboard.charts.csv_export import points_csv
from ecoleeway.dashboard.charts.marks import Mark

Limits = tuple[float, float]
_ROOM_FOR_LABELS = 0.28


@dataclass(frozen=True)
class Axis:
    """Without `limits`, it fits the marks. `names` are those of rows of bars, from the top."""

    title: str = ""
    limits: Limits | None = None
    from_zero: bool = False
    names: Sequence[str] = ()
    hidden: bool = False
    padding: float = 0.06


@dataclass(frozen=True, eq=False)
class Frame:
    """One pair of axes. A frame `to_scale` is a map. `share` is of the height of a stack."""

    marks: Sequence[Mark]
    x: Axis
    y: Axis
    title: str = ""
    background: str = ""
    to_scale: bool = False
    share: float = 1

    @property
    def drawn(self) -> list[Mark]:
        return [mark for mark in self.marks if len(mark.element)]

    def limits(self, along: str) -> Limits:
        axis: Axis = getattr(self, along)
        if axis.limits is not None:
            return axis.limits
        if axis.names:
            return 0.4 - len(axis.names), 0.6
        ends = [
            end
            for mark in self.drawn
            for dimension in mark.element.dimensions()
            if dimension.name.startswith(along)
            for end in mark.element.range(dimension.name)
            if np.isfinite(end)
        ]
        ends += [0] * (axis.from_zero or not ends)
        low, high = float(min(ends)), float(max(ends))
        # What differs by rounding alone is flat.
        span = high - low if high - low > 1e-9 * abs(high) else abs(high) or 1
        lettered = along == "x" and any(mark.look.align == "left" for mark in self.marks)
        below = 0 if axis.from_zero and low == 0 and along == "x" else axis.padding
        return low - below * span, high + (_ROOM_FOR_LABELS if lettered else axis.padding) * span


@dataclass(frozen=True, eq=False)
class Picture:
    """`reading` says how to read it, and `invitation` what can be done with it on a page.

    Frames in one column share their x axis. One that runs `along_road` spans the road's length.
    """

    title: str
    reading: str
    frames: Sequence[Frame]
    invitation: str = ""
    columns: int = 1
    along_road: bool = False

    def __getitem__(self, name: str) -> Mark:
        """The first mark of that name."""
        return next(mark for frame in self.frames for mark in frame.marks if mark.name == name)

    def to_csv(self) -> bytes:
        return points_csv(
            (mark.name, self.frames[-1].x.title, x, frame.y.title or frame.title, y, z_title, z)
            for frame in self.frames
            for mark in frame.drawn
            if mark.name
            for x, y, z_title, z in _points(mark, frame)
        )


def _points(mark: Mark, frame: Frame) -> Iterator[tuple[Any, Any, str, Any]]:
    element = mark.element
    if isinstance(element, hv.Rectangles):
        for length, row in zip(mark["x1"].tolist(), (mark["y0"] + mark["y1"]) / -2, strict=True):
            yield length, frame.y.names[round(row)].replace("\n", ", "), "", ""
        return
    third = {hv.Image: ("z", mark.name), hv.Area: ("y2", "up to")}.get(type(element))
    values = mark[third[0]].tolist() if third else [""] * len(mark["x"])
    for x, y, z in zip(mark["x"].tolist(), mark["y"].tolist(), values, strict=True):
        yield x, y, third[1] if third else "", z
