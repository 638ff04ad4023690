"""The public functions for roads. They mirror the ``ecoleeway road`` commands."""

import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

from ecoleeway.argument_types import checking_arguments
from ecoleeway.comparing import RoadComparison
from ecoleeway.compute.roads.search.outcome import RoadSearch
from ecoleeway.compute.roads.valuation import RoadValue, value_scenario
from ecoleeway.compute.runtime.cost import cores_of
from ecoleeway.compute.runtime.devices import Device, choose_device, surviving_gpu_faults
from ecoleeway.compute.runtime.forecast import foretold, lower
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.runtime.threads import THREADS
from ecoleeway.compute.runtime.workers import workers_at
from ecoleeway.models.documents import ScenarioSource
from ecoleeway.models.errors import refusal
from ecoleeway.models.io.files import FilePath
from ecoleeway.models.messages import Message
from ecoleeway.models.quantity import Quantity
from ecoleeway.models.roads.reader import Inputs, load_alternatives, load_usable
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.settings import NO_SEED, chosen_seed
from ecoleeway.summarising import RoadSummary, summary_of

# Of one fast core, on `koala`. Few roads take less.
_SECONDS_A_STEP, _SECONDS_A_CANDIDATE = 8e-9, 0.6e-3
_TIME_LIMIT = Quantity("time_limit", 0, "Time limit", "s", low=0)


@checking_arguments
@surviving_gpu_faults
def road_value(
    scenario: ScenarioSource,
    *,
    settings: Mapping[str, Any] | None = None,
    road_class: str | None = None,
    device: str = "auto",
    seed: int = NO_SEED,
    progress: Progress | None = None,
    **inputs: Unpack[Inputs],
) -> RoadValue:
    """Value a scenario's road, with its traffic managed as well as the population floor allows.

    `scenario` is an example's name, a TOML file or a mapping. The user's own data may replace its
    parts: `terrain` (a file, a list of tiles or their folder), `cover`, `classes`, `density`,
    `road` (a file or points), `start`, `end`, `no_go` and `study_area`. `features` adds rivers,
    existing roads and cost zones. `layer` and `where` choose among the road's lines, and
    `cover_layer` and `cover_field` among the cover's polygons. `terrain_crs`, `cover_crs`,
    `road_crs`, `features_crs`, `roadkill_crs`, `height_unit`, `terrain_nodata` and `density_unit`
    say what a file does not.

    `road_class` is "highway", "haul" or "forest": a preset of standards and prices, which
    `settings` override.

    `roadkill` (a file or points) is held against the predicted deaths. `roadkill_years` is how long
    it was counted, `roadkill_found` the share of kills recorded, and `roadkill_species` whose.
    """
    settings = with_road_class(settings, road_class)
    chosen, progress = choose_device(device), progress or Progress()
    loaded = load_usable(scenario, settings, inputs, progress.report)
    progress = _foretold(progress, loaded, _seconds_to_value(loaded, chosen), "paths", "years")
    value = value_scenario(loaded, chosen, chosen_seed(seed, loaded.seed), progress)
    if loaded.roadkill is None:
        return value
    from ecoleeway.compute.roads.roadkill import fit_observed  # SciPy's statistics load slowly.

    return replace(value, roadkill=fit_observed(value.assessment, loaded.roadkill))


@checking_arguments
@surviving_gpu_faults
def road_compare(
    scenario: ScenarioSource,
    *,
    settings: Mapping[str, Any] | None = None,
    road_class: str | None = None,
    device: str = "auto",
    seed: int = NO_SEED,
    progress: Progress | None = None,
    **inputs: Unpack[Inputs],
) -> RoadComparison:
    """Value each alternative in `road`, a file or a list of files, on the same futures.

    The other inputs are those of `road_value`.
    """
    settings = with_road_class(settings, road_class)
    chosen, progress = choose_device(device), progress or Progress()
    alternatives = load_alternatives(scenario, settings, inputs, progress.report)
    first = next(iter(alternatives.values()))
    least = len(alternatives) * _seconds_to_value(first, chosen)
    progress = _foretold(progress, first, least, "paths", "years")
    roads: dict[str, RoadValue] = {}

    def report(share: float, stage: str) -> None:
        progress.report((len(roads) + share) / len(alternatives), stage)

    for name, alternative in alternatives.items():
        seed = chosen_seed(seed, alternative.seed)
        roads[name] = value_scenario(
            _with_kills_only_shown(alternative), chosen, seed, Progress(report)
        )
    return RoadComparison(roads)


@checking_arguments
def road_summary(
    scenario: ScenarioSource,
    *,
    settings: Mapping[str, Any] | None = None,
    road_class: str | None = None,
    progress: Progress | None = None,
    **inputs: Unpack[Inputs],
) -> RoadSummary:
    """Read a scenario with the inputs of `road_value`, and say what was read. Nothing is solved."""
    settings = with_road_class(settings, road_class)
    return summary_of(load_usable(scenario, settings, inputs, (progress or Progress()).report))


@checking_arguments
def road_search(
    scenario: ScenarioSource,
    *,
    settings: Mapping[str, Any] | None = None,
    road_class: str | None = None,
    generations: int | None = None,
    time_limit: float | None = None,
    checkpoint: FilePath | None = None,
    stop: threading.Event | None = None,
    device: str = "auto",
    seed: int = NO_SEED,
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

    settings = with_road_class(settings, road_class)
    if generations is not None:
        settings = {**settings, "generations": generations}
    deadline = None if time_limit is None else time.perf_counter() + _TIME_LIMIT.check(time_limit)
    progress = progress or Progress()
    loaded = _with_kills_only_shown(load_usable(scenario, settings, inputs, progress.report))
    if time_limit is None:
        candidates = loaded.settings["generations"] * loaded.settings["population"]
        least = 0 if checkpoint else candidates * _SECONDS_A_CANDIDATE / THREADS
        progress = _foretold(progress, loaded, least, "generations", "population", "paths")
    with workers_at(scheduler) as workers:
        search = Search(loaded, device, chosen_seed(seed, loaded.seed), checkpoint, workers)
        search.run(progress, stop=stop, deadline=deadline, leave_time_to_finish=True)
        return search.finish(progress, deadline=deadline)


def with_road_class(settings: Mapping[str, Any] | None, name: str | None) -> dict[str, Any]:
    given = dict(settings or {})
    if name is not None and given.setdefault("road_class", name) != name:
        raise refusal("two_road_classes", first=name, second=given["road_class"])
    return given


def _seconds_to_value(scenario: RoadScenario, device: Device) -> float:
    steps = scenario.settings["paths"] * scenario.settings["years"] ** 2 * len(scenario.species)
    return steps * _SECONDS_A_STEP / cores_of(device)


def _foretold(progress: Progress, scenario: RoadScenario, least: float, *settings: str) -> Progress:
    """A long job's notice names the `settings` that would shorten it."""
    advice = lower(**{name: scenario.settings[name] for name in settings})
    return foretold(progress, advice, guess=least)


def _with_kills_only_shown(scenario: RoadScenario) -> RoadScenario:
    """Kills were found on one road, and say nothing of others that happen to cross it."""
    if scenario.roadkill is None:
        return scenario
    notes = *scenario.reading_notes, Message("roadkill_only_shown")
    return replace(scenario, reading_notes=notes)
