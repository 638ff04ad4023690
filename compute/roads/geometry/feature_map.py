"""A landscape's rivers, existing roads and zones, made ready to price any number of roads.

This file needs Shapely, so it is imported only where there are features.
"""

import math

import numpy as np
import shapely

from ecoleeway.compute.roads.geometry.feature_costs import (
    PIECE,
    RIVER,
    ROAD,
    ZONE,
    FeatureCosts,
    FeatureIndex,
    price_segments,
)
from ecoleeway.models.io.raster_grid import Bounds
from ecoleeway.models.roads.priced_features import Features, Zone

_BUCKETS = 20_000
# Roads and buckets move by these metres, so that none meets a feature's edge or vertex exactly.
_ROAD_SHIFT = 1e-6 * np.array([math.sqrt(2), math.e])
_BUCKET_SHIFT = 1e-3 * np.array([math.pi, math.sqrt(3)])


class FeatureMap:
    """`land_cost` is that of the land outside every zone."""

    def __init__(self, features: Features, bounds: Bounds, land_cost: float) -> None:
        self._corner = np.array(bounds[:2]) - _BUCKET_SHIFT
        size = np.array(bounds[2:]) - self._corner
        side = max(math.sqrt(size.prod() / _BUCKETS), PIECE)
        shape = np.ceil(size / side).astype(int)
        centres = shapely.points((np.indices(shape).reshape(2, -1).T + 0.5) * side)
        buckets = shapely.STRtree(centres)

        rivers = self._lines([river.line for river in features.rivers])
        roads = self._lines([road.line for road in features.roads])
        road_reaches = np.array([road.reach for road in features.roads])
        zones, zone = shapely.get_parts(self._apart(features.zones), return_index=True)
        dearer = np.array([one.land_cost - land_cost for one in features.zones])[zone]
        rings, ring_zone = shapely.get_rings(shapely.orient_polygons(zones), return_index=True)
        surcharges = np.zeros(len(centres))
        holder, held = buckets.query(zones, "contains")
        surcharges[held] = dearer[holder]

        counts = len(rivers), len(roads), len(rings)
        edges, line = _edges_of(np.concatenate([rivers, roads, rings]))
        kinds = np.repeat([RIVER, ROAD, ZONE], counts)[line]
        costs = [river.bridge_cost for river in features.rivers]
        costs += [*(road.upgrade_cost for road in features.roads), *dearer[ring_zone]]
        reaches = np.concatenate([np.zeros(counts[0]), road_reaches, np.zeros(counts[2])])[line]

        shapes = shapely.linestrings(edges.reshape(-1, 2, 2))
        edge, bucket = buckets.query(shapes, "dwithin", side / math.sqrt(2) + PIECE + reaches)
        firsts = np.append(0, np.cumsum(np.bincount(bucket, minlength=len(centres))))
        self._index = FeatureIndex(
            edges,
            kinds,
            np.array(costs, float)[line],
            reaches,
            _standing_bridges(rivers, roads, road_reaches),
            side,
            firsts,
            edge[np.argsort(bucket, kind="stable")],
            surcharges.reshape(shape),
        )
        self._roads, self._borders = (
            shapely.STRtree(shapes[chosen]) for chosen in (kinds == ROAD, kinds != ROAD)
        )

    def _lines(self, lines: list[np.ndarray]) -> np.ndarray:
        return np.array([shapely.LineString(line - self._corner) for line in lines], object)

    def _apart(self, zones: tuple[Zone, ...]) -> np.ndarray:
        """Each zone's polygons, less the land of any that is dearer."""
        rings = ([ring - self._corner for ring in zone.area] for zone in zones)
        whole = np.array([shapely.Polygon(outer, holes) for outer, *holes in rings], object)
        whole = shapely.make_valid(whole, method="structure", keep_collapsed=False)
        tree, apart = shapely.STRtree(whole), whole.copy()
        rank = np.argsort(np.argsort([zone.land_cost for zone in zones]))
        for one, other in tree.query(whole, "intersects").T:
            if rank[other] > rank[one]:
                apart[one] = shapely.difference(apart[one], whole[other])
        return apart

    def price(self, starts: np.ndarray, ends: np.ndarray) -> FeatureCosts:
        origin = self._corner - _ROAD_SHIFT
        return FeatureCosts(*price_segments(self._index, starts - origin, ends - origin))

    def onto_roads(self, places: np.ndarray, within: float) -> np.ndarray:
        """The places, with those near an existing road moved onto it."""
        points, moved = shapely.points(places - self._corner), places.copy()
        near, road = self._roads.query_nearest(points, within, all_matches=False)
        ways = shapely.shortest_line(points[near], self._roads.geometries[road])
        moved[near] = shapely.get_coordinates(ways)[1::2] + self._corner
        return moved

    def near_borders(self, places: np.ndarray, within: float) -> np.ndarray:
        """Whether each place is near a river or the edge of a zone."""
        points, near = shapely.points(places - self._corner), np.zeros(len(places), bool)
        near[self._borders.query_nearest(points, within, all_matches=False)[0]] = True
        return near


def _edges_of(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows of each edge's start and end, and the line that it is from."""
    points, line = shapely.get_coordinates(lines, return_index=True)
    real = (line[:-1] == line[1:]) & np.diff(points, axis=0).any(axis=1)
    return np.hstack([points[:-1], points[1:]])[real], line[:-1][real]


def _standing_bridges(rivers: np.ndarray, roads: np.ndarray, reaches: np.ndarray) -> np.ndarray:
    road, river = shapely.STRtree(rivers).query(roads, "intersects")
    meetings = shapely.intersection(roads[road], rivers[river])
    places, meeting = shapely.get_coordinates(meetings, return_index=True)
    return np.column_stack([places, reaches[road][meeting]])
