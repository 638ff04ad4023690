"""What makes a road dearer or cheaper where it passes: rivers, existing roads and zones of land.

Lines and rings are rows of x and y in the landscape's metres, and are never put on its cells.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.models.errors import refusal, refuse_unknown
from ecoleeway.models.identity import digest
from ecoleeway.models.io.raster_grid import Area, Bounds
from ecoleeway.models.quantity import Quantity
from ecoleeway.models.roads.road import area_within, number_rows

# What `cost` means for each kind of feature.
COSTS = {
    "river": Quantity("cost", 0, "Bridge", "$", "For each crossing.", 0, 1e12),
    "road": Quantity("cost", 0, "Upgrade", "$/m", "In place of a new roadbed.", 0, 1e8),
    "zone": Quantity("cost", 0, "Land", "$/m²", "In place of the setting land_cost.", 0, 1e6),
}
REACH = Quantity("reach", 20, "Reach", "m", "A road this near an existing one is on it.", 1, 500)
# Where a saved result holds each kind.
LAYERS = {"river": "rivers", "road": "existing_roads", "zone": "cost_zones"}
_KEYS = {"river": (), "road": ("reach",), "zone": ("holes",)}


class River(NamedTuple):
    line: np.ndarray
    bridge_cost: float


class ExistingRoad(NamedTuple):
    line: np.ndarray
    upgrade_cost: float = 0.0
    reach: float = REACH.default


class Zone(NamedTuple):
    area: Area
    land_cost: float


@dataclass(frozen=True, eq=False)
class Features:
    """Where zones overlap, the dearest counts."""

    rivers: tuple[River, ...] = ()
    roads: tuple[ExistingRoad, ...] = ()
    zones: tuple[Zone, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.rivers or self.roads or self.zones)

    def may_reach(self, bounds: Bounds) -> bool:
        """Whether the box around any of them does."""
        outlines = [river.line for river in self.rivers] + [road.line for road in self.roads]
        outlines += [zone.area[0] for zone in self.zones]
        return any(
            (points.max(axis=0) >= bounds[:2]).all() and (points.min(axis=0) <= bounds[2:]).all()
            for points in outlines
        )

    @cached_property
    def digest(self) -> str:
        return digest(json.dumps(self.to_tables()))

    @classmethod
    def joined(cls, parts: Sequence["Features"]) -> "Features":
        """A shape that comes again counts once, at its last price, so no bridge is paid twice."""
        rivers = {one.line.tobytes(): one for part in parts for one in part.rivers}
        roads = {one.line.tobytes(): one for part in parts for one in part.roads}
        zones = {np.vstack(one.area).tobytes(): one for part in parts for one in part.zones}
        return cls(tuple(rivers.values()), tuple(roads.values()), tuple(zones.values()))

    @classmethod
    def from_tables(cls, tables: Iterable[Mapping[str, Any]], first: int = 1) -> "Features":
        """Checked. Each has `kind`, `points` and `cost`, which only a road may leave out.

        A road may also have a `reach`, and a zone `holes`. Refusals count from `first`.
        """
        rivers, roads, zones = [], [], []
        for number, table in enumerate(tables, start=first):
            refuse_unknown("kind of feature", [kind := str(table.get("kind", ""))], COSTS)
            refuse_unknown(f"key of a {kind}:", table, ("kind", "points", "cost", *_KEYS[kind]))
            if "cost" not in table and kind != "road":
                raise refusal(
                    "feature_without_cost", number=number, kind=kind, unit=COSTS[kind].unit
                )
            cost, points = COSTS[kind].check(table.get("cost", 0)), table.get("points", [])
            if kind == "zone":
                zones.append(Zone(area_within(points, *table.get("holes", [])), cost))
                continue
            line = number_rows(points, f"Feature {number}", (2,), "[[x, y], [x, y], ...]")
            if not np.diff(line, axis=0).any():
                raise refusal("feature_without_length", number=number, kind=kind)
            if kind == "river":
                rivers.append(River(line, cost))
            else:
                reach = REACH.check(table.get("reach", REACH.default))
                roads.append(ExistingRoad(line, cost, reach))
        return cls(tuple(rivers), tuple(roads), tuple(zones))

    def to_tables(self) -> list[dict[str, Any]]:
        """Plain lists and numbers, which `from_tables` reads back."""

        def table(kind: str, points: np.ndarray, cost: float, **more: Any) -> dict[str, Any]:
            return {"kind": kind, "cost": cost, **more, "points": points.tolist()}

        tables = [table("river", line, cost) for line, cost in self.rivers]
        tables += [table("road", line, cost, reach=reach) for line, cost, reach in self.roads]
        for (outer, *holes), cost in self.zones:
            tables.append(table("zone", outer, cost, holes=[hole.tolist() for hole in holes]))
        return tables


NO_FEATURES = Features()
