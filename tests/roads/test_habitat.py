"""Patches, moves, deaths and mitigation."""

from itertools import product

import numpy as np
import pytest

from ecoleeway import InputError
from ecoleeway.compute.roads.assessment import Site
from ecoleeway.models.roads.mitigation import Measures
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Mitigation, Road
from tests.roads import naive
from tests.roads.builders import BARRIER, CLEAR, MARGINAL, PRIMARY, assess, made_up

WINDING = [(0, 701.3), (1203, 307), (1901, 3111), (3307, 1499), (3613, 4201), (5000, 4417.7)]


@pytest.fixture(scope="module")
def koala():
    return assess(load_scenario("koala"))


def test_koala_is_the_papers_setting(koala):
    assert 80 <= len(koala.patches) <= 130
    assert 700 <= len(koala.pairs.first) <= 900
    assert koala.animals == pytest.approx(2000, rel=0.05)
    assert 0.004 <= koala.animals_at_risk <= 0.009


def test_two_patches_across_a_road_by_hand():
    scenario = made_up(cover=PRIMARY, size=(750, 750), cell=5, road=[(375, 0), (375, 750)])
    assessment = assess(scenario)
    (herd,), (distance,) = assessment.herds, assessment.pairs.distance
    assert distance == pytest.approx(375, abs=5)
    np.testing.assert_allclose(herd.capacity, 172.8 * 0.750 * (0.375 - 0.0075))
    assert herd.start.sum() == pytest.approx(172.8 * 0.75**2), "animals on the roadbed move aside"
    moving = 1 / (1 + np.exp(distance * 2 / 794))
    assert assessment.animals_at_risk == pytest.approx(moving * (1 - 0.897), rel=1e-3)
    assert (assessment.transitions, assessment.crossing_count) == (2, 2)


@pytest.mark.parametrize("points", [WINDING, [(0, 3), (5000, 4999)], [(0, 2500), (5000, 2500)]])
def test_a_patch_is_one_class_in_one_block_on_one_side(points):
    shapely = pytest.importorskip("shapely")
    site = Site(load_scenario("koala", {"smallest_patch": 0, "road_width": 1}))
    assessment, grid = site.assess(Road.through(points)), site.scenario.landscape.grid
    labels, line = assessment.patch_raster(), assessment.built.vertices
    # The last road runs through cell centres. Nudge it as its crossings are nudged.
    beyond = [
        line[-1] + 1e4 * (line[-1] - line[-2]),
        (-9e5, 9e5),
        line[0] + 1e4 * (line[0] - line[1]),
    ]
    left = shapely.Polygon(np.vstack([line, beyond]) + np.array([1e-4, 1e-7]))
    sides = shapely.contains_xy(left, *np.meshgrid(grid.x, grid.y))
    blocks = site.patchwork.blocks
    rows, columns = (
        np.digitize(np.arange(201), e) for e in (blocks.row_edges, blocks.column_edges)
    )
    kinds = ((rows[:, None] * 100 + columns) * 2 + sides) * 10 + site.habitat
    lived_in = labels >= 0
    assert (site.habitat[lived_in] < 3).all()
    assert lived_in.sum() >= (site.habitat < 3).sum() - 5
    pairs = set(zip(labels[lived_in], kinds[lived_in], strict=True))
    assert len(pairs) == len(assessment.patches) == len(set(kinds[lived_in]))
    for patch, centre in enumerate(assessment.patches.centres):
        assert labels[grid.cell_of(centre)] == patch


def test_a_centre_stays_on_its_own_side_of_a_hairpin():
    hairpin = [(0, 300), (600, 300), (600, 450), (0, 450)]
    assessment = assess(made_up(cover=PRIMARY, size=(750, 750), road=hairpin))
    assert len(assessment.patches) == 2
    assert assessment.crossings.counts[0] % 2 == 1


def test_merging_tiny_patches_keeps_their_capacity():
    def speckled(x, y):
        return np.where((x < 100) & (y < 100), MARGINAL, PRIMARY)

    apart, merged = (
        assess(made_up(cover=speckled, road=[(0, 1900), (3000, 1900)], smallest_patch=share))
        for share in (0, 0.1)
    )
    assert len(merged.patches) == len(apart.patches) - 1
    assert merged.herds[0].capacity.sum() == pytest.approx(apart.herds[0].capacity.sum())


