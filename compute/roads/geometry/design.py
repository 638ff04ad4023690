"""A road's profile and works, for a line that is laid in plan."""

import math
from collections.abc import Mapping
from functools import cached_property, lru_cache, partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.compute.roads.geometry import alignment
from ecoleeway.compute.roads.geometry.alignment import Plan, Profile, Standards
from ecoleeway.compute.roads.geometry.earthworks import cost_by_depth, fit_profile
from ecoleeway.compute.roads.geometry.lattice import Lattice, first_profile
from ecoleeway.compute.roads.geometry.profile import Shifts, refine_profile
from ecoleeway.compute.roads.geometry.stations import Rates, Stations, choose_works

# Any one of these may lead to the wrong structures where a limit is only just within reach.
LATTICES = tuple(Lattice(fineness, leeway) for leeway in (0.0, 0.4) for fineness in (1.0, 2.0, 4.0))

_QUICK_LATTICE = Lattice(1.0, 0.0, levels=24)
_SHORTEST_GRADE = 100.0
_NEED_PRICED_SECTIONS = "tilted_profile", "footprint", "max_cut", "max_fill", "bridges", "tunnels"
_PRICES_TRIED = 5
_LEEWAY = 2.0  # In shifts.
# The last shifts go on at one size for as long as a round saves this share of the cost.
_LAST_GAIN = 0.0005


class Design(NamedTuple):
    """`works` has the choices that are worth pricing, each with an entry for each vertex."""

    profile: Profile
    heights: np.ndarray
    speed: np.ndarray
    works: list[np.ndarray]
    too_steep: float  # In metres of height.


class _Fit(NamedTuple):
    levels: np.ndarray
    worth: np.ndarray  # Of a m³ of fill, at each station.
    cost: float


def is_engineered(settings: Mapping[str, Any]) -> bool:
    """Whether a profile is chosen on more than level cross-sections."""
    return settings["unusable_share"] < 1 or any(settings[key] for key in _NEED_PRICED_SECTIONS)


