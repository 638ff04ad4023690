"""A road's centre line: circular curves in plan, parabolas in profile, and the speed they allow."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.compute.runtime.compiling import compiled, shared

# Metres by which even the sharpest corner may be cut.
HAIRPIN_CUT = 40.0

_SPACING = 20.0
_FRICTION_BY_SPEED = (40, 55, 80, 110), (0.21, 0.15, 0.15, 0.10)
_CRAWL = 5.0  # km/h, on the very tightest curve.
_REACTION, _BRAKING = 2.5, 6.8
_CREST, _SAG, _SAG_PER_METRE = 658.0, 120.0, 3.5


class Standards(NamedTuple):
    """`radii` are the tightest curves for `speeds` (km/h), which end at the design speed."""

    speeds: np.ndarray
    radii: np.ndarray
    max_grade: float  # As a fraction.
    sight: float
    curve_radius: float  # Of a curve that has room.
    spacing: float = _SPACING  # The most between vertices.


def standards_from(settings: Mapping[str, Any]) -> Standards:
    speeds = np.linspace(_CRAWL, settings["design_speed"], 64)
    grip = settings["superelevation"] + np.interp(speeds, *_FRICTION_BY_SPEED)
    metres_a_second = speeds / 3.6
    sight = _REACTION * metres_a_second[-1] + metres_a_second[-1] ** 2 / _BRAKING
    radii = metres_a_second**2 / (9.8 * grip)
    radius = max(radii[-1], float(settings["min_radius"]))
    return Standards(speeds, radii, settings["max_grade"] / 100, sight, radius)


class Plan(NamedTuple):
    """Vertices `step` metres apart along the curved line, and each segment's speed."""

    vertices: np.ndarray
    speed: np.ndarray
    step: float
    point_chainage: np.ndarray  # Where each intersection point's curve has its middle.
    tightest_radius: float
    sharp_radii: np.ndarray  # Of each curve that was tightened to stay near its point, or infinite.
    corners: np.ndarray  # Where the straights meet. A widened hairpin has two.
    tangents: np.ndarray  # From each corner to the ends of its curve.


class Profile(NamedTuple):
    """The vertical intersection points, with both ends."""

    chainage: np.ndarray
    heights: np.ndarray


@shared
def allowed_cut(turn: float, curve_radius: float) -> float:
    """How far a curve may pass from its point. Up to a right angle, that of any full curve."""
    at_right_angle = curve_radius * (math.sqrt(2) - 1)
    return max(at_right_angle * (math.pi - abs(turn)) / (math.pi / 2), HAIRPIN_CUT)


