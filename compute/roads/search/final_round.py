"""The end of a search: from the surrogate's favourites to distinct roads valued in full."""

import time
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ecoleeway.compute.roads import valuation
from ecoleeway.compute.roads.search.batch_operation import BatchOperator
from ecoleeway.compute.roads.search.checkpoint import SearchState
from ecoleeway.compute.roads.search.fitness import Fitness
from ecoleeway.compute.roads.search.generation import Generation
from ecoleeway.compute.roads.search.outcome import Candidate
from ecoleeway.compute.roads.search.surrogate import Surrogate
from ecoleeway.compute.roads.site import Assessment, Site
from ecoleeway.compute.roads.traffic.control import Effort
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.models.errors import InputError, refusal
from ecoleeway.models.messages import Listed, Message
from ecoleeway.models.roads.road import Mitigation, Road

_RIVALS_OF_THE_BEST, _FRONT_ROADS = 5, 12
_STAGE = "Valuing the best roads"
_BASELINES = 3
# Judging the simple rules too makes a path cost up to this much more.
_WITH_COMPARISONS = 1.5


class Entrant(NamedTuple):
    road: Road
    mitigation: Mitigation | None = None


def seconds_for_finals(finalists: int, effort: Effort, fitness: Fitness) -> tuple[float, float]:
    """On the search's own paths and on all of them, at most, by how long its valuations take."""
    screening = finalists + 2 + _RIVALS_OF_THE_BEST + _FRONT_ROADS
    least = (finalists + _BASELINES) * _WITH_COMPARISONS
    full = least * effort.paths / fitness.paths
    return (screening + least) * fitness.seconds_a_road, (screening + full) * fitness.seconds_a_road


def mean_distance(first: np.ndarray, second: np.ndarray) -> float:
    """How far a point on one line lies from the other line, on average."""
    one_way = (cKDTree(a).query(b)[0].mean() for a, b in ((first, second), (second, first)))
    return float(sum(one_way) / 2)


@dataclass(frozen=True)
class FinalRound:
    site: Site
    fitness: Fitness
    operator: BatchOperator
    seed: int
    progress: Progress
    deadline: float | None
    finalists: int

    def hold(
        self, state: SearchState, baselines: dict[str, Entrant], distinct: float, preview: bool
    ) -> tuple[
        list[valuation.RoadValue], dict[str, valuation.RoadValue], list[Candidate], Surrogate
    ]:
        """The best roads, the baselines, the front, and the surrogate after its last test."""
        shortlist, surrogate = self._screen(state, distinct)
        if not len(shortlist.genes):
            raise self._nothing_feasible(state.roads)
        rows = self._distinct_rows(shortlist, distinct)
        entrants = [*(Entrant(Road(shortlist.genes[row])) for row in rows), *baselines.values()]
        values = self._value([self.site.assess(*entrant) for entrant in entrants], preview)
        roads = values[: len(rows)]
        compared = dict(zip(baselines, values[len(rows) :], strict=True))
        # The common paths are few, so they misjudge all roads by about the same factor.
        in_full = np.array([(road.operating_value, road.expected_deaths) for road in roads])
        screened = shortlist.outcomes[rows[0]].copy()
        shortlist.outcomes[:] *= np.divide(in_full[0], screened, np.ones(2), where=screened > 0)
        shortlist.outcomes[rows] = in_full
        roads.sort(key=lambda road: -road.net_value)
        return roads, compared, shortlist.candidates(shortlist.front()), surrogate

    def _screen(self, state: SearchState, distinct: float) -> tuple[Generation, Surrogate]:
        """The leaders of each route and a spread of the front, valued on the common paths."""
        roads = state.roads.take(np.arange(len(state.roads.genes)))
        routes = roads.routes(distinct, self.finalists + 2)
        front, rows = roads.front(), [route[0] for route in routes]
        if routes:
            rows += [*routes[0][:_RIVALS_OF_THE_BEST]]
            deaths = roads.outcomes[front, 1]
            steps = np.linspace(deaths[0], deaths[-1], _FRONT_ROADS)
            rows += [*front[np.abs(deaths - steps[:, None]).argmin(axis=1)]]
        valued = self.fitness.value(
            roads, sorted(set(rows)), lambda: self.progress.report(0, _STAGE), in_full=True
        )
        shortlist = roads.take(np.array(valued, int))
        unseen = state.surrogate.novelty(shortlist.features) > 0
        return shortlist, state.surrogate.refitted(
            shortlist.features[unseen], shortlist.outcomes[unseen]
        )

    def _distinct_rows(self, shortlist: Generation, distinct: float) -> list[int]:
        lines: dict[int, np.ndarray] = {}
        for row in shortlist.by_value().tolist():
            line = self.site.builder.build(Road(shortlist.genes[row])).vertices
            if all(mean_distance(line, other) >= distinct for other in lines.values()):
                lines[row] = line
        return list(lines)[: self.finalists]

    def _value(self, assessments: list[Assessment], preview: bool) -> list[valuation.RoadValue]:
        full = self._affordable(assessments)
        efforts = [valuation.preview_effort(each) if preview else full for each in assessments]
        pieces = list(zip(map(valuation.problem_of, assessments), efforts, strict=True))
        results = self.operator.operate(pieces, self.seed, self.progress, _STAGE)
        values = []
        for assessment, effort, result in zip(assessments, efforts, results, strict=True):
            if isinstance(result, Exception):
                raise result
            value = valuation.value_operated(assessment, effort, self.seed, result)
            built, closed = assessment.built, valuation.why_closed(self.site, value.operation)
            own_notes = *built.problems, *built.notes_on_heights, closed
            values.append(replace(value, notes=tuple(filter(None, own_notes))))
        return values

    def _affordable(self, assessments: list[Assessment]) -> Effort:
        """The full effort, or as much of it as the deadline leaves for each road."""
        full, deadline, least = self.site.effort, self.deadline, self.fitness.paths
        if deadline is None:
            return full

        def within_time(seconds_a_path: float, spare_roads: int) -> Effort:
            left = (deadline - time.perf_counter()) / (len(assessments) + spare_roads)
            return full.reduced_to(max(int(left / seconds_a_path) // 100 * 100, least))

        cautious = within_time(_WITH_COMPARISONS * self.fitness.seconds_a_road / least, 1)
        if cautious.paths in (full.paths, least):
            return cautious
        # Small valuations overstate what a path costs, on a GPU many times over. So time a big one.
        slowest = max(assessments, key=lambda each: sum(len(herd.share) for herd in each.herds))
        piece, start = (valuation.problem_of(slowest), cautious), time.perf_counter()
        self.operator.operate([piece], self.seed, self.progress, _STAGE)
        return within_time((time.perf_counter() - start) / cautious.paths, 1)

    def _nothing_feasible(self, roads: Generation) -> InputError:
        nearest = roads.violation.argmin()
        if not 0 < roads.violation[nearest] < np.inf:
            return refusal("every_road_failed", why=self.fitness.last_failure)
        built = self.site.builder.build(Road(roads.genes[nearest]), strictly=True)
        needed = 100 * abs(built.ground[-1] - built.ground[0]) / built.length
        facts = {"grade": np.ceil(10 * needed) / 10, "radius": np.floor(built.tightest_radius)}
        remedies = (Message(f"relax_{limit}", **facts) for limit in built.breaches)
        advice = [part for pair in zip(built.problems, remedies, strict=True) for part in pair]
        return refusal("no_feasible_road", advice=Listed(advice, " "))
