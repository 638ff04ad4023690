"""How a road is run: the rules for choosing its flow, and what each comes to on fresh paths."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.compute.roads.jit.paths import FINAL, HELD_BACK, KILLED, LOWEST_MARGIN, OUTCOMES
from ecoleeway.compute.runtime.compiling import compiled_sum

_MAP_SIDE = 40


class Rule(NamedTuple):
    """After the name, the columns of the path kernels' table of rules."""

    name: str
    learned: bool = False
    top_level: int = 0
    needs_profit: bool = False
    keeps_floor: bool = True


def rules_for(flows: Sequence[float]) -> list[Rule]:
    """A fixed flow steps down to the highest that the floor allows."""
    top = len(flows) - 1
    return [
        Rule("learned", learned=True),
        Rule("myopic", top_level=top, needs_profit=True),
        *(Rule(f"fixed {flow:g}", top_level=level) for level, flow in enumerate(flows)),
        Rule("no floor", top_level=top, needs_profit=True, keeps_floor=False),
    ]


class Fate(NamedTuple):
    """One species under one rule. `floor_binds` is the share of years in which its floor sets the
    limit on traffic that would pay. It has died out if under half an animal is left."""

    expected_deaths: float
    final_population: float
    chance_below_floor: float
    chance_of_dying_out: float
    floor_binds: float


@dataclass(frozen=True, eq=False)
class Outcome:
    """One rule on the fresh paths. `shortfall` is how far its value is below the learned policy's.

    `levels` [year, path] and `populations` [species, year, path] follow a sample of the paths.
    """

    value: float
    value_se: float
    shortfall: float
    shortfall_se: float
    deaths: float
    chance_below_floor: float
    species: tuple[Fate, ...]
    levels: np.ndarray
    populations: np.ndarray


@compiled_sum
def _mean(values: np.ndarray) -> float:
    total = 0.0
    for index in range(len(values)):
        total += values[index]
    return total / len(values)


@compiled_sum
def _mean_square(values: np.ndarray, centre: float) -> float:
    total = 0.0
    for index in range(len(values)):
        total += (values[index] - centre) ** 2
    return total / len(values)


def summarise(
    rules: Sequence[Rule], outcomes: np.ndarray, history: np.ndarray
) -> dict[str, Outcome]:
    def mean_and_error(values: np.ndarray) -> tuple[float, float]:
        return (mean := _mean(values)), math.sqrt(_mean_square(values, mean) / (len(values) - 1))

    def share(marked: Any) -> float:
        return int(np.count_nonzero(marked)) / len(marked)

    def outcome(rows: np.ndarray, recorded: np.ndarray) -> Outcome:
        by_species, years = rows[1:].reshape(-1, OUTCOMES, rows.shape[-1]), len(recorded) - 1
        below, starts = by_species[:, LOWEST_MARGIN] < 0, recorded[0, 1:, 0]
        fates = []
        for own, dips, start in zip(by_species, below, starts, strict=True):
            gone, held = share(own[FINAL] < 0.5) * bool(start >= 0.5), _mean(own[HELD_BACK]) / years
            fates.append(Fate(_mean(own[KILLED]), _mean(own[FINAL]), share(dips), gone, held))
        return Outcome(
            *mean_and_error(rows[0]),
            *mean_and_error(outcomes[0, 0] - rows[0]),
            deaths=sum(fate.expected_deaths for fate in fates),
            chance_below_floor=share(below.any(axis=0)),
            species=tuple(fates),
            levels=recorded[:-1, 0],
            populations=recorded[:, 1:].swapaxes(0, 1),
        )

    return {rule.name: outcome(outcomes[k], history[k]) for k, rule in enumerate(rules)}


class PolicyMap(NamedTuple):
    """`flow[row, column]` is chosen at `population[row]` (adjusted) and `unit_profit[column]`."""

    unit_profit: np.ndarray
    population: np.ndarray
    flow: np.ndarray


@dataclass(frozen=True, eq=False)
class Operation:
    """`estimates` [year, level, profit, each species] and `frames` hold the learned policy."""

    outcomes: dict[str, Outcome]
    flows: tuple[float, ...]
    floors: tuple[float, ...]
    estimates: np.ndarray
    frames: np.ndarray
    stage_seconds: dict[str, float]

    @property
    def learned(self) -> Outcome:
        return self.outcomes["learned"]

    def policy_map(self, year: int, species: int, risks: np.ndarray) -> PolicyMap:
        """The flows chosen over one year's grid, with other species at the middle of theirs.

        `risks` are each species' share killed at each level, which place the floor for the lower
        flows. They vary a little with where the animals are, so that edge is approximate.
        """
        from scipy.interpolate import make_interp_spline  # It loads slowly.

        side = self.estimates.shape[-1]
        low, scale = self.frames[year].T.astype(float)
        span = np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0)
        profit, population = (
            low[axis] + span[axis] * np.linspace(0, 1, _MAP_SIDE) for axis in (0, 1 + species)
        )
        others = [slice(None) if i == species else side // 2 for i in range(len(self.floors))]
        later = self.estimates[(year, slice(None), slice(None), *others)].swapaxes(1, 2)
        for axis, state in ((2, 0), (1, 1 + species)):
            # The paths read the estimates between the nodes in the same way.
            places = np.linspace(0, (side - 1) * bool(span[state]), _MAP_SIDE)
            later = make_interp_spline(np.arange(side), later, k=1, axis=axis)(places)
        flows, survival = np.array(self.flows), 1 - risks
        worth = later + flows[:, None, None] * profit
        forbidden = np.outer(survival / survival[-1], population) < self.floors[species]
        forbidden[0] = False
        worth[forbidden] = -np.inf
        return PolicyMap(profit, population, flows[worth.argmax(axis=0)])
