"""The public functions for viability.

Each takes a `scenario` (an example's name, a TOML file, or a mapping with the same content) and:

settings
    Values that take the place of the scenario's own.
horizon
    A time, or "forever".
device
    "auto", "cpu" or "cuda".
seed
    Of the samples, the plan search and the simulated futures.
progress
    A `Progress`, to follow or cancel the work.

They raise `InputError` for anything that the caller can put right. One that will take more than a
minute says so, to the logger "ecoleeway".
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ecoleeway.argument_types import checking_arguments
from ecoleeway.compute.runtime.devices import surviving_gpu_faults
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.advice import find_safe_controls
from ecoleeway.compute.viability.analysis.convergence import Convergence, check_convergence
from ecoleeway.compute.viability.analysis.futures import RUNS, Futures, chance_solver, futures_of
from ecoleeway.compute.viability.analysis.kernel import Kernel, solve_kernel
from ecoleeway.compute.viability.analysis.pilots import (
    foretold_futures,
    foretold_kernel,
    foretold_table,
)
from ecoleeway.compute.viability.analysis.recovery import Recovery, find_recoveries
from ecoleeway.compute.viability.analysis.state_tables import answer_cases, read_cases
from ecoleeway.compute.viability.analysis.verdicts import Verdict, check_states
from ecoleeway.compute.viability.methods.options import Axes, Options
from ecoleeway.models.documents import ScenarioSource
from ecoleeway.models.messages import Message
from ecoleeway.models.viability.aims import read_aim
from ecoleeway.models.viability.scenario import Horizon, Scenario, load_scenario
from ecoleeway.models.viability.states import Case, read_one_state, refuse_text_as_axes

if TYPE_CHECKING:
    import xarray

Settings = Mapping[str, Any] | None


@checking_arguments
@surviving_gpu_faults
def kernel(
    scenario: ScenarioSource,
    *,
    settings: Settings = None,
    horizon: Horizon | None = None,
    method: str = "auto",
    points: int | None = None,
    samples: int | None = None,
    axes: Axes | None = None,
    at: Mapping[str, float] | None = None,
    uncertainty: str = "none",
    confidence: float = 0.9,
    device: str = "auto",
    seed: int = 0,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Kernel:
    """The states from which every limit can be kept.

    `method` is "nearest", "margin", "witness" or "auto". For a slice, name its `axes` (or map each
    to a range) and hold other states `at` values. With `uncertainty` "chance", limits must be kept
    with at least that `confidence`; with "worst", under every bounded disturbance. Given the
    address of a Dask `scheduler`, "witness" shares its states out among the workers.
    """
    options = Options(method, points, samples, uncertainty, confidence, device, seed)
    loaded = load_scenario(scenario, settings, horizon)
    refuse_text_as_axes(loaded.model, axes)
    solve = partial(solve_kernel, loaded, axes=axes, at=at, scheduler=scheduler)
    here = solve if scheduler is None else None
    return solve(options, foretold_kernel(progress, loaded, options, here, axes, at))


@checking_arguments
@surviving_gpu_faults
def check(
    scenario: ScenarioSource,
    states: Any,
    *,
    settings: Settings = None,
    horizon: Horizon | None = None,
    aim: str | None = None,
    device: str = "auto",
    seed: int = 0,
    progress: Progress | None = None,
) -> list[Verdict]:
    """A verdict and a plan for each of `states`: a CSV file, a data frame or mappings.

    A column that names a parameter sets it for that row. The plan is the "steadiest" that keeps
    every limit, unless the `aim` is "safest", or an expression whose total is to be greatest.
    """
    loaded, options = load_scenario(scenario, settings, horizon), Options(device=device, seed=seed)

    def verdicts(case: Case, progress: Progress) -> list[Verdict]:
        wanted = read_aim(case.scenario.model, aim)
        return check_states(case.scenario, case.states, options, progress, wanted)

    return answer_cases(read_cases(loaded, states, progress), verdicts, progress)


@checking_arguments
@surviving_gpu_faults
def recover(
    scenario: ScenarioSource,
    states: Any,
    *,
    settings: Settings = None,
    horizon: Horizon | None = None,
    device: str = "auto",
    seed: int = 0,
    progress: Progress | None = None,
) -> list[Recovery]:
    """For each of `states`, the quickest way into the kernel that breaks only soft limits."""
    loaded, options = load_scenario(scenario, settings, horizon), Options(device=device, seed=seed)

    def recoveries(case: Case, progress: Progress) -> list[Recovery]:
        verdicts = check_states(case.scenario, case.states, options, progress)
        return find_recoveries(case.scenario, verdicts, options, progress)

    return answer_cases(read_cases(loaded, states, progress), recoveries, progress)


@checking_arguments
@surviving_gpu_faults
def safe_controls(
    scenario: ScenarioSource,
    state: Mapping[str, float],
    *,
    settings: Settings = None,
    horizon: Horizon | None = None,
    uncertainty: str = "none",
    confidence: float = 0.9,
    points: int | None = None,
    device: str = "auto",
    seed: int = 0,
    progress: Progress | None = None,
) -> "xarray.DataArray":
    """Which first moves leave `state` viable, over evenly spaced values of each control.

    `uncertainty`, `confidence` and `points` are as for `kernel`. With "chance", each move's is the
    coordinate `chance`.
    """
    import xarray

    loaded = load_scenario(scenario, settings, horizon)
    options = Options("auto", points, None, uncertainty, confidence, device, seed)
    here = read_one_state(loaded.model, state)
    find = partial(find_safe_controls, loaded, here)
    if points is not None and uncertainty != "none":
        watched = foretold_kernel(progress, loaded, options, find)
    else:
        watched = foretold_table(
            progress,
            [Case(loaded, {}, [0], here[None])],
            lambda case, pilot: find_safe_controls(case.scenario, here, options, pilot),
        )
    found = find(options, watched)
    axes = list(found.values)
    safe = xarray.DataArray(found.safe, found.values, axes, name="safe", attrs={"held": found.held})
    if loaded.uncertainty and uncertainty != "chance":
        safe.attrs["notes"] = str(Message("uncertainty_unused"))
    return safe if found.chances is None else safe.assign_coords(chance=(axes, found.chances))


@checking_arguments
@surviving_gpu_faults
def futures(
    scenario: ScenarioSource,
    state: Mapping[str, float],
    *,
    settings: Settings = None,
    horizon: Horizon | None = None,
    runs: int = 10_000,
    points: int | None = None,
    aim: str | None = None,
    device: str = "auto",
    seed: int = 0,
    progress: Progress | None = None,
) -> Futures:
    """The chance that `state` keeps every limit under noise, from `runs` simulated futures.

    `aim` chooses the plan whose `plan_chance` is given, as for `check`.
    """
    loaded = load_scenario(scenario, settings, horizon)
    here = read_one_state(loaded.model, state)
    options, wanted = Options(points=points, device=device, seed=seed), read_aim(loaded.model, aim)
    runs = RUNS.check(runs)

    def verdict(_: int) -> Verdict:
        return check_states(loaded, here[None], options, Progress(), wanted)[0]

    def simulate(scenario: Scenario, runs: int, progress: Progress) -> Futures:
        solver = chance_solver(scenario, options, progress)
        return next(futures_of(solver, here[None], verdict, runs))

    if points is not None and runs <= RUNS.default:  # Then it is the grid that could take long.
        under_noise = replace(options, uncertainty="chance")
        watched = foretold_kernel(progress, loaded, under_noise, partial(chance_solver, loaded))
    else:
        watched = foretold_futures(progress, loaded, simulate, runs=runs)
    return simulate(loaded, runs, watched)


@checking_arguments
@surviving_gpu_faults
def convergence(
    scenario: ScenarioSource,
    *,
    settings: Settings = None,
    horizon: Horizon | None = None,
    method: str = "auto",
    points: int | None = None,
    uncertainty: str = "none",
    confidence: float = 0.9,
    device: str = "auto",
    seed: int = 0,
    progress: Progress | None = None,
) -> Convergence:
    """How far `kernel`'s answer with the same arguments can be trusted."""
    options = Options(method, points, None, uncertainty, confidence, device, seed)
    loaded = load_scenario(scenario, settings, horizon)
    compare = partial(check_convergence, loaded)
    return compare(options, foretold_kernel(progress, loaded, options, compare))
