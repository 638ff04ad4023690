"""`witness` for the fishery as plain compiled code: one thread, and one state after another.

It has our list of moves and none of our code. It is written for this one model, with the steering
in closed form, and it simulates every trial until that fails.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.grids import as_table
from ecoleeway.compute.viability.methods.options import Options, slice_grid
from ecoleeway.compute.viability.methods.plan_moves import search_moves
from ecoleeway.compute.viability.methods.plan_search import QUICK
from ecoleeway.compute.viability.methods.solver import open_solver
from ecoleeway.models.viability.fishery import PER_SPECIES, per_species
from ecoleeway.models.viability.scenario import load_scenario

_BUFFER, _TOLERANCE = 1e-9, 1e-12
_NUMBERS = (
    "target_growth",
    "target_capacity",
    "bycatch_capacity",
    "catchability",
    "effort_cost",
    "fixed_cost",
    "max_effort_change",
)


def prepare(axes: list[str], points: int, settings: dict[str, Any]) -> Callable[[], np.ndarray]:
    """A function that gives the years until a limit breaks, or NaN, for each state of a slice."""
    scenario = load_scenario("fishery", settings)
    backend = open_solver(scenario, Options("witness", device="cpu"), Progress()).backend
    model, given = backend.model, scenario.settings
    ratios, growths, prices = (per_species(given, name) for name in PER_SPECIES)
    price = given["target_price"] + float(np.dot(ratios, prices))
    numbers = (*(float(given[name]) for name in _NUMBERS), price)
    scale = {x.edge_of or x.name: s for x, s in zip(model.limits, backend.scales, strict=True)}
    scales = tuple(scale[name] for name in (*model.state_names, "profit"))
    world = (
        numbers,
        tuple(map(float, ratios)),
        tuple(map(float, growths)),
        tuple(model.lows),
        scales,
    )
    states = as_table(slice_grid(model, axes, None, points))
    moves = search_moves(backend, QUICK[1], seed=0)
    return lambda: _search(states, moves, backend.timing.steps, world)


@njit(error_model="numpy", inline="always")
def _least_slack(x: np.ndarray, world: Any) -> float:
    (_, _, _, catchability, effort_cost, fixed_cost, _, price), ratios, _, lows, scales = world
    effort = x[len(ratios) + 1]
    least = ((price * catchability * x[0] - effort_cost) * effort - fixed_cost) * scales[-1]
    for k in range(len(lows)):
        least = min(least, (x[k] - lows[k]) * scales[k])
    return min(least, (1 - effort) * scales[-2])


@njit(error_model="numpy", inline="always")
def _step(x: np.ndarray, level: float, world: Any) -> None:
    numbers, ratios, growths, lows, scales = world
    growth, capacity, bycatch_capacity, catchability, effort_cost, fixed_cost, most, price = numbers
    effort, bycatch = x[len(ratios) + 1], 0.0
    catch = catchability * effort * x[0]
    for k in range(len(ratios)):
        bycatch += x[k + 1]
    room = 1 - bycatch * (1 / bycatch_capacity)
    for k in range(len(ratios)):
        x[k + 1] += growths[k] * x[k + 1] * room - ratios[k] * catch
    x[0] += growth * x[0] * (1 - x[0] * (1 / capacity)) - catch

    lowest, highest = lows[-1] + _BUFFER / scales[-2], 1 - _BUFFER / scales[-2]
    earning = price * catchability * x[0] - effort_cost
    paying = (fixed_cost + _BUFFER / scales[-1]) / earning
    lowest, highest = (max(lowest, paying), highest) if earning > 0 else (lowest, paying)
    wanted = min(max(effort + most * (2 * level - 1), lowest), highest)
    x[len(ratios) + 1] = min(max(wanted, effort - most), effort + most)


@njit(error_model="numpy", inline="always")
def _score(x: np.ndarray, plan: np.ndarray, steps: int, world: Any) -> float:
    measure, lasted = 0.0, 0
    while lasted < steps:
        first = min(max(plan[2] - lasted, 0.0), 1.0)
        second = min(max(plan[2] + plan[3] - lasted, 0.0), 1.0) - first
        _step(x, first * plan[4] + second * plan[5] + (1 - first - second) * plan[6], world)
        slack = _least_slack(x, world)
        if slack < -_TOLERANCE:
            measure = slack
            break
        measure, lasted = measure + min(slack, 1.0), lasted + 1
    return lasted + 0.5 + 0.4 * measure / (1 + abs(measure))


@njit(error_model="numpy")
def _search(states: np.ndarray, moves: np.ndarray, steps: int, world: Any) -> np.ndarray:
    years, x = np.zeros(len(states)), np.empty(states.shape[1])
    best, trial = np.empty(7), np.empty(7)
    for index in range(len(states)):
        if _least_slack(states[index], world) < -_TOLERANCE:
            continue
        best[:4], best[4:], score = 0.0, 0.5, 0.0
        for move in range(len(moves)):
            if score >= steps or move >= max(QUICK[0], (score / steps) ** 8 * len(moves)):
                break
            for k in (2, 3):
                shift = moves[move, 1, k] * (int(score) + 1)
                trial[k] = max(best[k] * moves[move, 0, k] + shift, 0.0)
            for k in (4, 5, 6):
                trial[k] = min(max(best[k] * moves[move, 0, k] + moves[move, 1, k], 0.0), 1.0)
            for k in range(len(x)):
                x[k] = states[index, k]
            found = _score(x, trial, steps, world)
            if found > score:
                best, trial, score = trial, best, found
        years[index] = np.nan if score >= steps else int(score) + 1
    return years
