"""An exact centre line as intersection points, so close that any curves between them follow it.

Each point is where the tangents at the two ends of a short stretch meet. The largest arcs that fit
between such points are the line's own, and even the smallest pass within `_PLAN_ERROR` of it.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ecoleeway.models.errors import refusal

MOST_POINTS = 5000

_PLAN_ERROR, _HEIGHT_ERROR = 0.04, 0.02
_SLIGHTEST_CORNER = math.radians(1)
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(24)
# For each kind of spiral, the integral of the share of its change of curvature made by t in [0, 1].
_SPIRALS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "clothoid": lambda t: t**2 / 2,
    "bloss": lambda t: t**3 - t**4 / 2,
    "cosine": lambda t: (t - np.sin(math.pi * t) / math.pi) / 2,
    "sinusoid": lambda t: t**2 / 2 + (np.cos(math.tau * t) - 1) / math.tau**2,
}


class Piece(NamedTuple):
    """A straight, an arc or a spiral. Places are x + iy, and curvature to the left is positive."""

    start: complex
    heading: float
    length: float
    first_curvature: float = 0
    last_curvature: float = 0
    spiral: str = "clothoid"

    @property
    def curvature(self) -> float:
        return max(abs(self.first_curvature), abs(self.last_curvature))

    @property
    def end(self) -> complex:
        return complex(self.places(np.array([self.length]))[0])

    def headings(self, along: np.ndarray) -> np.ndarray:
        made = _SPIRALS.get(self.spiral, _SPIRALS["clothoid"])(along / self.length)
        change = (self.last_curvature - self.first_curvature) * self.length
        return self.heading + self.first_curvature * along + change * made

    def places(self, along: np.ndarray) -> np.ndarray:
        headings = self.headings(along[:, None] * (_NODES + 1) / 2)
        return self.start + along * (np.exp(1j * headings) @ _WEIGHTS) / 2


class Profile(NamedTuple):
    """Grades meet at `stations`, on parabolas that reach `before` and `after` them."""

    stations: np.ndarray
    heights: np.ndarray
    before: np.ndarray
    after: np.ndarray

    @property
    def grades(self) -> np.ndarray:
        return np.diff(self.heights) / np.diff(self.stations)

    @property
    def changes(self) -> np.ndarray:
        return np.pad(np.diff(self.grades), 1)

    def at(self, along: np.ndarray) -> np.ndarray:
        leg = np.clip(np.searchsorted(self.stations, along) - 1, 0, len(self.stations) - 2)
        heights = self.heights[leg] + self.grades[leg] * (along - self.stations[leg])
        before, after = np.maximum(self.before, 1e-9), np.maximum(self.after, 1e-9)
        offsets = self.changes * before * after / (2 * (before + after))
        for point, reach in ((leg, after), (leg + 1, before)):
            inside = np.maximum(1 - np.abs(along - self.stations[point]) / reach[point], 0)
            heights += offsets[point] * inside**2
        return heights


class _Zone(NamedTuple):
    """A stretch that needs its points at most `spacing` apart."""

    start: float
    stop: float
    spacing: float


def traced(pieces: Sequence[Piece], profile: Profile | None) -> np.ndarray:
    """Rows of x and y, with the height if there is a profile."""
    starts = np.cumsum([0, *(piece.length for piece in pieces)])
    zones = [*_plan_zones(pieces, starts), *(_profile_zones(profile) if profile else ())]
    edges, counts = _points_due(zones, starts)
    if counts[-1] > MOST_POINTS:
        raise refusal("alignment_too_intricate", most=MOST_POINTS)
    places, stations = [pieces[0].start], [0.0]
    for at, piece in enumerate(pieces):
        if at and _needs_a_point(pieces[at - 1], piece):
            places.append(piece.start)
            stations.append(starts[at])
        first, last = np.interp(starts[at : at + 2], edges, counts)
        # One point alone would leave a curve's radius to the road's standards.
        count = max(math.ceil(last - first), 2) if piece.curvature else round(last - first)
        cuts = np.interp(np.linspace(first, last, count + 1), counts, edges)
        corners, along = _corners(piece, cuts - starts[at])
        places += corners.tolist()
        stations += (starts[at] + along).tolist()
    line = np.array([*places, pieces[-1].end])
    heights = [profile.at(np.array([*stations, starts[-1]]))] if profile else []
    return np.column_stack([line.real, line.imag, *heights])


def _turn(before: Piece, after: Piece) -> float:
    arriving = before.headings(np.array(before.length))
    return abs(math.remainder(after.heading - float(arriving), math.tau))


def _needs_a_point(before: Piece, after: Piece) -> bool:
    """Whether the line would be missed without a point at their joint."""
    return _turn(before, after) * min(before.length, after.length) > _PLAN_ERROR / 4


def count_corners(pieces: Sequence[Piece]) -> int:
    """Where the line turns with no curve."""
    return sum(_turn(*pair) > _SLIGHTEST_CORNER for pair in pairwise(pieces))


def _plan_zones(pieces: Sequence[Piece], starts: np.ndarray) -> list[_Zone]:
    return [
        _Zone(start, start + piece.length, math.sqrt(8 * _PLAN_ERROR / piece.curvature))
        for piece, start in zip(pieces, starts.tolist(), strict=False)
        if piece.curvature
    ]


def _profile_zones(profile: Profile) -> list[_Zone]:
    """Each runs on past its curve, so that its outer points are on the grades."""
    zones = []
    rows = profile.stations, np.abs(profile.changes), profile.before, profile.after
    for station, change, before, after in np.column_stack(rows).tolist():
        if change > 1e-9:
            # A bend of grade with no curve, or with a very short one, is a corner to be cut.
            spacing = 2 * _HEIGHT_ERROR / change
            if min(before, after) > 0:
                sharpest = change / (before + after) * max(before / after, after / before)
                spacing = max(spacing, math.sqrt(8 * _HEIGHT_ERROR / sharpest))
            margin = 2.5 * spacing
            zones.append(_Zone(station - before - margin, station + after + margin, spacing))
    return zones


def _points_due(zones: Sequence[_Zone], starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Stations, and how many points are needed up to each."""
    ends = np.clip([zone[:2] for zone in zones], 0, starts[-1])
    edges = np.unique([*starts, *ends.ravel()])
    density = np.full(len(edges) - 1, 1e-3 / starts[-1])
    for zone, (first, last) in zip(zones, np.searchsorted(edges, ends), strict=True):
        density[first:last] = np.maximum(density[first:last], 1 / zone.spacing)
    return edges, np.append(0, np.cumsum(density * np.diff(edges)))


def _corners(piece: Piece, cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the tangents at each two cuts meet, and how far along the piece that is."""
    # From its own start, as a map's large coordinates would round the short chords.
    places, headings = piece._replace(start=0j).places(cuts), piece.headings(cuts)
    forward, turns = np.exp(1j * headings[:-1]), np.diff(headings)
    chords = np.diff(places) / forward
    curved = np.abs(turns) > 1e-7
    reach = chords.real / 2
    reach[curved] = chords.real[curved] - chords.imag[curved] / np.tan(turns[curved])
    shares = reach / (reach + np.abs(chords - reach))
    return piece.start + places[:-1] + reach * forward, cuts[:-1] + shares * np.diff(cuts)
