"""One lever at a time, on a fixed road: what a higher floor costs, and which assumptions matter.

Every valuation uses the same few draws, so that a difference between two is not sampling noise.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.compute.roads.site import Site
from ecoleeway.compute.roads.valuation import operate_on, preview_effort, problem_of
from ecoleeway.compute.runtime.devices import choose_device
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.models.roads.habitat_classes import LIVED_IN
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.settings import QUANTITIES

SWING = 0.25
_GROUPED: dict[str, tuple[str, ...]] = {
    "Loss that the floor allows": ("floor",),
    "Animals per km²": tuple(f"{name}_density" for name in LIVED_IN),
}
_WEIGHED = (
    *("growth", "move_range", "crossing_speed", "exposure", "turnover"),
    *("traffic", "discount_rate", "land_cost", "fuel_price"),
)
_PRICES = {
    "shortcut": ("existing_road", "existing_speed"),
    "ore": ("ore_price", "ore_volatility", "extraction_cost"),
}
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


def swings(scenario: RoadScenario, seed: int, progress: Progress) -> dict[str, tuple[Worth, Worth]]:
    """By its label, the change with each main assumption `SWING` lower and higher."""
    if scenario.is_published:
        # Patches stay as they are: cutting them anew would swamp the effect of a longer move.
        scenario = scenario.with_settings({"block_size": Site(scenario).habitat.block})
    single = *_WEIGHED, *_PRICES[scenario.benefit]
    groups = _GROUPED | {
        QUANTITIES[name].label: (name,) for name in single if np.any(scenario.settings[name])
    }
    variants = [
        scenario.with_settings({name: _scaled(scenario, name, 1 + side * SWING) for name in names})
        for names in groups.values()
        for side in (-1, 1)
    ]
    before, *after = _worths([scenario, *variants], seed, progress, "Weighing the assumptions")
    changes = [Worth(one.net_value - before.net_value, one.deaths - before.deaths) for one in after]
    return {label: (changes[2 * k], changes[2 * k + 1]) for k, label in enumerate(groups)}


def _scaled(scenario: RoadScenario, name: str, factor: float) -> Any:
    """Within its bounds. For a floor, it is the loss allowed that is scaled."""
    quantity, value = QUANTITIES[name], np.array(scenario.settings[name])
    scaled = 1 - (1 - value) * factor if name == "floor" else value * factor
    return np.clip(scaled, quantity.low, quantity.high).tolist()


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
