"""Measuring candidate roads, and valuing a few of them on the search's common paths."""

import time
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace

import numpy as np

from ecoleeway.compute.roads.search.batch_operation import BatchOperator
from ecoleeway.compute.roads.search.generation import OUTLINE_POINTS, Generation
from ecoleeway.compute.roads.site import Site
from ecoleeway.compute.roads.valuation import problem_of
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.models.errors import refusal
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.road import Road

_ROADS_BETWEEN_REPORTS = 16


class Fitness:
    """A road that cannot be measured or valued is marked as infinitely infeasible."""

    def __init__(self, site: Site, operator: BatchOperator, seed: int, paths: int) -> None:
        if site.scenario.settings["already_built"]:
            raise refusal("search_of_existing")
        self._site, self._operator = site, operator
        self._quick_site = copy(site)
        self._quick_site.builder = site.builder.for_candidates()
        # Finalists are judged on the seed's own paths, which must have had no say in choosing them.
        self._seed = seed + 2**64
        effort = site.effort.reduced_to(paths)
        self._effort = replace(effort, comparisons=False)
        # With a study area, the risk to the animals in it no longer tells the deaths.
        self.axes = 1 + len(site.habitat.species) + bool(site.habitat.study_area)
        self.last_failure = ""
        self.paths, self.seconds_a_road = self._effort.paths, 0.0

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
        built, violation = self._site.builder.candidate(Road(roads.genes[index]))
        if built is None or violation:
            roads.violation[index] = violation
            return
        roads.cost[index], profit, estimate = self._site.estimate(built)
        tolls = estimate.tolls
        features = profit, *(toll.risk for toll in tolls), sum(toll.deaths for toll in tolls)
        roads.features[index] = features[: self.axes]
        steps = np.arange(OUTLINE_POINTS) * (len(built.vertices) - 1) // (OUTLINE_POINTS - 1)
        roads.outline[index] = built.vertices[steps]
        if not np.isfinite(roads.cost[index] + roads.features[index].sum()):
            raise FloatingPointError("its cost or risk is not a number")
        roads.violation[index] = 0

    def value(
        self,
        roads: Generation,
        rows: Iterable[int],
        report: Callable[[], None],
        in_full: bool = False,
    ) -> list[int]:
        """Put the full model's outcomes in `roads`. Return the rows for which that worked.

        Each is built as the candidate that was measured or, `in_full`, as it will be reported, in
        which case its true cost replaces the estimate.
        """
        site = self._site if in_full else self._quick_site
        assessed, start = {}, time.perf_counter()
        for index in rows:
            report()
            try:
                assessment = site.assess(Road(roads.genes[index]))
                if in_full:
                    roads.cost[index] = site.estimate(assessment.built)[0]
                assessed[index] = problem_of(assessment)
            except Exception as error:
                self._fail(roads, index, error)
        pieces = [(problem, self._effort) for problem in assessed.values()]
        progress = Progress(lambda *_: report())
        results = self._operator.operate(pieces, self._seed, progress, "Valuing roads")
        valued = []
        if pieces:
            self.seconds_a_road = (time.perf_counter() - start) / len(pieces)
        for index, result in zip(assessed, results, strict=True):
            if isinstance(result, Exception):
                self._fail(roads, index, result)
                continue
            learned = result.operation.learned
            if np.isfinite(learned.value + learned.deaths):
                roads.outcomes[index] = learned.value, learned.deaths
                valued.append(index)
            else:
                self._fail(roads, index, FloatingPointError("its value is not a number"))
        return valued

    def _fail(self, roads: Generation, index: int, error: Exception) -> None:
        roads.violation[index] = np.inf
        self.last_failure = Message("failure", kind=type(error).__name__, why=error)
