"""Assessing and valuing a scenario's road, with recent answers shared between visitors.

Everything here runs on the worker.
"""

import json
from dataclasses import dataclass, field, replace
from functools import lru_cache

from ecoleeway.compute.devices import choose_device
from ecoleeway.compute.progress import Progress
from ecoleeway.compute.roads.assessment import Assessment, Site
from ecoleeway.compute.roads.valuation import (
    RoadValue,
    full_effort,
    preview_effort,
    value_assessed,
)
from ecoleeway.models.roads.scenario import RoadScenario

SEED = 0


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
    values: dict[bool, RoadValue] = field(default_factory=dict)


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


def assess(scenario: RoadScenario) -> Findings:
    """The assessment, with the full value if that is known already."""
    study = _study(_key(scenario))
    return Findings(study.assessment, study.values.get(False))


def value(scenario: RoadScenario, progress: Progress, preview: bool = False) -> Findings:
    study = _study(_key(scenario))
    if preview not in study.values:
        effort = preview_effort(study.assessment) if preview else full_effort(scenario)
        device = choose_device("auto")
        study.values[preview] = value_assessed(study.assessment, effort, device, SEED, progress)
    return Findings(study.assessment, study.values[preview], preview)
