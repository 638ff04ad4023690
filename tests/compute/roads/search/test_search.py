import threading
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest

from ecoleeway import Cancelled, InputError, Progress, road_search, road_value
from ecoleeway.compute.roads.search.final_round import mean_distance
from ecoleeway.compute.roads.search.genetic import Search
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Mitigation, Road, area_within
from tests.compute.roads.builders import BARRIER, CALM, CLEAR, PRIMARY, made_up
from tests.compute.roads.habitat import accuracy
from tests.compute.roads.habitat.naive_cells import Cells, kill_chance

CPU = "cpu"
ENDS = [(200, 1000), (2800, 1000)]
QUICK = {
    "paths": 600, "search_paths": 96, "years": 8, "queries": 36, "population": 40,
    "generations": 12, "intersection_points": 6,
}  # fmt: skip


def search(scenario, kind=Search, device=CPU, **options):
    running = kind(scenario, device, **options)
    running.run(Progress())
    return running.finish(Progress())


def small_koala(**settings):
    return load_scenario("koala", QUICK | {"floor": 0.97} | settings)


class WithoutHints(Search):
    """Starts from winding roads alone, so that only breeding can find the answer."""

    def _founders(self, random, report):
        roads = np.linspace(*self.ends, self._points) + np.zeros(
            (self._settings["population"], 1, 1)
        )
        roads[:, 1:-1] += random.normal(0, 250, roads[:, 1:-1].shape)
        return roads


@pytest.mark.parametrize("kind", [Search, WithoutHints])
def test_on_flat_empty_land_it_finds_the_straight_line(kind):
    result = search(made_up(road=ENDS, **QUICK | {"generations": 30}), kind)
    assert result.roads[0].construction_cost == pytest.approx(2600 * 15 * 650 * 1.05, rel=0.005)
    assert result.roads[0].expected_deaths == 0


@pytest.mark.parametrize("kind", [Search, WithoutHints])
def test_it_finds_the_gap_in_the_habitat(kind):
    def belt(x, y):
        return np.where((abs(x - 1500) < 500) & (abs(y - 1500) > 250), PRIMARY, CLEAR)

    settings = QUICK | {"move_range": 300, "floor": 0.9995, "edge_margin": 2, "generations": 20}
    result = search(made_up(cover=belt, size=(3000, 3000), road=ENDS, **settings), kind)
    x, y = result.roads[0].assessment.built.vertices.T
    assert np.abs(y[abs(x - 1500) < 300] - 1500).max() < 250
    assert result.roads[0].first_year_deaths < 0.1 * result.baselines["straight"].first_year_deaths


def test_it_goes_round_barriers_holes_and_no_go_areas():
    scenario = made_up(
        lambda x, y: np.where((abs(x - 700) < 80) & (abs(y - 1000) < 200), np.nan, 0),
        lambda x, y: np.where((abs(x - 1500) < 20) & (abs(y - 1450) > 100), BARRIER, CLEAR),
        road=ENDS, **QUICK,
    )  # fmt: skip
    park = area_within([(2100, 900), (2400, 900), (2400, 1300), (2100, 1300)])
    result = search(replace(scenario, no_go=(park,)))
    assert all(road.feasible for road in result.roads)
    x, y = result.roads[0].assessment.built.vertices.T
    assert abs(np.interp(1500, x, y) - 1450) < 100
    assert not ((abs(x - 2250) < 150) & (abs(y - 1100) < 200)).any()
    assert "straight baseline is not feasible" in result.notes[0]


def test_it_winds_up_a_slope_that_is_too_steep_to_climb_straight():
    best = search(made_up(lambda x, y: 0.06 * x, road=ENDS, **QUICK)).roads[0]
    assert best.feasible
    assert 2600 * 6 / 5 <= best.length_m < 2600 * 1.5


@pytest.fixture(scope="module")
def koala():
    # Long enough that the surrogate's error leaves out its first, untrained guesses.
    return search(small_koala(generations=30))


