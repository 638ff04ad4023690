"""Assessing and valuing a scenario's road, with recent answers shared between visitors.

Everything here runs on the worker.
"""

import json
from dataclasses import dataclass, field, replace
from functools import lru_cache

from ecoleeway.compute.devices import choose_device
from ecoleeway.compute.progress import Progress
from ecoleeway.compute.roads.assessment import Assessment, Site
from ecoleeway.compute.roads.valuation import RoadValue, full_effort, preview_effort, value_assessed
from ecoleeway.models.roads.scenario import RoadScenario


@dataclass(frozen=True)
class Findings:
    """What is known of a road so far. The value follows the assessment."""

    assessment: Assessment
    value: RoadValue | None = None
    is_preview: bool = False

    @property
    def scenario(self) -> RoadScenario:
        return self.assessment.site.scenario


@dataclass(frozen=True)
class _ByContent:
    """Makes scenarios that say the same thing one key of a cache."""

    text: str
    scenario: RoadScenario = field(compare=False)


@dataclass
class _Study:
    assessment: Assessment
    values: dict[tuple[int, bool], RoadValue] = field(default_factory=dict)  # By seed and preview.


def _key(scenario: RoadScenario) -> _ByContent:
    return _ByContent(json.dumps([scenario.to_document(), scenario.notes]), scenario)


@lru_cache(maxsize=4)
def _site(key: _ByContent) -> Site:
    return Site(key.scenario)


@lru_cache(maxsize=24)
def _study(key: _ByContent) -> _Study:
    scenario = key.scenario
    assert scenario.road is not None
    site = _site(_key(replace(scenario, road=None)))
    return _Study(site.assess(scenario.road, scenario.mitigation))


def assess(scenario: RoadScenario, seed: int = 0) -> Findings:
    """The assessment, with the full value if that is known already."""
    study = _study(_key(scenario))
    return Findings(study.assessment, study.values.get((seed, False)))


def value(scenario: RoadScenario, seed: int, progress: Progress, preview: bool = False) -> Findings:
    study = _study(_key(scenario))
    if (valued := study.values.get((seed, preview))) is None:
        effort = preview_effort(study.assessment) if preview else full_effort(scenario)
        valued = value_assessed(study.assessment, effort, choose_device("auto"), seed, progress)
        study.values = {key: kept for key, kept in study.values.items() if key[0] == seed}
        study.values[seed, preview] = valued
    return Findings(study.assessment, valued, preview)


def full_value(scenario: RoadScenario, seed: int, progress: Progress) -> RoadValue:
    valued = value(scenario, seed, progress).value
    assert valued is not None
    return valued


def under_each_model(scenario: RoadScenario, seed: int, progress: Progress) -> dict[str, RoadValue]:
    """With the same settings, and then with any that the scenario keeps for the published model."""
    scenarios = {
        "Corrected": scenario.with_settings({"movement": "balanced"}),
        "Published": scenario.with_settings({"movement": "published"}),
    }
    if scenario.as_published().settings != scenarios["Published"].settings:
        own = ", ".join(f"{name} {value}" for name, value in scenario.when_published.items())
        scenarios[f"Published, with its own {own}"] = scenario.as_published()
    return {name: full_value(one, seed, progress) for name, one in scenarios.items()}
