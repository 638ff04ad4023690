"""One lever at a time, on a fixed road: what a floor costs, what meets a goal, and what matters.

Every valuation uses the same few draws, so that a difference between two is not sampling noise.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.compute.roads.site import Assessment, Site
from ecoleeway.compute.roads.traffic.control import Effort
from ecoleeway.compute.roads.valuation import RoadValue, operate_on, preview_effort, problem_of
from ecoleeway.compute.runtime.devices import choose_device
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.runtime.slider_search import nearest_stop
from ecoleeway.models.quantity import Quantity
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
_RUNNING, _BUILDING = ("floor", "traffic"), ("design_speed", "max_grade")
# The settings that someone decides, by each figure that they can move.
DECISIONS: dict[str, tuple[str, ...]] = {
    "expected_deaths": (*_RUNNING, "mitigation_budget", "design_speed"),
    "net_value": (*_RUNNING, "mitigation_budget", *_BUILDING),
    "construction_cost": ("mitigation_budget", *_BUILDING),
}


class Worth(NamedTuple):
    net_value: float
    deaths: float


class Turn(NamedTuple):
    """With `lever` at `level`, the road has these `figures`."""

    lever: Quantity
    now: float
    level: float
    figures: Mapping[str, float]


def higher_floors(
    scenario: RoadScenario, species: int, seed: int, progress: Progress
) -> list[tuple[float, Worth]]:
    """One species' floor as it is, and then in steps up to 1."""
    now = _level(scenario, "floor", species)
    hundredths = np.linspace(100 * now, 100, _HIGHER_FLOORS + 1)[1:]
    levels = [now, *sorted({math.ceil(x - 1e-6) / 100 for x in hundredths} - {now})]
    variants = [_with_level(scenario, "floor", species, level) for level in levels]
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


def goal_turns(
    now: RoadValue,
    goals: Mapping[str, Callable[[float], bool]],
    species: int,
    seed: int,
    progress: Progress,
) -> list[Turn]:
    """For each lever and each of `goals`, by its figure's name, the least change that meets it.

    Quick valuations find it, and full ones confirm it. No change may break a further standard.
    """
    scenario, effort = now.scenario, _quick_effort(now.scenario)
    searches = [(figure, name) for figure in goals for name in DECISIONS[figure]]
    turns: dict[tuple[str, float], Turn] = {}
    done = 0
    quiet = Progress(lambda *_: progress.report(done / len(searches), "Trying each lever"))

    @lru_cache(maxsize=2)
    def assessed(name: str, level: float) -> Assessment:
        quiet.report(0, "")
        return _assessed(_with_level(scenario, name, species, level))

    @cache
    def estimated(name: str, level: float, in_full: bool) -> dict[str, float]:
        assessment = assessed(name, level)
        paths = replace(assessment.site.effort, comparisons=False) if in_full else effort
        worth = _worth(assessment, paths, seed, quiet)
        return {
            "expected_deaths": worth.deaths,
            "net_value": worth.net_value,
            "construction_cost": assessment.construction_cost,
        }

    def likely(figure: str, name: str, level: float) -> bool:
        before = estimated("floor", _level(scenario, "floor", species), False)[figure]
        return goals[figure](getattr(now, figure) + estimated(name, level, False)[figure] - before)

    def sure(figure: str, name: str, level: float) -> bool:
        if {*assessed(name, level).built.breaches} - {*now.assessment.built.breaches}:
            return False
        return goals[figure](estimated(name, level, True)[figure])

    for figure, name in searches:
        lever, start = QUANTITIES[name], _level(scenario, name, species)
        tests = partial(likely, figure, name), partial(sure, figure, name)
        if (level := nearest_stop(lever, start, *tests)) is not None:
            turns[name, level] = Turn(lever, start, level, estimated(name, level, True))
        done += 1
    return list(turns.values())


def _level(scenario: RoadScenario, name: str, species: int) -> float:
    return scenario.species[species].floor if name == "floor" else scenario.settings[name]


def _with_level(scenario: RoadScenario, name: str, species: int, level: float) -> RoadScenario:
    """A floor changes for the one species alone."""
    if name != "floor" or len(scenario.species) == 1:
        return scenario.with_settings({name: level})
    floors = [level if k == species else one.floor for k, one in enumerate(scenario.species)]
    return scenario.with_settings({name: floors})


def _scaled(scenario: RoadScenario, name: str, factor: float) -> Any:
    """Within its bounds. For a floor, it is the loss allowed that is scaled."""
    quantity, value = QUANTITIES[name], np.array(scenario.settings[name])
    scaled = 1 - (1 - value) * factor if name == "floor" else value * factor
    return np.clip(scaled, quantity.low, quantity.high).tolist()


def _worths(
    variants: Sequence[RoadScenario], seed: int, progress: Progress, stage: str
) -> list[Worth]:
    effort, worths = _quick_effort(variants[0]), list[Worth]()
    part = Progress(lambda *_: progress.report(len(worths) / len(variants), stage))
    for scenario in variants:
        worths.append(_worth(_assessed(scenario), effort, seed, part))
    return worths


def _assessed(scenario: RoadScenario) -> Assessment:
    assert scenario.road is not None
    return Site(scenario).assess(scenario.road, scenario.mitigation)


def _quick_effort(scenario: RoadScenario) -> Effort:
    return replace(preview_effort(_assessed(scenario)), comparisons=False)


def _worth(assessment: Assessment, effort: Effort, seed: int, progress: Progress) -> Worth:
    operated = operate_on(problem_of(assessment), effort, choose_device("auto"), seed, progress)
    learned = operated.operation.learned
    return Worth(learned.value - assessment.construction_cost, learned.deaths)
