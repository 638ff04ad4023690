"""Building a road on a landscape: its line in 3D, what it costs, and which limits it breaks."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ecoleeway.compute.roads.geometry import alignment
from ecoleeway.compute.roads.geometry.earthworks import (
    Section,
    cost_by_depth,
    cross_sections,
    fit_profile,
)
from ecoleeway.compute.roads.geometry.feature_costs import FeatureCosts
from ecoleeway.compute.roads.geometry.ground import OBSTACLES, obstructed_lengths, sample_ground
from ecoleeway.compute.roads.geometry.hairpins import notes_on_line, with_room_to_turn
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
_SHORTEST_GRADE = 100.0
# A metre of height that the grade limit forbids takes about this much road to put right.
_METRES_PER_HEIGHT = 10
_ROADBED = ("pavement", "land", "stabilisation")


@dataclass(frozen=True, eq=False)
class Construction:
    """Arrays have an entry for each vertex, but `grade` (%) and `speed` (km/h) for each segment.

    `breaches` says by how many metres the road breaks each limit that it breaks: of height for
    "max_grade", of radius for "min_radius", and of length for each of `OBSTACLES`.
    """

    vertices: np.ndarray
    step: float
    heights: np.ndarray
    ground: np.ndarray
    grade: np.ndarray
    speed: np.ndarray
    cut_area: np.ndarray
    fill_area: np.ndarray
    tightest_radius: float
    costs: dict[str, float]
    breaches: dict[str, float]
    drawn: np.ndarray  # The intersection points.
    plan: alignment.Plan
    features: FeatureCosts | None  # On a landscape that has any.

    @property
    def length(self) -> float:
        return self.step * len(self.speed)

    @property
    def chainage(self) -> np.ndarray:
        return np.arange(len(self.vertices)) * self.step

    @property
    def cut_volume(self) -> float:
        return _along(self.cut_area, self.step)

    @property
    def fill_volume(self) -> float:
        return _along(self.fill_area, self.step)

    @property
    def new_bridges(self) -> np.ndarray:
        """How far each is from the road's start, to the middle of its segment."""
        if self.features is None:
            return np.empty(0)
        return np.repeat(self.chainage[:-1] + self.step / 2, self.features.bridges.astype(int))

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

    @property
    def violation(self) -> float:
        """All breaches in one number, for comparing infeasible roads."""
        too_steep = self.breaches.get("max_grade", 0)
        return sum(self.breaches.values()) + (_METRES_PER_HEIGHT - 1) * too_steep

    @property
    def problems(self) -> list[Message]:
        """One for each breach. Its code is "breaks_" and the limit's name."""
        return [
            Message(f"breaks_{limit}", metres=metres, radius=self.tightest_radius)
            for limit, metres in self.breaches.items()
        ]

    @property
    def notes(self) -> list[Message]:
        """Where the road differs from the one drawn. None of them makes it infeasible."""
        return notes_on_line(self.drawn, self.plan)


def _along(per_metre: np.ndarray, step: float) -> float:
    return float(per_metre.sum() - (per_metre[0] + per_metre[-1]) / 2) * step


def _refuse_unearthly(heights: np.ndarray) -> None:
    worst = int(np.abs(heights).argmax())
    if abs(heights[worst]) > _FURTHEST_HEIGHT:
        raise refusal("road_height_unearthly", point=worst + 1, height=float(heights[worst]))