def test_roads_are_distinct_ranked_and_better_than_the_baselines(koala):
    values = [road.net_value for road in koala.roads]
    assert len(values) >= 3
    assert values == sorted(values, reverse=True)
    assert values[0] > max(road.net_value for road in koala.baselines.values())
    for first, second in combinations(koala.roads, 2):
        lines = first.assessment.built.vertices, second.assessment.built.vertices
        assert mean_distance(*lines) >= 0.04 * np.hypot(4200, 4200)
    assert 0 < koala.surrogate_error < 0.05


def test_along_the_front_more_money_costs_more_animals(koala):
    assert len(koala.front) >= 2
    for kinder, richer in pairwise(koala.front):
        assert kinder.deaths < richer.deaths
        assert kinder.net_value < richer.net_value
    assert koala.front[-1].net_value == pytest.approx(koala.roads[0].net_value)


def test_a_found_road_has_the_same_value_on_its_own(koala):
    alone = road_value(koala.roads[0].scenario.to_document(), device="cpu")
    assert alone.net_value == koala.roads[0].net_value


class ValuesEveryRoad(Search):
    def _estimate(self, roads, surrogate, report):
        unvalued = np.flatnonzero((roads.violation == 0) & ~roads.outcomes.any(axis=1))
        self._fitness.value(roads, unvalued, report)
        return surrogate


@pytest.mark.slow
def test_the_surrogates_winner_is_within_two_percent_of_valuing_every_road():
    def wood(x, y):
        return np.where(np.hypot(x - 1500, y - 900) < 550, PRIMARY, CLEAR)

    settings = QUICK | {"floor": 0.93, "move_range": 500, "land_cost": 50, "generations": 15}
    scenario = made_up(lambda x, y: 15 * np.sin(x / 300 + y / 500), wood, road=ENDS, **settings)
    quick, thorough = search(scenario), search(scenario, ValuesEveryRoad)
    assert quick.valuations < quick.candidates / 5
    assert thorough.roads[0].net_value > 1.1 * thorough.baselines["straight"].net_value
    assert quick.roads[0].net_value == pytest.approx(thorough.roads[0].net_value, rel=0.02)


def test_a_cancelled_search_resumes_to_the_same_roads(tmp_path):
    scenario, checkpoint = small_koala(generations=6), tmp_path / "search.npz"
    whole = Search(scenario, CPU, seed=4)
    whole.run(Progress())
    progress = Progress(lambda fraction, _: fraction >= 0.5 and progress.cancel())
    with pytest.raises(Cancelled):
        Search(scenario, CPU, 4, checkpoint).run(progress)
    resumed = Search(scenario, CPU, 4, checkpoint)
    assert resumed.state.generation == 3
    resumed.run(Progress())
    np.testing.assert_array_equal(resumed.state.roads.genes, whole.state.roads.genes)

    with pytest.raises(InputError, match="other inputs or seed"):
        Search(scenario, CPU, 5, checkpoint)
    with np.load(checkpoint) as stored:
        np.savez(tmp_path / "newer.npz", **{**stored, "format": 2})
    with pytest.raises(InputError, match="Upgrade"):
        Search(scenario, CPU, 4, tmp_path / "newer.npz")
    checkpoint.write_bytes(checkpoint.read_bytes()[:500])
    with pytest.raises(InputError, match="damaged"):
        Search(scenario, CPU, 4, checkpoint)


def test_stopping_keeps_the_best_roads_so_far():
    running, stop, seen = Search(small_koala(), CPU), threading.Event(), []

    def watch(snapshot):
        seen.append(snapshot)
        if snapshot.generation == 2:
            stop.set()

    running.run(Progress(), watch, stop)
    result = running.finish(Progress(), preview=True)
    assert (len(seen), result.generations, result.stopped_early) == (2, 2, True)
    assert result.roads[0].net_value == pytest.approx(seen[-1].best[0].net_value, abs=3e6)


