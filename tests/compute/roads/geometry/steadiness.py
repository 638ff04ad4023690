"""A road built again under each numerical choice that should not move its cost."""

from dataclasses import replace
from unittest.mock import patch

from ecoleeway.compute.roads.geometry import alignment, design
from ecoleeway.compute.roads.geometry.construction import Builder
from ecoleeway.models.roads.road import Road
from ecoleeway.models.roads.settings import CONSTRUCTION


def build(scenario, strictly=False):
    """With no habitat, which takes longer to make ready than a road to build."""
    standards = {quantity.name: scenario.settings[quantity.name] for quantity in CONSTRUCTION}
    land = scenario.landscape
    builder = Builder(land, 0 * land.cover, scenario.no_go, scenario.features, **standards)
    return builder.build(scenario.road, strictly)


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
    # The compiled function has the spacing built in.
    with patch.multiple(
        alignment, SEGMENT=alignment.SEGMENT / 2, lay_plan=alignment.lay_plan.py_func
    ):
        found["stations 2× closer"] = build(scenario)
    return found