@shared
def _shrink_to_fit(reaches: np.ndarray, longest: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Shorten the curves that reach each way from points `gaps` apart, until none overlap.

    Two share a gap in proportion to their `reaches`. What one may not use goes to the other.
    """
    fitted = longest.copy()
    for gap in range(len(gaps)):
        if longest[gap] + longest[gap + 1] > gaps[gap]:
            for point, other in ((gap, gap + 1), (gap + 1, gap)):
                share = reaches[point] * gaps[gap] / (reaches[gap] + reaches[gap + 1])
                fitted[point] = min(fitted[point], max(share, gaps[gap] - longest[other]))
    return fitted


@shared
def _slow_down(speed: np.ndarray, step: float, start: float, stop: float, limit: float) -> None:
    for segment in range(max(int(start / step), 0), min(int(stop / step) + 1, len(speed))):
        speed[segment] = min(speed[segment], max(limit, _CRAWL))


@shared
def _speed_on_curve(radius: float, standards: Standards) -> float:
    speeds, radii = standards.speeds, standards.radii
    for upper in range(1, len(radii)):
        if radius < radii[upper]:
            share = (radius - radii[upper - 1]) / (radii[upper] - radii[upper - 1])
            return speeds[upper - 1] + share * (speeds[upper] - speeds[upper - 1])
    return speeds[-1]


@compiled
def lay_plan(points: np.ndarray, standards: Standards, least_radius: float) -> Plan:
    """A curve is tightened to keep the `allowed_cut`, though not below `least_radius`."""
    count = len(points)
    legs, headings = np.empty((2, count - 1))
    turns, full, longest, radii, starts, middles = np.zeros((6, count))
    for leg in range(count - 1):
        dx, dy = points[leg + 1, 0] - points[leg, 0], points[leg + 1, 1] - points[leg, 1]
        legs[leg], headings[leg] = math.hypot(dx, dy), math.atan2(dy, dx)
        if leg:
            turns[leg] = (headings[leg] - headings[leg - 1] + math.pi) % math.tau - math.pi
            per_radius = math.tan(min(abs(turns[leg]) / 2, 1.57))
            full[leg] = longest[leg] = standards.curve_radius * per_radius
            if abs(turns[leg]) > math.pi / 2 + 1e-9:
                cut = allowed_cut(turns[leg], standards.curve_radius)
                near_enough = cut / math.tan(abs(turns[leg]) / 4)
                longest[leg] = min(full[leg], max(near_enough, least_radius * per_radius))
    tangents = _shrink_to_fit(full, longest, legs)
    length, tightest, sharp_radii = 0.0, math.inf, np.full(count, math.inf)
    for point in range(1, count):
        if abs(turns[point]) > 1e-9:
            radii[point] = tangents[point] / math.tan(abs(turns[point]) / 2)
            tightest = min(tightest, radii[point])
            if tangents[point] == longest[point] < full[point]:
                sharp_radii[point] = radii[point]
        starts[point] = length + legs[point - 1] - tangents[point - 1] - tangents[point]
        length = starts[point] + radii[point] * abs(turns[point])
        middles[point] = (starts[point] + length) / 2

    segments = max(1, math.ceil(length / standards.spacing - 1e-9))
    step = length / segments
    vertices, speed = np.empty((segments + 1, 2)), np.full(segments, standards.speeds[-1])
    vertex = 0
    for point in range(1, count):
        stop, side = 2 * middles[point] - starts[point], math.copysign(1, turns[point])
        cos, sin = math.cos(headings[point - 1]), math.sin(headings[point - 1])
        while vertex < segments and vertex * step <= stop:
            ahead, aside = vertex * step - starts[point], 0.0
            if ahead > 0 and radii[point] > 0:
                angle = ahead / radii[point]
                ahead, aside = radii[point] * math.sin(angle), radii[point] * (1 - math.cos(angle))
            ahead -= tangents[point]
            vertices[vertex, 0] = points[point, 0] + ahead * cos - side * aside * sin
            vertices[vertex, 1] = points[point, 1] + ahead * sin + side * aside * cos
            vertex += 1
        if abs(turns[point]) > 1e-9:
            _slow_down(speed, step, starts[point], stop, _speed_on_curve(radii[point], standards))
    for axis in range(2):
        vertices[0, axis], vertices[segments, axis] = points[0, axis], points[count - 1, axis]
    return Plan(vertices, speed, step, middles, tightest, sharp_radii, points, tangents)


@compiled
def places_at(plan: Plan, chainage: np.ndarray) -> np.ndarray:
    """For rising distances from the start: rows of x, y, the heading's cosine and sine, and the
    curvature, which is positive to the left."""
    corners, tangents, places = plan.corners, plan.tangents, np.zeros((len(chainage), 5))
    at, last, start = 0, len(corners) - 1, 0.0
    for point in range(1, last + 1):
        x, y, after = corners[point, 0], corners[point, 1], min(point + 1, last)
        dx, dy = x - corners[point - 1, 0], y - corners[point - 1, 1]
        on_x, on_y = corners[after, 0] - x, corners[after, 1] - y
        heading = math.atan2(dy, dx)
        cos, sin = math.cos(heading), math.sin(heading)
        turn = math.atan2(cos * on_y - sin * on_x, cos * on_x + sin * on_y) if point < last else 0.0
        radius = tangents[point] / math.tan(turn / 2) if abs(turn) > 1e-9 else 0.0
        start += math.hypot(dx, dy) - tangents[point - 1] - tangents[point]
        while at < len(chainage) and (point == last or chainage[at] <= start + radius * turn):
            ahead, aside, along, across = chainage[at] - start, 0.0, 1.0, 0.0
            if ahead > 0 and radius:
                along, across = math.cos(ahead / radius), math.sin(ahead / radius)
                ahead, aside, places[at, 4] = radius * across, radius * (1 - along), 1 / radius
            ahead -= tangents[point]
            places[at, 0] = x + ahead * cos - aside * sin
            places[at, 1] = y + ahead * sin + aside * cos
            places[at, 2], places[at, 3] = along * cos - across * sin, along * sin + across * cos
            at += 1
        start += radius * turn
    return places


@shared
def parabola_length(change: float, sight: float) -> float:
    """The length that gives the sight distance over a change of grade in % (crests: negative)."""
    return abs(change) * sight**2 / (_CREST if change < 0 else _SAG + _SAG_PER_METRE * sight)


@shared
def _speed_on_parabola(change: float, length: float) -> float:
    room = length / abs(change)
    if change < 0:
        sight = math.sqrt(_CREST * room)
    else:
        half = _SAG_PER_METRE * room / 2
        sight = half + math.sqrt(half**2 + _SAG * room)
    return 3.6 * _BRAKING / 2 * (math.sqrt(_REACTION**2 + 4 * sight / _BRAKING) - _REACTION)


@shared
def fit_parabolas(
    chainage: np.ndarray, heights: np.ndarray, standards: Standards
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The grades between the points, and at each point their change and half its curve's length."""
    count = len(chainage)
    gaps, grades = np.empty((2, count - 1))
    changes, halves = np.zeros((2, count))
    for leg in range(count - 1):
        gaps[leg] = max(chainage[leg + 1] - chainage[leg], 1e-6)
        grades[leg] = (heights[leg + 1] - heights[leg]) / gaps[leg]
        if leg and abs(grades[leg] - grades[leg - 1]) > 1e-9:
            changes[leg] = grades[leg] - grades[leg - 1]
            wanted = parabola_length(100 * changes[leg], standards.sight)
            halves[leg] = max(wanted, 0.6 * standards.speeds[-1]) / 2
    return grades, changes, _shrink_to_fit(halves, halves, gaps)


@shared
def _rounded(places: np.ndarray, chainage: np.ndarray, heights: np.ndarray, fit: Any) -> np.ndarray:
    (grades, changes, halves), profile, leg = fit, np.empty(len(places)), 0
    for at in range(len(places)):
        along = places[at]
        while leg < len(chainage) - 2 and along > chainage[leg + 1]:
            leg += 1
        profile[at] = heights[leg] + grades[leg] * (along - chainage[leg])
        for point in range(leg, leg + 2):
            inside = halves[point] - abs(along - chainage[point])
            if inside > 0 and halves[point] > 0:
                profile[at] += changes[point] * inside**2 / (4 * halves[point])
    return profile


@compiled
def heights_at(
    places: np.ndarray, chainage: np.ndarray, heights: np.ndarray, standards: Standards
) -> np.ndarray:
    """At rising distances from the start, for grades that meet at `chainage`."""
    return _rounded(places, chainage, heights, fit_parabolas(chainage, heights, standards))


@compiled
def lay_profile(
    plan: Plan, chainage: np.ndarray, heights: np.ndarray, standards: Standards
) -> tuple[np.ndarray, np.ndarray]:
    """Each vertex's height and each segment's speed, for grades that meet at the given places."""
    count, step = len(chainage), plan.step
    grades, changes, halves = fit_parabolas(chainage, heights, standards)
    places, speed = np.empty(len(plan.vertices)), plan.speed.copy()
    for vertex in range(len(places)):
        places[vertex] = vertex * step
    profile = _rounded(places, chainage, heights, (grades, changes, halves))
    for point in range(1, count - 1):
        if changes[point]:
            limit = _speed_on_parabola(100 * changes[point], 2 * halves[point])
            half = halves[point]
            _slow_down(speed, step, chainage[point] - half, chainage[point] + half, limit)
    return profile, speed
