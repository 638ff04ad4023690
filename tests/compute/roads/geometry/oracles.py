"""Earthworks, mass haul and profiles by general means, to hold the product's own against."""

import numpy as np
from scipy.interpolate import RegularGridInterpolator
from scipy.optimize import LinearConstraint, linprog, minimize
from scipy.spatial import cKDTree

from ecoleeway.models.roads.road import Road


def haul_by_linprog(cut, fill, step, settings):
    """The least cost of haul, borrow and waste. A variable is the m³ of cut between two places."""
    count = len(cut)
    places = np.arange(count) * step / 1000
    carrying = settings["haul_cost"] * np.abs(places[:, None] - places).ravel()
    prices = np.r_[carrying, [settings["waste_cost"]] * count, [settings["fill_cost"]] * count]
    same, each, none = np.eye(count), np.ones((1, count)), np.zeros((count, count))
    leaving = np.hstack([np.kron(same, each), same, none])
    arriving = np.hstack([np.kron(each, same) * (1 - settings["shrinkage"]), none, same])
    unusable = settings["unusable_share"] * cut
    found = linprog(prices, A_eq=np.vstack([leaving, arriving]), b_eq=np.r_[cut - unusable, fill])
    return found.fun + settings["waste_cost"] * unusable.sum()


def by_differencing(built, landscape, settings, cell=1.0):
    """Rows of each station's cut, fill and area disturbed, from the built surface on a grid."""
    grid, reach = landscape.grid, 1.5 * built.toes.max() + built.step
    low, high = built.vertices.min(axis=0) - reach, built.vertices.max(axis=0) + reach
    side, tree = 10 * cell, cKDTree(built.vertices)
    tiles = np.mgrid[low[0] : high[0] : side, low[1] : high[1] : side].reshape(2, -1).T
    tiles = tiles[tree.query(tiles + side / 2)[0] < reach + side]
    within = (np.mgrid[:10, :10].reshape(2, -1).T + 0.5) * cell
    points = (tiles[:, None] + within).reshape(-1, 2)
    station = tree.query(points)[1]
    heading = np.gradient(built.vertices, axis=0) @ (1, 1j)
    offset = (points - built.vertices[station]) @ (1, 1j) / (heading / np.abs(heading))[station]
    chainage = station * built.step + offset.real
    axes = grid.y[::-1], grid.x
    heights = RegularGridInterpolator(axes, landscape.heights[::-1], bounds_error=False)
    depth = heights(points[:, ::-1]) - np.interp(chainage, built.chainage, built.heights)
    depth[(chainage < 0) | (chainage > built.length) | np.isnan(depth)] = 0
    beyond = np.maximum(np.abs(offset.imag) - settings["road_width"] / 2, 0)
    cut = np.maximum(depth - beyond * np.tan(np.radians(settings["cut_angle"])), 0)
    fill = np.maximum(-depth - beyond * np.tan(np.radians(settings["fill_angle"])), 0)
    parts = cut, fill, cut + fill > 0
    return cell**2 * np.array([np.bincount(station, x, len(built.vertices)) for x in parts])


def errors_of_quantities(built, landscape, settings, cell=1.0):
    """In cut, fill and footprint, over the earthworks whose slopes need no steepening."""
    flattest = np.tan(np.radians(min(settings["cut_angle"], settings["fill_angle"])))
    counted = (built.works == 0) & (np.abs(built.tilt) <= 0.75 * flattest)
    lengths = np.r_[0.5, np.ones(len(counted) - 2), 0.5] * built.step
    own = np.array([built.cut_area, built.fill_area, built.toes.sum(axis=1)]) * lengths
    return own @ counted / (by_differencing(built, landscape, settings, cell) @ counted) - 1


def beyond_the_roadbed(built, settings):
    """What the profile has a say in."""
    prices = (settings[f"{item}_cost"] for item in ("pavement", "land", "stabilisation"))
    roadbed = sum(prices) * settings["road_width"] * built.length
    return sum(built.costs.values()) - built.costs["contingency"] - roadbed


def best_by_slsqp(site, built, start=None):
    """For a straight road: the least `beyond_the_roadbed` with grades that meet at its places."""
    chainage, heights = built.profile
    settings, points = site.scenario.settings, built.position(chainage)[:, :2]
    scale = beyond_the_roadbed(built, settings)

    def cost(inner):
        road = Road(points, np.r_[heights[0], inner, heights[-1]])
        return beyond_the_roadbed(site.builder.build(road), settings) / scale

    ends, most = np.zeros(len(heights) - 1), settings["max_grade"] / 100 * np.diff(chainage)
    ends[[0, -1]] = heights[0], -heights[-1]
    rises = np.diff(np.eye(len(heights)), axis=0)[:, 1:-1]
    limits = LinearConstraint(rises, ends - most, ends + most)
    start = np.interp(chainage, chainage[[0, -1]], heights[[0, -1]]) if start is None else start
    options = {"eps": 1e-3, "ftol": 1e-6, "maxiter": 60}
    found = minimize(cost, start[1:-1], constraints=limits, method="SLSQP", options=options)
    return found.fun * scale