def test_failing_candidates_do_not_end_the_search(monkeypatch):
    running = Search(small_koala(generations=3), CPU)
    estimate, calls = running.site.estimate, iter(range(10**6))

    def unreliable(*arguments):
        if next(calls) % 7 == 3:
            raise ZeroDivisionError("planted")
        return estimate(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(running.site, "estimate", unreliable)
        running.run(Progress())
    result = running.finish(Progress())
    assert result.failures > 10
    assert "ZeroDivisionError: planted" in result.notes[-1]
    assert result.roads[0].feasible


def test_a_budget_is_spent_on_every_road():
    result = search(small_koala(generations=2, mitigation_budget=5e5))
    for road in [*result.roads, *result.baselines.values()]:
        assert 4e5 < road.assessment.costs["mitigation"] <= 5e5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cover": lambda x, y: np.where(abs(x - 1500) < 20, BARRIER, CLEAR)}, "a barrier cuts"),
        ({"cover": lambda x, y: np.where(x > 2700, -1, CLEAR)}, "end lies in land without data"),
        ({"heights": lambda x, y: 0.5 * x, "max_grade": 1, "generations": 3}, "Raise max_grade"),
        (
            {"cover": lambda x, y: np.where((abs(x - 1500) < 20) & (y < 1900), BARRIER, CLEAR),
             "min_radius": 4000, "generations": 3},
            "Lower min_radius|barrier",
        ),
    ],
)  # fmt: skip
def test_with_no_feasible_road_it_says_which_limit_to_relax(options, message):
    with pytest.raises(InputError, match=message):
        search(made_up(road=ENDS, **QUICK | options))


def test_a_radius_limit_above_the_design_speeds_widens_the_curves():
    wall = made_up(
        cover=lambda x, y: np.where((abs(x - 1500) < 20) & (y < 1200), BARRIER, CLEAR),
        road=ENDS, **QUICK | {"min_radius": 600},
    )  # fmt: skip
    assert search(wall).roads[0].assessment.built.tightest_radius >= 600 - 0.01


def test_the_users_own_road_is_a_baseline_with_its_fences():
    own = Road.through([(400, 400), (1500, 3500), (4600, 4600)])
    scenario = replace(small_koala(generations=1), road=own, mitigation=Mitigation.at([(0, 900)]))
    baseline = search(scenario).baselines["own"]
    assert baseline.net_value == road_value(scenario.to_document(), device=CPU).net_value
    assert baseline.to_dict()["fences"] == [[0, 900]]


def test_a_time_limit_covers_the_final_valuations_too():
    """With no time at all, each part does the least that it can."""
    result = road_search("koala", settings=QUICK | {"paths": 10**6}, time_limit=0, device=CPU)
    assert (result.generations, result.roads[0].paths) == (1, QUICK["search_paths"])
    assert any("To keep the time limit" in note for note in result.notes)


@pytest.mark.slow
def test_a_search_finds_no_gap_in_the_mesh_to_thread():
    scenario = accuracy.cut_small(load_scenario("koala", QUICK | CALM | {"move_range": 500}))
    result = search(replace(scenario, road=Road.through([(200, 300), (3000, 2900)])))
    ours, naive = [], []
    for value in (result.baselines["least_cost"], result.roads[0]):
        cells = Cells.of(value.scenario)
        surviving = cells.surviving_flow(value.assessment.built.vertices, kill_chance(400))
        naive.append(cells.years([surviving] * 8, 0.014)[0].sum())
        ours.append(value.operation.outcomes["no floor"].deaths)
    assert ours == pytest.approx(naive, rel=0.01)


def test_ends_must_be_apart():
    with pytest.raises(InputError, match="at least 100 m"):
        Search(replace(small_koala(), road=Road.through([(9, 9), (900, 900), (9, 10)])), CPU)


@pytest.mark.gpu
def test_a_gpu_search_finds_roads_as_good_as_the_cpus(koala):
    on_gpu = search(small_koala(generations=30), device="cuda")
    assert on_gpu.roads[0].device == "cuda"
    assert on_gpu.roads[0].net_value > max(road.net_value for road in koala.baselines.values())
