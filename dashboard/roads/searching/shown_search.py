"""The search on show, with its roads valued in full whether it has just ended or was kept."""

from dataclasses import dataclass

from ecoleeway.compute.roads.search.outcome import RoadSearch
from ecoleeway.compute.roads.valuation import RoadValue
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.roads import answers
from ecoleeway.dashboard.roads.data.uploads import Uploads
from ecoleeway.dashboard.roads.searching.found_roads import BASELINE_NAMES, FoundRoad
from ecoleeway.dashboard.roads.searching.kept_searches import KeptSearch

_BASELINE_KEYS = {name: key for key, name in BASELINE_NAMES.items()}


@dataclass(frozen=True)
class ShownSearch:
    """It has its `result` only until the page is left, or runs another search."""

    kept: KeptSearch
    uploads: Uploads
    result: RoadSearch | None

    def valued(self, progress: Progress) -> tuple[list[RoadValue], dict[str, RoadValue]]:
        """The best roads and the baselines, in full and under the search's own settings."""
        if self.result is not None:
            return self.result.roads, self.result.baselines
        question, results = self.kept.question(self.uploads), self.kept.results

        def in_full(one: FoundRoad) -> RoadValue:
            is_own = one.name == BASELINE_NAMES["own"]
            asked = question.changed(road=one.road) if is_own else question.with_road(one.road)
            return answers.full_value(asked.scenario, question.seed, progress)

        baselines = {_BASELINE_KEYS.get(o.name, o.name): in_full(o) for o in results.baselines}
        return list(map(in_full, results.best)), baselines
