"""Earthworks, mass haul and profiles by general means, to hold the product's own against."""

import numpy as np
from scipy.interpolate import RegularGridInterpolator
from scipy.ndimage import maximum_filter1d
from scipy.optimize import LinearConstraint, linprog, minimize
from scipy.spatial import cKDTree

from ecoleeway.compute.roads import setting_out
from ecoleeway.compute.roads.geometry.alignment import standards_from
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


def _line(built, standards, gap):
    """Places, headings and heights every `gap` or less, from the elements that are exported."""
    chainage = np.linspace(0, built.length, int(built.length / gap) + 2)
    elements = setting_out.elements_at(setting_out.plan_elements(built.plan), chainage)
    places = np.array([one.at(x - one.station) for one, x in zip(elements, chainage, strict=True)])
    heights = np.interp(chainage, *built.profile)
    for point in setting_out.profile_points(built, standards):
        if point.length:
            inside = np.maximum(point.length / 2 - np.abs(chainage - point.station), 0)
            heights += (point.grade_out - point.grade_in) * inside**2 / (2 * point.length)
    heading = np.gradient(places)
    return chainage, places, heading / np.abs(heading), heights


def _slopes(ground_at, edges, outward, heights, settings):
    """The run and the gradient of each slope. It ends where it first meets the ground, and is
    steepened if that would be over four times as far as on level ground."""
    gap = ground_at(edges) - heights
    way = np.where(gap > 0, 1, -1)[:, None]
    slope = np.tan(np.radians(np.where(way > 0, settings["cut_angle"], settings["fill_angle"])))
    runs = np.maximum(np.abs(gap), 1e-9)[:, None] / slope * np.linspace(0.01, 4, 400)
    needed = way * (ground_at(edges[:, None] + outward[:, None] * runs) - heights[:, None]) / runs
    slope = np.maximum(slope, needed.min(axis=1, keepdims=True))
    return runs[np.arange(len(runs)), (needed <= slope).argmax(axis=1)], (way * slope)[:, 0]


def by_differencing(built, landscape, settings, cell=1.0):
    """Cut, fill and the area disturbed, from the built surface and the terrain on a square grid.

    Each cell belongs to the nearest place on the centre line. The grid is askew, so that no road's
    edge runs along it.
    """
    grid, half = landscape.grid, settings["road_width"] / 2
    axes = grid.y[::-1], grid.x
    terrain = RegularGridInterpolator(axes, landscape.filled_heights[::-1].astype(float))

    def ground_at(places):
        y, x = np.clip(places.imag, *axes[0][[0, -1]]), np.clip(places.real, *axes[1][[0, -1]])
        return terrain((y, x))

    chainage, line, heading, heights = _line(built, standards_from(settings), cell)
    outwards = 1j * heading, -1j * heading
    sides = [_slopes(ground_at, line + half * out, out, heights, settings) for out in outwards]
    runs, gradients = np.transpose(sides, (1, 0, 2))
    on_earth = built.works[np.rint(chainage / built.step).astype(int)] == 0
    reach, side = half + runs[:, on_earth].max(initial=0), 10 * cell
    askew, tree = np.exp(0.4321j), cKDTree(np.column_stack([line.real, line.imag]))

    def nearest(places):
        return tree.query(np.column_stack([places.real, places.imag]))

    spans = (np.arange(x.min() - reach, x.max() + reach, side) for x in _parts(line / askew))
    tiles = np.add.outer(next(spans), 1j * next(spans)).ravel()
    distance, at = nearest((tiles + side / 2 * (1 + 1j)) * askew)
    nearby = maximum_filter1d(runs.max(axis=0) * on_earth, 41)
    tiles, within = tiles[distance < half + nearby[at] + side], (np.arange(10) + 0.5) * cell
    points = np.add.outer(tiles, np.add.outer(within, 1j * within)).ravel() * askew
    at = nearest(points)[1]
    ahead, aside = _parts((points - line[at]) / heading[at])
    along, hand, beyond = chainage[at] + ahead, (aside < 0).astype(int), np.abs(aside) - half
    stations = np.rint(along / built.step).astype(int).clip(0, len(built.works) - 1)
    taken = (along > 0) & (along < built.length) & (built.works[stations] == 0)
    taken &= beyond < runs[hand, at]
    surface = np.interp(along, chainage, heights) + np.maximum(beyond, 0) * gradients[hand, at]
    depth = ground_at(points) - surface
    depth = depth[taken & ((beyond < 0) | (depth * gradients[hand, at] > 0))]
    return cell**2 * np.array([depth.clip(0).sum(), -depth.clip(None, 0).sum(), len(depth)])


def _parts(places):
    return places.real, places.imag


def errors_of_quantities(built, landscape, settings, cell=1.0):
    """In cut, fill and footprint."""
    own = built.cut_volume, built.fill_volume, built.footprint_area
    return own / by_differencing(built, landscape, settings, cell) - 1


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
