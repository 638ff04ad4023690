"""The public functions for roads. They mirror the ``ecoleeway road`` commands."""

from collections.abc import Mapping
from typing import Any, Unpack

from ecoleeway.compute.devices import choose_device
from ecoleeway.compute.progress import Progress
from ecoleeway.compute.roads.valuation import RoadValue, value_scenario
from ecoleeway.models.errors import InputError
from ecoleeway.models.quantity import Quantity
from ecoleeway.models.roads.scenario import Inputs, RoadScenario, load_scenario
from ecoleeway.models.scenario import ScenarioSource

_SEED = Quantity("seed", 0, "Seed", low=0, high=2**53, whole=True)


def road_value(
    scenario: ScenarioSource,
    *,
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
    seed: int = 0,
    progress: Progress | None = None,
    **inputs: Unpack[Inputs],
) -> RoadValue:
    """Value a scenario's road, with its traffic managed as well as the population floor allows.

    `scenario` is an example's name, a TOML file or a mapping. The user's own data may replace its
    parts: `terrain`, `cover`, `classes`, `road` (a file or points), `start`, `end` and `no_go`,
    with `terrain_crs`, `cover_crs`, `road_crs` and `height_unit` for files that lack them.
    """
    chosen, seed = choose_device(device), _SEED.check(seed)
    return value_scenario(_load(scenario, settings, inputs), chosen, seed, progress or Progress())


def _load(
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
