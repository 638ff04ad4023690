"""Assessing and valuing a scenario's road, with recent answers shared between visitors.

Everything here runs on the worker.
"""

from dataclasses import dataclass, replace

from ecoleeway.compute.roads import sensitivity
from ecoleeway.compute.roads.site import Assessment, Site
from ecoleeway.compute.roads.valuation import RoadValue, compile_for, preview_effort, value_assessed
from ecoleeway.compute.runtime.devices import choose_device
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.components.result_cache import key_of, remembered
from ecoleeway.models.messages import Listed, Message, Name
from ecoleeway.models.roads.scenario import RoadScenario


@dataclass(frozen=True)
class Known:
    """What is known of a road so far. The value follows the assessment."""

    assessment: Assessment
    value: RoadValue | None = None
    is_preview: bool = False

    @property
    def scenario(self) -> RoadScenario:
        return self.assessment.site.scenario


higher_floors = remembered(24)(sensitivity.higher_floors)
swings = remembered(24)(sensitivity.swings)


@remembered(4)
def _site(scenario: RoadScenario) -> Site:
    return Site(scenario)


@remembered(24)
def _assessment(scenario: RoadScenario) -> Assessment:
    assert scenario.road is not None
    return _site(replace(scenario, road=None)).assess(scenario.road, scenario.mitigation)


@remembered(48)
def _value(scenario: RoadScenario, seed: int, preview: bool, progress: Progress) -> RoadValue:
    device = choose_device("auto")
    compile_for(scenario, device, progress)
    assessment = _assessment(scenario)
    effort = preview_effort(assessment) if preview else assessment.site.effort
    return value_assessed(assessment, effort, device, seed, progress)


def assess(scenario: RoadScenario, seed: int = 0) -> Known:
    """The assessment, with the full value if that is known already."""
    return Known(_assessment(scenario), _value.cache.get(key_of(scenario, seed, False)))


def value(scenario: RoadScenario, seed: int, progress: Progress, preview: bool = False) -> Known:
    valued = _value(scenario, seed, preview, progress)
    return Known(valued.assessment, valued, preview)


def full_value(scenario: RoadScenario, seed: int, progress: Progress) -> RoadValue:
    return _value(scenario, seed, False, progress)


def under_each_model(scenario: RoadScenario, seed: int, progress: Progress) -> dict[str, RoadValue]:
    """With the same settings, and then with any that the scenario keeps for the published model."""
    scenarios = {
        "Corrected": scenario.with_settings({"movement": "balanced"}),
        "Published": scenario.with_settings({"movement": "published"}),
    }
    kept = scenario.when_published.items()
    if scenario.as_published().settings != scenarios["Published"].settings:
        own = worded(Listed([Message("set_to", key=Name(k), value=v) for k, v in kept]))
        scenarios[f"Published, with its own {own}"] = scenario.as_published()
    return {name: full_value(one, seed, progress) for name, one in scenarios.items()}
