"""The path kernels and the learned policy, against exact answers and simple rules."""

from dataclasses import replace

import numpy as np
import pytest

from ecoleeway import Cancelled, InputError, Progress, road_value
from ecoleeway.compute.roads.habitat.herd import Herd
from ecoleeway.compute.roads.jit.cpu_backend import CpuBackend
from ecoleeway.compute.roads.jit.draws import as_bell, draw, path_key, simulate_process, tabulate
from ecoleeway.compute.roads.traffic.control import Effort, Problem, operate
from ecoleeway.compute.runtime import memory, threads
from ecoleeway.models.roads.money import Economy, UnitProfit
from ecoleeway.models.roads.processes import Process
from ecoleeway.models.roads.reader import load_scenario
from tests.compute.roads import naive
from tests.compute.roads.builders import CALM, assess, made_up, problem_of, solve

FLOWS = (0.0, 200.0, 400.0)


def one_patch(years=30, risk=0.015, **settings):
    """A patch whose animals all cross a road, beside ore at $30 that costs $27."""
    species = load_scenario("koala", CALM | {"floor": 0.9} | settings).species[0]
    animals, first, one = np.array([1000.0]), np.zeros(1, int), np.ones(1)
    killed = 1 - (1 - risk) ** (np.array(FLOWS)[:, None] / FLOWS[-1])
    noise = species.patch_noise * one
    herd = Herd(species, animals, animals, one, noise, first, first, one, killed)
    economy = Economy(years, 1 / 1.07, FLOWS, Process(1.2), Process(30, 0.2, 0.05))
    return Problem([herd], economy, UnitProfit(-27, 0, 1))


def test_valuation_matches_a_dynamic_programme_where_the_myopic_rule_loses(backend):
    exact, myopic = (
        naive.one_patch_value(
            survivals=0.985 ** (np.array(FLOWS) / 400), flows=FLOWS, floor=0.9, growth=0.014,
            price=(30, 0.2, 0.05), cost=27, years=30, discount=1 / 1.07, myopic=myopic,
        )
        for myopic in (False, True)
    )  # fmt: skip
    outcomes = solve(one_patch(), backend, paths=200_000).outcomes
    assert myopic < 0.95 * exact
    assert outcomes["learned"].value == pytest.approx(exact, rel=0.01)
    assert abs(outcomes["myopic"].value - myopic) < 3 * outcomes["myopic"].value_se


def test_a_short_certain_life_is_solved_exactly(small_backend):
    """The floor leaves room for one and a half years of full traffic, best used at once."""
    problem = one_patch(years=3, risk=0.06, growth=0)
    problem = replace(problem, economy=replace(problem.economy, ore=Process(30)))
    outcomes = solve(problem, small_backend, paths=32, queries=4).outcomes
    assert outcomes["learned"].value == pytest.approx(3 * (400 + 200 / 1.07), rel=1e-6)
    assert outcomes["learned"].deaths == pytest.approx(1000 * (1 - 0.94**1.5), rel=1e-5)
    assert outcomes["no floor"].value == pytest.approx(1200 * (1 + 1.07**-1 + 1.07**-2), rel=1e-6)
    assert (outcomes["learned"].chance_below_floor, outcomes["no floor"].chance_below_floor) == (
        0,
        1,
    )


@pytest.mark.parametrize("example", ["koala", "mine"])
def test_learned_policy_lies_between_the_simple_rules_and_no_floor(backend, example):
    if example == "mine":
        pytest.importorskip("rasterio")
    outcomes = solve(problem_of(load_scenario(example)), backend, paths=20_000).outcomes
    learned, unbound = outcomes.pop("learned"), outcomes.pop("no floor")
    for rule in outcomes.values():
        assert learned.value >= rule.value - learned.value_se
    assert learned.value < 0.9 * unbound.value, "the floor must bind on the straight road"
    if example == "mine":
        assert learned.value >= 1.05 * outcomes["myopic"].value


def test_published_populations_follow_the_dense_equations_for_two_species(backend):
    settings = CALM | {"floor": 0, "years": 8, "growth": [0.014, 0.3], "move_range": [794, 1200]}
    settings["movement"] = "published"
    assessment = assess(load_scenario("koala", settings | {"crossing_speed": [2.78, 1]}))
    problem = Problem(assessment.herds, assessment.site.economy, assessment.profit)
    outcomes = solve(problem, backend, paths=64, queries=8).outcomes
    patches, pairs = assessment.encounter.patches, assessment.encounter.pairs
    counts = np.zeros((len(patches), len(patches)))
    counts[pairs.first, pairs.second] = counts[pairs.second, pairs.first] = (
        assessment.encounter.crossings.counts
    )
    capacity = patches.areas @ [172.8e-6, 86.4e-6, 43.2e-6]
    for index, (growth, move, speed) in enumerate([(0.014, 794, 2.78), (0.3, 1200, 1)]):
        moves = naive.movement(patches.centres, patches.areas, [0, -0.262, -0.396], 2 / move)
        for flow in FLOWS:
            surviving = moves * np.exp(-counts * flow * (2.02 + 0.7) / (3600 * speed))
            expected = naive.populations(
                problem.herds[index].start, capacity, [surviving] * 8, growth
            )
            found = outcomes[f"fixed {flow:g}"].populations[index, :, 7]
            np.testing.assert_allclose(found, expected, rtol=5e-6)


