"""Measures a generation on every core.

Most of a candidate's time is Python's, so that takes processes. This one never waits for a helper
to get ready, and does whatever the helpers leave. No result depends on who did what.
"""

import math
import pickle
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread

import numpy as np
import psutil

from ecoleeway.compute.roads.search.batch_operation import BatchOperator
from ecoleeway.compute.roads.search.fitness import Fitness
from ecoleeway.compute.roads.search.generation import Generation
from ecoleeway.compute.roads.site import Site
from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.helper_processes import Helper, start_helpers
from ecoleeway.compute.runtime.memory import free_memory
from ecoleeway.compute.runtime.threads import THREADS
from ecoleeway.compute.runtime.workers import ThisMachine
from ecoleeway.models.roads.scenario import RoadScenario

_MOST_IN_A_BATCH, _FEWEST_FOR_A_HELPER, _BATCHES_EACH = 16, 20, 2
_TRIAL_ROADS = 2
_SECONDS_BETWEEN_REPORTS = 0.1

Batch = tuple[np.ndarray, Future[Generation | None]]


def helpers_worth_having(population: int) -> int:
    """Each may need as much memory as this process, and half of what is free is left so."""
    room = free_memory(Device("cpu")) // (2 * psutil.Process().memory_info().rss)
    return int(min(THREADS - 1, population // _FEWEST_FOR_A_HELPER, room))


class Measurers:
    """This process, and any helpers from `hire` until `dismiss`."""

    def __init__(self, fitness: Fitness, scenario: RoadScenario) -> None:
        self._fitness, self._scenario = fitness, scenario
        self._waiting: SimpleQueue[Batch | None] = SimpleQueue()
        self._helpers: list[Helper] = []
        self.ready: list[Helper] = []

    def hire(self, count: int, genes: np.ndarray) -> None:
        """A helper must first measure a few of these roads exactly as this process does."""
        if self._helpers or count < 1:
            return
        trial = self._fitness.measure(genes[:_TRIAL_ROADS], _no_report)
        prepare = partial(_measuring, pickle.dumps(self._scenario))
        self._helpers = start_helpers(count)
        for helper in self._helpers:
            arguments = helper, prepare, trial, self._waiting, self.ready
            Thread(target=_keep_busy, args=arguments, daemon=True).start()

    def dismiss(self) -> None:
        for helper in self._helpers:
            helper.end()
            self._waiting.put(None)
        self._waiting, self._helpers, self.ready = SimpleQueue(), [], []

    def measure(self, genes: np.ndarray, report: Callable[[], None]) -> Generation:
        if not self.ready:
            return self._fitness.measure(genes, report)
        count = max(_BATCHES_EACH * (len(self.ready) + 1), math.ceil(len(genes) / _MOST_IN_A_BATCH))
        batches: list[Batch] = [(some, Future()) for some in np.array_split(genes, count)]
        for batch in batches:
            self._waiting.put(batch)
        while own := self._take():
            own[1].set_result(self._fitness.measure(own[0], report))
        while wait([answer for _, answer in batches], _SECONDS_BETWEEN_REPORTS).not_done:
            report()
        parts = []
        for some, answer in batches:
            roads = answer.result()
            # Only here is the cause of a road's failure kept.
            if roads is None or np.isinf(roads.violation).any():
                roads = self._fitness.measure(some, report)
            parts.append(roads)
        return Generation(*map(np.concatenate, zip(*parts, strict=True)))

    def _take(self) -> Batch | None:
        try:
            return self._waiting.get_nowait()
        except Empty:
            return None


def _keep_busy(
    helper: Helper,
    prepare: Callable[[], object],
    trial: Generation,
    waiting: SimpleQueue[Batch | None],
    ready: list[Helper],
) -> None:
    helper.begin(prepare)
    roads = helper.ask(trial.genes)
    if roads is None or not all(map(partial(np.array_equal, equal_nan=True), roads, trial)):
        helper.end()
        return
    ready.append(helper)
    while roads is not None and (batch := waiting.get()):
        roads = None
        try:
            roads = helper.ask(batch[0])
        finally:
            batch[1].set_result(roads)
    ready.remove(helper)


def _measuring(pickled_scenario: bytes) -> Callable[[np.ndarray], Generation]:
    site = Site(pickle.loads(pickled_scenario))
    fitness = Fitness(site, BatchOperator(ThisMachine(), "cpu"), 0, site.effort.paths)
    return partial(fitness.measure, report=_no_report)


def _no_report() -> None:
    pass
