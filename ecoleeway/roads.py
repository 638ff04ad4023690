"""The public functions for roads. They mirror the ``ecoleeway road`` commands."""

import threading
import time
from collections.abc import Mapping
from typing import Any, Unpack

from ecoleeway.compute.roads.search.outcome import RoadSearch
from ecoleeway.compute.roads.valuation import RoadValue, value_scenario
from ecoleeway.compute.runtime.devices import choose_device, surviving_gpu_faults
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.runtime.workers import workers_at
from ecoleeway.models.documents import ScenarioSource
from ecoleeway.models.io.files import FilePath
from ecoleeway.models.quantity import Quantity
from ecoleeway.models.roads.reader import Inputs, load_usable
from ecoleeway.models.roads.settings import SEED

_TIME_LIMIT = Quantity("time_limit", 0, "Time limit", "s", low=0)


@surviving_gpu_faults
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
    parts: `terrain`, `cover`, `classes`, `road` (a file or points), `start`, `end`, `no_go` and
    `study_area`, with `terrain_crs`, `cover_crs`, `road_crs` and `height_unit` for files that lack
    them.
    """
    chosen, seed = choose_device(device), SEED.check(seed)
    return value_scenario(
        load_usable(scenario, settings, inputs), chosen, seed, progress or Progress()
    )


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
    scheduler: str | None = None,
    progress: Progress | None = None,
    **inputs: Unpack[Inputs],
) -> RoadSearch:
    """Search for the best roads between `start` and `end`, or the ends of the scenario's road.

    The inputs are those of `road_value`. Setting `stop` ends the breeding, and the best roads so
    far are then valued. `time_limit` is the seconds for the whole call: breeding ends in time for
    those valuations, which get fewer paths if they must. The search saves each generation to
    `checkpoint`, and goes on from that file if it exists. Given the address of a Dask `scheduler`,
    its workers value the roads.
    """
    from ecoleeway.compute.roads.search.genetic import Search  # Valuing alone needs no pymoo.

    if generations is not None:
        settings = {**(settings or {}), "generations": generations}
    deadline = None if time_limit is None else time.perf_counter() + _TIME_LIMIT.check(time_limit)
    seed, progress = SEED.check(seed), progress or Progress()
    loaded = load_usable(scenario, settings, inputs)
    with workers_at(scheduler) as workers:
        search = Search(loaded, device, seed, checkpoint, workers)
        search.run(progress, stop=stop, deadline=deadline, leave_time_to_finish=True)
        return search.finish(progress, deadline=deadline)
