"""Building a road on a landscape: its line in 3D, what it costs, and which limits it breaks."""

import math
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ecoleeway.compute.roads.geometry import alignment
from ecoleeway.compute.roads.geometry.design import Design, Designer, is_engineered
from ecoleeway.compute.roads.geometry.earthworks import Section, cross_sections
from ecoleeway.compute.roads.geometry.feature_costs import FeatureCosts
from ecoleeway.compute.roads.geometry.footprint import (
    CrossSection,
    notes_on_slopes,
    outline,
    toe_offsets,
)
from ecoleeway.compute.roads.geometry.ground import (
    OBSTACLES,
    Clearance,
    Terrain,
    footprint_obstructed,
    near_obstacles,
    obstructed_lengths,
    sample_ground,
)
from ecoleeway.compute.roads.geometry.hairpins import as_it_lies, notes_on_line, with_room_to_turn
from ecoleeway.compute.roads.geometry.mass_haul import MassHaul, haulage_from
from ecoleeway.compute.roads.geometry.pricing import (
    ROADBED,
    Quantities,
    along,
    at_vertices,
    greatest_where,
    itemised_costs,
)
from ecoleeway.compute.roads.geometry.stations import Rates, Stations
from ecoleeway.compute.roads.geometry.structures import (
    BRIDGE,
    EARTHWORKS,
    TUNNEL,
    Structure,
    options_from,
)
from ecoleeway.compute.roads.geometry.survey import Survey
from ecoleeway.models.errors import refusal
from ecoleeway.models.io.raster_grid import Area
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.habitat_classes import BARRIER, NODATA
from ecoleeway.models.roads.landscape import Landscape
from ecoleeway.models.roads.priced_features import NO_FEATURES, Features
from ecoleeway.models.roads.road import Road
from ecoleeway.models.roads.settings import CUT_COSTS

if TYPE_CHECKING:
    from ecoleeway.compute.roads.geometry.feature_map import FeatureMap

MAX_LENGTH = 500_000.0
_FURTHEST_HEIGHT = 100_000.0
# Metres by which a road may break a limit, so that rounding alone makes none infeasible.
_TOLERANCE = 0.01
# A metre of height that the grade limit forbids takes about this much road to put right.
_METRES_PER_HEIGHT = 10
_HEIGHT_LIMITS = "max_cut", "max_fill"
_OF_HEIGHT = "max_grade", *_HEIGHT_LIMITS
# Where no limit is set, a cut or fill of more metres than this gets a note.
_NOTED_HEIGHT = 30.0
# A profile is surveyed and shifted again while that saves this share of the road's cost.
_WORTH_A_SURVEY, _MOST_SURVEYS = 0.001, 3


