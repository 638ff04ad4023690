"""A sweep's runs on a road scenario: each values its road, or searches for the best."""

import copy
from typing import Any

import numpy as np

from ecoleeway.compute.roads.search.checkpoint import identity_of_search
from ecoleeway.compute.roads.valuation import RoadValue, value_scenario
from ecoleeway.compute.runtime.devices import choose_device, surviving_gpu_faults
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.sweeps.running import Study
from ecoleeway.compute.sweeps.varied import Changes, Request
from ecoleeway.models.errors import refuse_unknown
from ecoleeway.models.identity import that_count
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.reader import Inputs, load_usable
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.settings import QUANTITIES, SEED, chosen_seed
from ecoleeway.models.roads.species import read_species

OPTIONS = "search", *Inputs.__annotations__


class RoadStudy(Study):
    """The files are read here, once. Besides settings, the seed may vary."""

    def __init__(self, request: Request) -> None:
        source, settings, first, seed, options = request
        refuse_unknown("option for a road scenario", options, OPTIONS)
        inputs: Any = dict(options)
        self._searches = bool(inputs.pop("search", False))
        changes = {key: value for key, value in _settings_in(first).items() if key != "movement"}
        self._first = load_usable(source, {**settings, **changes}, inputs)
        self._seed = chosen_seed(seed, self._first.seed)
        self._chose_movement = "movement" in {*settings, *first}
        self.quantities, self.document = QUANTITIES, self._first.to_document()
        self.options = {"search": self._searches, "seed": self._seed}

    def facts(self) -> object:
        """Files count by their content, so a sweep may go on after they have moved."""
        described = {key: value for key, value in self.document.items() if key != "landscape"}
        described["settings"] = self._first.settings_that_count
        identity = identity_of_search(self._first, np.empty(0), self._seed)
        return [identity, described, that_count("options", self.options, {})]

    def as_first_released(self) -> "tuple[RoadStudy, Message] | None":
        if self._chose_movement or self._first.is_published:
            return None
        earlier = copy.copy(self)
        earlier._first = self._first.as_published()
        earlier.document = earlier._first.to_document()
        return earlier, Message("sweep_stays_published")

    def check(self, changes: Changes) -> None:
        scenario, _ = self._changed(changes)
        read_species(scenario.species_names, scenario.settings)

    @surviving_gpu_faults
    def run(self, changes: Changes, device: str, progress: Progress) -> dict[str, Any]:
        scenario, seed = self._changed(changes)
        if not self._searches:
            value = value_scenario(scenario, choose_device(device), seed, progress)
            return value.to_dict() | _against_roadkill(value)
        from ecoleeway.compute.roads.search.genetic import Search  # Valuing alone needs no pymoo.

        search = Search(scenario, device, seed)
        search.run(Progress(lambda share, stage: progress.report(share / 2, stage)))
        finals = Progress(lambda share, stage: progress.report((1 + share) / 2, stage))
        return search.finish(finals).to_dict()

    def _changed(self, changes: Changes) -> tuple[RoadScenario, int]:
        seed = SEED.check(changes.get("seed", self._seed))
        scenario = self._first.with_settings(_settings_in(changes))
        return scenario.as_published() if changes.get("movement") == "published" else scenario, seed


def _against_roadkill(value: RoadValue) -> dict[str, Any]:
    """Two figures are repeated at the top, since a sweep's table holds none that are nested."""
    if (kills := value.scenario.roadkill) is None:
        return {}
    from ecoleeway.compute.roads.roadkill import fit_observed  # SciPy's statistics load slowly.

    fit = fit_observed(value.assessment, kills)
    columns: dict[str, Any] = {"roadkill": fit.to_dict()}
    if fit.hot_spots:
        columns["kills_in_hot_spots"] = fit.hot_spots.observed.estimate
    if fit.expected is not None:
        columns["kills_expected"] = fit.expected
    return columns


def _settings_in(changes: Changes) -> Changes:
    return {key: value for key, value in changes.items() if key != "seed"}
