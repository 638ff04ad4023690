"""One search's work, which the worker does in turns."""

import math
import threading
import time
import uuid
from collections.abc import Callable

from ecoleeway.compute.roads.search.genetic import Search
from ecoleeway.compute.roads.search.outcome import RoadSearch, SearchSoFar
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.roads.data.uploads import Uploads
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.dashboard.roads.searching.found_roads import (
    BASELINE_NAMES,
    FoundRoad,
    FoundRoads,
    found_in_full,
    found_so_far,
    quickly_valued,
)
from ecoleeway.dashboard.roads.searching.kept_searches import KeptSearch
from ecoleeway.models.errors import InputError
from ecoleeway.models.messages import Message

_SECONDS_BETWEEN_DRAWINGS, _SECONDS_A_TURN = 0.7, 5
_DAMAGED = "This search cannot carry on: its saved state is damaged. Remove it, and search again."


class SearchRun:
    """It begins a search of a question, or carries on with a kept one. `enough` ends breeding."""

    def __init__(self, origin: Question | KeptSearch, uploads: Uploads) -> None:
        self._origin, self._uploads = origin, uploads
        self.enough = threading.Event()
        self.result: RoadSearch | None = None
        self.gpu_fault: Message | None = None
        self._search: Search | None = None
        self._baselines: list[FoundRoad] = []
        if isinstance(origin, KeptSearch):
            self.id, self._started, self._updated = origin.id, origin.started, origin.updated
            self._scenario = origin.scenario
        else:
            self.id, self._started, self._updated = uuid.uuid4().hex, time.time(), 0.0
            self._scenario = uploads.document_of(origin.scenario)

    def _prepared(self, progress: Progress) -> Search:
        if self._search is None:
            origin = self._origin
            question = origin.question(self._uploads) if isinstance(origin, KeptSearch) else origin
            search = Search(question.scenario, "auto", question.seed)
            if isinstance(origin, KeptSearch) and origin.unfinished is not None:
                try:
                    search.go_on_from(origin.unfinished, progress)
                except InputError:
                    raise InputError(_DAMAGED) from None
            self._baselines = _baselines(question, search, progress)
            self._search = search
        return self._search

    def breed(self, on_found: Callable[[KeptSearch], object], progress: Progress) -> KeptSearch:
        """For one turn. `on_found` gets the roads so far, now and then."""
        search, last_drawn = self._prepared(progress), -math.inf

        def so_far(snapshot: SearchSoFar) -> KeptSearch:
            return self._kept(search, found_so_far(snapshot, search.site, self._baselines))

        def draw(snapshot: SearchSoFar) -> None:
            nonlocal last_drawn
            if time.monotonic() - last_drawn > _SECONDS_BETWEEN_DRAWINGS:
                last_drawn = time.monotonic()
                on_found(so_far(snapshot))

        search.run(progress, draw, self.enough, time.perf_counter() + _SECONDS_A_TURN)
        if _has_bred_all(search):
            self.enough.set()
        return so_far(search.snapshot())

    def finish(self, preview: bool, progress: Progress) -> KeptSearch:
        search = self._prepared(progress)
        result = search.finish(progress, preview)
        self.result = None if preview else result
        return self._kept(search, found_in_full(result, search.site, preview))

    def _kept(self, search: Search, results: FoundRoads) -> KeptSearch:
        if (note := search.device_used.note) and note.code == "gpu_failed":
            self.gpu_fault = note
        is_over = _has_bred_all(search) and (self.result is not None or not results.best)
        # Each state must be later than the last, even if that came from a clock that runs ahead.
        self._updated = max(time.time(), math.nextafter(self._updated, math.inf))
        asked = self.id, self._started, self._updated, self._scenario, self._origin.seed
        return KeptSearch(*asked, results, None if is_over else search.packed())


def _has_bred_all(search: Search) -> bool:
    return search.state.generation >= search.site.scenario.settings["generations"]


def _baselines(question: Question, search: Search, progress: Progress) -> list[FoundRoad]:
    progress.report(0, "Finding the least-cost path")
    asked = {key: question.with_road(one.road) for key, one in search.baseline_roads.items()}
    asked |= {"own": question} if "own" in asked else {}
    return [quickly_valued(BASELINE_NAMES[key], one, progress) for key, one in asked.items()]