@dataclass(frozen=True, eq=False)
class Construction:
    """Arrays have an entry for each vertex, but `grade` (%) and `speed` (km/h) for each segment.

    `breaches` says by how many metres the road breaks each limit that it breaks: of height for
    "max_grade", "max_cut" and "max_fill", of radius for "min_radius", and of length for each of
    `OBSTACLES`.
    """

    vertices: np.ndarray
    step: float
    heights: np.ndarray
    ground: np.ndarray
    grade: np.ndarray
    speed: np.ndarray
    tightest_radius: float
    costs: dict[str, float]
    breaches: dict[str, float]
    drawn: np.ndarray  # The intersection points.
    plan: alignment.Plan
    features: FeatureCosts | None  # On a landscape that has any, and for a road that exists.
    profile: alignment.Profile
    quantities: Quantities
    counts_slopes: bool  # In its footprint.
    survey: Survey | None  # Without one, the ground of each cross-section is a plane.

    @property
    def length(self) -> float:
        return self.step * len(self.speed)

    @property
    def chainage(self) -> np.ndarray:
        return np.arange(len(self.vertices)) * self.step

    @property
    def tilt(self) -> np.ndarray:
        """The ground's slope across the road, positive where it rises to the left of travel."""
        return self.quantities.tilt

    @property
    def section(self) -> Section:
        return self.quantities.rates.section

    @property
    def works(self) -> np.ndarray:
        """An index into `structures.WORKS`, for the road within half a step of each vertex."""
        return self.quantities.works

    @property
    def structures(self) -> tuple[Structure, ...]:
        return self.quantities.structures

    @property
    def bridge_length(self) -> float:
        return self.quantities.length_of(BRIDGE)

    @property
    def tunnel_length(self) -> float:
        return self.quantities.length_of(TUNNEL)

    @cached_property
    def exposed(self) -> np.ndarray:
        """The share of each segment that is on the ground, where animals cross at their peril."""
        on_the_ground = (self.works == EARTHWORKS) / 2
        return on_the_ground[:-1] + on_the_ground[1:]

    @cached_property
    def toes(self) -> np.ndarray:
        """Rows of how far the slopes reach to the left and to the right. 0 on a structure."""
        if self.survey is None:
            return self.quantities.widths
        return self.survey.toes_of_stations(self.heights, self.works == EARTHWORKS)

    @cached_property
    def widths_taken(self) -> np.ndarray:
        """For each segment, the metres of habitat that it takes on its left and on its right."""
        if self.counts_slopes:
            widths = self.quantities.widths
            return (widths[:-1] + widths[1:]) / 2
        return np.outer(self.exposed, (self.section.width / 2,) * 2)

    @property
    def footprint_area(self) -> float:
        return self.step * float(self.widths_taken.sum())

    @property
    def mass_haul(self) -> MassHaul:
        return self.quantities.mass_haul

    @property
    def cut_area(self) -> np.ndarray:
        return self.quantities.cut_area

    @property
    def fill_area(self) -> np.ndarray:
        return self.quantities.fill_area

    @property
    def cut_volume(self) -> float:
        return along(self.cut_area, self.step)

    @property
    def fill_volume(self) -> float:
        return along(self.fill_area, self.step)

    @property
    def new_bridges(self) -> np.ndarray:
        """Over priced rivers: how far each is from the start, to the middle of its segment."""
        if self.features is None:
            return np.empty(0)
        in_tunnel = (self.works[:-1] == TUNNEL) | (self.works[1:] == TUNNEL)
        counts = self.features.bridges.astype(int) * ~in_tunnel
        return np.repeat(self.chainage[:-1] + self.step / 2, counts)

    @property
    def reused_length(self) -> float:
        return 0.0 if self.features is None else self.step * float(self.features.reused.sum())

    def position(self, chainage: np.ndarray) -> np.ndarray:
        """Rows of x, y and height, for distances from the road's start."""
        columns = (*self.vertices.T, self.heights)
        return np.column_stack([np.interp(chainage, self.chainage, c) for c in columns])

    def stretch(self, start: float, stop: float) -> np.ndarray:
        """The part of the line between two distances, as rows of x, y and height."""
        return self.position(np.unique(np.clip(self.chainage, start, stop)))

    def cross_section(self, chainage: float) -> CrossSection:
        """The ground and the built surface across the road, this far from its start."""
        at = np.array([min(max(chainage, 0), self.length)], float)
        kind, width = int(self.works[round(at[0] / self.step)]), self.section.width
        if self.survey is not None:
            height, ground_at = (
                self.survey.heights(self.profile, at),
                partial(self.survey.ground_across, at[0]),
            )
            return outline(height[0], self.survey.toes(at, height)[0, :2], ground_at, kind, width)
        columns = self.heights, self.ground, self.tilt
        height, ground, tilt = (np.interp(at, self.chainage, column) for column in columns)
        toes = toe_offsets(ground - height, tilt, np.array([kind]), self.section)[0]
        return outline(height[0], toes, lambda offsets: ground + tilt * offsets, kind, width)

    @property
    def violation(self) -> float:
        """All breaches in one number, for comparing infeasible roads."""
        return _violation(self.breaches)

    @property
    def problems(self) -> list[Message]:
        """One for each breach. Its code is "breaks_" and the limit's name."""
        return [
            Message(f"breaks_{limit}", metres=metres, **self._facts_of(limit))
            for limit, metres in self.breaches.items()
        ]

    @property
    def notes(self) -> list[Message]:
        """Where the road differs from the one drawn, and more. None makes it infeasible."""
        return notes_on_line(self.drawn, self.plan) + self.notes_on_heights

    @property
    def notes_on_heights(self) -> list[Message]:
        """A cut, fill or slope that no engineer would build, and that no limit forbids."""
        options, notes = self.quantities.rates.options, []
        limits = options.most_depth[EARTHWORKS], options.least_depth[EARTHWORKS]
        for name, limit in zip(_HEIGHT_LIMITS, limits, strict=True):
            if math.isinf(limit) and (facts := self._facts_of(name))["height"] > _NOTED_HEIGHT:
                notes.append(Message(f"no_{name}", **facts))
        is_dug = self.cut_area + self.fill_area > 0
        rises = self._toe_rises() * is_dug[:, None]
        return notes + notes_on_slopes(self.toes, rises, self.step, self.section)

    def _toe_rises(self) -> np.ndarray:
        """Rows of how far the left and the right toe lie above the road."""
        if self.survey is None:
            return self.quantities.depth[:, None] + self.tilt[:, None] * self.toes * (1, -1)
        return self.survey.toes(self.chainage, self.heights)[:, 2:] - self.heights[:, None]

    def _facts_of(self, limit: str) -> dict[str, float]:
        if limit not in _HEIGHT_LIMITS:
            return {"radius": self.tightest_radius}
        return dict(zip(("height", "at"), _highest(self.quantities, limit), strict=True))


