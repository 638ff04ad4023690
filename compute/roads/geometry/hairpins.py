"""Keeping a road near the line that was drawn, and saying where it is not.

A corner too sharp for any allowed curve to fit near its point is built as on a mountain road: the
legs swing out, to meet a curve of the smallest radius.
"""

import math
from typing import NamedTuple

import numpy as np

from ecoleeway.compute.roads.geometry.alignment import Plan, Standards, allowed_cut, lay_plan
from ecoleeway.models.io.raster_grid import RasterGrid
from ecoleeway.models.messages import Listed, Message

# Metres between the built and the drawn line, beyond which a note says so.
NOTED_STRAY = 50.0

_POINTS_NAMED = 4
_LIES_WITHIN, _TINY = 5.0, 0.01  # Metres.
# Hairpins in a row move each other's legs, by less in each round.
_ROUNDS = 12


class _Hairpin(NamedTuple):
    """Places and directions are complex numbers, x + iy."""

    apex: complex
    forward: complex  # Of length 1, along the road at the apex.
    side: float  # 1 for a left turn, and −1 for a right one.
    radius: float

    def corner(self, neighbour: complex, way: int) -> complex:
        """Where the tangents at the apex and from a point ahead (1) or behind (−1) meet."""
        centre = self.apex + 1j * self.side * self.forward * self.radius
        seen = (neighbour - centre) / self.forward
        ahead, inward = way * seen.real, self.side * seen.imag
        turn = math.atan2(inward, ahead) + math.asin(self.radius / max(abs(seen), self.radius))
        return self.apex + way * self.forward * self.radius * math.tan(min(abs(turn), 2.5) / 2)


def _hairpin_at(places: np.ndarray, radius: float, standards: Standards) -> _Hairpin | None:
    """At the middle one of three places, unless a leg is too short to hold it."""
    arriving, leaving = np.diff(places)
    turn = float(np.angle(leaving / arriving))
    cut, side = allowed_cut(turn, standards.curve_radius), math.copysign(1, turn)
    if min(abs(arriving), abs(leaving)) < cut + 2 * radius:
        return None
    forward = arriving / abs(arriving) * np.exp(0.5j * turn)
    return _Hairpin(places[1] + 1j * side * forward * cut, forward, side, radius)


def with_room_to_turn(
    points: np.ndarray, plan: Plan, standards: Standards, radius: float, grid: RasterGrid
) -> Plan:
    """The `plan` of these points, with its hairpins widened to `radius` if the map has room."""
    too_tight = np.flatnonzero(plan.sharp_radii < radius - 0.01).tolist()
    places = points @ (1, 1j)
    found = {at: _hairpin_at(places[at - 1 : at + 2], radius, standards) for at in too_tight}
    hairpins = {at: hairpin for at, hairpin in found.items() if hairpin is not None}
    if not hairpins:
        return plan

    # Two intersection points take the place of each hairpin's one.
    counts = np.ones(len(points), int)
    counts[list(hairpins)] = 2
    last = np.cumsum(counts) - 1
    first, places = last - counts + 1, np.repeat(places, counts)
    for _ in range(_ROUNDS):
        for at, hairpin in hairpins.items():
            places[first[at]] = hairpin.corner(places[first[at] - 1], -1)
            places[last[at]] = hairpin.corner(places[last[at] + 1], 1)
    wide = lay_plan(np.column_stack([places.real, places.imag]), standards, float(radius))
    if not grid.contains(wide.vertices).all():
        return plan

    middles, sharp_radii = wide.point_chainage[first], wide.sharp_radii[first]
    for at, hairpin in hairpins.items():
        arriving = places[first[at]] - places[first[at] - 1]
        to_apex = middles[at] + radius * abs(np.angle(hairpin.forward / arriving)) / 2
        middles[at], sharp_radii[at] = min(to_apex, wide.point_chainage[last[at]]), radius
    return wide._replace(point_chainage=middles, sharp_radii=sharp_radii)


