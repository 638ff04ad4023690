"""Measuring candidate roads, and valuing a few of them on the search's common paths."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from ecoleeway.compute.devices import Device
from ecoleeway.compute.progress import Cancelled, Progress
from ecoleeway.compute.roads.assessment import Site
from ecoleeway.compute.roads.backends import backend_for
from ecoleeway.compute.roads.control import Problem, operate
from ecoleeway.compute.roads.generation import OUTLINE_POINTS, Generation
from ecoleeway.compute.roads.valuation import full_effort
from ecoleeway.models.roads.road import Road

_ROADS_BETWEEN_REPORTS = 16


class Judge:
    """A road that cannot be measured or valued is marked as infinitely infeasible."""

    def __init__(self, site: Site, device: Device, seed: int) -> None:
        self._site, self._backend = site, backend_for(device)
        # Finalists are judged on the seed's own paths, which must have had no say in choosing them.
        self._seed = seed + 2**64
        effort = full_effort(site.scenario).reduced_to(site.scenario.settings["search_paths"])
        self._effort = replace(effort, comparisons=False)
        self.axes = len(site.scenario.species) + 1
        self.last_failure = ""

    def measure(self, genes: np.ndarray, report: Callable[[], None]) -> Generation:
        roads = Generation.unassessed(genes, self.axes)
        for index in range(len(genes)):
            if index % _ROADS_BETWEEN_REPORTS == 0:
                report()
            try:
                self._measure_one(roads, index)
            except Exception as error:  # One odd road must not end a long search.
                self._fail(roads, index, error)
        return roads

    def _measure_one(self, roads: Generation, index: int) -> None:
        road = Road(roads.genes[index])
        built = self._site.builder.build(road)
        if built.breaches:
            roads.violation[index] = built.violation
            return
        assessment = self._site.assess_built(road, built)
        roads.cost[index] = assessment.construction_cost
        roads.features[index] = assessment.unit_profit, *assessment.risk_by_species
        steps = np.arange(OUTLINE_POINTS) * (len(built.vertices) - 1) // (OUTLINE_POINTS - 1)
        roads.outline[index] = built.vertices[steps]
        if not np.isfinite(roads.cost[index] + roads.features[index].sum()):
            raise FloatingPointError("its cost or risk is not a number")
        roads.violation[index] = 0

    def value(
        self, roads: Generation, rows: Iterable[int], report: Callable[[], None]
    ) -> list[int]:
        """Put the full model's outcomes in `roads`. Return the rows for which that worked."""
        valued, rows = [], list(rows)
        for index in rows:
            try:
                assessment = self._site.assess(Road(roads.genes[index]))
                problem = Problem(assessment.herds, self._site.economy, assessment.profit)
                progress = Progress(lambda *_: report())
                learned = operate(
                    problem, self._effort, self._seed, self._backend, progress
                ).learned
                if not np.isfinite(learned.value + learned.deaths):
                    raise FloatingPointError("its value is not a number")
            except Cancelled:
                raise
            except Exception as error:
                self._fail(roads, index, error)
            else:
                roads.outcomes[index] = learned.value, learned.deaths
                valued.append(index)
        return valued

    def _fail(self, roads: Generation, index: int, error: Exception) -> None:
        roads.violation[index] = np.inf
        self.last_failure = f"{type(error).__name__}: {error}"
