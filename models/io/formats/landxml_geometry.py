"""A LandXML alignment's elements as pieces of line and a profile, in metres.

Programs disagree on where directions count from, so the shapes are taken from points alone.
"""

import cmath
import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from xml.etree.ElementTree import Element

import numpy as np

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.formats.tracing import MOST_POINTS, Piece, Profile

# Metres by which elements may miss each other, or their own stated ends and lengths.
_MISFIT = 0.05
_SHORTEST, _LARGEST_NUMBER = 1e-4, 1e12
_SIDES = {"ccw": 1, "cw": -1}

NamedPoints = Mapping[str, Element]


def tag_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def parts_of(alignment: Element) -> list[Element]:
    return [part for part in alignment.iterfind("{*}CoordGeom/*") if tag_of(part) != "Feature"]


def numbers_in(text: str | None) -> list[float]:
    try:
        numbers = [float(word) for word in (text or "").split()]
    except ValueError:
        numbers = [math.nan]
    if not all(abs(number) < _LARGEST_NUMBER for number in numbers):
        raise refusal("landxml_not_numbers", text=" ".join(str(text).split())[:60])
    return numbers


def _number(element: Element, key: str) -> float:
    if len(numbers := numbers_in(element.get(key))) != 1:
        raise refusal("landxml_lacks", element=tag_of(element), part=key)
    return numbers[0]


def pieces_of(alignment: Element, unit: float, named: NamedPoints) -> list[Piece]:
    """Each begins where the last one ends."""
    pieces: list[Piece] = []
    for number, part in enumerate(parts_of(alignment), start=1):
        for piece in _Part(part, number, unit, named).pieces():
            if pieces and (gap := abs(piece.start - pieces[-1].end)) > _MISFIT:
                raise refusal("landxml_gap", element=tag_of(part), number=number, gap=gap)
            if len(pieces) == MOST_POINTS:
                raise refusal("alignment_too_intricate", most=MOST_POINTS)
            pieces.append(piece)
    if not pieces:
        raise refusal("alignment_without_length")
    return pieces


