"""A road built again under each numerical choice that should not move its cost."""

from dataclasses import replace
from unittest.mock import patch

from ecoleeway.compute.roads.geometry import design
from ecoleeway.compute.roads.geometry.construction import Builder
from ecoleeway.models.roads.road import Road
from ecoleeway.models.roads.settings import CONSTRUCTION


def builder_for(scenario):
    """With no habitat, which takes longer to make ready than a road to build."""
    standards = {quantity.name: scenario.settings[quantity.name] for quantity in CONSTRUCTION}
    land = scenario.landscape
    return Builder(land, 0 * land.cover, scenario.no_go, scenario.features, **standards)


def build(scenario, strictly=False):
    return builder_for(scenario).build(scenario.road, strictly)


def variations(scenario):
    land, points = scenario.landscape, scenario.road.points
    grid = land.grid._replace(west=land.grid.west + 1234.5, north=land.grid.north - 777.7)
    shifted = Road(points + (1234.5, -777.7))  # noqa: RUF005
    found = {
        "reversed": build(replace(scenario, road=Road(points[::-1].copy()))),
        "map shifted": build(replace(scenario, landscape=replace(land, grid=grid), road=shifted)),
    }
    finer = [one._replace(fineness=1.7 * one.fineness) for one in design.LATTICES]
    with patch.object(design, "LATTICES", finer):
        found["lattices 1.7× finer"] = build(scenario)
    found["stations 2× closer"] = builder_for(scenario).with_closer_stations().build(scenario.road)
    return found
