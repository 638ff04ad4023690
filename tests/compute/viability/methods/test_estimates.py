"""Estimates against the memory that runs take. `benchmarks.estimates` does so for time."""

import tracemalloc

import pytest

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.kernel import solve_kernel
from ecoleeway.compute.viability.methods.estimates import estimate_cost
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.models.viability.scenario import load_scenario


def on_the_cpu(method, points=None, uncertainty="none"):
    return Options(method, points, uncertainty=uncertainty, device="cpu")


@pytest.mark.parametrize(
    "options",
    [on_the_cpu("margin", 40), on_the_cpu("nearest", 120), on_the_cpu("witness")],
    ids=lambda options: options.method,
)
def test_memory_is_within_a_half_of_what_a_run_takes(options):
    scenario = load_scenario("fishery")
    solve_kernel(scenario, options, Progress())
    tracemalloc.start()
    try:
        solve_kernel(scenario, options, Progress())
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert 2 / 3 < estimate_cost(scenario, options).bytes / peak < 3 / 2


def test_time_follows_the_size_of_the_work():
    def seconds(options, horizon=30):
        return estimate_cost(load_scenario("fishery", horizon=horizon), options).seconds

    usual = seconds(on_the_cpu("margin", 20))
    assert seconds(on_the_cpu("margin", 40)) == pytest.approx(4 * usual), "effort's axis stays"
    assert seconds(on_the_cpu("margin", 20), horizon=60) == pytest.approx(2 * usual)
    assert usual < seconds(on_the_cpu("margin", 20, "worst"))
    assert 10 * usual < seconds(on_the_cpu("margin", 20, "chance"))
