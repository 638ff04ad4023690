"""The public functions for roads. They mirror the ``ecoleeway road`` commands."""

import threading
from collections.abc import Mapping
from typing import Any, Unpack

from ecoleeway.compute.devices import choose_device
from ecoleeway.compute.progress import Progress
from ecoleeway.compute.roads.findings import RoadSearch
from ecoleeway.compute.roads.valuation import RoadValue, value_scenario
from ecoleeway.models.errors import InputError
from ecoleeway.models.files import FilePath
from ecoleeway.models.quantity import Quantity
from ecoleeway.models.roads.scenario import Inputs, RoadScenario, load_scenario
from ecoleeway.models.scenario import ScenarioSource

_SEED = Quantity("seed", 0, "Seed", low=0, high=2**53, whole=True)
_TIME_LIMIT = Quantity("time_limit", 0, "Time limit", "s", low=0)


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


def road_search(
    scenario: ScenarioSource,
    *,
    settings: Mapping[str, Any] | None = None,
    generations: int | None = None,
    time_limit: float | None = None,
    checkpoint: FilePath | None = None,
    stop: threading.Event | None = None,
    device: str = "auto",
    seed: int = 0,
    progress: Progress | None = None,
    **inputs: Unpack[Inputs],
) -> RoadSearch:
    """Search for the best roads between `start` and `end`, or the ends of the scenario's road.

    The inputs are those of `road_value`. Setting `stop`, or passing `time_limit` seconds, ends the
    breeding, and the best roads so far are then valued. The search saves each generation to
    `checkpoint`, and goes on from that file if it exists.
    """
    from ecoleeway.compute.roads.search import Search  # Valuing alone needs no pymoo.

    if generations is not None:
        settings = {**(settings or {}), "generations": generations}
    if time_limit is not None:
        time_limit = _TIME_LIMIT.check(time_limit)
    chosen, seed, progress = choose_device(device), _SEED.check(seed), progress or Progress()
    search = Search(_load(scenario, settings, inputs), chosen, seed, checkpoint)
    search.run(progress, stop=stop, time_limit=time_limit)
    return search.finish(progress)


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
