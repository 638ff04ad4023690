"""A built road's exact line: its straights and arcs in plan, and its parabolas in profile.

They are worked out when asked for, from the numbers that placed the vertices. Places are complex
numbers, x + iy, and turns to the left are positive.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from ecoleeway.compute.roads.geometry.alignment import Plan, Standards, fit_parabolas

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


def profile_points(
    chainage: np.ndarray, heights: np.ndarray, standards: Standards
) -> list[ProfilePoint]:
    """Both ends, and the points between at which the grade changes."""
    grades, changes, halves = fit_parabolas(chainage, heights, standards)
    grades = np.pad(grades, 1, mode="edge")
    rows = np.column_stack([chainage, heights, 2 * halves, grades[:-1], grades[1:]])
    kept = changes != 0
    kept[[0, -1]] = True
    return [ProfilePoint(*row) for row in rows[kept].tolist()]


def elements_at(elements: list[PlanElement], stations: np.ndarray) -> list[PlanElement]:
    places = np.searchsorted([one.station for one in elements], stations, side="right") - 1
    return [elements[max(at, 0)] for at in places.tolist()]


def places_at(elements: list[PlanElement], stations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The place and the heading at each station."""
    pairs = list(zip(elements_at(elements, stations), stations.tolist(), strict=True))
    places = [one.at(station - one.station) for one, station in pairs]
    headings = [one.heading + one.turn * (at - one.station) / one.length for one, at in pairs]
    return np.array(places), np.array(headings)
