"""What a built road is set out from: its exact straights, arcs and parabolas, and its toes.

They are worked out when asked for, from the numbers that placed the vertices. Places are complex
numbers, x + iy, and turns to the left are positive.
"""

import cmath
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ecoleeway.compute.roads.geometry.alignment import Plan, Standards, fit_parabolas, places_at
from ecoleeway.compute.roads.geometry.construction import Construction

# Metres below which an element is only rounding, as between two curves that share a straight.
_SHORTEST = 1e-4


class PlanElement(NamedTuple):
    """An arc, or a straight if its `turn` is 0."""

    station: float
    length: float
    start: complex
    heading: float
    turn: float = 0

    @property
    def radius(self) -> float:
        return self.length / abs(self.turn) if self.turn else math.inf

    @property
    def tangent(self) -> float:
        """From either end of an arc to its `corner`."""
        return self.radius * math.tan(abs(self.turn) / 2)

    @property
    def corner(self) -> complex:
        return self.start + cmath.rect(self.tangent, self.heading)

    @property
    def centre(self) -> complex:
        return self.start + cmath.rect(self.length / self.turn, self.heading + math.pi / 2)

    @property
    def end(self) -> complex:
        return self.at(self.length)

    def at(self, along: float) -> complex:
        half = self.turn * along / self.length / 2
        chord = along * (math.sin(half) / half if half else 1)
        return self.start + cmath.rect(chord, self.heading + half)


class ProfilePoint(NamedTuple):
    """Where two grades (as fractions) meet, in the middle of a parabola of that `length`."""

    station: float
    height: float
    length: float
    grade_in: float
    grade_out: float


def plan_elements(plan: Plan) -> list[PlanElement]:
    corners, tangents = (plan.corners @ (1, 1j)).tolist(), plan.tangents.tolist()
    legs = np.diff(corners).tolist()
    elements: list[PlanElement] = []
    station = 0.0
    for at, leg in enumerate(legs):
        heading = cmath.phase(leg)
        start = corners[at] + cmath.rect(tangents[at], heading)
        straight = abs(leg) - tangents[at] - tangents[at + 1]
        if straight > _SHORTEST:
            elements.append(PlanElement(station, straight, start, heading))
        station += straight
        turn = cmath.phase(legs[at + 1] / leg) if at + 1 < len(legs) else 0
        if abs(turn) > 1e-9:
            length = tangents[at + 1] / math.tan(abs(turn) / 2) * abs(turn)
            start += cmath.rect(straight, heading)
            if length > _SHORTEST:
                elements.append(PlanElement(station, length, start, heading, turn))
            station += length
    return elements


def profile_points(built: Construction, standards: Standards) -> list[ProfilePoint]:
    """Both ends, and the points between at which the grade changes."""
    grades, changes, halves = fit_parabolas(*built.profile, standards)
    if np.array_equal(built.profile.heights, built.heights):
        halves[:] = 0  # It lies on the ground, and has a point with no curve at every vertex.
    grades = np.pad(grades, 1, mode="edge")
    rows = np.column_stack([*built.profile, 2 * halves, grades[:-1], grades[1:]])
    kept = changes != 0
    kept[[0, -1]] = True
    return [ProfilePoint(*row) for row in rows[kept].tolist()]


def elements_at(elements: list[PlanElement], stations: np.ndarray) -> list[PlanElement]:
    places = np.searchsorted([one.station for one in elements], stations, side="right") - 1
    return [elements[max(at, 0)] for at in places.tolist()]


def beside(built: Construction, stations: np.ndarray, to_the_left: ArrayLike) -> np.ndarray:
    """Rows of x, y and the road's height, this many metres off its centre line. The stations
    must not fall."""
    x, y, cos, sin, _ = places_at(built.plan, np.asarray(stations, float)).T
    heights = built.position(stations)[:, 2]
    return np.column_stack([x - sin * to_the_left, y + cos * to_the_left, heights])


def stations_between(built: Construction, start: float, stop: float) -> np.ndarray:
    """Both of those, and the vertices between them."""
    return np.unique(np.clip(built.chainage, start, stop))


def toe_lines(built: Construction) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each stretch of earthworks, its left and right toes as rows of x, y and height."""
    ends = [0, *(end for one in built.structures for end in (one.start, one.stop)), built.length]
    lines = []
    for start, stop in zip(ends[::2], ends[1::2], strict=True):
        if stop - start > _SHORTEST:
            stations, toes = _toes_between(built, start, stop)
            sides = beside(built, stations, toes[:, 0]), beside(built, stations, -toes[:, 1])
            sides[0][:, 2], sides[1][:, 2] = toes[:, 2:].T
            lines.append(sides)
    return lines


def _toes_between(built: Construction, start: float, stop: float) -> tuple[np.ndarray, np.ndarray]:
    """The cross-sections that were priced, and the rows of `Survey.toes` for them."""
    if (survey := built.survey) is not None:
        every = survey.chainage
        stations = every[(start - _SHORTEST < every) & (every < stop + _SHORTEST)]
        return stations, survey.toes(stations, survey.heights(built.profile, stations))
    stations = stations_between(built, start, stop)
    own = (start <= built.chainage) & (built.chainage <= stop)
    columns = *built.toes.T, built.ground, built.tilt
    left, right, ground, tilt = (np.interp(stations, built.chainage[own], x[own]) for x in columns)
    return stations, np.column_stack([left, right, ground + tilt * left, ground - tilt * right])


def area_to_toes(built: Construction) -> float:
    """In m², from toe to toe. Structures take none."""
    return float(np.trapezoid(built.quantities.widths.sum(axis=1), dx=built.step))


def horizontal_curves(built: Construction) -> list[dict[str, Any]]:
    """A table, with a row for each arc."""
    arcs = [one for one in plan_elements(built.plan) if one.turn]
    return [
        {
            "curve": number,
            "from_m": arc.station,
            "to_m": arc.station + arc.length,
            "turns": "left" if arc.turn > 0 else "right",
            "radius_m": arc.radius,
            "deflection_deg": math.degrees(abs(arc.turn)),
            "length_m": arc.length,
            "tangent_m": arc.tangent,
            "corner_x": arc.corner.real,
            "corner_y": arc.corner.imag,
            "centre_x": arc.centre.real,
            "centre_y": arc.centre.imag,
        }
        for number, arc in enumerate(arcs, start=1)
    ]


def vertical_curves(built: Construction, standards: Standards) -> list[dict[str, Any]]:
    """A table, with a row for each parabola. `k_m` is its length for each 1% of change in grade."""
    curves = [one for one in profile_points(built, standards) if one.length > _SHORTEST]
    return [
        {
            "curve": number,
            "from_m": one.station - one.length / 2,
            "to_m": one.station + one.length / 2,
            "kind": "crest" if one.grade_out < one.grade_in else "sag",
            "corner_m": one.station,
            "corner_height_m": one.height,
            "grade_in_percent": 100 * one.grade_in,
            "grade_out_percent": 100 * one.grade_out,
            "length_m": one.length,
            "k_m": one.length / (100 * abs(one.grade_out - one.grade_in)),
        }
        for number, one in enumerate(curves, start=1)
    ]
