"""The valuation's path work in plain Numba: one thread, one path at a time, stored draws.

It does the same steps as the engine for one species, under a policy that the engine has learned.
It leaves out the regressions and the drawing of random numbers, which flatters it a little.
"""

import time

import numpy as np
from numba import njit

from ecoleeway.compute.roads.traffic.control import Problem
from ecoleeway.compute.roads.traffic.operation import Operation
from ecoleeway.models.roads.processes import Process


@njit(fastmath=True)
def _live(animals, first_year, first_level, rule, model, policy, draws):  # noqa: ANN001, ANN202
    """The discounted payoffs from `first_year` on. Rule −1 is the learned one, else a top level."""
    starts, sources, surviving, kept, capacity, floor, flows, discount = model
    estimates, frames = policy
    profit, growth, noise = draws
    now, after = animals.copy(), np.empty_like(animals)
    value, weight, last = 0.0, 1.0, estimates.shape[-1] - 1
    for year in range(first_year, len(profit)):
        level, best = 0, -np.inf
        at_full = 0.0
        for patch in range(len(now)):
            at_full += kept[-1, patch] * now[patch]
        x = min(max((profit[year] - frames[year, 0, 0]) * frames[year, 0, 1], 0), 1) * last
        y = min(max((at_full - frames[year, 1, 0]) * frames[year, 1, 1], 0), 1) * last
        i, j = min(int(x), last - 1), min(int(y), last - 1)
        for option in range(len(flows)):
            if option and at_full < floor:
                adjusted = 0.0
                for patch in range(len(now)):
                    adjusted += kept[option, patch] * now[patch]
                if adjusted < floor:
                    break
            table = estimates[year, option]
            low = table[i, j] + (y - j) * (table[i, j + 1] - table[i, j])
            high = table[i + 1, j] + (y - j) * (table[i + 1, j + 1] - table[i + 1, j])
            worth = flows[option] * profit[year] + low + (x - i) * (high - low)
            if (rule < 0 and worth > best) or option <= rule:
                level, best = option, worth
        if year == first_year and first_level >= 0:
            level = first_level
        value += weight * flows[level] * profit[year]
        weight *= discount
        if year < len(profit) - 1:
            for patch in range(len(now)):
                arrived = np.float32(0)
                for move in range(starts[patch], starts[patch + 1]):
                    arrived += surviving[level, move] * now[sources[move]]
                rate = growth[year] * (1 + noise[year, patch])
                after[patch] = max(arrived * (1 + rate * (1 - arrived / capacity[patch])), 0)
            now, after = after, now
    return value


@njit
def _all_paths(start, rules, model, policy, profit, growth, noise):  # noqa: ANN001, ANN202
    """For each path: its branches from every year, its first run, and its share of fresh runs."""
    levels, values, checksum = len(model[6]), np.empty(len(profit)), 0.0
    for path in range(len(profit)):
        draws = profit[path], growth[path], noise[path % len(noise)]
        for year in range(profit.shape[1] - 1):
            for level in range(levels):
                checksum += _live(start, year, level, -1, model, policy, draws)
        for run in range(1 + levels * rules):
            rule = -1 if run % rules == 0 else run % levels
            values[path] = _live(start, 0, -1, rule, model, policy, draws)
            checksum += values[path]
    return values, checksum


def _series(process: Process, shape: tuple[int, int], random: np.random.Generator) -> np.ndarray:
    mean, volatility, reversion, chance, size = process
    series = np.full(shape, float(mean))
    for year in range(1, shape[1]):
        last = series[:, year - 1]
        jump = np.expm1(random.normal(-(size**2) / 2, size, len(last)))
        change = random.normal(0, volatility, len(last)) + jump * (
            random.random(len(last)) < chance
        )
        series[:, year] = last + reversion * (mean - last) + last * change
    return series


def plain_valuation(problem: Problem, learned: Operation, states: int) -> tuple[float, np.ndarray]:
    """The seconds taken for `states` paths and their branches, and the policy's value on each."""
    (herd,), economy, random = problem.herds, problem.economy, np.random.default_rng(0)
    patches, shape = len(herd.start), (states, economy.years)
    order = np.argsort(herd.destination, kind="stable")
    surviving = herd.share - herd.killed
    counted = surviving * herd.counted[herd.destination]
    model = (
        np.searchsorted(herd.destination[order], np.arange(patches + 1)).astype(np.uint32),
        herd.source[order].astype(np.uint32),
        np.ascontiguousarray(surviving[:, order], np.float32),
        np.array([np.bincount(herd.source, row) for row in counted], np.float32),
        herd.capacity.astype(np.float32), herd.floor, np.array(economy.flows), economy.discount,
    )  # fmt: skip
    fuel, ore, growth = (
        _series(process, shape, random)
        for process in (economy.fuel, economy.ore, herd.species.growth)
    )
    profit = problem.profit.fixed + problem.profit.per_fuel * fuel + problem.profit.per_ore * ore
    noise = random.normal(0, herd.noise, (256, economy.years, patches))
    fixed = herd.start.astype(np.float32), len(learned.outcomes), model
    policy = learned.estimates, learned.frames
    _all_paths(*fixed, policy, profit[:1], growth[:1], noise)
    start = time.perf_counter()
    values, _ = _all_paths(*fixed, policy, profit, growth, noise)
    return time.perf_counter() - start, values
