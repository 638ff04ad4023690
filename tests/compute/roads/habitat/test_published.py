"""Patches, and the published model of moves between them."""

import numpy as np
import pytest

from ecoleeway import InputError, road_value
from ecoleeway.compute.roads.site import Site
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Mitigation, Road
from tests.compute.roads import naive
from tests.compute.roads.builders import BARRIER, CLEAR, MARGINAL, PRIMARY, assess, made_up

PUBLISHED = {"movement": "published"}
WINDING = [(0, 701.3), (1203, 307), (1901, 3111), (3307, 1499), (3613, 4201), (5000, 4417.7)]


@pytest.fixture(scope="module")
def koala():
    return assess(load_scenario("koala", PUBLISHED))


def test_koala_is_the_papers_setting(koala):
    assert 80 <= len(koala.encounter.patches) <= 130
    assert 700 <= len(koala.encounter.pairs.first) <= 900
    assert koala.animals == pytest.approx(2000, rel=0.05)
    assert 0.004 <= koala.animals_at_risk <= 0.009


def test_two_patches_across_a_road_by_hand():
    scenario = made_up(
        cover=PRIMARY, size=(750, 750), cell=5, road=[(375, 0), (375, 750)], **PUBLISHED
    )
    assessment = assess(scenario)
    (herd,), (distance,) = assessment.herds, assessment.encounter.pairs.distance
    assert distance == pytest.approx(375, abs=5)
    np.testing.assert_allclose(herd.capacity, 172.8 * 0.750 * (0.375 - 0.0075))
    assert herd.start.sum() == pytest.approx(172.8 * 0.75**2), "animals on the roadbed move aside"
    moving = 1 / (1 + np.exp(distance * 2 / 794))
    assert assessment.animals_at_risk == pytest.approx(moving * (1 - 0.897), rel=1e-3)
    assert assessment.encounter.transitions == assessment.encounter.links[0].crossings.sum() == 2


@pytest.mark.parametrize("points", [WINDING, [(0, 3), (5000, 4999)], [(0, 2500), (5000, 2500)]])
def test_a_patch_is_one_class_in_one_block_on_one_side(points):
    shapely = pytest.importorskip("shapely")
    site = Site(load_scenario("koala", PUBLISHED | {"smallest_patch": 0, "road_width": 1}))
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
    blocks = site.movement.patchwork.blocks
    rows, columns = (
        np.digitize(np.arange(201), e) for e in (blocks.row_edges, blocks.column_edges)
    )
    kinds = ((rows[:, None] * 100 + columns) * 2 + sides) * 10 + site.habitat.classes
    lived_in = labels >= 0
    assert (site.habitat.classes[lived_in] < 3).all()
    assert lived_in.sum() >= (site.habitat.classes < 3).sum() - 5
    pairs = set(zip(labels[lived_in], kinds[lived_in], strict=True))
    assert len(pairs) == len(assessment.encounter.patches) == len(set(kinds[lived_in]))
    for patch, centre in enumerate(assessment.encounter.patches.centres):
        assert labels[grid.cell_of(centre)] == patch


def test_a_centre_stays_on_its_own_side_of_a_hairpin():
    hairpin = [(0, 300), (600, 300), (600, 450), (0, 450)]
    assessment = assess(made_up(cover=PRIMARY, size=(750, 750), road=hairpin, **PUBLISHED))
    assert len(assessment.encounter.patches) == 2
    assert assessment.encounter.crossings.counts[0] % 2 == 1


def test_merging_tiny_patches_keeps_their_capacity():
    def speckled(x, y):
        return np.where((x < 100) & (y < 100), MARGINAL, PRIMARY)

    apart, merged = (
        assess(
            made_up(
                cover=speckled, road=[(0, 1900), (3000, 1900)], smallest_patch=share, **PUBLISHED
            )
        )
        for share in (0, 0.1)
    )
    assert len(merged.encounter.patches) == len(apart.encounter.patches) - 1
    assert merged.herds[0].capacity.sum() == pytest.approx(apart.herds[0].capacity.sum())


def test_clear_barrier_and_unknown_land_hold_no_animals():
    scenario = made_up(
        lambda x, y: np.where(y > 1500, np.nan, 0),
        lambda x, y: np.select([x < 500, x < 1000, x < 2000], [BARRIER, -1, CLEAR], PRIMARY),
        road=[(1200, 0), (1200, 1000)],
        **PUBLISHED,
    )
    assert assess(scenario).animals == pytest.approx(172.8 * 1.0 * 1.5)


def test_moves_are_those_of_the_dense_formula(koala):
    (herd,), patches = koala.herds, koala.encounter.patches
    found = np.zeros((len(patches),) * 2)
    found[herd.source, herd.destination] = herd.share
    expected = naive.movement(patches.centres, patches.areas, [0, -0.262, -0.396], 2 / 794)
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_a_species_keeps_out_of_habitat_that_cannot_carry_it():
    assessment = assess(
        load_scenario("koala", PUBLISHED | {"primary_density": [172.8, 0], "smallest_patch": 0})
    )
    herd = assessment.herds[1]
    assert not assessment.encounter.patches.areas[herd.destination, 0].any()
    np.testing.assert_allclose(np.bincount(herd.source, herd.share)[herd.source], 1)


def test_too_many_patches_are_refused_with_a_remedy():
    with pytest.raises(InputError, match="raise block_size"):
        assess(load_scenario("koala", PUBLISHED | {"block_size": 30}))


def test_a_few_metres_of_fence_on_a_crossing_point_do_not_stop_the_whole_move(koala):
    step = koala.built.step
    fences = [
        (segment * step, (segment + 1) * step) for segment in koala.encounter.crossings.segment[:1]
    ]
    assert koala.mitigated(Mitigation.at(fences)).deaths > 0.99 * koala.deaths


@pytest.mark.parametrize(
    ("example", "settings", "net_value", "deaths"),
    [
        ("koala", {}, 73_832_775.893, 179.7876),
        ("mine", {}, 173_964_131.39, 150.9276),
        (
            "koala",
            {"design_speed": 60, "paths": 2000, "floor": [0.9, 0.95], "move_range": [794, 1200],
             "mitigation_budget": 1e6},
            34_319_716.78,
            114.299,
        ),
    ],
)  # fmt: skip
def test_published_movement_gives_the_figures_of_release_0_1(example, settings, net_value, deaths):
    if example == "mine":
        pytest.importorskip("rasterio")
    value = road_value(example, settings=PUBLISHED | settings, device="cpu")
    assert (value.net_value, value.expected_deaths) == pytest.approx((net_value, deaths), rel=1e-4)
    assert value.numerical_error is None