def _section_from(settings: Mapping[str, Any]) -> Section:
    cut, fill = (math.tan(math.radians(settings[key])) for key in ("cut_angle", "fill_angle"))
    surcharges = np.diff([settings[quantity.name] for quantity in CUT_COSTS], prepend=0.0)
    return Section(
        settings["road_width"], cut, fill, settings["cut_band"], surcharges, settings["fill_cost"]
    )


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
        self.standards = alignment.standards_from(self._settings)
        self.section = _section_from(self._settings)
        self._cost_by_depth = cost_by_depth(self.section)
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
        # A fitted grade is long enough to round off from level to the steepest at full speed.
        changes = (-self._settings["max_grade"], self._settings["max_grade"])
        lengths = (alignment.parabola_length(change, self.standards.sight) for change in changes)
        self._grade_length = max(_SHORTEST_GRADE, *lengths)

    @property
    def roadbed_cost(self) -> float:
        """Of a metre, before earthworks and contingency."""
        return sum(self._settings[f"{item}_cost"] for item in _ROADBED) * self.section.width

    def surcharge(self, features: FeatureCosts, lengths: np.ndarray) -> np.ndarray:
        """What each segment costs more than a new roadbed, before contingency."""
        added = features.bridge_cost + features.upgrade_cost + features.land * self.section.width
        return added - features.reused * lengths * self.roadbed_cost

    def earthworks_for_grade(self, grade: np.ndarray, caution: float) -> np.ndarray:
        """A rough cost of a metre over ground of this grade, for routing before there is a line."""
        excess = np.maximum(grade - self.standards.max_grade, 0)
        depth = (caution * excess + grade / 10) * self._grade_length / 2
        level = np.zeros_like(depth)
        cut, fill = (cross_sections(side * depth, level, self.section)[2] for side in (1, -1))
        return (cut + fill) / 2

    def build(self, road: Road, strictly: bool = False) -> Construction:
        """A search builds `strictly`, with no tolerance in the grade and no hairpin widened.

        It would use the one to shorten every climb, and the other to swing out of its bounds.
        """
        landscape, settings, standards = self._landscape, self._settings, self.standards
        landscape.refuse_outside(road.points, "The road")
        if not 1 <= np.hypot(*np.diff(road.points, axis=0).T).sum() <= MAX_LENGTH:
            raise refusal("wrong_length", most=MAX_LENGTH / 1000)
        if road.heights is not None:
            _refuse_unearthly(road.heights)
        plan = alignment.lay_plan(road.points, standards, 0.0)
        if not strictly:
            least = settings["min_radius"]
            plan = with_room_to_turn(road.points, plan, standards, least, landscape.grid)
        step, segments = plan.step, len(plan.speed)
        ground, tilt = sample_ground(
            landscape.filled_heights, landscape.grid, plan.vertices, self.section.width
        )
        climb = standards.max_grade * step
        if road.heights is None:
            legs = max(1, int(segments * alignment.SEGMENT / self._grade_length))
            knots = np.arange(legs + 1) * segments // legs
            profile = knots * step, fit_profile(ground, knots, climb, self._cost_by_depth)
            heights, speed = alignment.lay_profile(plan, *profile, standards)
            rises = np.diff(heights)
            too_steep = abs(ground[-1] - ground[0]) - climb * segments
        else:
            heights, speed = alignment.lay_profile(
                plan, plan.point_chainage, road.heights, standards
            )
            rises = np.diff(heights)
            too_steep = np.maximum(np.abs(rises) - climb, 0).sum()
        sections, features = cross_sections(ground - heights, tilt, self.section), None
        if self.features is not None:
            features = self.features.price(plan.vertices[:-1], plan.vertices[1:])
            sections = self._less_what_stands(sections, tilt, features.reused)
        costs = self._costs(sections, step, features)
        obstructed = obstructed_lengths(self.obstacles, landscape.grid, plan.vertices)
        excesses = {
            "max_grade": float(too_steep),
            "min_radius": settings["min_radius"] - plan.tightest_radius,
            **dict(zip(OBSTACLES, obstructed.tolist(), strict=True)),
        }
        allowed = dict.fromkeys(excesses, _TOLERANCE) | ({"max_grade": 0} if strictly else {})
        breaches = {limit: metres for limit, metres in excesses.items() if metres > allowed[limit]}
        line = plan.vertices, step, heights, ground, 100 / step * rises, speed
        works = sections[0], sections[1], plan.tightest_radius, costs, breaches
        return Construction(*line, *works, road.points, plan, features)

    def _less_what_stands(
        self, sections: np.ndarray, tilt: np.ndarray, reused: np.ndarray
    ) -> np.ndarray:
        """An existing road has its bench in the hillside. Leaving the ground still costs."""
        if not reused.any():
            return sections
        at_vertices = (np.append(reused[0], reused) + np.append(reused, reused[-1])) / 2
        bench = cross_sections(np.zeros_like(tilt), tilt, self.section)
        left = np.maximum(sections - at_vertices * bench, 0)
        # Cut and fill are spared each on its own, so that one does not pay for the other.
        fill_cost = self.section.fill_cost
        cut_cost, bench_cut_cost = (rows[2] - rows[1] * fill_cost for rows in (sections, bench))
        left[2] = np.maximum(cut_cost - at_vertices * bench_cut_cost, 0) + left[1] * fill_cost
        return left

    def _costs(
        self, sections: np.ndarray, step: float, features: FeatureCosts | None
    ) -> dict[str, float]:
        _, fill_area, earthworks = sections
        fill, width = _along(fill_area, step) * self.section.fill_cost, self.section.width
        costs = {"cut": max(_along(earthworks, step) - fill, 0), "fill": fill}
        new = len(fill_area) - 1 if features is None else float((1 - features.reused).sum())
        for item in _ROADBED:
            costs[item] = self._settings[f"{item}_cost"] * width * step * new
        if features is not None:
            costs["land"] = max(costs["land"] + width * float(features.land.sum()), 0)
            costs["bridges"] = float(features.bridge_cost.sum())
            costs["upgrade"] = float(features.upgrade_cost.sum())
        costs["contingency"] = sum(costs.values()) * self._settings["contingency"] / 100
        return costs
