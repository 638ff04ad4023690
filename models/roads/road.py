"""A road as its user gives it: intersection points, fences, wildlife crossings and kills found."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.raster_grid import Area
from ecoleeway.models.quantity import Quantity

MAX_POINTS, MAX_KILLS = 5000, 100_000
ROADKILL_LAYER = "roadkill"
YEARS = Quantity(
    "roadkill_years", 1, "Years of records", "years", "How long the kills were counted.", 0.01, 100
)
FOUND = Quantity(
    "roadkill_found", 1, "Kills found", "of all kills", "The share that was recorded.", 0.001, 1
)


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

    def clear_of(self, stretches: Iterable[tuple[float, float]]) -> "Mitigation":
        """With no fence on any of these."""
        fences = self.fences
        for first, last in stretches:
            before = [(start, min(stop, first)) for start, stop in fences if start < first]
            after = [(max(start, last), stop) for start, stop in fences if stop > last]
            fences = (*before, *after)
        return Mitigation(fences, self.crossings)

    def count_beyond(self, length: float) -> int:
        """How many of these lie wholly past the end of a road of this length."""
        kept = self.within(length)
        return len(self.fences) + len(self.crossings) - len(kept.fences) - len(kept.crossings)

    @property
    def fenced_length(self) -> float:
        return sum(stop - start for start, stop in self.fences)


@dataclass(frozen=True, eq=False)
class Roadkill:
    """A row of x and y for each animal found dead. They are of the `species` named, or else of any.

    They were counted for `years`, if that is known, and `found` is their share of all the kills.
    """

    points: np.ndarray
    species: tuple[str, ...] = ()
    years: float | None = None
    found: float = 1.0

    def counted(self, years: float | None, found: float = 1.0) -> "Roadkill":
        """Checked."""
        years = None if years is None else YEARS.check(years)
        return replace(self, years=years, found=FOUND.check(found))

    def to_table(self) -> dict[str, Any]:
        table = {"species": list(self.species), "years": self.years, "found": self.found}
        return {key: x for key, x in table.items() if x} | {"points": self.points.tolist()}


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
