"""The checks that every public road function makes of its inputs."""

from collections.abc import Mapping
from typing import Any

from ecoleeway.models.errors import InputError
from ecoleeway.models.quantity import Quantity
from ecoleeway.models.roads.reader import Inputs, load_scenario
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.scenario import ScenarioSource

SEED = Quantity("seed", 0, "Seed", low=0, high=2**53, whole=True)


def load_usable(
    source: ScenarioSource, settings: Mapping[str, Any] | None, inputs: Inputs
) -> RoadScenario:
    scenario = load_scenario(source, settings, **inputs)
    if scenario.unmapped and len(scenario.unmapped) == len(scenario.landscape.code_shares):
        raise InputError(
            f"None of the cover's codes has a habitat class: "
            f"{', '.join(map(str, scenario.unmapped))[:400]}. "
            "Give a table with the columns code and habitat (--classes)."
        )
    return scenario
