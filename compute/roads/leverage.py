"""One lever at a time, on a fixed road: what a higher floor costs, and each lever's effect.

Every valuation uses the same few draws, so that a difference between two is not sampling noise.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ecoleeway.compute.devices import choose_device
from ecoleeway.compute.progress import Progress
from ecoleeway.compute.roads.assessment import Site
from ecoleeway.compute.roads.valuation import operate_on, preview_effort, problem_of
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.settings import QUANTITIES

SWING = 0.1
_HIGHER_FLOORS = 5


class Worth(NamedTuple):
    net_value: float
    deaths: float


def higher_floors(
    scenario: RoadScenario, species: int, seed: int, progress: Progress
) -> list[tuple[float, Worth]]:
    """One species' floor as it is, and then in steps up to 1."""
    floors = [one.floor for one in scenario.species]
    now = floors[species]
    hundredths = np.linspace(100 * now, 100, _HIGHER_FLOORS + 1)[1:]
    levels = [now, *sorted({math.ceil(x - 1e-6) / 100 for x in hundredths} - {now})]
    variants = [
        scenario.with_settings({"floor": [*floors[:species], level, *floors[species + 1 :]]})
        for level in levels
    ]
    return list(zip(levels, _worths(variants, seed, progress, "Raising the floor"), strict=True))


def swings(
    scenario: RoadScenario, names: Iterable[str], seed: int, progress: Progress
) -> dict[str, tuple[Worth, Worth]]:
    """The change with each setting `SWING` lower and higher, within its bounds."""
    # Patches stay as they are: cutting them anew would swamp the effect of a longer move.
    size = scenario.settings["block_size"] or min(one.move_range for one in scenario.species)
    names, fixed = list(names), scenario.with_settings({"block_size": size})
    variants = [_scaled(fixed, name, 1 + side * SWING) for name in names for side in (-1, 1)]
    before, *after = _worths([fixed, *variants], seed, progress, "Weighing the levers")
    changes = [Worth(one.net_value - before.net_value, one.deaths - before.deaths) for one in after]
    return {name: (changes[2 * k], changes[2 * k + 1]) for k, name in enumerate(names)}


def _scaled(scenario: RoadScenario, name: str, factor: float) -> RoadScenario:
    quantity = QUANTITIES[name]
    value = np.clip(np.multiply(scenario.settings[name], factor), quantity.low, quantity.high)
    return scenario.with_settings({name: value.tolist()})


def _worths(
    variants: Sequence[RoadScenario], seed: int, progress: Progress, stage: str
) -> list[Worth]:
    device, effort = choose_device("auto"), None
    worths: list[Worth] = []
    for scenario in variants:
        assert scenario.road is not None
        assessment = Site(scenario).assess(scenario.road, scenario.mitigation)
        effort = effort or replace(preview_effort(assessment), comparisons=False)
        part = Progress(lambda *_: progress.report(len(worths) / len(variants), stage))
        learned = operate_on(problem_of(assessment), effort, device, seed, part).operation.learned
        worths.append(Worth(learned.value - assessment.construction_cost, learned.deaths))
    return worths
