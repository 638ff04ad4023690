"""A road's profile and works, for a line that is laid in plan."""

import math
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.compute.roads.geometry import alignment
from ecoleeway.compute.roads.geometry.alignment import Plan, Standards
from ecoleeway.compute.roads.geometry.earthworks import cost_by_depth, fit_profile
from ecoleeway.compute.roads.geometry.lattice import first_profile
from ecoleeway.compute.roads.geometry.profile import Shifts, refine_profile
from ecoleeway.compute.roads.geometry.shifts import MARGIN
from ecoleeway.compute.roads.geometry.stations import Rates, Stations, choose_works

# Of the lattice of heights. Answers do not depend on it much: see benchmarks/road_engineering.py.
FINENESS = 1.0

_SHORTEST_GRADE = 100.0
_NEED_PRICED_SECTIONS = "tilted_profile", "footprint", "max_cut", "max_fill", "bridges", "tunnels"
_PRICES_TRIED = 5
_LEEWAY = 2.0
# The last shift is this share of a typical height of cut or fill, and at least these metres.
_FINEST_SHARE, _FINEST_SHIFT = 0.015, 0.002


class Profile(NamedTuple):
    """The vertical intersection points, with both ends."""

    chainage: np.ndarray
    heights: np.ndarray


class Design(NamedTuple):
    """`works` has the choices that are worth pricing, each with an entry for each vertex."""

    profile: Profile
    heights: np.ndarray
    speed: np.ndarray
    works: list[np.ndarray]
    too_steep: float  # In metres of height.


def is_engineered(settings: Mapping[str, Any]) -> bool:
    """Whether a profile is chosen on more than level cross-sections."""
    return settings["unusable_share"] < 1 or any(settings[key] for key in _NEED_PRICED_SECTIONS)


class Designer:
    def __init__(self, standards: Standards, rates: Rates, engineered: bool) -> None:
        self._standards, self._rates, self._engineered = standards, rates, engineered
        self._has_structures = math.isfinite(min(rates.options.per_metre[1:]))
        # A fitted grade is long enough to round off from level to the steepest at full speed.
        changes = (-100 * standards.max_grade, 100 * standards.max_grade)
        lengths = (alignment.parabola_length(change, standards.sight) for change in changes)
        self.grade_length = max(_SHORTEST_GRADE, *lengths)

    def fitted(self, plan: Plan, stations: Stations) -> Design:
        """The cheapest within the grade limit. The ends are on the ground if that limit allows."""
        ground, segments = stations.ground, len(plan.speed)
        climb = self._standards.max_grade * plan.step
        too_steep = float(abs(ground[-1] - ground[0]) - climb * segments)
        legs = max(1, int(segments * alignment.SEGMENT / self.grade_length))
        if not self._engineered:
            knots = np.arange(legs + 1) * segments // legs
            levels, prices = fit_profile(ground, knots, climb, self._level_costs), None
        elif too_steep >= 0:
            knots = np.array([0, segments])
            rise = math.copysign(climb * segments, ground[-1] - ground[0])
            levels, prices = (ground[0] + ground[-1] + np.array([-rise, rise])) / 2, None
        else:
            knots = _even_knots(segments, legs)
            levels, prices = self._cheapest(plan, knots, climb, stations)
        profile = Profile(knots * plan.step, levels)
        heights, speed = alignment.lay_profile(plan, *profile, self._standards)
        return Design(profile, heights, speed, self._works(heights, stations, prices), too_steep)

    def through(self, plan: Plan, stations: Stations, levels: np.ndarray) -> Design:
        """With these heights at the intersection points."""
        profile = Profile(plan.point_chainage, levels)
        heights, speed = alignment.lay_profile(plan, *profile, self._standards)
        too_steep = np.abs(np.diff(heights)) - self._standards.max_grade * plan.step
        works = self._works(heights, stations, None)
        return Design(profile, heights, speed, works, float(np.maximum(too_steep, 0).sum()))

    def on_the_ground(self, plan: Plan, stations: Stations) -> Design:
        """Its grades meet at every vertex with no curve, and the terrain's bumps do not slow it."""
        ground = stations.ground
        profile = Profile(np.arange(len(ground)) * plan.step, ground)
        return Design(profile, ground, plan.speed, [np.zeros(len(ground), np.int64)], 0.0)

    @cached_property
    def _level_costs(self) -> np.ndarray:
        return cost_by_depth(self._rates.section)

    def _cheapest(
        self, plan: Plan, knots: np.ndarray, climb: float, stations: Stations
    ) -> tuple[np.ndarray, np.ndarray]:
        """The knots' heights, and what a m³ of fill is worth at each station."""
        standards, rates = self._standards, self._rates
        start, shift, typical = first_profile(knots, climb, FINENESS, stations, rates)
        finest = min(max(_FINEST_SHARE * typical, _FINEST_SHIFT), 0.8 * MARGIN)
        refine = partial(refine_profile, plan, standards, knots)
        levels, worth, cost = refine(start, Shifts(shift, finest, 0.0), stations, rates)
        if not self._has_structures:
            return levels, worth
        # A structure frees the profile of a limit, so no shift shows that it could be spared.
        heights = alignment.lay_profile(plan, knots * plan.step, levels, standards)[0]
        choose = partial(choose_works, stations.ground - heights, worth)
        ends = _ends_in(choose(0.0, stations, rates))
        if ends and _ends_in(choose(_LEEWAY * shift, stations, rates)) < ends:
            other = refine(levels, Shifts(shift, finest, _LEEWAY), stations, rates)
            if other[2] < cost:
                return other[:2]
        return levels, worth

    def _works(
        self, heights: np.ndarray, stations: Stations, prices: np.ndarray | None
    ) -> list[np.ndarray]:
        """Where no price of fill is known, several are tried."""
        if not self._has_structures:
            return [np.zeros(len(heights), np.int64)]
        haulage, depth = self._rates.haulage, stations.ground - heights
        if prices is not None:
            return [choose_works(depth, prices, 0.0, stations, self._rates)]
        tried = np.linspace(haulage.borrow, -haulage.waste, _PRICES_TRIED if haulage.usable else 1)
        found = (
            choose_works(depth, np.full(len(depth), x), 0.0, stations, self._rates) for x in tried
        )
        return list({works.tobytes(): works for works in found}.values())


def _even_knots(segments: int, legs: int) -> np.ndarray:
    """The same vertices from either end, so that a road costs the same both ways."""
    if segments % 2 and not legs % 2:
        legs -= 1
    first_half = np.rint(np.arange(legs // 2 + 1) * segments / legs).astype(np.int64)
    return np.concatenate([first_half[: (legs + 1) // 2], segments - first_half[::-1]])


def _ends_in(works: np.ndarray) -> int:
    """How many abutments and portals there are."""
    return np.count_nonzero(works[1:] != works[:-1])
