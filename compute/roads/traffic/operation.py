"""How a road is run: the rules for choosing its flow, and what each comes to on fresh paths."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ecoleeway.compute.roads.jit.paths import KILLED, LOWEST_MARGIN, VALUE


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
    levels: np.ndarray
    populations: np.ndarray


def summarise(
    rules: Sequence[Rule], outcomes: np.ndarray, history: np.ndarray
) -> dict[str, Outcome]:
    def mean_and_error(values: np.ndarray) -> tuple[float, float]:
        spread = values - np.float32(mean := float(values.mean(dtype=float)))
        return mean, math.sqrt(np.square(spread).mean(dtype=float) / (len(values) - 1))

    return {
        rule.name: Outcome(
            *mean_and_error(outcomes[index, VALUE]),
            *mean_and_error(outcomes[0, VALUE] - outcomes[index, VALUE]),
            deaths=float(outcomes[index, KILLED].mean(dtype=float)),
            chance_below_floor=int(np.count_nonzero(outcomes[index, LOWEST_MARGIN] < 0))
            / outcomes.shape[-1],
            levels=history[index, :-1, 0],
            populations=history[index, :, 1:].swapaxes(0, 1),
        )
        for index, rule in enumerate(rules)
    }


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

    def policy_map(self, year: int, species: int, risks: Sequence[float]) -> PolicyMap:
        """The flows chosen over one year's grid, with other species at the middle of theirs.

        `risks` are each species' share killed at each level, which place the floor for the lower
        flows. They vary a little with where the animals are, so that edge is approximate.
        """
        side = self.estimates.shape[-1]
        low, scale = self.frames[year].T.astype(float)
        span = np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0)
        profit, population = (
            low[axis] + span[axis] * np.linspace(0, 1, side) for axis in (0, 1 + species)
        )
        others = [slice(None) if i == species else side // 2 for i in range(len(self.floors))]
        later = self.estimates[(year, slice(None), slice(None), *others)].swapaxes(1, 2)
        for axis, state in ((2, 0), (1, 1 + species)):
            if not span[state]:
                later = later.take([0] * side, axis)
        flows, survival = np.array(self.flows), 1 - np.array(risks)
        worth = later + flows[:, None, None] * profit
        forbidden = np.outer(survival / survival[-1], population) < self.floors[species]
        forbidden[0] = False
        worth[forbidden] = -np.inf
        return PolicyMap(profit, population, flows[worth.argmax(axis=0)])
