"""Balanced movement against naive calculations, and the choices that must not move its answers."""

from dataclasses import replace

import numpy as np
import pytest

from ecoleeway import InputError, road_value
from ecoleeway.compute.roads.site import Site
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Road, area_within
from tests.compute.roads.builders import (
    CALM,
    CLEAR,
    PRIMARY,
    assess,
    made_up,
    needs_data,
    problem_of,
    solve,
)
from tests.compute.roads.habitat import accuracy
from tests.compute.roads.habitat.naive_cells import Cells, kill_chance


@pytest.mark.parametrize("cells_a_move", [4, 12, pytest.param(80, marks=pytest.mark.slow)])
@pytest.mark.parametrize("road", accuracy.ROADS)
def test_deaths_are_those_between_every_pair_of_cells(backend, road, cells_a_move):
    scenario = accuracy.case(accuracy.cut_small(load_scenario("koala")), road, cells_a_move)
    assert np.abs(accuracy.errors_against_cells(scenario, backend)).max() < 0.01


@needs_data
@pytest.mark.parametrize("landscape", ["Lolo", "Sagehen"])
@pytest.mark.parametrize(
    ("road", "cells_a_move"), [("winding", 4), ("ends inside", 12), ("fenced", 80)]
)
def test_so_are_those_on_real_land(landscape, road, cells_a_move):
    small = accuracy.cut_small(accuracy.whole_landscape(landscape))
    assert (
        np.abs(accuracy.errors_against_cells(accuracy.case(small, road, cells_a_move))).max() < 0.02
    )


def test_the_reference_road_across_koala_country():
    settings = CALM | {"floor": 0, "exposure": 1, "road_width": 1}
    scenario = load_scenario("koala", settings, road=[(-12.5, 297.5), (5012.5, 4717.5)])
    assessment = assess(scenario)
    full = solve(problem_of(scenario), paths=64, queries=4).outcomes["fixed 400"]
    found = assessment.deaths, full.deaths, full.species[0].final_population
    assert found == pytest.approx((15.83, 385.4, 1696.7), rel=0.01)


@pytest.mark.parametrize("move_range", [100, 30_000])
def test_moves_far_shorter_or_longer_than_the_map(move_range):
    """On even land, the flow across a metre of line is 2/π of the density times the mean move."""
    road = [(5000, 0), (5000, 10_000)]
    scenario = made_up(
        cover=PRIMARY, size=(10_000, 10_000), road=road, move_range=move_range, **CALM
    )
    distance = np.linspace(0, np.log(20) * move_range / 2, 10_001)
    mean_move = np.average(distance, weights=distance * np.exp(-2 * distance / move_range))
    crossing = 2 / np.pi * 172.8e-6 * mean_move * 10_000
    if move_range > 10_000:
        coarse = made_up(cover=PRIMARY, size=(10_000, 10_000), cell=250, move_range=move_range)
        cells = Cells.of(coarse)
        crossing = cells.capacity.sum() - cells.surviving_flow(np.array(road, float), 1).sum()
    assessment = assess(scenario)
    error = assessment.herds[0].error
    assert error < 0.03
    assert assessment.deaths == pytest.approx(crossing * kill_chance(400), rel=0.01 + error)


@pytest.mark.parametrize("example", ["koala", "mine"])
def test_nothing_moves_the_answer_beyond_its_stated_error(example):
    if example == "mine":
        pytest.importorskip("rasterio")
    scenario = load_scenario(example, {"paths": 6000, "years": 20})
    usual, variations = accuracy.valued(scenario), accuracy.variations(scenario)
    assert usual.numerical_error < 0.02
    for label, variation in variations.items():
        value = accuracy.valued(variation)
        sampling = 2 * usual.operating_value_se * label.startswith("paths")
        assert abs(value.net_value - usual.net_value) < 0.01 * usual.operating_value + sampling, (
            label
        )
        assert value.first_year_deaths == pytest.approx(usual.first_year_deaths, rel=0.005), label


@pytest.mark.parametrize("growth", [0.014, 0.5, -0.04])
def test_with_the_road_closed_animals_stay_put_or_decline_at_their_rate(backend, growth):
    problem = problem_of(load_scenario("koala", CALM | {"growth": growth}))
    totals = solve(problem, backend, paths=64, queries=4).outcomes["fixed 0"].populations[0, :, 0]
    expected = problem.herds[0].animals * (1 + min(growth, 0)) ** np.arange(31)
    np.testing.assert_allclose(totals, expected, rtol=1e-5)


def test_patch_noise_does_not_depend_on_the_bands():
    def spread(detail):
        settings = CALM | {
            "patch_noise": 1,
            "growth": 0.2,
            "start_share": 0.5,
            "habitat_detail": detail,
        }
        scenario = made_up(cover=PRIMARY, road=[(1500, 0), (1500, 2000)], years=1, **settings)
        return solve(problem_of(scenario), paths=2048).outcomes["fixed 0"].populations[0, 1].std()

    growth = 172.8 * 6 * 0.5 * 0.2 * 0.5
    assert [spread(1), spread(4)] == pytest.approx([growth * 794 / np.sqrt(6e6)] * 2, rel=0.05)


