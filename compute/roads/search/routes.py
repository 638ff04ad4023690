"""Least-cost paths over the terrain: a baseline for the search, and its starting roads."""

import math

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from ecoleeway.compute.roads.geometry.ground import OBSTACLES
from ecoleeway.compute.roads.site import Site
from ecoleeway.models.errors import refusal
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.habitat_classes import NODATA
from ecoleeway.models.roads.road import Road

# How many grades' lengths a slope is feared to last. No one value suits every landscape.
CAUTIONS = (0.5, 1.5, 4.0, 12.0)

_MOST_NODES = 12_000
_STEPS = ((0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (2, 1), (1, -2), (2, -1))
_OBSTACLE_PENALTY, _MARGIN_PENALTY = 1000.0, 3.0
# In nodes: from how far they move onto an existing road, and how far routes keep from a river or
# a zone, so that their curves do not cut into it.
_ONTO_ROADS, _CLEARANCES = 0.6, (0.01, 1.5, 4.0)


def refuse_cut_off(site: Site, ends: np.ndarray) -> None:
    """Say what is in the way if no line at all joins the ends."""
    obstacles = site.builder.obstacles
    cells = [site.habitat.landscape.grid.cell_of(end) for end in ends]

    def about(obstacle: str) -> dict[str, Message]:
        return {"obstacle": Message(obstacle), "remedy": Message(f"relax_{obstacle}")}

    for name, cell in zip(("start", "end"), cells, strict=True):
        if obstacles[cell]:
            raise refusal("end_in_obstacle", end=name, **about(OBSTACLES[obstacles[cell] - 1]))

    def joined_through(*kinds: int) -> bool:
        regions, _ = ndimage.label(np.isin(obstacles, (0, *kinds)))
        return regions[cells[0]] == regions[cells[1]]

    if not joined_through():
        for kind, obstacle in enumerate(OBSTACLES, start=1):
            if joined_through(kind):
                raise refusal("ends_cut_off", **about(obstacle))
        raise refusal("cut_off_by_several")


class Router:
    """A coarse graph of the landscape with 16 directions, priced as a GIS would price it.

    A metre costs its roadbed, its share of a lifetime's full traffic, and the earthworks that the
    ground's grade suggests. Bridges, existing roads and zones count as they do once built. Animals
    count only where a caller asks.
    """

    def __init__(self, site: Site, ends: np.ndarray) -> None:
        landscape, builder = site.habitat.landscape, site.builder
        self._ends, self._grid = ends, landscape.grid
        self._factor = math.ceil(math.sqrt(landscape.heights.size / _MOST_NODES))
        self._factor = min(self._factor, max(1, min(landscape.heights.shape) // 3))
        self.spacing = self._factor * landscape.grid.cell
        heights = self._coarsen(landscape.filled_heights)
        self.shape = heights.shape
        blocked = self._coarsen(builder.obstacles > 0)
        margin = ndimage.binary_dilation(blocked > 0, np.ones((3, 3)))
        self._penalty = 1 + _OBSTACLE_PENALTY * blocked + _MARGIN_PENALTY * margin
        density = np.zeros(NODATA + 1)
        density[:3] = sum(species.density for species in site.habitat.species)
        self.animals = self._coarsen(density[site.habitat.classes] / (density.max() or 1))

        nodes, edges = np.arange(heights.size).reshape(self.shape), []
        for down, across in _STEPS:
            rows, columns = np.indices(self.shape)
            fits = (rows + down < self.shape[0]) & (columns + across < self.shape[1])
            first = nodes[fits & (columns + across >= 0)]
            # A knight's move passes through two more nodes' cells.
            knight = abs(down * across) == 2
            passed = [(down // 2, int(across / 2)), (down - down // 2, across - int(across / 2))]
            offsets = [(0, 0), (down, across), *(passed if knight else [(0, 0), (down, across)])]
            length = np.full(len(first), self.spacing * math.hypot(down, across))
            edges.append([*(first + r * self.shape[1] + c for r, c in offsets), length])
        *touched, lengths = (np.concatenate(column) for column in zip(*edges, strict=True))
        self._touched = np.array(touched)
        kept = slice(self._factor // 2, None, self._factor)
        x, y = np.meshgrid(self._grid.x[kept], self._grid.y[kept])
        self._places = np.column_stack([x.ravel(), y.ravel()])
        cells = np.array([self._grid.cell_of(end) for end in ends]) // self._factor
        self._end_nodes = np.ravel_multi_index(tuple(cells.T), self.shape, mode="clip")
        # Weights for `route` that keep it clear of the features, each by another distance.
        self.clearances: list[np.ndarray] = []
        surcharge = self._fit_to_features(site, lengths)
        grade = np.abs(np.diff(heights.ravel()[self._touched[:2]], axis=0)[0]) / lengths
        level = _level_metre(site)
        self._costs = {
            caution: np.maximum(
                lengths * (level + builder.earthworks_for_grade(grade, caution)) + surcharge, 1e-3
            )
            for caution in CAUTIONS
        }

    def _fit_to_features(self, site: Site, lengths: np.ndarray) -> np.ndarray | float:
        """Move nodes onto existing roads and the ends. Return what each edge then costs more."""
        if (features := site.builder.features) is None:
            return 0.0
        self._places = features.onto_roads(self._places, _ONTO_ROADS * self.spacing)
        self._places[self._end_nodes] = self._ends
        for distance in _CLEARANCES:
            near = features.near_borders(self._places, distance * self.spacing)
            self.clearances.append(1 + _MARGIN_PENALTY * near.reshape(self.shape))
        starts, stops = self._places[self._touched[:2]]
        moved = np.hypot(*(stops - starts).T)
        surcharge = site.builder.surcharge(features.price(starts, stops), moved)
        return surcharge + (moved - lengths) * _level_metre(site)

    def _coarsen(self, raster: np.ndarray) -> np.ndarray:
        means = ndimage.uniform_filter(raster.astype(np.float32), self._factor, mode="nearest")
        kept = slice(self._factor // 2, None, self._factor)
        return np.where(np.abs(means[kept, kept]) < 1e-6, 0.0, means[kept, kept])

    def route(self, caution: float, weights: np.ndarray | float = 1.0) -> np.ndarray:
        """The cheapest line between the ends, with each node's cost multiplied by its weight."""
        scale = (self._penalty * weights).ravel()[self._touched].mean(axis=0)
        graph = csr_array(
            (self._costs[caution] * scale, self._touched[:2]), (self._penalty.size,) * 2
        )
        start, end = self._end_nodes
        _, previous = dijkstra(graph, directed=False, indices=end, return_predecessors=True)
        nodes = [start]
        while nodes[-1] != end:
            nodes.append(previous[nodes[-1]])
        return np.vstack([self._ends[0], self._places[nodes[1:-1]], self._ends[1]])

    def kept_within(self, bounds: np.ndarray) -> np.ndarray:
        """Weights for `route` that keep it between the lowest and highest x and y."""
        outside = ((self._places < bounds[0]) | (self._places > bounds[1])).any(axis=1)
        return 1 + _OBSTACLE_PENALTY * outside.reshape(self.shape)


def _level_metre(site: Site) -> float:
    """What a metre of level road costs to build and to drive on at full traffic."""
    economy, speed = site.economy, site.builder.standards.speeds[-1:]
    profits = [economy.at_start(site.fleet.unit_profit(m, np.zeros(1), speed)) for m in (0, 1)]
    return max(site.builder.roadbed_cost + (profits[0] - profits[1]) * economy.lifetime_flow, 1)


def search_bounds(site: Site, ends: np.ndarray, edge_margin: float) -> np.ndarray:
    """The lowest and highest x and y of a searched road. See the setting `edge_margin`."""
    low, high = np.reshape(site.habitat.landscape.grid.bounds, (2, 2))
    wanted = edge_margin * max(kind.move_range for kind in site.habitat.species)
    margin = np.minimum(wanted, (high - low) / 6) * site.movement.patchwork.areas.any()
    return np.array([np.minimum(low + margin, ends.min(0)), np.maximum(high - margin, ends.max(0))])


def least_cost_road(site: Site, router: Router, bounds: np.ndarray, count: int) -> np.ndarray:
    """The `count` points of the least-cost path that is cheapest to build and drive, once built."""

    def faults_and_cost(points: np.ndarray) -> tuple[float, float]:
        built = site.builder.build(Road(points))
        profit = site.economy.at_start(site.fleet.unit_profit(built.step, built.grade, built.speed))
        return built.violation, sum(built.costs.values()) - profit * site.economy.lifetime_flow

    # Clipped to the bounds, a route round a river's end would cross it after all.
    weights = [1.0, *(clear * router.kept_within(bounds) for clear in router.clearances)]
    lines = [
        np.clip(router.route(caution, each), *bounds) for each in weights for caution in CAUTIONS
    ]
    roads = (way(line, count) for line in lines for way in (keep_corners, spread_evenly))
    return min(roads, key=faults_and_cost)


def spread_evenly(line: np.ndarray, count: int) -> np.ndarray:
    """`count` points at equal steps along a line, with both its ends."""
    along = np.append(0, np.cumsum(np.hypot(*np.diff(line, axis=0).T)))
    wanted = np.linspace(0, along[-1], count)
    return np.column_stack([np.interp(wanted, along, axis) for axis in line.T])


def keep_corners(line: np.ndarray, count: int) -> np.ndarray:
    """`count` points of a line, each added where those before it stray furthest from the line."""
    dense, kept = spread_evenly(line, 20 * count), [0, 20 * count - 1]
    places = np.arange(len(dense))
    while len(kept) < count:
        chords = np.column_stack([np.interp(places, kept, axis) for axis in dense[kept].T])
        spacing = np.abs(places[:, None] - kept).min(axis=1) * np.hypot(*(dense[1] - dense[0]))
        kept = sorted([*kept, int((np.hypot(*(dense - chords).T) + 0.1 * spacing).argmax())])
    return dense[kept]


def random_bow(ends: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """A smooth random line between the ends, from nearly straight to very winding."""
    along, waves = np.linspace(0, 1, count), np.arange(1, 7)
    sizes = random.normal(0, 0.3 * random.random() ** 2, len(waves)) / waves ** random.uniform(
        0.5, 2
    )
    dx, dy = ends[1] - ends[0]
    aside = np.sin(np.pi * np.outer(along, waves)) @ sizes
    line = ends[0] + np.outer(along, (dx, dy)) + np.outer(aside, (-dy, dx))
    line[-1] = ends[1]
    return line


def random_route(router: Router, random: np.random.Generator) -> np.ndarray:
    """A line that follows the ground, under random costs and a random dislike of habitat."""
    noise = ndimage.gaussian_filter(random.normal(size=router.shape), max(router.shape) / 15)
    weights = np.exp(random.uniform(0, 0.8) * noise / noise.std())
    weights *= 1 + 10 ** random.uniform(-1, 1) * router.animals
    if router.clearances:
        weights *= router.clearances[random.integers(len(router.clearances))]
    return router.route(random.choice(CAUTIONS), weights)