class Designer:
    def __init__(self, standards: Standards, rates: Rates, engineered: bool) -> None:
        self._standards, self._rates, self._engineered = standards, rates, engineered
        self.has_structures = math.isfinite(min(rates.options.per_metre[1:]))
        # A fitted grade is long enough to round off from level to the steepest at full speed.
        changes = (-100 * standards.max_grade, 100 * standards.max_grade)
        lengths = (alignment.parabola_length(change, standards.sight) for change in changes)
        self.grade_length = max(_SHORTEST_GRADE, *lengths)

    def out_of_reach(self, plan: Plan, ground: np.ndarray) -> float:
        """By how much the ends differ more in height than the grade limit can make up."""
        climb = self._standards.max_grade * plan.step
        return float(abs(ground[-1] - ground[0]) - climb * len(plan.speed))

    def fitted(self, plan: Plan, stations: Stations, quickly: bool) -> Design:
        """The cheapest within the grade limit. The ends are on the ground if that limit allows.

        `quickly` tries one start, with fewer shifts. Its earthworks cost a few per cent more,
        and now and then it has a needless structure.
        """
        ground, segments = stations.ground, len(plan.speed)
        climb = self._standards.max_grade * plan.step
        too_steep = self.out_of_reach(plan, ground)
        legs = max(1, int(segments * self._standards.spacing / self.grade_length))
        if not self._engineered:
            knots = np.arange(legs + 1) * segments // legs
            levels, prices = fit_profile(ground, knots, climb, self._level_costs), None
        elif too_steep >= 0:
            knots = np.array([0, segments])
            rise = math.copysign(climb * segments, ground[-1] - ground[0])
            levels, prices = (ground[0] + ground[-1] + np.array([-rise, rise])) / 2, None
        else:
            knots = _even_knots(segments, legs)
            levels, prices, _ = self._cheapest(plan, knots, climb, stations, quickly)
        profile = Profile(knots * plan.step, levels)
        heights, speed = alignment.lay_profile(plan, *profile, self._standards)
        return Design(profile, heights, speed, self._works(heights, stations, prices), too_steep)

    def adjusted(self, plan: Plan, design: Design, stations: Stations) -> Design:
        """A fitted design, shifted to suit stations that are corrected near it."""
        if design.too_steep >= 0:
            return design._replace(works=self._works(design.heights, stations, None))
        knots = np.rint(design.profile.chainage / plan.step).astype(np.int64)
        edges = np.abs(stations.ground - design.heights)
        edges += np.abs(stations.tilt) * self._rates.section.width / 2
        first = float(np.clip(0.3 * np.median(edges), 0.02, 1.0))
        shifts = Shifts(first, min(first / 30, 0.02), _LAST_GAIN, tries=4, with_curves=True)
        start, way = design.profile.heights, _way_up(stations)
        levels, worth, _ = refine_profile(
            self._standards,
            knots,
            start[::way].copy(),
            shifts,
            _facing(stations, way),
            self._rates,
        )
        profile = Profile(design.profile.chainage, levels[::way].copy())
        heights, speed = alignment.lay_profile(plan, *profile, self._standards)
        works = self._works(heights, stations, worth[::way].copy())
        return Design(profile, heights, speed, works, design.too_steep)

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
        self, plan: Plan, knots: np.ndarray, climb: float, stations: Stations, quickly: bool
    ) -> _Fit:
        """The quick fit is always among those tried, so that a search's roads stay feasible."""
        if _way_up(stations) < 0:
            levels, worth, cost = self._cheapest(plan, knots, climb, _facing(stations, -1), quickly)
            return _Fit(levels[::-1].copy(), worth[::-1].copy(), cost)
        standards, rates = self._standards, self._rates
        start, shift, typical = first_profile(knots, climb, _QUICK_LATTICE, stations, rates)
        finest = min(max(0.1 * typical, 0.08), 0.4)
        rough = Shifts(shift, finest, still_gaining=0.5, tries=2, shrink=0.45)
        quick = _Fit(*refine_profile(standards, knots, start, rough, stations, rates))
        if quickly:
            return quick
        fine = Shifts(shift, min(max(0.015 * typical, 0.002), 0.04), still_gaining=0.03, tries=4)
        fits = {}
        for lattice in LATTICES if self.has_structures else LATTICES[:1]:
            start, shift, _ = first_profile(knots, climb, lattice, stations, rates)
            if start.tobytes() not in fits:
                shifts = fine._replace(first=shift)
                fits[start.tobytes()] = self._refined(plan, knots, start, shifts, stations)
        return min(quick, *fits.values(), key=attrgetter("cost"))

    def _refined(
        self, plan: Plan, knots: np.ndarray, start: np.ndarray, shifts: Shifts, stations: Stations
    ) -> _Fit:
        """A structure frees the profile of a limit, so no shift shows that it could be spared. If
        a little leeway would spare or shorten one, the profile is refined again with that."""
        refine, rates = partial(refine_profile, self._standards, knots), self._rates
        fit = _Fit(*refine(start, shifts, stations, rates))
        if not self.has_structures:
            return fit
        heights = alignment.lay_profile(plan, knots * plan.step, fit.levels, self._standards)[0]
        choose = partial(choose_works, stations.ground - heights, fit.worth)
        works, with_leeway = (choose(x, stations, rates) for x in (0.0, _LEEWAY * shifts.first))
        if np.count_nonzero(with_leeway) < np.count_nonzero(works):
            other = _Fit(*refine(fit.levels, shifts._replace(leeway=_LEEWAY), stations, rates))
            return min(fit, other, key=attrgetter("cost"))
        return fit

    def _works(
        self, heights: np.ndarray, stations: Stations, prices: np.ndarray | None
    ) -> list[np.ndarray]:
        """Where no price of fill is known, several are tried."""
        if not self.has_structures:
            return [np.zeros(len(heights), np.int64)]
        haulage, depth = self._rates.haulage, stations.ground - heights
        if prices is not None:
            return [choose_works(depth, prices, 0.0, stations, self._rates)]
        tried = np.linspace(haulage.borrow, -haulage.waste, _PRICES_TRIED if haulage.usable else 1)
        found = (
            choose_works(depth, np.full(len(depth), x), 0.0, stations, self._rates) for x in tried
        )
        return list({works.tobytes(): works for works in found}.values())


def _way_up(stations: Stations) -> int:
    """A profile is always fitted from the lower end, so that a road costs the same both ways."""
    return -1 if stations.ground[0] > stations.ground[-1] else 1


def _facing(stations: Stations, way: int) -> Stations:
    return Stations(stations.step, *(array[::way].copy() for array in stations[1:]))


@lru_cache(maxsize=1024)
def _even_knots(segments: int, legs: int) -> np.ndarray:
    """The same vertices from either end."""
    if segments % 2 and not legs % 2:
        legs -= 1
    first_half = np.rint(np.arange(legs // 2 + 1) * segments / legs).astype(np.int64)
    return np.concatenate([first_half[: (legs + 1) // 2], segments - first_half[::-1]])
