"""The genetic search for the best roads between two ends.

Every candidate is built, and its first year's toll is worked out. Its operating value comes from
a surrogate, which is refitted from a few full valuations as the search goes on.
"""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from ecoleeway.compute.roads.search import routes
from ecoleeway.compute.roads.search.batch_operation import BatchOperator
from ecoleeway.compute.roads.search.breeding import breed
from ecoleeway.compute.roads.search.checkpoint import (
    PackedSearch,
    SearchState,
    identity_of_search,
    load_checkpoint,
    pack_arrays,
    save_checkpoint,
    unpack_arrays,
)
from ecoleeway.compute.roads.search.final_round import Entrant, FinalRound, seconds_for_finals
from ecoleeway.compute.roads.search.fitness import Fitness
from ecoleeway.compute.roads.search.generation import Generation
from ecoleeway.compute.roads.search.measuring import Measurers, helpers_worth_having
from ecoleeway.compute.roads.search.outcome import RoadSearch, SearchSoFar
from ecoleeway.compute.roads.search.surrogate import Surrogate
from ecoleeway.compute.roads.site import Site
from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.progress import Progress, clock
from ecoleeway.compute.runtime.workers import ThisMachine, Workers
from ecoleeway.models.errors import refusal
from ecoleeway.models.io.files import FilePath, check_destination
from ecoleeway.models.messages import Listed, Message
from ecoleeway.models.roads.road import Mitigation, Road
from ecoleeway.models.roads.scenario import RoadScenario

_EARLY_GENERATIONS, _REFIT_ROADS = 3, 10
# Generations between the valuations of a trusted surrogate. It is odd, so that the best road and
# the least known still take turns.
_TRUSTED_FOR = 5
# With less than this left to do, helpers would hardly have started.
_CANDIDATES_FOR_HELPERS, _SECONDS_FOR_HELPERS = 6000, 10
_MOST_RANDOM_ROUTES = 40
_SHORTEST_SPAN = 100.0
_OFF_THE_LINE = 0.01  # Metres.