@pytest.mark.parametrize("movement", ["balanced", "published"])
def test_movement_alone_conserves_animals(movement):
    problem = problem_of(load_scenario("koala", {"growth": 0, "movement": movement}))
    totals = solve(problem, paths=64, queries=4).outcomes["fixed 0"].populations
    np.testing.assert_allclose(totals, problem.herds[0].animals, rtol=3e-6)


def test_the_tighter_of_two_floors_decides():
    def value(floor):
        problem = problem_of(load_scenario("koala", CALM | {"floor": floor}))
        return solve(problem, paths=600, queries=64).learned.value

    assert value([0.5, 0.95]) == pytest.approx(value(0.95), rel=1e-3)
    assert value([0.95, 0.5]) < 0.8 * value(0.5)


def test_four_species_with_five_flows():
    settings = {"floor": [0.9, 0.97, 0.5, 0.8], "flow_levels": 5, "paths": 600, "years": 10}
    result = road_value("koala", settings=settings | {"queries": 243}, device="cpu")
    outcomes = result.operation.outcomes
    assert outcomes["myopic"].value - result.operating_value_se < result.operating_value
    assert result.operating_value < 0.9 * outcomes["no floor"].value
    assert result.policy_map(year=5, species=1).flow.shape == (40, 40)


def test_a_floor_at_the_start_closes_a_deadly_road_and_not_a_harmless_one():
    assert solve(one_patch(floor=1), paths=64).learned.value == 0
    harmless = solve(one_patch(floor=1, risk=0), paths=64).outcomes
    assert harmless["learned"].value == harmless["no floor"].value > 0


@pytest.mark.parametrize(("years", "levels"), [(1, 3), (4, 2), (30, 5)])
def test_without_animals_or_noise_the_value_is_an_annuity(backend, years, levels):
    scenario = made_up(
        road=[(0, 1000), (3000, 1000)], years=years, flow_levels=levels, fuel_volatility=0,
        fuel_jump_chance=0,
    )  # fmt: skip
    annuity = sum(1.07**-year for year in range(years))
    expected = 400 * assess(scenario).unit_profit * annuity
    assert solve(problem_of(scenario), backend, paths=64).learned.value == pytest.approx(
        expected, rel=1e-5
    )


def test_result_depends_on_the_seed_and_not_on_threads_or_memory(monkeypatch):
    problem = problem_of(load_scenario("koala", {"years": 12, "floor": 0.96}))
    usual = solve(problem, paths=700, queries=100)
    assert solve(problem, seed=1, paths=700, queries=100).learned.value != usual.learned.value
    cramped = CpuBackend()
    cramped.saved_bytes = 600_000
    monkeypatch.setattr(threads, "THREADS", 1)
    np.testing.assert_array_equal(
        solve(problem, cramped, paths=700, queries=100).estimates, usual.estimates
    )


@pytest.mark.parametrize(
    ("example", "settings", "cause"),
    [
        ("koala", {"floor": 1}, "population floor"),
        ("koala", {"existing_road": 1}, "existing 1 km. Set existing_road"),
        ("mine", {"ore_price": 5}, "Raise ore_price"),
        ("koala", {}, None),
    ],
)
def test_a_road_that_earns_nothing_says_why(example, settings, cause):
    result = road_value(example, settings={"paths": 300, "years": 4} | settings, device="cpu")
    assert (result.operating_value == 0) == (cause is not None)
    reasons = [note for note in result.notes if "stays closed" in note]
    assert cause in reasons[0] if cause else not reasons


def test_a_valuation_too_large_for_the_memory_is_refused(monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda _: 10**8)
    with pytest.raises(InputError, match=r"at most \d+ paths, or fewer years"):
        road_value("koala", settings={"paths": 2_000_000}, device="cpu")


def test_policy_map_opens_the_road_only_above_the_floor():
    result = road_value("koala", settings={"paths": 3000, "existing_road": 7}, device="cpu")
    profit, population, flow = result.policy_map(year=25)
    floor, risk = result.operation.floors[0], result.animals_at_risk
    assert (np.diff(profit) > 0).all()
    assert not flow[population < floor * (1 - risk)].any()
    assert (flow[population < floor] < 400).all()
    assert flow[-1, -1] == 400


