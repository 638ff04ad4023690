"""The roads that a search has to offer, in the plain form that the page draws and saves."""

import hashlib
import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ecoleeway.compute.progress import Progress
from ecoleeway.compute.roads.assessment import Site
from ecoleeway.compute.roads.findings import Candidate, RoadSearch, Snapshot
from ecoleeway.compute.roads.valuation import RoadValue
from ecoleeway.dashboard.roads import answers
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.dashboard.roads.uploads import portable
from ecoleeway.models.quantity import finite_number
from ecoleeway.models.roads.road import Road
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.settings import SEARCH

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
class Offer:
    name: str
    road: Road
    net_value: float
    deaths: float
    feasible: bool = True
    vertices: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Offers:
    """`best` are distinct on the ground. `front` is estimated, and `basis` says how `best` are.

    `terms` is the `search_terms` of the scenario that was searched.
    """

    best: list[Offer]
    baselines: list[Offer]
    front: list[Offer]
    basis: str
    terms: str

    @property
    def everything(self) -> list[Offer]:
        return [*self.best, *self.baselines, *self.front]

    def valued_anew(self, question: Question, progress: Progress) -> "Offers":
        """For offers that were stored when the published movement was the only one."""

        def anew(offers: list[Offer]) -> list[Offer]:
            return [quick_offer(one.name, question.with_road(one.road), progress) for one in offers]

        if not self.everything:
            return self
        best = sorted(anew(self.best), key=lambda offer: -offer.net_value)
        ranked = [replace(offer, name=f"Road {k}") for k, offer in enumerate(best, start=1)]
        terms = search_terms(question.with_road(self.everything[0].road).scenario)
        return Offers(ranked, anew(self.baselines), anew(self.front), _VALUED_ANEW, terms)

    def to_json(self) -> dict[str, Any]:
        def rows(offers: list[Offer]) -> list[list[Any]]:
            return [
                [o.name, o.road.coordinates.tolist(), o.net_value, o.deaths, o.feasible]
                for o in offers
            ]

        groups = {key: rows(getattr(self, key)) for key in ("best", "baselines", "front")}
        return groups | {"basis": self.basis, "terms": self.terms}

    @classmethod
    def from_json(cls, saved: dict[str, Any], site: Site) -> "Offers":
        def offer(name: str, points: Any, value: float, deaths: float, feasible: bool) -> Offer:
            numbers = finite_number("net value", value), finite_number("deaths", deaths)
            return Offer(str(name), Road.through(points), *numbers, bool(feasible))

        best, baselines, front = (
            [offer(*row) for row in saved[key]] for key in ("best", "baselines", "front")
        )
        lines = _with_lines(best, site), _with_lines(baselines, site)
        return cls(*lines, front, str(saved["basis"]), str(saved["terms"]))


def search_terms(scenario: RoadScenario) -> str:
    """A fingerprint of all that decides which road is best: the ends, but not the road between."""
    assert scenario.road is not None
    document = portable(replace(scenario, road=None)).to_document()
    document.pop("published", None)
    for quantity in SEARCH:
        del document["settings"][quantity.name]
    ends = (scenario.road.points[[0, -1]].round(2) + 0.0).tolist()
    return hashlib.sha256(json.dumps([document, ends], sort_keys=True).encode()).hexdigest()


def _with_lines(offers: list[Offer], site: Site) -> list[Offer]:
    return [replace(offer, vertices=site.builder.build(offer.road).vertices) for offer in offers]


def _estimates(candidates: list[Candidate], name: str) -> list[Offer]:
    return [
        Offer(name.format(number), one.road, float(one.net_value), float(one.deaths))
        for number, one in enumerate(candidates, start=1)
    ]


def _valued(name: str, value: RoadValue) -> Offer:
    road, line = value.assessment.road, value.assessment.built.vertices
    return Offer(name, road, value.net_value, value.expected_deaths, value.feasible, line)


def quick_offer(name: str, question: Question, progress: Progress) -> Offer:
    value = answers.value(question.scenario, question.seed, progress, preview=True).value
    assert value is not None
    return _valued(name, value)


def _error_of(error: float | None) -> str:
    if error is None:
        return ""
    return f" On roads that it had not seen, the estimate of earnings was off by {error:.1%}."


def offers_so_far(snapshot: Snapshot, site: Site, baselines: list[Offer]) -> Offers:
    basis = (
        f"Quick estimates after generation {snapshot.generation} of {snapshot.generations:,}, from "
        f"{snapshot.candidates:,} roads.{_error_of(snapshot.surrogate_error)}"
    )
    best = _with_lines(_estimates(snapshot.best, "Road {}"), site)
    front = _estimates(snapshot.front, "Trade-off {}")
    return Offers(best, baselines, front, basis, search_terms(site.scenario))


def final_offers(result: RoadSearch, site: Site, is_preview: bool) -> Offers:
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
    return Offers(best, baselines, front, basis, search_terms(site.scenario))