class Search:
    """A search that can be run, stopped, run on and finished. It goes on from any `checkpoint`."""

    def __init__(
        self,
        scenario: RoadScenario,
        device: str,
        seed: int = 0,
        checkpoint: FilePath | None = None,
        workers: Workers | None = None,
    ) -> None:
        """Roads are valued on `device`: this machine's, or that of each of the `workers`."""
        if scenario.road is None:
            raise refusal("ends_missing")
        self.ends = scenario.road.points[[0, -1]]
        span = float(np.hypot(*(self.ends[1] - self.ends[0])))
        if span < _SHORTEST_SPAN:
            raise refusal("ends_too_close", span=span)
        scenario.landscape.refuse_outside(self.ends, "An end of the road")
        self.site = Site(replace(scenario, mitigation=Mitigation()))
        routes.refuse_cut_off(self.site, self.ends)
        self._settings, self._seed = scenario.settings, seed
        self._points = self._settings["intersection_points"] + 2
        self._distinct = self._settings["distinct_distance"] * span
        self._bounds = routes.search_bounds(self.site, self.ends, self._settings["edge_margin"])
        self._operator = BatchOperator(workers or ThisMachine(), device)
        self._fitness = Fitness(self.site, self._operator, seed, self._settings["search_paths"])
        self._measurers = Measurers(self._fitness, self.site.scenario)
        self._checkpoint, self._seconds, self._own_mitigation = checkpoint, 0.0, scenario.mitigation
        self._notes: list[Message] = []
        self._has_published_values = False
        nobody = Generation.unassessed(np.empty((0, self._points, 2)), self._fitness.axes)
        self.state = SearchState(nobody, Surrogate.untrained(self._fitness.axes))
        if checkpoint is not None:
            check_destination(checkpoint)
            self._identity = identity_of_search(scenario, self.ends, seed)
            if Path(checkpoint).exists():
                published = identity_of_search(scenario.as_published(), self.ends, seed)
                self.state, found = load_checkpoint(checkpoint, (self._identity, published))
                self._has_published_values = found != self._identity

    def run(
        self,
        progress: Progress,
        on_generation: Callable[[SearchSoFar], object] | None = None,
        stop: threading.Event | None = None,
        deadline: float | None = None,
        leave_time_to_finish: bool = False,
    ) -> None:
        """Breed until the last generation, `stop` or the `deadline`, but at least once.

        The deadline is a time of `time.perf_counter`.
        """
        self._operator.load_solver(self.site.scenario, progress)
        start, generations = clock(progress), self._settings["generations"]
        allowed = math.inf if deadline is None else deadline - time.perf_counter()
        began, a_generation, finalists = time.perf_counter(), 0.0, self._settings["finalists"]
        try:
            if self._has_published_values:
                self._revalue(partial(progress.report, 0, "Valuing the checkpoint's roads anew"))
            while self.state.generation < generations:
                now, needed = time.perf_counter(), 0.0
                if leave_time_to_finish:
                    # If the finals would take most of the time, they get fewer paths instead.
                    least, full = seconds_for_finals(finalists, self.site.effort, self._fitness)
                    needed = a_generation + max(least, min(full, allowed / 2))
                late = now - began + needed >= allowed
                if self.state.generation and (late or (stop is not None and stop.is_set())):
                    break
                self._hire_helpers(allowed - (now - began))
                # The early ones value many roads, so their pace would foretell far too long a wait.
                is_early = self.state.generation < _EARLY_GENERATIONS
                done = 0.0 if is_early else self.state.generation / generations
                self.state = self._next(partial(progress.report, done, "Searching"))
                if self._checkpoint is not None:
                    save_checkpoint(self._checkpoint, self._identity, self.state)
                if on_generation is not None:
                    on_generation(self.snapshot())
                a_generation = time.perf_counter() - now
        finally:
            self._measurers.dismiss()
            self._seconds += clock(progress) - start

    def packed(self) -> PackedSearch:
        state = self.state
        counts = state.generation, state.candidates, state.failures
        return PackedSearch(pack_arrays(state), *counts, self._seconds)

    def go_on_from(self, packed: PackedSearch, progress: Progress) -> None:
        """Take up a search of the same scenario and seed where it was `packed`."""
        kept, surrogate = unpack_arrays(packed.arrays, self._points, self._fitness.axes)
        self._operator.load_solver(self.site.scenario, progress)
        report = partial(progress.report, 0, "Taking up the search")
        measured = self._fitness.measure(kept.genes, report)
        roads = measured._replace(outcomes=kept.outcomes, standing=kept.standing)
        counts = packed.generation, packed.candidates, packed.failures
        self.state, self._seconds = SearchState(roads, surrogate, *counts), packed.seconds

    @property
    def device_used(self) -> Device:
        return self._operator.device_used

    @property
    def baseline_roads(self) -> dict[str, Entrant]:
        roads = {
            "straight": Entrant(Road(self.ends)),
            "least_cost": Entrant(Road(self._least_cost)),
        }
        own, (dx, dy) = self.site.scenario.road, self.ends[1] - self.ends[0]
        assert own is not None
        aside = (own.points - self.ends[0]) @ (-dy, dx) / math.hypot(dx, dy)
        if self._own_mitigation or own.heights is not None or np.abs(aside).max() > _OFF_THE_LINE:
            roads["own"] = Entrant(own, self._own_mitigation)
        return roads

    def snapshot(self) -> SearchSoFar:
        state, roads = self.state, self.state.roads
        leaders = [route[0] for route in roads.routes(self._distinct, self._settings["finalists"])]
        counts = state.generation, self._settings["generations"], state.candidates
        best, front = roads.candidates(leaders), roads.candidates(roads.front())
        return SearchSoFar(*counts, state.surrogate.error, best, front)

    def finish(
        self, progress: Progress, preview: bool = False, deadline: float | None = None
    ) -> RoadSearch:
        """Value the best roads so far, and the baselines, on as many paths as `deadline` allows."""
        if not self.state.generation or self._has_published_values:
            self.run(progress, deadline=0)
        start, state = clock(progress), self.state
        terms = self._seed, progress, deadline, self._settings["finalists"]
        finals = FinalRound(self.site, self._fitness, self._operator, *terms)
        roads, compared, front, surrogate = finals.hold(
            state, self.baseline_roads, self._distinct, preview
        )
        used = self.device_used
        notes = [*self.site.notes, *self._notes, *roads[0].notes, *filter(None, [used.note])]
        if not preview and (paths := roads[0].paths) < self.site.effort.paths:
            notes.append(Message("fewer_paths", paths=paths, wanted=self.site.effort.paths))
        for name, baseline in compared.items():
            if problems := baseline.assessment.built.problems:
                notes.append(Message("infeasible_baseline", name=name, why=Listed(problems, " ")))
        if "own" in compared:
            notes += compared["own"].assessment.built.notes
        if state.failures:
            why = self._fitness.last_failure
            notes.append(Message("candidates_failed", count=state.failures, why=why))
        counts = state.generation, state.candidates, state.failures, len(surrogate.features)
        stopped_early = state.generation < self._settings["generations"]
        how = stopped_early, self._seed, used.kind, self._seconds + clock(progress) - start
        return RoadSearch(roads, compared, front, surrogate.error, *counts, *how, tuple(notes))

    def _hire_helpers(self, seconds_left: float) -> None:
        """Not for the founders, which compile what the helpers will load."""
        state, size = self.state, self._settings["population"]
        left = size * (self._settings["generations"] - state.generation)
        worthwhile = left >= _CANDIDATES_FOR_HELPERS and seconds_left >= _SECONDS_FOR_HELPERS
        if worthwhile and state.generation:
            self._measurers.hire(helpers_worth_having(size), state.roads.genes)

    def _next(self, report: Callable[[], None]) -> SearchState:
        """The state after one more generation. The present one is left as it is."""
        state = self.state
        random = np.random.default_rng([self._seed, state.generation])
        genes = self._children(random) if state.generation else self._founders(random, report)
        children = self._measurers.measure(np.clip(genes, *self._bounds), report)
        roads = state.roads.joined(children)
        surrogate = self._estimate(roads, state.surrogate, report)
        failures = np.isinf(roads.violation).sum() - np.isinf(state.roads.violation).sum()
        survivors = roads.survivors(self._settings["population"], self._distinct)
        counts = state.generation + 1, state.candidates + len(genes), state.failures + int(failures)
        return SearchState(survivors, surrogate, *counts)

    def _revalue(self, report: Callable[[], None]) -> None:
        """Keep the roads' lines, and nothing that was learned about them."""
        roads = self._fitness.measure(self.state.roads.genes, report)
        surrogate = Surrogate.untrained(self._fitness.axes)
        for _ in range(_EARLY_GENERATIONS):
            surrogate = self._estimate(roads, surrogate, report)
        survivors = roads.survivors(self._settings["population"], self._distinct)
        self.state = replace(self.state, roads=survivors, surrogate=surrogate)
        self._has_published_values, self._notes = False, [Message("roads_revalued")]

    def _children(self, random: np.random.Generator) -> np.ndarray:
        parents, age = self.state.roads, self.state.generation / self._settings["generations"]
        return breed(parents.genes, parents.standing, self._settings["population"], age, random)

    def _estimate(
        self, roads: Generation, surrogate: Surrogate, report: Callable[[], None]
    ) -> Surrogate:
        """Value a few roads, refit the surrogate, and put its estimates in `roads`."""
        feasible = np.flatnonzero(roads.violation == 0)
        if not len(feasible):
            return surrogate
        if trained := len(surrogate.features):
            roads.outcomes[feasible] = surrogate.predict(roads.features[feasible])
        if surrogate.is_trusted and self.state.generation % _TRUSTED_FOR:
            return surrogate
        # Only roads that might survive are worth learning from. Untrained, those are the cheapest.
        pool = roads.by_value()[: max(_REFIT_ROADS, len(feasible) // 2)]
        thorough = trained < _EARLY_GENERATIONS * _REFIT_ROADS or surrogate.error_has_grown
        best_first = [0] if thorough or self.state.generation % 2 else []
        chosen = surrogate.well_spread(
            roads.features[pool], _REFIT_ROADS if thorough else 1, best_first
        )
        valued = self._fitness.value(roads, pool[chosen], report)
        surrogate = surrogate.refitted(roads.features[valued], roads.outcomes[valued])
        if len(surrogate.features):
            roads.outcomes[feasible] = surrogate.predict(roads.features[feasible])
        return surrogate

    def _founders(self, random: np.random.Generator, report: Callable[[], None]) -> np.ndarray:
        """The straight line, the user's road, least-cost paths and random roads."""
        size, count, own = self._settings["population"], self._points, self.site.scenario.road
        assert own is not None
        roads = [routes.spread_evenly(self.ends, count), self._least_cost]
        roads.append(
            own.points if len(own.points) == count else routes.keep_corners(own.points, count)
        )
        for _ in range(min(size // 4, _MOST_RANDOM_ROUTES)):
            report()
            line = routes.random_route(self._router, random)
            roads += [routes.keep_corners(line, count), routes.spread_evenly(line, count)]
        roads += [routes.random_bow(self.ends, count, random) for _ in range(size - len(roads))]
        return np.array(roads)

    @cached_property
    def _router(self) -> routes.Router:
        return routes.Router(self.site, self.ends)

    @cached_property
    def _least_cost(self) -> np.ndarray:
        return routes.least_cost_road(self.site, self._router, self._bounds, self._points)