def _highest(quantities: Quantities, limit: str) -> tuple[float, float]:
    """The greatest height of the cut or of the fill that is made, and how far along it lies."""
    if limit == "max_cut":
        height, at = greatest_where(1.0, quantities.depth, quantities.cut_area)
    else:
        height, at = greatest_where(-1.0, quantities.depth, quantities.fill_area)
    return height, at * quantities.step


class _Line(NamedTuple):
    """A road in plan, and by how much it passes each limit whatever its profile."""

    plan: alignment.Plan
    ground: np.ndarray
    tilt: np.ndarray
    excesses: dict[str, float]


class _Course(NamedTuple):
    """All that the designs for one line share."""

    drawn: np.ndarray
    line: _Line
    features: FeatureCosts | None
    stations: Stations
    survey: Survey | None
    strictly: bool


def _rank(built: Construction) -> tuple[float, bool, float]:
    """Of designs for one line, the least is the best."""
    too_high = sum(built.breaches.get(limit, 0) for limit in _HEIGHT_LIMITS)
    return too_high, bool(built.breaches), sum(built.costs.values())


def _beyond_tolerance(excesses: dict[str, float], strictly: bool) -> dict[str, float]:
    exact = _OF_HEIGHT if strictly else ()
    return {key: x for key, x in excesses.items() if x > (0 if key in exact else _TOLERANCE)}


def _violation(breaches: dict[str, float]) -> float:
    return sum(x * (_METRES_PER_HEIGHT if key in _OF_HEIGHT else 1) for key, x in breaches.items())


def _refuse_unearthly(heights: np.ndarray) -> None:
    worst = int(np.abs(heights).argmax())
    if abs(heights[worst]) > _FURTHEST_HEIGHT:
        raise refusal("road_height_unearthly", point=worst + 1, height=float(heights[worst]))