@pytest.mark.parametrize("herd", list(accuracy.SMALL_HERDS))
def test_a_small_herd_dies_out_as_often_as_one_followed_animal_by_animal(backend, herd):
    ours, naive = accuracy.chances_of_dying_out(*accuracy.SMALL_HERDS[herd], 12_000, backend)
    assert naive > 0.02
    assert ours == pytest.approx(naive, abs=0.02)


def test_a_study_area_keeps_the_floor_from_depending_on_the_map():
    def value(margin, **areas):
        road = np.array([(0, 500), (2000, 1500)]) + margin
        scenario = made_up(
            cover=PRIMARY, size=(2000 + 2 * margin,) * 2, cell=50, road=road, paths=600
        )
        square = area_within(np.array([(0, 0), (2000, 0), (2000, 2000), (0, 2000)]) + margin)
        return accuracy.valued(replace(scenario, **dict.fromkeys(areas, (square,))))

    small, large = (value(margin, study_area=True) for margin in (3000, 9000))
    assert small.species["koala"].animals == pytest.approx(172.8 * (4 - 2.236 * 0.015), rel=1e-3)
    assert small.species["koala"].floor_binds > 0.2
    for key in ("animals_at_risk", "net_value", "expected_deaths"):
        assert getattr(large, key) == pytest.approx(getattr(small, key), rel=0.01)
    unstudied = value(9000)
    assert unstudied.animals_at_risk < small.animals_at_risk / 50
    assert unstudied.first_year_deaths == pytest.approx(small.first_year_deaths, rel=0.005)


def test_the_study_areas_animals_are_those_on_its_cells():
    scenario = accuracy.case(accuracy.cut_small(load_scenario("koala")), "winding", 12)
    area = area_within([(0, 0), (1500, 0), (1500, 2000), (0, 2000)])
    scenario = replace(scenario, study_area=(area,)).with_settings({"road_width": 1})
    cells = Cells.of(scenario)
    surviving = cells.surviving_flow(assess(scenario).built.vertices, kill_chance(400))
    inside = (cells.places < (1500, 2000)).all(axis=1)
    lost = (cells.capacity - cells.years([surviving] * 30, 0.014)[1])[inside].sum()
    totals = solve(problem_of(scenario), paths=64, queries=4).outcomes["fixed 400"].populations
    assert totals[0, 0, 0] - totals[0, -1, 0] == pytest.approx(lost, rel=0.02)


@pytest.mark.parametrize(
    "corners",
    [
        [(1150, 3550), (4100, 3900), (3900, 950)],
        [(3000, 3000), (3400, 3000), (3200, 3500)],
        [(1000, 1000), (4000, 1000), (4000, 3500), (1000, 3500)],
    ],
)
@pytest.mark.slow
def test_a_study_area_that_draws_on_the_land_around_it_holds_still(corners):
    scenario = replace(load_scenario("koala", {"paths": 300}), study_area=(area_within(corners),))
    usual, finer = (accuracy.valued(scenario.with_settings({"habitat_detail": n})) for n in (1, 4))
    assert usual.species["koala"].floor_binds > 0.2 and usual.numerical_error < 0.03
    assert finer.operating_value == pytest.approx(usual.operating_value, rel=0.01)


def test_a_study_area_without_habitat_is_refused():
    scenario = made_up(cover=lambda x, y: np.where(x > 1000, PRIMARY, CLEAR))
    with pytest.raises(InputError, match="holds no habitat"):
        Site(replace(scenario, study_area=(area_within([(0, 0), (900, 0), (0, 900)]),)))


def test_the_risk_map_gives_the_deaths_of_a_road_that_takes_every_heading():
    site = Site(load_scenario("koala", {"design_speed": 30}))
    angles = np.linspace(0, 2 * np.pi, 41)[:-1]
    ring = site.assess(
        Road.through(2500 + 1500 * np.column_stack([np.cos(angles), np.sin(angles)]))
    )
    risk = site.movement.risk_map
    along = [risk.deaths[0][risk.grid.cell_of(point)] for point in ring.built.vertices]
    assert np.mean(along) * ring.built.length / 1000 == pytest.approx(ring.deaths, rel=0.05)


def test_deaths_follow_the_operating_hours_unless_exposure_is_set():
    def deaths(**settings):
        return assess(load_scenario("koala", settings)).deaths

    assert deaths(operating_hours=2190) == pytest.approx(deaths(operating_hours=8760) / 4, rel=1e-3)
    assert deaths(operating_hours=2190, exposure=0.75) == deaths()


def test_a_slower_road_saves_less_and_a_slower_old_one_more():
    def profit(**settings):
        return assess(load_scenario("koala", settings)).unit_profit

    assert profit(design_speed=30) < profit(design_speed=60) < profit() < profit(existing_speed=50)


def test_each_species_has_its_own_results():
    settings = {"paths": 600, "floor": [0.5, 0.96], "crossing_speed": [1, 2.78]}
    document = load_scenario("koala").to_document() | {"species": ["koala", "quoll"]}
    both = road_value(document, settings=settings, device="cpu")
    alone = road_value("koala", settings={"paths": 600, "floor": 0.96}, device="cpu")
    koala, quoll = both.species.values()
    assert koala.floor_binds == 0 < quoll.floor_binds
    assert quoll.expected_deaths == pytest.approx(alone.expected_deaths, rel=0.01)
    assert koala.expected_deaths + quoll.expected_deaths == pytest.approx(both.expected_deaths)
    assert both.to_dict()["species"]["quoll"]["final_population"] == quoll.final_population
