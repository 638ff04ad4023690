"""Optimal traffic control by regression Monte Carlo (Davey et al., Algorithms 3 and 4).

Paths first run under random flows. Then, from the last year back, every flow is tried from each
path's state on the same draws, and the path is recomputed under the policy already learned for the
later years. Regressing all flows on the same neighbours cancels the price noise out of their
differences. The policy is judged on fresh paths.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ecoleeway.compute.roads.habitat.herd import Herd
from ecoleeway.compute.roads.jit import paths
from ecoleeway.compute.roads.jit.draws import simulate_process, tabulate
from ecoleeway.compute.roads.jit.paths import Step
from ecoleeway.compute.roads.jit.regression import Sample
from ecoleeway.compute.roads.jit.simd import LANES
from ecoleeway.compute.roads.jit.targets import RoadBackend
from ecoleeway.compute.roads.traffic.ecosystem import pack
from ecoleeway.compute.roads.traffic.operation import Operation, Rule, rules_for, summarise
from ecoleeway.compute.runtime.progress import Progress, clock
from ecoleeway.models.roads.money import Economy, UnitProfit

_RECORDED_PATHS = 2048
_FRAME_PATHS, _FRAME_TAIL = 2048, 0.002


@dataclass(frozen=True)
class Effort:
    """`paths` counts each flow's branch, and as many fresh paths judge the policy.

    With `neighbours` 0 their number follows from the paths. Without `comparisons`, only the
    learned policy is judged, and its years are not recorded.
    """

    paths: int = 50_000
    neighbours: int = 0
    queries: int = 196
    comparisons: bool = True

    def reduced_to(self, paths: int) -> "Effort":
        """Fewer paths, and a grid to match."""
        if paths >= self.paths:
            return self
        queries = min(self.queries, max(144, paths // 16))
        return replace(self, paths=paths, queries=queries, neighbours=0)


@dataclass(frozen=True, eq=False)
class Problem:
    herds: Sequence[Herd]
    economy: Economy
    profit: UnitProfit


def default_neighbours(states: int) -> int:
    """Chosen by the value on fresh paths: see benchmarks/road_neighbours.py."""
    return max(16, round(4 * math.sqrt(states)))


def bytes_needed(problem: Problem, path_count: int) -> int:
    """The fresh paths' prices and outcomes, and one year's populations on the training paths."""
    species, levels = len(problem.herds), len(problem.economy.flows)
    fresh = (paths.GROWTH + species) * problem.economy.years + 2 * (
        1 + species * paths.OUTCOMES
    ) * (levels + 3)
    return 4 * path_count * (fresh + sum(len(herd.start) for herd in problem.herds) // levels)


def operate(
    problem: Problem, effort: Effort, seed: int, backend: RoadBackend, progress: Progress
) -> Operation:
    """Learn a policy, and judge it beside the simple rules."""
    return _Solver(problem, effort, seed, backend, progress).solve()


def _whole_batches(count: float) -> int:
    return math.ceil(count / LANES) * LANES


class _Solver:
    def __init__(
        self, problem: Problem, effort: Effort, seed: int, backend: RoadBackend, progress: Progress
    ) -> None:
        self.problem, self.effort, self.backend, self.progress = problem, effort, backend, progress
        economy = problem.economy
        self.years, self.levels = economy.years, len(economy.flows)
        self.axes = len(problem.herds) + 1
        self.states = _whole_batches(effort.paths / self.levels)
        self.rules = rules_for(economy.flows)[: None if effort.comparisons else 1]
        self.seeds = np.random.SeedSequence(seed).generate_state(6).tolist()

        ecosystem = pack(problem.herds, self.levels)
        self.patches = ecosystem.patches.shape[1]
        self.work_per_step = len(ecosystem.weights) + 12 * self.patches + 200
        self.work_per_step += 1000 * sum(herd.species.turnover > 0 for herd in problem.herds)
        self.ecosystem = backend.upload(ecosystem)
        growth = [herd.species.growth for herd in problem.herds]
        self.processes = backend.upload(tabulate([economy.fuel, economy.ore, *growth]))

        branch_steps = self.levels * self.years * (self.years - 1) // 2
        judging_steps = len(self.rules) * self.years * _whole_batches(effort.paths)
        trial_steps = 2 * self.years * (self.axes > 2)
        self.steps_in_all = self.states * (self.years + branch_steps + trial_steps) + judging_steps
        self.steps_done = 0.0
        self.seconds: defaultdict[str, float] = defaultdict(float)

    def solve(self) -> Operation:
        policy, frames = self._learn()
        with self._stage("fresh paths"):
            if self.axes > 2:
                policy = self._or_myopic(policy)
            outcomes, history = self._judge(policy, self.rules, self.effort.paths, self.seeds[2:4])
        estimates = self.backend.download(policy.estimates)
        estimates = estimates.reshape(self.years, self.levels, *[policy.side] * self.axes)
        results = summarise(self.rules, outcomes, history)
        floors = tuple(herd.floor for herd in self.problem.herds)
        flows = self.problem.economy.flows
        return Operation(results, flows, floors, estimates, frames, dict(self.seconds))

    def _learn(self) -> tuple[paths.Policy, np.ndarray]:
        backend, years, levels, axes = self.backend, self.years, self.levels, self.axes
        slots = backend.saved_bytes // (4 * max(self.patches, 1) * self.states)
        slots = min(max(slots, 1), years)
        saved = backend.empty((slots * self.patches, self.states))
        states = backend.empty((years * axes, self.states))
        returns = backend.empty((levels, self.states))

        def explore(last_year: int, counted: bool) -> None:
            arguments = (self.ecosystem, future, last_year, states, saved)
            self._run(paths.explore, 1, self.states, arguments, last_year + 1, counted)

        with self._stage("initial paths"):
            future = self._future(self.states, *self.seeds[:2])
            explore(years - 1, counted=True)
            frames = _frames(backend.download(states)[:, :_FRAME_PATHS].reshape(years, axes, -1))
        side = max(2, round(self.effort.queries ** (1 / axes)))
        grid = np.indices([side] * axes).reshape(axes, -1) / (side - 1)
        queries = backend.upload(grid.astype(np.float32))
        estimates = backend.upload(np.zeros((years * levels, side**axes), np.float32))
        policy = paths.Policy(estimates, backend.upload(frames), side)
        stacked_frames = backend.upload(frames.reshape(-1, 2))
        neighbours = self.effort.neighbours or default_neighbours(self.states)

        for year in range(years - 2, -1, -1):
            if (years - 1 - year) % slots == 0:
                with self._stage("initial paths"):
                    explore(year, counted=False)
            with self._stage("recomputed paths"):
                arguments = (self.ecosystem, future, policy, year, saved, returns)
                self._run(paths.recompute, levels, self.states, arguments, years - 1 - year)
            with self._stage("regressions"):
                sample = Sample(states, returns, stacked_frames, neighbours, year)
                # Where all states are equal, as in year 0, all of them look up the first query.
                count = side**axes if frames[year, :, 1].any() else 1
                backend.regress(sample, queries, estimates, count, self._report(0))
        return policy, frames

    def _or_myopic(self, policy: paths.Policy) -> paths.Policy:
        """The policy, unless the myopic rule beats it on a set of paths kept for this trial.

        With several species the grid is coarse, and its errors can outweigh what foresight gains.
        """
        rivals = rules_for(self.problem.economy.flows)[:2]
        outcomes, _ = self._judge(policy, rivals, self.states, self.seeds[4:])
        learned, myopic = outcomes[:, 0].mean(axis=1, dtype=float)
        if learned >= myopic:
            return policy
        return policy._replace(
            estimates=self.backend.upload(np.zeros(policy.estimates.shape, "f4"))
        )

    def _judge(
        self, policy: paths.Policy, judged: list[Rule], wanted: int, seeds: list[int]
    ) -> tuple[np.ndarray, np.ndarray]:
        backend, rules, count = self.backend, len(judged), _whole_batches(wanted)
        recorded = min(count, _RECORDED_PATHS if self.effort.comparisons else LANES)
        outcomes = backend.empty((rules * (1 + len(self.problem.herds) * paths.OUTCOMES), count))
        history = backend.empty((rules * (self.years + 1) * self.axes, recorded))
        table = backend.upload(np.array([rule[1:] for rule in judged], np.int32))
        future = self._future(count, *seeds)
        arguments = (self.ecosystem, future, policy, table, outcomes, history)
        self._run(paths.follow, rules, count, arguments, self.years)
        return (
            backend.download(outcomes).reshape(rules, -1, count)[..., :wanted],
            backend.download(history).reshape(rules, self.years + 1, self.axes, -1)[..., :wanted],
        )

    def _future(self, count: int, price_seed: int, patch_seed: int) -> paths.Future:
        economy, processes = self.problem.economy, paths.GROWTH + len(self.problem.herds)
        series = self.backend.empty((processes * self.years, count))
        arguments = (self.processes, price_seed, series)
        self.backend.run_paths(
            simulate_process, (processes, count, 1), arguments, 100 * self.years, self._report(0)
        )
        profit: Any = tuple(map(np.float32, self.problem.profit))
        discount, flow_step = np.float32(economy.discount), np.float32(economy.flows[1])
        return paths.Future(series, patch_seed, self.years, discount, flow_step, profit)

    def _run(
        self, step: Step, variants: int, count: int, job: Any, years: int, counted: bool = True
    ) -> None:
        shape, steps = (variants, count, paths.work_rows(self.patches)), variants * count * years
        report = self._report(steps * counted)
        self.backend.run_paths(step, shape, job, years * self.work_per_step, report)
        self.steps_done += steps * counted

    def _report(self, steps: int) -> Callable[[float], None]:
        return lambda share: self.progress.report(
            min((self.steps_done + share * steps) / self.steps_in_all, 1), "Valuing the road"
        )

    @contextmanager
    def _stage(self, name: str) -> Iterator[None]:
        start = clock(self.progress)
        yield
        if self.backend.times_stages:
            self.backend.wait()
        self.seconds[name] += clock(self.progress) - start


def _frames(states: np.ndarray) -> np.ndarray:
    """For each year and axis, the low edge and 1/span of the states, less their far tails."""
    tail = int(_FRAME_TAIL * states.shape[-1])
    ordered = np.sort(states)
    low, high = ordered[..., tail], ordered[..., -1 - tail]
    varies = high - low > 1e-5 * np.abs(high)
    scale = np.divide(1, high - low, out=np.zeros_like(low), where=varies)
    return np.stack([low, scale], axis=-1)
