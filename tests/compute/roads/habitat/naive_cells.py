"""Balanced movement worked out for every pair of cells. It shares no code with the product."""

import numpy as np
from numba import njit
from scipy.sparse import csr_array
from scipy.spatial import cKDTree


@njit(cache=True)
def _survivals(places, first, second, road, survival):
    """The product of `survival` over the segments that each straight move crosses."""
    out = np.ones(len(first))
    for pair in range(len(first)):
        ax, ay = places[first[pair]]
        bx, by = places[second[pair]]
        west, east = min(ax, bx), max(ax, bx)
        for index in range(len(road) - 1):
            cx, cy, dx, dy = road[index, 0], road[index, 1], road[index + 1, 0], road[index + 1, 1]
            if max(cx, dx) < west or min(cx, dx) > east:
                continue
            c_left = (bx - ax) * (cy - ay) > (by - ay) * (cx - ax)
            d_left = (bx - ax) * (dy - ay) > (by - ay) * (dx - ax)
            a_left = (dx - cx) * (ay - cy) > (dy - cy) * (ax - cx)
            b_left = (dx - cx) * (by - cy) > (dy - cy) * (bx - cx)
            if c_left != d_left and a_left != b_left:
                out[pair] *= survival[index]
    return out


class Cells:
    """`places` has a row of x and y for each cell that can carry animals."""

    def __init__(self, places, capacity, move_range):
        self.places, self.capacity = places, capacity
        pairs = cKDTree(places).query_pairs(np.log(20) * move_range / 2, output_type="ndarray")
        self.first, self.second = np.ascontiguousarray(pairs.T)
        distance = np.linalg.norm(places[self.first] - places[self.second], axis=1)
        weights = np.exp(-2 * distance / move_range)
        half = csr_array((weights, (self.first, self.second)), (len(places),) * 2)
        pull = np.sqrt(capacity)
        for _ in range(40):
            pull = np.sqrt(pull * capacity / (half @ pull + half.T @ pull + pull))
        self.flow = pull[self.first] * weights * pull[self.second]
        self.staying = pull**2

    @classmethod
    def of(cls, scenario, species=0):
        def setting(name):
            return np.broadcast_to(scenario.settings[name], len(scenario.species))[species]

        land = scenario.landscape
        per_km2 = {name: setting(f"{name}_density") for name in ("primary", "marginal", "other")}
        by_code = [per_km2.get(scenario.classes.get(code), 0) for code in land.codes]
        density = np.array([*by_code, 0])[land.cover] * ~np.isnan(land.heights)
        x, y = np.meshgrid(land.grid.x, land.grid.y)
        places, cell = np.column_stack([x[density > 0], y[density > 0]]), land.grid.cell
        return cls(places, density[density > 0] * cell**2 / 1e6, setting("move_range"))

    def surviving_flow(self, road, kill_chances):
        """The symmetric matrix F∘S, for a chance of death on each segment of the road."""
        chances = np.broadcast_to(kill_chances, len(road) - 1)
        # Clear of the cells' centres, so that no move ends on the road.
        road = road + np.array([3e-4, 1e-6])
        alive = self.flow * _survivals(self.places, self.first, self.second, road, 1 - chances)
        own = np.arange(len(self.places))
        rows, columns = np.r_[self.first, self.second, own], np.r_[self.second, self.first, own]
        return csr_array((np.r_[alive, alive, self.staying], (rows, columns)))

    def years(self, surviving_flows, growth, start=1.0):
        """Each year's deaths, and each cell's animals at the end."""
        animals, deaths = start * self.capacity, []
        for surviving in surviving_flows:
            arrived = surviving @ (animals / self.capacity)
            deaths.append(animals.sum() - arrived.sum())
            crowding = arrived / self.capacity if growth > 0 else 0
            animals = arrived * (1 + growth * (1 - crowding))
        return np.array(deaths), animals


def kill_chance(flow, exposure=0.75, crossing_speed=2.78):
    return exposure * (1 - np.exp(-flow * (2.02 + 0.7) / (3600 * crossing_speed)))