def as_it_lies(points: np.ndarray, standards: Standards) -> Plan:
    """The plan of a road that exists, whose curves keep within `_LIES_WITHIN` of its points.

    More points on the legs, at which the line runs straight on, bound each curve.
    """
    places = points @ (1, 1j)
    legs = np.diff(places)
    turns = np.pad(np.abs(np.angle(legs[1:] / legs[:-1])), 1) + 1e-12
    reaches, wanted = _LIES_WITHIN / np.tan(turns / 4), np.tan(np.minimum(turns / 2, 1.57))
    bounded, own = [places[0]], [0]
    for at, leg in enumerate(legs):
        # As shares of the leg: how far each curve may reach, and where they would meet if free.
        ahead, behind, tiny = (
            reaches[at] / abs(leg),
            1 - reaches[at + 1] / abs(leg),
            _TINY / abs(leg),
        )
        meeting, shares = wanted[at] / (wanted[at] + wanted[at + 1]), []
        if ahead < behind - tiny:
            shares = [ahead, behind]
        elif meeting > ahead + tiny:
            shares = [ahead]
        elif meeting < behind - tiny:
            shares = [behind]
        bounded += [*(places[at] + share * leg for share in shares), places[at + 1]]
        own.append(len(bounded) - 1)
    plan = lay_plan(np.column_stack([np.real(bounded), np.imag(bounded)]), standards, 0.0)
    return plan._replace(point_chainage=plan.point_chainage[own], sharp_radii=plan.sharp_radii[own])


def strays(points: np.ndarray, plan: Plan) -> np.ndarray:
    """The furthest that the built line is from the drawn one, around each point.

    Each stretch is held against its own leg, so no other that passes nearby can hide a gap.
    """
    drawn, built, middles = points @ (1, 1j), plan.vertices @ (1, 1j), plan.point_chainage
    chainage = np.arange(len(built)) * plan.step
    furthest = np.abs(np.interp(middles, chainage, built) - drawn)

    leg = np.clip(np.searchsorted(middles, chainage) - 1, 0, len(drawn) - 2)
    offset, span = built - drawn[leg], np.diff(drawn)[leg]
    share = np.clip((offset * span.conj()).real / np.maximum(np.abs(span) ** 2, 1e-18), 0, 1)
    nearer_point = np.clip(leg + (share > 0.5), 1, max(len(drawn) - 2, 1))
    np.maximum.at(furthest, nearer_point, np.abs(offset - share * span))
    return furthest


def notes_on_line(points: np.ndarray, plan: Plan) -> list[Message]:
    """Where the road strays, and where it slows so as not to. Points count from 1."""
    notes, metres = [], strays(points, plan)
    if far := [at for at in np.argsort(-metres).tolist() if metres[at] > NOTED_STRAY]:
        places = [Message("strays_at", point=at + 1, metres=float(metres[at])) for at in far]
        built = plan.step * len(plan.speed) / 1000
        drawn = float(np.hypot(*np.diff(points, axis=0).T).sum()) / 1000
        notes.append(
            Message("road_strays", bound=NOTED_STRAY, places=_few(places), built=built, drawn=drawn)
        )
    segments = np.minimum(plan.point_chainage // plan.step, len(plan.speed) - 1).astype(int)
    speeds = plan.speed[segments]
    if sharp := np.flatnonzero(np.isfinite(plan.sharp_radii)).tolist():
        sharp.sort(key=lambda at: round(speeds[at]))
        places = [Message("slows_at", point=at + 1, speed=float(speeds[at])) for at in sharp]
        notes.append(Message("sharp_bends", places=_few(places)))
    return notes


def _few(places: list[Message]) -> Listed:
    if len(places) <= _POINTS_NAMED:
        return Listed(places)
    more = Message("at_more_points", count=len(places) - _POINTS_NAMED)
    return Listed([*places[:_POINTS_NAMED], more])
