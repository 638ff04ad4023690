"""A road as its designer gives it: intersection points, fences and wildlife crossings."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.raster_grid import Area

MAX_POINTS = 5000


@dataclass(frozen=True, eq=False)
class Road:
    """Both ends and the intersection points between them, as rows of x and y.

    Without `heights`, the road gets the cheapest profile within the grade limit.
    """

    points: np.ndarray
    heights: np.ndarray | None = None

    @classmethod
    def through(cls, coordinates: Any) -> "Road":
        """A road from rows of (x, y) or (x, y, height), less any point that repeats the last."""
        rows = number_rows(coordinates, "The road's points", (2, 3), "[[x, y], [x, y], ...]")
        rows = rows[np.diff(rows[:, :2], axis=0, prepend=np.inf).any(axis=1)]
        if not 2 <= len(rows) <= MAX_POINTS:
            raise refusal("wrong_point_count", most=MAX_POINTS, count=len(rows))
        return cls(rows[:, :2].copy(), rows[:, 2].copy() if rows.shape[1] == 3 else None)

    @property
    def coordinates(self) -> np.ndarray:
        return self.points if self.heights is None else np.column_stack([self.points, self.heights])


@dataclass(frozen=True)
class Mitigation:
    """Fenced stretches (from, to) and wildlife crossings, in metres from the road's start."""

    fences: tuple[tuple[float, float], ...] = ()
    crossings: tuple[float, ...] = ()

    @classmethod
    def at(cls, fences: Any = (), crossings: Any = ()) -> "Mitigation":
        """Checked and in order, with overlapping fences joined."""
        stretches = number_rows(fences, "Fences", (2,), "[[from, to], ...] in metres")
        places = number_rows([crossings], "Wildlife crossings", None, "[metres, ...]")[0]
        if (stretches < 0).any() or (places < 0).any():
            raise refusal("negative_chainage")
        joined: list[tuple[float, float]] = []
        for start, stop in sorted(np.sort(stretches).tolist()):
            if joined and start <= joined[-1][1]:
                joined[-1] = (joined[-1][0], max(stop, joined[-1][1]))
            else:
                joined.append((start, stop))
        return cls(tuple(joined), tuple(sorted(places.tolist())))

    def __bool__(self) -> bool:
        return bool(self.fences or self.crossings)

    def within(self, length: float) -> "Mitigation":
        """What lies on a road of this length."""
        fences = tuple((start, min(stop, length)) for start, stop in self.fences if start < length)
        return Mitigation(fences, tuple(place for place in self.crossings if place <= length))

    def count_beyond(self, length: float) -> int:
        """How many of these lie wholly past the end of a road of this length."""
        kept = self.within(length)
        return len(self.fences) + len(self.crossings) - len(kept.fences) - len(kept.crossings)

    @property
    def fenced_length(self) -> float:
        return sum(stop - start for start, stop in self.fences)


def area_within(*rings: Any) -> Area:
    """A polygon from its outer ring and any holes."""
    area = tuple(number_rows(ring, "An area", (2,), "[[x, y], ...]") for ring in rings)
    if min(map(len, area)) < 3:
        raise refusal("too_few_corners")
    return area


def number_rows(rows: Any, what: str, widths: tuple[int, ...] | None, form: str) -> np.ndarray:
    """`rows` as a table of finite numbers, with one of `widths` columns."""
    try:
        table = np.array(rows, dtype=float)
    except (TypeError, ValueError, OverflowError):
        table = np.array(np.nan)
    if table.shape == (0,) and widths:
        return np.empty((0, widths[0]))
    if table.ndim != 2 or not np.isfinite(table).all() or (widths and table.shape[1] not in widths):
        raise refusal("bad_rows", what=what, form=form)
    return table