def test_progress_rises_to_one_and_can_cancel():
    fractions = []
    operate(one_patch(), Effort(300), 0, CpuBackend(), Progress(lambda f, _: fractions.append(f)))
    assert fractions == sorted(fractions)
    assert fractions[-1] == pytest.approx(1)
    progress = Progress(lambda fraction, _: fraction > 0.3 and progress.cancel())
    with pytest.raises(Cancelled):
        operate(one_patch(), Effort(300), 0, CpuBackend(), progress)


def simulate(backend, process, years, count):
    series = backend.empty((years, count))
    arguments = (backend.upload(tabulate([process])), 7, series)
    backend.run_paths(simulate_process, (1, count, 1), arguments, 1, lambda _: None)
    return backend.download(series)


def test_prices_have_the_exact_mean_and_variance_and_stay_positive(backend):
    series = simulate(backend, Process(30, 0.1, 0.05, 0.2, 0.3), 12, 400_000).astype(float)
    noise, variance = 0.1**2 + 0.2 * np.expm1(0.3**2), 0.0
    for year in series[1:]:
        variance = 0.95**2 * variance + noise * (variance + 30**2)
        assert year.mean() == pytest.approx(30, abs=4 * np.sqrt(variance / len(year)))
        assert year.var() == pytest.approx(variance, rel=0.03)
    assert simulate(backend, Process(30, 1.0), 12, 3200).min() > 0


def test_patch_noise_is_standard_and_independent():
    keys = draw(path_key(3, np.arange(200_000)), np.arange(2)[:, None])
    bits = np.concatenate([draw(keys, patch) for patch in range(3)])
    noise = np.array([as_bell(row) for row in bits])
    np.testing.assert_allclose(noise.mean(axis=1), 0, atol=0.01)
    np.testing.assert_allclose(np.cov([*noise[:, 1:], noise[0, :-1]]), np.eye(7), atol=0.012)


def test_patch_noise_reaches_the_population_at_its_stated_size():
    problem = one_patch(years=1, risk=0.5, floor=0, growth=0.4, patch_noise=0.5)
    after = solve(problem, paths=2048).outcomes["fixed 400"].populations[0, 1]
    assert after.mean() == pytest.approx(500 * (1 + 0.4 * 0.5), abs=4)
    assert after.std() == pytest.approx(500 * 0.4 * 0.5 * 0.5, rel=0.05)


@pytest.mark.cuda
def test_cuda_draws_what_the_cpu_draws():
    from ecoleeway.compute.roads.jit.cuda_backend import CudaBackend

    process = Process(30, 0.2, 0.05, 0.3, 0.2)
    on_cpu, on_gpu = (simulate(b, process, 5, 64) for b in (CpuBackend(), CudaBackend()))
    np.testing.assert_allclose(on_gpu, on_cpu, rtol=1e-5)


@pytest.mark.cuda
@pytest.mark.parametrize("shared_bytes", [48 << 10, 0], ids=["shared memory", "device memory"])
def test_a_team_of_warps_moves_animals_as_the_cpu_does(shared_bytes):
    from ecoleeway.compute.roads.jit.cuda_backend import CudaBackend

    coarse = {"years": 2, "block_size": 2600, "move_range": 2600, "movement": "published"}
    problem = problem_of(load_scenario("koala", coarse))
    gpu = CudaBackend()
    gpu.shared_bytes, gpu.query_threads = shared_bytes, 4
    on_cpu, on_gpu = (
        solve(problem, b, paths=32, queries=4, comparisons=False) for b in (None, gpu)
    )
    assert len(problem.herds[0].start) > 8
    np.testing.assert_allclose(on_gpu.learned.populations, on_cpu.learned.populations, rtol=1e-5)
    np.testing.assert_allclose(on_gpu.estimates, on_cpu.estimates, rtol=1e-5)


@pytest.mark.gpu
@pytest.mark.parametrize(
    "settings",
    [{}, {"movement": "published"}, {"floor": [0.9, 0.93], "flow_levels": 4, "paths": 9000}],
)
def test_a_gpu_valuation_agrees_with_the_cpu(settings):
    from ecoleeway.compute.roads.jit.cuda_backend import CudaBackend

    scenario = load_scenario("koala", settings | {"existing_road": 7, "fuel_volatility": 0.3})
    problem, count = problem_of(scenario), scenario.settings["paths"]
    on_cpu, on_gpu = (solve(problem, b, paths=count) for b in (CpuBackend(), CudaBackend()))
    for name, outcome in on_cpu.outcomes.items():
        assert abs(on_gpu.outcomes[name].value - outcome.value) <= 0.1 * outcome.value_se
    np.testing.assert_allclose(
        on_gpu.outcomes["no floor"].populations, on_cpu.outcomes["no floor"].populations, rtol=1e-4
    )
