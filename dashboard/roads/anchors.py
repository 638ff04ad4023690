"""Where on the land a visitor put fences and crossings, so that they outlast a change of road.

A scenario holds them as distances along its road, which slide whenever an earlier bend moves.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import shapely

from ecoleeway.compute.roads.geometry.construction import Builder
from ecoleeway.models.roads.landscape import Landscape
from ecoleeway.models.roads.road import Mitigation, Road, number_rows
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.settings import CONSTRUCTION

_DECIMALS = 2  # Of a metre, so that a road that is dragged back gets the same distances.


@lru_cache(maxsize=2)
def _builder(landscape: Landscape, **standards: Any) -> Builder:
    """Without habitat or areas, which are slow to make and do not change a road's line."""
    return Builder(landscape, np.zeros(landscape.heights.shape, np.int8), (), **standards)


class CentreLine:
    """A road's line in plan, as it is built. It is quick enough to follow a drag."""

    def __init__(self, road: Road, scenario: RoadScenario) -> None:
        standards = {quantity.name: scenario.settings[quantity.name] for quantity in CONSTRUCTION}
        plan = _builder(scenario.landscape, **standards).lay_plan(road)
        self.vertices, self._chainage = plan.vertices, np.arange(len(plan.vertices)) * plan.step
        self._line = shapely.LineString(plan.vertices)
        # On a curve, the chords between vertices are shorter than the road.
        self._along_chords = np.append(0, np.hypot(*np.diff(plan.vertices, axis=0).T).cumsum())

    def position(self, chainage: Any) -> np.ndarray:
        """The x and y of each distance from the road's start, along a last axis."""
        return np.stack([np.interp(chainage, self._chainage, c) for c in self.vertices.T], axis=-1)

    def nearest(self, places: np.ndarray) -> np.ndarray:
        """How far along the road it passes nearest to each place."""
        along = shapely.line_locate_point(self._line, shapely.points(places))
        chainage = np.interp(along, self._along_chords, self._chainage)
        return np.minimum(chainage.round(_DECIMALS), self._chainage[-1])


@dataclass(frozen=True, eq=False)
class Anchors:
    """`fences` has the two ends of each, and `crossings` the place of each, as x and y."""

    fences: np.ndarray
    crossings: np.ndarray

    @classmethod
    def of(cls, mitigation: Mitigation, line: CentreLine) -> "Anchors":
        fences = np.reshape(mitigation.fences, (-1, 2))
        return cls(line.position(fences), line.position(np.array(mitigation.crossings)))

    def onto(self, line: CentreLine) -> Mitigation:
        """Each at the nearest place on this road."""
        fences = [ends for ends in line.nearest(self.fences).tolist() if ends[0] != ends[1]]
        return Mitigation.at(fences, line.nearest(self.crossings))

    def joined(self, other: "Anchors") -> "Anchors":
        fences = np.concatenate([self.fences, other.fences])
        return Anchors(fences, np.concatenate([self.crossings, other.crossings]))

    def without_fence(self, index: int) -> "Anchors":
        return Anchors(np.delete(self.fences, index, axis=0), self.crossings)

    def without_crossing(self, index: int) -> "Anchors":
        return Anchors(self.fences, np.delete(self.crossings, index, axis=0))

    def gaps(self, line: CentreLine) -> tuple[np.ndarray, np.ndarray]:
        """How far this road is from each fence's further end, and from each crossing."""
        fences, crossings = (
            np.linalg.norm(line.position(line.nearest(places)) - places, axis=-1)
            for places in (self.fences, self.crossings)
        )
        return fences.max(axis=1), crossings

    def to_json(self) -> dict[str, Any]:
        return {"fences": self.fences.reshape(-1, 4).tolist(), "crossings": self.crossings.tolist()}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Anchors":
        fences = number_rows(saved.get("fences", ()), "Fences", (4,), "[[x, y, x, y], ...]")
        crossings = number_rows(saved.get("crossings", ()), "Crossings", (2,), "[[x, y], ...]")
        return cls(fences.reshape(-1, 2, 2), crossings)
