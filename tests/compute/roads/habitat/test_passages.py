"""Animals pass under bridges and over tunnels unharmed, and lose their habitat to the slopes."""

import math

import numpy as np
import pytest

from ecoleeway import Progress
from ecoleeway.compute.roads.search.genetic import Search
from ecoleeway.compute.roads.site import Site
from ecoleeway.models.roads.road import Mitigation
from tests.compute.roads.builders import CLEAR, PRIMARY, assess, made_up
from tests.compute.roads.habitat.naive_cells import Cells, kill_chance

STRUCTURES = {"bridges": 1, "tunnels": 1, "max_cut": 10, "max_fill": 10}
MOVEMENTS = pytest.mark.parametrize("movement", ["balanced", "published"])


def level_road(height):
    return [(0, 505, height), (1000, 505, height)]


def valley_and_ridge(x, y):
    return 40 * ((x > 610) & (x < 850)) - 40 * ((x > 150) & (x < 350))


def small(heights, height=0, **settings):
    road, settings = level_road(height), {"move_range": 200} | settings
    return made_up(heights, PRIMARY, size=(1000, 1000), cell=20, road=road, **settings)


def test_deaths_are_those_of_the_moves_that_cross_on_the_ground():
    scenario = small(valley_and_ridge, **STRUCTURES)
    found = assess(scenario)
    assert [one.kind for one in found.built.structures] == ["bridge", "tunnel"]
    cells, x = Cells.of(scenario), np.arange(0, 1001, 10.0)
    safe = [any(a < at < b for _, a, b in found.built.structures) for at in x[:-1] + 5]
    line = np.column_stack([x, np.full(len(x), 505)])
    surviving = cells.surviving_flow(line, np.where(safe, 0, kill_chance(400)))
    deaths = cells.capacity.sum() - surviving.sum()
    assert found.deaths == pytest.approx(deaths, rel=0.01)
    assert found.site.estimate(found.built)[2].tolls[0].deaths == pytest.approx(deaths, rel=0.03)


@MOVEMENTS
def test_no_animal_dies_on_a_structure(movement):
    found = assess(small(valley_and_ridge, movement=movement, **STRUCTURES))
    without = assess(small(valley_and_ridge, movement=movement))
    on_the_ground = 1 - (found.built.bridge_length + found.built.tunnel_length) / 1000
    assert found.deaths == pytest.approx(on_the_ground * without.deaths, rel=0.12)
    assert not found.hot_spots[found.built.exposed == 0].any()
    assert found.hot_spots.sum() == pytest.approx(found.deaths)


@MOVEMENTS
@pytest.mark.parametrize("height", [40, -40], ids=["bridge", "tunnel"])
def test_a_road_that_is_all_structure_harms_nothing_and_needs_no_fence(movement, height):
    scenario = small(0.0, height, movement=movement, mitigation_budget=1e6, **STRUCTURES)
    site = Site(scenario)
    found = site.assess(scenario.road, Mitigation.at([(0, 500)]))
    assert (found.deaths, found.costs["mitigation"]) == (0, 0)
    assert not found.herds[0].killed.any()
    assert found.herds[0].capacity @ found.herds[0].counted == pytest.approx(172.8, rel=1e-3)
    assert site.estimate(found.built)[2].tolls[0].deaths == 0


def test_fences_stop_at_abutments_and_portals():
    scenario = small(valley_and_ridge, fence_effect=0.5, **STRUCTURES)
    bare = assess(scenario)
    metres = 1000 - bare.built.bridge_length - bare.built.tunnel_length
    budgeted = assess(scenario.with_settings({"mitigation_budget": 200 * metres + 1}))
    for fenced in (bare.mitigated(Mitigation.at([(0, 1000)])), budgeted):
        assert fenced.costs["mitigation"] == pytest.approx(200 * metres)
        assert fenced.deaths == pytest.approx(bare.deaths / 2)


@MOVEMENTS
def test_habitat_is_lost_to_the_toes(movement):
    width = 15 + 2 * 20 / math.tan(math.radians(30))
    for footprint, lost in ((0, 15), (1, width)):
        found = assess(small(0.0, 20, movement=movement, footprint=footprint))
        assert found.encounter.patches.areas.sum() == pytest.approx(1000 * (1000 - lost))
        if movement == "balanced":
            assert found.animals == pytest.approx(172.8e-3 * (1000 - lost))


@pytest.mark.slow
def test_a_search_finds_that_a_viaduct_over_the_habitat_pays():
    """A strip of habitat lies across the way. Well off the straight line, it runs in a gorge."""

    def best_and_straight(floor):
        scenario = made_up(
            lambda x, y: -80 * ((np.abs(x - 1500) < 200) & (y > 1300)),
            lambda x, y: np.where(np.abs(x - 1500) < 150, PRIMARY, CLEAR),
            road=[(200, 800), (2800, 800)],
            road_class="haul",
            floor=floor,
            **effort,
        )
        search = Search(scenario, "cpu")
        search.run(Progress())
        found = search.finish(Progress())
        return found.roads[0], found.baselines["straight"]

    effort = {"population": 40, "generations": 12, "intersection_points": 4, "finalists": 1}
    effort |= {"paths": 500, "search_paths": 200, "years": 20}
    best, straight = best_and_straight(floor=0.97)
    assert best.assessment.built.bridge_length >= 300
    assert best.expected_deaths < 0.02 * straight.first_year_deaths
    assert best.construction_cost > straight.construction_cost + 5e6
    assert best.net_value > straight.net_value + 5e6
    assert not best_and_straight(floor=0)[0].assessment.built.structures
