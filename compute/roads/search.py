"""The genetic search for the best roads between two ends.

Every candidate is built and assessed exactly. Its operating value comes from a surrogate, which
each generation refits from a few full valuations.
"""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from ecoleeway.compute.progress import Progress, clock
from ecoleeway.compute.roads import routes
from ecoleeway.compute.roads.assessment import Site
from ecoleeway.compute.roads.breeding import breed
from ecoleeway.compute.roads.checkpoint import (
    SearchState,
    identify,
    load_checkpoint,
    save_checkpoint,
)
from ecoleeway.compute.roads.finalists import Finals
from ecoleeway.compute.roads.findings import RoadSearch, Snapshot
from ecoleeway.compute.roads.generation import Generation
from ecoleeway.compute.roads.judging import Judge
from ecoleeway.compute.roads.surrogate import Surrogate
from ecoleeway.compute.roads.valuer import Valuer
from ecoleeway.compute.spreading import ThisMachine, Workers
from ecoleeway.models.errors import InputError
from ecoleeway.models.files import FilePath, check_destination
from ecoleeway.models.roads.road import Mitigation, Road
from ecoleeway.models.roads.scenario import RoadScenario

_EARLY_GENERATIONS, _REFIT_ROADS = 3, 10
_MOST_RANDOM_ROUTES = 40
_SHORTEST_SPAN = 100.0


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
            raise InputError("A search needs the road's two ends: give --start X,Y and --end X,Y.")
        self.ends = scenario.road.points[[0, -1]]
        span = float(np.hypot(*(self.ends[1] - self.ends[0])))
        if span < _SHORTEST_SPAN:
            raise InputError(f"The ends are {span:.0f} m apart. Put at least 100 m between them.")
        scenario.landscape.refuse_outside(self.ends, "An end of the road")
        self.site = Site(replace(scenario, mitigation=Mitigation()))
        routes.refuse_cut_off(self.site, self.ends)
        self._settings, self._seed = scenario.settings, seed
        self._points = self._settings["intersection_points"] + 2
        self._distinct = self._settings["distinct_distance"] * span
        self._bounds = routes.search_bounds(self.site, self.ends)
        self._valuer = Valuer(workers or ThisMachine(), device)
        self._judge = Judge(self.site, self._valuer, seed)
        self._checkpoint, self._seconds = checkpoint, 0.0
        nobody = Generation.unassessed(np.empty((0, self._points, 2)), self._judge.axes)
        self.state = SearchState(nobody, Surrogate.untrained(self._judge.axes))
        if checkpoint is not None:
            check_destination(checkpoint)
            self._identity = identify(scenario, self.ends, seed)
            self.state = load_checkpoint(checkpoint, self._identity) or self.state

    def run(
        self,
        progress: Progress,
        on_generation: Callable[[Snapshot], object] | None = None,
        stop: threading.Event | None = None,
        time_limit: float | None = None,
    ) -> None:
        """Breed until the last generation, `stop` or `time_limit` seconds, but at least once."""
        self._valuer.load_solver(self.site.scenario, progress)
        start, generations = clock(progress), self._settings["generations"]
        try:
            while self.state.generation < generations:
                late = time_limit is not None and clock(progress) - start >= time_limit
                if self.state.generation and (late or (stop is not None and stop.is_set())):
                    break
                done = self.state.generation / generations
                self.state = self._next(partial(progress.report, done, "Searching"))
                if self._checkpoint is not None:
                    save_checkpoint(self._checkpoint, self._identity, self.state)
                if on_generation is not None:
                    on_generation(self.snapshot())
        finally:
            self._seconds += clock(progress) - start

    @property
    def baseline_roads(self) -> dict[str, Road]:
        return {"straight": Road(self.ends), "least_cost": Road(self._least_cost)}

    def snapshot(self) -> Snapshot:
        state, roads = self.state, self.state.roads
        leaders = [route[0] for route in roads.routes(self._distinct, self._settings["finalists"])]
        return Snapshot(
            state.generation, self._settings["generations"], state.candidates,
            state.surrogate.error, roads.candidates(leaders), roads.candidates(roads.front()),
        )  # fmt: skip

    def finish(self, progress: Progress, preview: bool = False) -> RoadSearch:
        """Value the best roads so far, and the baselines, with the full model."""
        if not self.state.generation:
            self.run(progress, time_limit=0)
        start, state = clock(progress), self.state
        finals = Finals(self.site, self._judge, self._valuer, self._seed, progress)
        roads, compared, front, surrogate = finals.hold(
            state, self.baseline_roads, self._distinct, preview
        )
        used = self._valuer.device_used
        notes = [*self.site.notes, *roads[0].notes, *filter(None, [used.note])]
        for name, baseline in compared.items():
            problems = " ".join(baseline.assessment.built.problems)
            notes += [f"The {name} baseline is not feasible. {problems}"] * bool(problems)
        if state.failures:
            why = self._judge.last_failure
            notes.append(f"{state.failures} candidates failed and were dropped. {why}".strip())
        return RoadSearch(
            roads, compared, front, surrogate.error, state.generation, state.candidates,
            state.failures, len(surrogate.features),
            stopped_early=state.generation < self._settings["generations"],
            seed=self._seed, device=used.kind,
            seconds=self._seconds + clock(progress) - start, notes=tuple(notes),
        )  # fmt: skip

    def _next(self, report: Callable[[], None]) -> SearchState:
        """The state after one more generation. The present one is left as it is."""
        state = self.state
        random = np.random.default_rng([self._seed, state.generation])
        genes = self._children(random) if state.generation else self._founders(random, report)
        children = self._judge.measure(np.clip(genes, *self._bounds), report)
        roads = state.roads.joined(children)
        surrogate = self._estimate(roads, report)
        failures = np.isinf(roads.violation).sum() - np.isinf(state.roads.violation).sum()
        return SearchState(
            roads.survivors(self._settings["population"], self._distinct), surrogate,
            state.generation + 1, state.candidates + len(genes), state.failures + int(failures),
        )  # fmt: skip

    def _children(self, random: np.random.Generator) -> np.ndarray:
        parents, age = self.state.roads, self.state.generation / self._settings["generations"]
        return breed(parents.genes, parents.standing, self._settings["population"], age, random)

    def _estimate(self, roads: Generation, report: Callable[[], None]) -> Surrogate:
        """Value a few roads, refit the surrogate, and put its estimates in `roads`."""
        surrogate, generation = self.state.surrogate, self.state.generation
        feasible = np.flatnonzero(roads.violation == 0)
        if not len(feasible):
            return surrogate
        if trained := len(surrogate.features):
            roads.outcomes[feasible] = surrogate.predict(roads.features[feasible])
        # Only roads that might survive are worth learning from. Untrained, those are the cheapest.
        pool = roads.by_value()[: max(_REFIT_ROADS, len(feasible) // 2)]
        thorough = trained < _EARLY_GENERATIONS * _REFIT_ROADS or surrogate.error_has_grown
        best_first = [0] if thorough or generation % 2 else []
        chosen = surrogate.well_spread(
            roads.features[pool], _REFIT_ROADS if thorough else 1, best_first
        )
        valued = self._judge.value(roads, pool[chosen], report)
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