def _section_from(settings: Mapping[str, Any]) -> Section:
    cut, fill = (math.tan(math.radians(settings[key])) for key in ("cut_angle", "fill_angle"))
    surcharges = np.diff([settings[quantity.name] for quantity in CUT_COSTS], prepend=0.0)
    width, band = settings["road_width"], settings["cut_band"]
    return Section(width, cut, fill, band, tuple(surcharges.tolist()), settings["fill_cost"])


class Builder:
    """Builds any road to the standards and prices of the `CONSTRUCTION` settings."""

    def __init__(
        self,
        landscape: Landscape,
        habitat: np.ndarray,
        no_go: tuple[Area, ...],
        features: Features = NO_FEATURES,
        **settings: float,
    ) -> None:
        self._landscape, self._settings = landscape, settings
        self.standards = alignment.standards_from(settings)
        self.section = _section_from(settings)
        self._rates = Rates(self.section, haulage_from(settings), options_from(settings))
        self._designer = Designer(self.standards, self._rates, is_engineered(settings))
        self._is_surveyed = is_engineered(settings) and not settings["already_built"]
        self._always_strictly = False
        self.obstacles = (habitat == BARRIER).astype(np.uint8)
        self.obstacles[habitat == NODATA] = 2
        if no_go:
            from ecoleeway.models.io.rasters import cells_in

            self.obstacles[cells_in(no_go, landscape.grid, touched=True)] = 3
        self.features: FeatureMap | None = None
        if features:
            from ecoleeway.compute.roads.geometry import feature_map

            bounds = landscape.grid.bounds
            self.features = feature_map.FeatureMap(features, bounds, settings["land_cost"])

    @property
    def roadbed_cost(self) -> float:
        """Of a metre, before earthworks and contingency."""
        return sum(self._settings[f"{item}_cost"] for item in ROADBED) * self.section.width

    def surcharge(self, features: FeatureCosts, lengths: np.ndarray) -> np.ndarray:
        """What each segment costs more than a new roadbed, before contingency."""
        added = features.bridge_cost + features.upgrade_cost + features.land * self.section.width
        return added - features.reused * lengths * self.roadbed_cost

    def earthworks_for_grade(self, grade: np.ndarray, caution: float) -> np.ndarray:
        """A rough cost of a metre over ground of this grade, for routing before there is a line."""
        excess = np.maximum(grade - self.standards.max_grade, 0)
        depth = (caution * excess + grade / 10) * self._designer.grade_length / 2
        level = np.zeros_like(depth)
        cut, fill = (cross_sections(side * depth, level, self.section)[2] for side in (1, -1))
        return (cut + fill) / 2

    def for_candidates(self) -> "Builder":
        """One that always builds `strictly`."""
        builder = copy(self)
        builder._always_strictly = True
        return builder

    def with_closer_stations(self) -> "Builder":
        """One with twice as many, to show how much a cost depends on them."""
        builder = copy(self)
        builder.standards = self.standards._replace(spacing=self.standards.spacing / 2)
        builder._designer = Designer(builder.standards, self._rates, is_engineered(self._settings))
        return builder

    def build(self, road: Road, strictly: bool = False) -> Construction:
        """A search builds `strictly`, with no tolerance in the grade and no hairpin widened.

        It would use the one to shorten every climb, and the other to swing out of its bounds. It
        also takes the first profile that is found, whose structures may not be the very cheapest,
        and prices it on plane cross-sections.
        """
        strictly |= self._always_strictly
        return self._build_on(self._line_of(road, strictly), road, strictly)

    def candidate(self, road: Road) -> tuple[Construction | None, float]:
        """A road built strictly, and its violation. One whose line is infeasible is not built."""
        line = self._line_of(road, strictly=True)
        if breaches := _beyond_tolerance(line.excesses, strictly=True):
            return None, _violation(breaches)
        built = self._build_on(line, road, strictly=True)
        return built, built.violation

    def _line_of(self, road: Road, strictly: bool) -> _Line:
        plan, grid = self.lay_plan(road, strictly), self._landscape.grid
        heights = self._landscape.filled_heights
        ground, tilt = sample_ground(heights, grid, plan.vertices, self.section.width)
        obstructed = obstructed_lengths(self.obstacles, grid, plan.vertices)
        excesses = {
            "max_grade": self._designer.out_of_reach(plan, ground),
            "min_radius": self._settings["min_radius"] - plan.tightest_radius,
            **dict(zip(OBSTACLES, obstructed.tolist(), strict=True)),
        }
        return _Line(plan, ground, tilt, excesses)

    def _build_on(self, line: _Line, road: Road, strictly: bool) -> Construction:
        plan, designer, survey = line.plan, self._designer, None
        features = self._features_along(plan)
        stations = self._stations(plan.step, line.ground, line.tilt, features)
        if self._is_surveyed:
            survey = Survey(self._terrain, plan, self.standards, self.section)
        course = _Course(road.points, line, features, stations, survey, strictly)
        if road.heights is not None:
            if designer.has_structures:
                given = alignment.Profile(plan.point_chainage, road.heights)
                stations = self._corrected(course, given)
            return self._built(course, designer.through(plan, stations, road.heights))
        if self._settings["already_built"]:
            return self._built(course, designer.on_the_ground(plan, stations))
        design = designer.fitted(plan, stations, quickly=strictly)
        if survey is None or strictly:
            return self._built(course, design)
        return self._best_on_the_terrain(course, design)

    def _best_on_the_terrain(self, course: _Course, design: Design) -> Construction:
        """From the best design on planes. A search's own is the last resort, so that every road
        that it found feasible is so."""
        plan, best = course.line.plan, self._built(course, design)
        for _ in range(_MOST_SURVEYS):
            design = self._designer.adjusted(plan, design, self._corrected(course, design.profile))
            before, best = best, min(best, self._built(course, design), key=_rank)
            if _rank(best)[-1] > (1 - _WORTH_A_SURVEY) * _rank(before)[-1]:
                break
        if best.breaches:
            quick = self._built(course, self._designer.fitted(plan, course.stations, quickly=True))
            return best if quick.breaches else quick
        return best

    def _corrected(self, course: _Course, profile: alignment.Profile) -> Stations:
        if course.survey is None or course.strictly:
            return course.stations
        reused = 0.0 if course.features is None else at_vertices(course.features.reused)
        return course.survey.corrected(course.stations, profile, reused, self._rates)

    def _built(self, course: _Course, design: Design) -> Construction:
        plan, priced = course.line.plan, (self._priced(course, design, x) for x in design.works)
        quantities, costs = min(priced, key=lambda choice: sum(choice[1].values()))
        exists = self._settings["already_built"]
        return Construction(
            vertices=plan.vertices,
            step=plan.step,
            heights=design.heights,
            ground=course.line.ground,
            grade=100 / plan.step * (design.heights[1:] - design.heights[:-1]),
            speed=design.speed,
            tightest_radius=plan.tightest_radius,
            costs=costs,
            breaches={} if exists else self._breaches(course, design, quantities),
            drawn=course.drawn,
            plan=plan,
            features=course.features,
            profile=design.profile,
            quantities=quantities,
            counts_slopes=bool(self._settings["footprint"]),
            survey=course.survey,
        )

    def lay_plan(self, road: Road, strictly: bool = False) -> alignment.Plan:
        """The line alone, which is much quicker than all that `build` does."""
        self._landscape.refuse_outside(road.points, "The road")
        if not 1 <= np.hypot(*np.diff(road.points, axis=0).T).sum() <= MAX_LENGTH:
            raise refusal("wrong_length", most=MAX_LENGTH / 1000)
        if road.heights is not None:
            _refuse_unearthly(road.heights)
        if self._settings["already_built"]:
            return as_it_lies(road.points, self.standards)
        plan = alignment.lay_plan(road.points, self.standards, 0.0)
        if strictly:
            return plan
        least = self._settings["min_radius"]
        return with_room_to_turn(road.points, plan, self.standards, least, self._landscape.grid)

    def _features_along(self, plan: alignment.Plan) -> FeatureCosts | None:
        if self._settings["already_built"]:
            nothing, whole = np.zeros(len(plan.speed)), np.ones(len(plan.speed))
            upgrade = whole * plan.step * self._settings["upgrade_cost"]
            return FeatureCosts(nothing, nothing, whole, upgrade, nothing)
        if self.features is None:
            return None
        return self.features.price(plan.vertices[:-1], plan.vertices[1:])

    def _stations(
        self, step: float, ground: np.ndarray, tilt: np.ndarray, features: FeatureCosts | None
    ) -> Stations:
        land, rivers = np.zeros(len(ground)), np.zeros(len(ground))
        if self._settings["footprint"]:
            land += self._settings["land_cost"]
        if features is None:
            return Stations(step, ground, tilt, land, rivers)
        # The bench of an existing road is level ground, and its land is bought.
        new = 1 - at_vertices(features.reused)
        if self._settings["footprint"]:
            land = land * new + at_vertices(features.land) / step
        lower_end = np.arange(len(ground) - 1) + (ground[1:] < ground[:-1])
        rivers += np.bincount(lower_end, features.bridge_cost, len(ground)) / step
        return Stations(step, ground, tilt * new, land, rivers)

    def _priced(
        self, course: _Course, design: Design, works: np.ndarray
    ) -> tuple[Quantities, dict[str, float]]:
        stations, features, tilt = course.stations, course.features, course.line.tilt
        depth, reused = stations.ground - design.heights, features and features.reused
        quantities = Quantities.on_planes(stations.step, depth, tilt, works, self._rates, reused)
        if course.survey is not None and not course.strictly:
            quantities = quantities.surveyed(course.survey, design.profile, reused)
        paid = quantities
        if self._settings["already_built"]:
            none = np.zeros(len(works))
            quantities = replace(quantities, cut_area=none, fill_area=none, digging=none)
            paid = replace(quantities, works=np.zeros_like(works), structures=())
        return quantities, itemised_costs(paid, stations, features, self._settings)

    def _breaches(
        self, course: _Course, design: Design, quantities: Quantities
    ) -> dict[str, float]:
        settings, line = self._settings, course.line
        excesses = line.excesses | {"max_grade": design.too_steep}
        for name, metres in self._in_the_way_of_slopes(course, design, quantities).items():
            excesses[name] = max(excesses[name], metres)
        for limit in _HEIGHT_LIMITS:
            if settings[limit]:
                excesses[limit] = _highest(quantities, limit)[0] - settings[limit]
        return _beyond_tolerance(excesses, course.strictly)

    def _in_the_way_of_slopes(
        self, course: _Course, design: Design, quantities: Quantities
    ) -> dict[str, float]:
        """Even a candidate's toes are surveyed, so that it stays feasible once it is priced."""
        survey, plan = course.survey, course.line.plan
        if survey is None or not self._settings["footprint"] or self._clearance is None:
            return {}
        on_earth = quantities.works == EARTHWORKS
        reach = survey.furthest_toes(quantities.depth * on_earth, self._clearance.steepest)
        wanted = near_obstacles(self._clearance, plan.vertices, reach + plan.step) & on_earth
        if not wanted.any():
            return {}
        toes = survey.toes_of_stations(design.heights, wanted)
        lengths = footprint_obstructed(self.obstacles, self._landscape.grid, plan.vertices, toes)
        found = zip(OBSTACLES, lengths.tolist(), strict=True)
        return {name: metres for name, metres in found if name != "no_data"}

    @cached_property
    def _terrain(self) -> Terrain:
        return Terrain(self._landscape.filled_heights, self._landscape.grid)

    @cached_property
    def _clearance(self) -> Clearance | None:
        return Clearance.of(self.obstacles, self._terrain)