def test_clear_barrier_and_unknown_land_hold_no_animals():
    scenario = made_up(
        lambda x, y: np.where(y > 1500, np.nan, 0),
        lambda x, y: np.select([x < 500, x < 1000, x < 2000], [BARRIER, -1, CLEAR], PRIMARY),
        road=[(1200, 0), (1200, 1000)],
    )
    assert assess(scenario).animals == pytest.approx(172.8 * 1.0 * 1.5)


def test_moves_are_those_of_the_dense_formula(koala):
    (herd,), patches = koala.herds, koala.patches
    found = np.zeros((len(patches),) * 2)
    found[herd.source, herd.destination] = herd.share
    expected = naive.movement(patches.centres, patches.areas, [0, -0.262, -0.396], 2 / 794)
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_a_species_keeps_out_of_habitat_that_cannot_carry_it():
    assessment = assess(
        load_scenario("koala", {"primary_density": [172.8, 0], "smallest_patch": 0})
    )
    herd = assessment.herds[1]
    assert not assessment.patches.areas[herd.destination, 0].any()
    np.testing.assert_allclose(np.bincount(herd.source, herd.share)[herd.source], 1)


def test_too_many_patches_are_refused_with_a_remedy():
    with pytest.raises(InputError, match="raise block_size"):
        Site(load_scenario("koala", {"block_size": 30}))


def test_a_fence_along_the_whole_road_scales_every_crossing(koala):
    fenced = koala.mitigated(Mitigation.at([(0, 1e5)]))
    np.testing.assert_allclose(fenced.herds[0].exposure, 0.45 * koala.herds[0].exposure)
    assert fenced.construction_cost - koala.construction_cost == pytest.approx(
        200 * koala.built.length
    )


def test_a_few_metres_of_fence_on_a_crossing_point_do_not_stop_the_whole_move(koala):
    step = koala.built.step
    fences = [(segment * step, (segment + 1) * step) for segment in koala.crossings.segment[:1]]
    assert koala.mitigated(Mitigation.at(fences)).deaths > 0.99 * koala.deaths


def test_suggestions_keep_the_budget_and_beat_even_spacing(koala):
    last = koala.deaths
    for budget in (1e5, 4e5, 1e6, 3e6):
        mitigated = koala.mitigated(koala.suggest_mitigation(budget))
        assert mitigated.costs["mitigation"] <= budget
        assert mitigated.hot_spots.sum() == pytest.approx(mitigated.deaths)
        starts = np.linspace(0, koala.built.length, 10, endpoint=False)
        even = Mitigation.at(np.column_stack([starts, starts + budget / 200 / 10]))
        assert mitigated.deaths < min(last, koala.mitigated(even).deaths)
        last = mitigated.deaths
    assert mitigated.mitigation.crossings
    budgeted = assess(load_scenario("koala", {"mitigation_budget": 3e6}))
    assert budgeted.mitigation == mitigated.mitigation


@pytest.mark.parametrize("budget", [30_000, 65_000, 95_000])
def test_suggestion_is_near_the_best_of_all_plans(budget):
    measures = Measures(200, 0.55, 50_000, 0.8, 70)
    deaths = np.convolve(np.random.default_rng(3).random(34) ** 6, np.ones(5), "valid")
    plans = (
        Mitigation.at([(100 * i, 100 * i + 100) for i in np.flatnonzero(pieces)], crossing)
        for pieces in product([0, 1], repeat=6)
        for crossing in [[], *([place] for place in range(10, 600, 20))]
    )

    def saved(plan):
        return deaths @ (1 - measures.danger_left(plan, 20, 30))

    best = max(saved(plan) for plan in plans if measures.cost(plan) <= budget)
    assert saved(measures.suggest(deaths, 20, budget)) >= 0.97 * best


def test_overlapping_fences_are_paid_for_once():
    assert Mitigation.at([(300, 100), (200, 400), (600, 700)]).fences == ((100, 400), (600, 700))
