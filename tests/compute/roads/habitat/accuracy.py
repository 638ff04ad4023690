"""Balanced movement beside its naive versions, and beside itself on a changed map.

The tests set bounds on these figures, and ``benchmarks/road_accuracy.py`` prints them.
"""

from dataclasses import replace

import numpy as np

from ecoleeway.compute.roads.valuation import problem_of, value_scenario
from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.models.io.raster_grid import RasterGrid
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Mitigation, Road
from tests.compute.roads.builders import CALM, DATA, assess, solve
from tests.compute.roads.habitat.naive_cells import Cells, kill_chance
from tests.compute.roads.traffic.naive_herd import herds_left

# As shares of the map's width and height.
ROADS = {
    "straight": [(0, 0.06), (1, 0.94)],
    "winding": [(0, 0.15), (0.3, 0.1), (0.35, 0.8), (0.55, 0.85), (0.6, 0.2), (1, 0.7)],
    "ends inside": [(0.3, 0.35), (0.5, 0.6), (0.7, 0.55)],
    "fenced": [(0, 0.3), (0.5, 0.7), (1, 0.4)],
}
CELLS_A_MOVE = 4, 12, 80
_SIDE = 64
_REAL = {
    "Lolo": ("lolo", "elevation.tif", "landcover_fbfm40.tif"),
    "Sagehen": ("sagehen", "dem.img", "us_140evt_utm.img"),
}


def whole_landscape(name, data=DATA):
    if name not in _REAL:
        return load_scenario(name)
    folder, *files = _REAL[name]
    terrain, cover, classes = (data / folder / file for file in (*files, "classes.csv"))
    return load_scenario("koala", terrain=terrain, cover=cover, classes=classes)


def with_rasters(scenario, change, west, north, cell):
    """`change` makes each new raster from the old one."""
    land = scenario.landscape
    heights, cover = (np.ascontiguousarray(change(one)) for one in (land.heights, land.cover))
    grid = RasterGrid(west, north, cell, *cover.shape)
    return replace(scenario, landscape=replace(land, grid=grid, heights=heights, cover=cover))


def cut_small(scenario):
    """The middle of its landscape, from every second cell so as to hold more kinds of habitat."""
    grid = scenario.landscape.grid
    middle = tuple(slice(n // 2 - _SIDE, n // 2 + _SIDE, 2) for n in (grid.rows, grid.columns))
    return with_rasters(
        scenario, lambda raster: raster[middle], 0, 2 * _SIDE * grid.cell, 2 * grid.cell
    )


def case(small, road, cells_a_move):
    cell = small.landscape.grid.cell
    width = _SIDE * cell
    fences = Mitigation.at([(0.1 * width, 0.45 * width), (0.8 * width, width)] * (road == "fenced"))
    settings = CALM | {"floor": 0, "move_range": cells_a_move * cell, "design_speed": 40}
    road = Road.through(np.array(ROADS[road]) * width)
    return replace(small, road=road, mitigation=fences).with_settings(settings)


def errors_against_cells(scenario, backend=None):
    """Of the deaths in the first year and over the life at full traffic, as shares."""
    assessment, cells = assess(scenario), Cells.of(scenario)
    built = assessment.built
    middles = (np.arange(len(built.vertices) - 1) + 0.5) * built.step
    danger = np.ones(len(middles))
    for start, stop in scenario.mitigation.fences:
        danger[(middles > start) & (middles < stop)] = 0.45
    surviving = cells.surviving_flow(built.vertices, kill_chance(400) * danger)
    deaths, _ = cells.years([surviving] * 30, scenario.settings["growth"])
    found = solve(problem_of(assessment), backend, paths=64, queries=4).outcomes["fixed 400"].deaths
    return assessment.deaths / deaths[0] - 1, found / deaths.sum() - 1


def padded(scenario, cells, scrap=False):
    """With empty land on every side. A `scrap` of habitat in its corner shifts every mesh."""
    land, grid = scenario.landscape, scenario.landscape.grid
    code = {name: land.codes.index(c) for c, name in scenario.classes.items() if c in land.codes}

    def pad(raster):
        if raster is land.heights:
            return np.pad(raster, cells, "edge")
        cover = np.pad(raster, cells, constant_values=code["clear"])
        cover[0, 0] = code["other" if scrap else "clear"]
        return cover

    margin = cells * grid.cell
    return with_rasters(scenario, pad, grid.west - margin, grid.north + margin, grid.cell)


def shifted(scenario, east, north):
    grid = scenario.landscape.grid
    moved = with_rasters(scenario, np.copy, grid.west + east, grid.north + north, grid.cell)
    return replace(moved, road=Road.through(scenario.road.points + np.array([east, north])))


def variations(scenario):
    """The same question, asked in ways that must not change its answer."""
    refined = {
        "habitat_detail": 4, "block_size": 125, "smallest_patch": 0, "queries": 1600,
        "neighbours": 2000, "paths": 4 * scenario.settings["paths"], "flow_levels": 5,
    }  # fmt: skip
    return {
        "shifted": shifted(scenario, 31_337.3, -4_242.7),
        "padded with empty land": padded(scenario, 57),
        "every mesh shifted": padded(scenario, 7, scrap=True),
    } | {f"{key} = {value}": scenario.with_settings({key: value}) for key, value in refined.items()}


def valued(scenario, device="cpu"):
    return value_scenario(scenario, Device(device), 0, Progress())


def chances_of_dying_out(settings, flow, runs, backend=None):
    """Ours and the individual-based one, for `deer` on cells of 125 m under a steady flow."""
    deer = load_scenario("deer", CALM | {"floor": 0} | settings)
    grid = deer.landscape.grid
    deer = with_rasters(deer, lambda raster: raster[::5, ::5], grid.west, grid.north, 5 * grid.cell)
    assessment, (species,) = assess(deer), deer.species
    outcome = solve(problem_of(assessment), backend, paths=runs, queries=4).outcomes[
        f"fixed {flow}"
    ]
    chance = 0.75 * (1 - np.exp(-flow * (2.02 + 1.8) / (3600 * deer.settings["crossing_speed"])))
    left = herds_left(
        Cells.of(deer), assessment.built.vertices, chance, species.growth.mean, species.turnover,
        30, runs,
    )  # fmt: skip
    return outcome.species[0].chance_of_dying_out, float((left == 0).mean())


SMALL_HERDS = {
    "the example, at full traffic": ({}, 400),
    "declining, with the road closed": ({"growth": -0.05}, 0),
    "slow to cross": ({"crossing_speed": 0.3, "growth": 0.05}, 400),
    "ten animals": (
        {"primary_density": 0.85, "marginal_density": 0.43, "other_density": 0.21},
        200,
    ),
    "short moves": ({"move_range": 600, "turnover": 1}, 400),
}