class _Part:
    """One element of the plan. Places are complex numbers: east + i·north."""

    def __init__(self, element: Element, number: int, unit: float, named: NamedPoints) -> None:
        self._element, self._unit, self._named = element, unit, named
        self._which = {"element": tag_of(element), "number": number}

    def pieces(self) -> Iterator[Piece]:
        readers = {
            "Line": self._straights,
            "IrregularLine": self._straights,
            "Chain": self._straights,
            "Curve": self._arc,
            "Spiral": self._spiral,
        }
        if tag_of(self._element) not in readers:
            raise refusal("landxml_unknown_element", **self._which)
        return readers[tag_of(self._element)]()

    def _place(self, key: str) -> complex:
        point = self._element.find(f"{{*}}{key}")
        if point is not None and not (point.text or "").strip():
            point = self._named.get(point.get("pntRef", ""))
        return self._coordinates(point, key)

    def _coordinates(self, point: Element | None, key: str) -> complex:
        numbers = numbers_in(None if point is None else point.text)
        if len(numbers) not in (2, 3):
            raise refusal("landxml_lacks", element=tag_of(self._element), part=key)
        return complex(numbers[1], numbers[0]) * self._unit

    def _listed(self) -> Iterator[complex]:
        for width in (2, 3):
            numbers = numbers_in(self._element.findtext(f"{{*}}PntList{width}D"))
            for north, east in zip(numbers[::width], numbers[1::width], strict=False):
                yield complex(east, north) * self._unit

    def _straights(self) -> Iterator[Piece]:
        if tag_of(self._element) == "Chain":
            names = (self._element.text or "").split()
            places = [self._coordinates(self._named.get(name), name[:40]) for name in names]
        else:
            places = [self._place("Start"), *self._listed(), self._place("End")]
        for start, end in pairwise(places):
            if abs(end - start) > _SHORTEST:
                yield Piece(start, cmath.phase(end - start), abs(end - start))

    def _side(self) -> int:
        if (side := _SIDES.get(self._element.get("rot", "").strip().casefold())) is None:
            raise refusal("landxml_lacks", element=tag_of(self._element), part="rot")
        return side

    def _arc(self) -> Iterator[Piece]:
        start, centre, end = map(self._place, ("Start", "Center", "End"))
        radius, side = abs(start - centre), self._side()
        if min(radius, abs(end - start)) <= _SHORTEST:
            return
        length = radius * (side * cmath.phase((end - centre) / (start - centre)) % math.tau)
        # Railways measure along chords, which are shorter by a few parts in a thousand.
        for stated in numbers_in(self._element.get("length")):
            if abs(miss := abs(stated) * self._unit - length) > _MISFIT + length / 100:
                raise refusal("landxml_misfit", **self._which, miss=abs(miss))
        heading = cmath.phase(1j * side * (start - centre))
        yield self._ending_at(end, Piece(start, heading, length, side / radius, side / radius))

    def _spiral(self) -> Iterator[Piece]:
        start, end, corner = map(self._place, ("Start", "End", "PI"))
        if (length := _number(self._element, "length") * self._unit) <= _SHORTEST:
            return
        first, last = (self._side() * self._curvature(key) for key in ("radiusStart", "radiusEnd"))
        kind = self._element.get("spiType", "clothoid").strip().casefold()
        piece = Piece(start, cmath.phase(corner - start), length, first, last, kind)
        if kind != "clothoid" and abs(piece.end - end) > _MISFIT:
            raise refusal("landxml_unknown_spiral", **self._which, kind=kind[:40])
        yield self._ending_at(end, piece)

    def _curvature(self, key: str) -> float:
        """A straight end has a radius of INF or of 0, or none."""
        if self._element.get(key, "INF").strip().casefold().lstrip("+-").startswith("inf"):
            return 0.0
        radius = abs(_number(self._element, key)) * self._unit
        return 1 / radius if radius > _SHORTEST else 0.0

    def _ending_at(self, end: complex, piece: Piece) -> Piece:
        if (miss := abs(piece.end - end)) > _MISFIT:
            raise refusal("landxml_misfit", **self._which, miss=miss)
        return piece


def profile_of(designed: Element, alignment: Element, unit: float) -> Profile | None:
    """Its stations count from the alignment's start. They are internal ones, with no equations."""
    points = [one for one in designed if tag_of(one) != "Feature"]
    if len(points) < 2:
        return None
    if len(points) > MOST_POINTS:
        raise refusal("alignment_too_intricate", most=MOST_POINTS)
    rows = [numbers_in(point.text) for point in points]
    if any(len(row) != 2 for row in rows):
        raise refusal("landxml_lacks", element="ProfAlign", part="station or height")
    stations, heights = np.array(rows).T
    if (backwards := np.diff(stations) * unit <= _SHORTEST).any():
        raise refusal("profile_goes_back", station=stations[backwards.argmax() + 1])
    changes = np.diff(np.diff(heights) / np.diff(stations))
    inner = map(_reaches, points[1:-1], changes.tolist())
    before, after = np.array([(0, 0), *inner, (0, 0)]).T
    if (overlaps := (after[:-1] + before[1:] - np.diff(stations)) * unit > _MISFIT).any():
        raise refusal("vertical_curves_overlap", station=stations[overlaps.argmax() + 1])
    start = _number(alignment, "staStart") if "staStart" in alignment.attrib else 0
    return Profile(*(unit * row for row in (stations - start, heights, before, after)))


def _reaches(point: Element, change: float) -> tuple[float, float]:
    """How far its curve runs each way. At a road's grades, a circle is all but a parabola."""
    match tag_of(point):
        case "PVI":
            return 0, 0
        case "UnsymParaCurve":
            return abs(_number(point, "lengthIn")), abs(_number(point, "lengthOut"))
        case "CircCurve" if "length" not in point.attrib:
            length = _number(point, "radius") * change
        case _:
            length = _number(point, "length")
    return abs(length) / 2, abs(length) / 2
