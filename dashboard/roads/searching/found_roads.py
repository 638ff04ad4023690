"""The roads that a search has to offer, in the plain form that the page draws and saves."""

import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ecoleeway.compute.roads.search.outcome import Candidate, RoadSearch, SearchSoFar
from ecoleeway.compute.roads.site import Site
from ecoleeway.compute.roads.valuation import RoadValue
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.roads import answers
from ecoleeway.dashboard.roads.anchors import CentreLine
from ecoleeway.dashboard.roads.data.uploads import portable
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.models.identity import digest, that_count
from ecoleeway.models.quantity import finite_number
from ecoleeway.models.roads.road import Road
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.settings import QUANTITIES, SEARCH

BASELINE_NAMES = {
    "straight": "Straight line",
    "least_cost": "Least-cost path",
    "own": "Starting road",
}
_VALUED_ANEW = (
    "These roads were found with published movement. Their figures are quick estimates under the "
    "corrected model, with which a new search may find better ones."
)


@dataclass(frozen=True, eq=False)
class FoundRoad:
    name: str
    road: Road
    net_value: float
    deaths: float
    feasible: bool = True
    vertices: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class FoundRoads:
    """`best` are distinct on the ground. `front` is estimated, and `basis` says how `best` are.

    `terms` is the `search_terms` of the scenario that was searched.
    """

    best: list[FoundRoad]
    baselines: list[FoundRoad]
    front: list[FoundRoad]
    basis: str
    terms: str

    @property
    def everything(self) -> list[FoundRoad]:
        return [*self.best, *self.baselines, *self.front]

    def valued_anew(self, question: Question, progress: Progress) -> "FoundRoads":
        """For roads that were stored when the published movement was the only one."""

        def anew(results: list[FoundRoad]) -> list[FoundRoad]:
            return [
                quickly_valued(one.name, question.with_road(one.road), progress) for one in results
            ]

        if not self.everything:
            return self
        best = sorted(anew(self.best), key=lambda one: -one.net_value)
        ranked = [replace(one, name=f"Road {k}") for k, one in enumerate(best, start=1)]
        terms = search_terms(question.with_road(self.everything[0].road).scenario)
        return FoundRoads(ranked, anew(self.baselines), anew(self.front), _VALUED_ANEW, terms)

    def to_json(self) -> dict[str, Any]:
        def rows(results: list[FoundRoad]) -> list[list[Any]]:
            return [
                [o.name, o.road.coordinates.tolist(), o.net_value, o.deaths, o.feasible]
                for o in results
            ]

        groups = {key: rows(getattr(self, key)) for key in ("best", "baselines", "front")}
        return groups | {"basis": self.basis, "terms": self.terms}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "FoundRoads":
        def road_in(
            name: str, points: Any, value: float, deaths: float, feasible: bool
        ) -> FoundRoad:
            numbers = finite_number("net value", value), finite_number("deaths", deaths)
            return FoundRoad(str(name), Road.through(points), *numbers, bool(feasible))

        best, baselines, front = (
            [road_in(*row) for row in saved[key]] for key in ("best", "baselines", "front")
        )
        return cls(best, baselines, front, str(saved["basis"]), str(saved["terms"]))

    def with_present_terms(self, scenario: RoadScenario) -> "FoundRoads":
        """For roads that were stored when files counted by their names."""
        is_same = self.terms == _terms_by_file_name(scenario)
        return replace(self, terms=search_terms(scenario)) if is_same else self

    def with_lines(self, scenario: RoadScenario) -> "FoundRoads":
        """Ready for the map. Only a road's points are stored."""

        def lined(one: FoundRoad) -> FoundRoad:
            if one.vertices is not None:
                return one
            return replace(one, vertices=CentreLine(one.road, scenario).vertices)

        best, baselines = (list(map(lined, roads)) for roads in (self.best, self.baselines))
        return replace(self, best=best, baselines=baselines)


def search_terms(scenario: RoadScenario) -> str:
    """All that decides which road is best: the ends, but not the road between."""
    return scenario.identity(_ends(scenario), ignoring=[quantity.name for quantity in SEARCH])


def _ends(scenario: RoadScenario) -> list[list[float]]:
    assert scenario.road is not None
    return (scenario.road.points[[0, -1]].round(2) + 0.0).tolist()


def _terms_by_file_name(scenario: RoadScenario) -> str:
    """As Ecoleeway 0.2 stored them."""
    document = portable(replace(scenario, road=None)).to_document()
    document.pop("published", None)
    stated = that_count("road", document["settings"], {k: q.default for k, q in QUANTITIES.items()})
    document["settings"] = {k: v for k, v in stated.items() if QUANTITIES.get(k) not in SEARCH}
    return digest(json.dumps([document, _ends(scenario)], sort_keys=True))


def _estimates(candidates: list[Candidate], name: str) -> list[FoundRoad]:
    return [
        FoundRoad(name.format(number), one.road, float(one.net_value), float(one.deaths))
        for number, one in enumerate(candidates, start=1)
    ]


def _valued(name: str, value: RoadValue) -> FoundRoad:
    road, line = value.assessment.road, value.assessment.built.vertices
    return FoundRoad(name, road, value.net_value, value.expected_deaths, value.feasible, line)


def quickly_valued(name: str, question: Question, progress: Progress) -> FoundRoad:
    value = answers.value(question.scenario, question.seed, progress, preview=True).value
    assert value is not None
    return _valued(name, value)


def _error_of(error: float | None) -> str:
    if error is None:
        return ""
    return f" On roads that it had not seen, the estimate of earnings was off by {error:.1%}."


def found_so_far(snapshot: SearchSoFar, site: Site, baselines: list[FoundRoad]) -> FoundRoads:
    basis = (
        f"Quick estimates after generation {snapshot.generation} of {snapshot.generations:,}, from "
        f"{snapshot.candidates:,} roads.{_error_of(snapshot.surrogate_error)}"
    )
    best = _estimates(snapshot.best, "Road {}")
    front = _estimates(snapshot.front, "Trade-off {}")
    found = FoundRoads(best, baselines, front, basis, search_terms(site.scenario))
    return found.with_lines(site.scenario)


def found_in_full(result: RoadSearch, site: Site, is_preview: bool) -> FoundRoads:
    paths = min(road.paths for road in result.roads)
    device = "GPU" if result.device == "cuda" else "CPU"
    basis = (
        f"{'A preview' if is_preview else 'Valued in full'} on {paths:,} futures, after trying "
        f"{result.candidates:,} roads on the {device} in {result.seconds:.0f} s."
        f"{_error_of(result.surrogate_error)}"
    )
    if result.failures:
        basis += f" {result.failures:,} could not be assessed, and were dropped."
    best = [_valued(f"Road {k}", value) for k, value in enumerate(result.roads, start=1)]
    front = _estimates(result.front, "Trade-off {}")
    baselines = [_valued(BASELINE_NAMES[key], value) for key, value in result.baselines.items()]
    return FoundRoads(best, baselines, front, basis, search_terms(site.scenario))
