"""Picks the policy under noise for the states asked about, and simulates it."""

from collections.abc import Iterator
from dataclasses import replace

from ecoleeway.compute.devices import choose_device
from ecoleeway.compute.memory import refuse_if_too_large
from ecoleeway.compute.progress import Progress
from ecoleeway.compute.viability.backend import Backend
from ecoleeway.compute.viability.chance import Futures, cautious_plans, simulate_futures
from ecoleeway.compute.viability.options import Options
from ecoleeway.compute.viability.solvers import MarginSolver
from ecoleeway.compute.viability.timing import choose_timing
from ecoleeway.compute.viability.witness import PlanPolicy
from ecoleeway.models.quantity import Quantity
from ecoleeway.models.viability.description import Floats
from ecoleeway.models.viability.scenario import Scenario

RUNS = Quantity("runs", 10_000, "Simulated futures", low=1, whole=True)
_RUNS_TO_CHOOSE_A_PLAN = 1000


def futures_of(
    scenario: Scenario, states: Floats, options: Options, runs: int, progress: Progress
) -> Iterator[Futures]:
    """The futures of each state in turn."""
    options, model = replace(options, uncertainty="chance").settled(scenario), scenario.model
    timing, device = choose_timing(model, scenario.horizon), choose_device(options.device)
    values = (timing.steps + 1) * (len(model.states) + len(model.controls) + len(model.noises))
    runs = RUNS.check(runs)
    refuse_if_too_large(runs, "runs", lambda count: 16 * values * count, device)

    if options.method == "margin":
        policy = MarginSolver(scenario, options, progress, timing=timing).outlook
        for state in states:
            yield simulate_futures(policy.backend, state, policy, runs, options.seed, False)
    else:
        backend = Backend(model, timing, device, progress)
        plans = cautious_plans(backend, states, _RUNS_TO_CHOOSE_A_PLAN, options.seed)
        for state, plan in zip(states, plans, strict=True):
            cautious = PlanPolicy(backend, plan)
            yield simulate_futures(backend, state, cautious, runs, options.seed, True)
