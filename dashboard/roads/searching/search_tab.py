"""The Search tab: set the ends, watch roads improve, stop, and take one to edit."""

import threading
from collections.abc import Callable
from functools import partial

import numpy as np

from ecoleeway.compute.runtime.job_queue import Urgency
from ecoleeway.dashboard.charts.markup import joined, notice, tag
from ecoleeway.dashboard.charts.roads.map_layers import other_roads
from ecoleeway.dashboard.components.chart_pane import Chart
from ecoleeway.dashboard.components.runner import Runner, Stage
from ecoleeway.dashboard.components.tool_page import Snapshot
from ecoleeway.dashboard.components.widgets import (
    button,
    column,
    folded,
    on_choice,
    put_in,
    select,
    styled,
    text_box,
    text_pane,
)
from ecoleeway.dashboard.roads.answers import Known
from ecoleeway.dashboard.roads.data.choice_list import ChoiceList
from ecoleeway.dashboard.roads.data.uploads import Uploads
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.dashboard.roads.searching import search_charts
from ecoleeway.dashboard.roads.searching.found_roads import FoundRoad, FoundRoads, search_terms
from ecoleeway.dashboard.roads.searching.kept_searches import KeptSearch, KeptSearches
from ecoleeway.dashboard.roads.searching.search_run import SearchRun
from ecoleeway.dashboard.roads.searching.shown_search import ShownSearch
from ecoleeway.dashboard.roads.setting_levers import Edit, SettingLevers
from ecoleeway.dashboard.roads.tabs import Tab, stacked
from ecoleeway.models.documents import Document
from ecoleeway.models.errors import InputError
from ecoleeway.models.roads.road import Road

_LEVERS = "generations", "population", "finalists", "intersection_points"
_START = "Search for better roads"
_STOP = "Stop, and keep the best roads so far"
_OUT_OF_DATE = "These roads were found for other settings or ends. Search again to update them."
_DASHED = "The roads that they are compared with are dashed on the map."
_WITHOUT_OWN = (
    "Found roads are valued without your own fences and crossings, which move to a road that you "
    "take."
)
_INTRODUCTION = (
    "The search tries thousands of roads from S to E, within the grade and curve limits and around "
    "barriers and no-go areas. Drag S and E to set the ends. You can stop it at any time and keep "
    "the best roads so far."
)


class _SearchRunner(Runner):
    """Stop first ends the breeding and keeps its roads. Pressed again, it drops their valuation."""

    def __init__(self, on_end: Callable[[], None]) -> None:
        super().__init__("search-status")
        self.enough, self._on_end = threading.Event(), on_end
        self.has_failed = False

    def start(self, *stages: Stage, label: str = "Updating") -> None:
        self.has_failed = False
        super().start(*stages, label=label)

    def stop(self) -> None:
        if self.enough.is_set():
            super().stop()
        self.enough.set()
        self._on_end()

    def fail(self, message: str | InputError) -> None:
        self.enough.set()
        self.has_failed = True
        super().fail(message)
        self._on_end()


class SearchTab(Tab):
    title = "Search"

    def __init__(
        self, edit: Edit, levers: SettingLevers, uploads: Uploads, on_found: Callable[[], None]
    ) -> None:
        """`on_found` is called whenever `kept` has changed."""
        self._edit, self._uploads, self._on_found = edit, uploads, on_found
        self.kept = KeptSearches()
        self._run: SearchRun | None = None
        self._question: Question | None = None
        self._document: Document = {}
        self._runner = _SearchRunner(self._label_buttons)
        self._start = button(_START, self._start_or_stop, "contained")
        self._carry_on = button("Carry on with this search's own settings", self.carry_on)
        self._front, self._words = Chart("front", 250), text_pane(name="search-words")
        self._front.on_click(self._clicked)
        self._list = ChoiceList(self._chosen, **styled("found", margin=(2, 10)))
        self._warning = text_pane(name="search-warning", margin=(0, 10))
        self._which = on_choice(select("Search on show", {"": ""}), self.choose)
        self._results = column()
        remove = button("Remove this search", self.remove)
        self._chart = stacked(self._which, self._carry_on, self._front, self._list, remove)
        self._ends = text_box("Start: x, y"), text_box("End: x, y")
        straighten = button("Draw a straight road between them", self._set_ends)
        advice = text_pane(tag("p", "In the map's metres, or as longitude, latitude.", "muted"))
        self.view = column(
            self._start, self._runner, self._warning, self._results, self._words,
            folded(
                ("Type the ends", column(*self._ends, advice, straighten)),
                ("Search settings", column(*map(levers.add, _LEVERS))),
            ),
        )  # fmt: skip

    def follow(self, question: Question) -> None:
        """Called with each new question, whether or not this tab is open."""
        before, self._question = self._question, question
        self._document = self._uploads.document_of(question.scenario)
        if before is not None and before.scenario.sources != question.scenario.sources:
            self._set_aside()
        elif before is not question and self._runner.has_failed:
            self._runner.start()
        ends = question.road.points[[0, -1]]
        if before is None or not np.allclose(ends, before.road.points[[0, -1]], rtol=0):
            for box, (x, y) in zip(self._ends, ends, strict=True):
                box.value = f"{x:.0f}, {y:.0f}"

    def _set_aside(self) -> None:
        """Drop the work under way. What it has found is kept, and it can carry on."""
        self._run = None
        self._runner.start()

    def take_in(self, snapshot: Snapshot) -> None:
        self.kept.take_in(snapshot)
        if self._run is not None and self._run.id in self.kept.removed:
            self._set_aside()
        elif self._run is not None and self._is_breeding:
            self.kept.chosen = self._run.id

    @property
    def _shown(self) -> KeptSearch | None:
        return self.kept.shown(self._document)

    @property
    def _run_on_show(self) -> SearchRun | None:
        run, kept = self._run, self._shown
        return run if run and kept and run.id == kept.id else None

    @property
    def results(self) -> FoundRoads | None:
        return self._shown.results if self._shown else None

    def to_download(self) -> ShownSearch | None:
        if (kept := self._shown) is None or not kept.results.best:
            return None
        run = self._run_on_show
        return ShownSearch(kept, self._uploads, run.result if run else None)

    def choose(self, search_id: str) -> None:
        self.kept.chosen = search_id
        self._on_found()

    def remove(self) -> None:
        if (kept := self._shown) is not None:
            if self._run_on_show is not None:
                self._set_aside()
            self.kept.removed.append(kept.id)
            self._on_found()

    def _set_ends(self) -> None:
        start, end = (box.value_input or box.value for box in self._ends)
        self._edit(lambda question: question.between(start, end))

    @property
    def _is_breeding(self) -> bool:
        return self._run is not None and not self._run.enough.is_set()

    def _start_or_stop(self) -> None:
        if self._is_breeding:
            self._runner.stop()
        else:
            self.start()

    def _label_buttons(self) -> None:
        kept = self._shown
        is_unfinished = kept is not None and kept.unfinished is not None
        carries_on = is_unfinished and self._asks_the_same()
        resting = "Carry on searching" if carries_on else _START
        self._start.label = _STOP if self._is_breeding else resting
        self._carry_on.visible = is_unfinished and not carries_on and not self._is_breeding

    def _asks_the_same(self) -> bool:
        """Whether the search on show is the one that the levers ask for."""
        kept, question = self._shown, self._question
        if kept is None or question is None:
            return False
        asked = search_terms(question.scenario), self._document["settings"], question.seed
        return asked == (kept.results.terms, kept.scenario["settings"], kept.seed)

    def start(self) -> None:
        """Carry on with a stopped search of the same question, or else begin a new one."""
        assert self._question is not None
        kept = self._shown
        self._begin(kept if kept and kept.unfinished and self._asks_the_same() else self._question)

    def carry_on(self) -> None:
        if (kept := self._shown) is not None and kept.unfinished is not None:
            self._begin(kept)

    def _begin(self, origin: Question | KeptSearch) -> None:
        self._run = run = SearchRun(origin, self._uploads)
        self._runner.enough, self.kept.chosen = run.enough, run.id
        self._label_buttons()
        self._take_turn(run)

    def _take_turn(self, run: SearchRun) -> None:
        """Breeding goes in turns, between which other visitors' background work gets its own."""
        stage = partial(Stage, urgency=Urgency.SEARCH)

        def show_soon(kept: KeptSearch) -> None:
            self._runner.on_page(partial(show, kept))

        def show(kept: KeptSearch) -> None:
            if run is self._run:
                self.kept.keep(kept)
                self._on_found()

        def go_on(kept: KeptSearch) -> None:
            show(kept)
            if not run.enough.is_set():
                self._take_turn(run)

        self._runner.start(
            stage(partial(run.breed, show_soon), go_on, is_preview=True),
            stage(partial(run.finish, True), show, is_preview=True),
            stage(partial(run.finish, False), show),
        )

    def show(self, question: Question, now: Known, baseline: Known) -> None:
        kept = self._shown
        self._label_buttons()
        if bool(self._results.objects) != (kept is not None):
            self._results.objects = [] if kept is None else [self._chart]
        stale = kept is not None and kept.results.terms != search_terms(question.scenario)
        run = self._run_on_show
        warnings = [_OUT_OF_DATE if stale else None, run.gpu_fault if run else None]
        self._warning.object = joined(notice(one, "warning") for one in warnings if one)
        if kept is None:
            self._words.object = tag("p", _INTRODUCTION) + self._others_kept()
            return
        results = kept.results
        self._front.display(search_charts.front_picture(results, None if stale else now.value))
        listed = [*results.best, *results.baselines]
        self._list.param.update(
            choices=[[one.name, search_charts.describe(one)] for one in listed],
            current=next((o.name for o in listed if _same(o.road, question.road)), ""),
        )
        searches = enumerate(self.kept.listed(self._document), start=1)
        options = {f"Search {number}": one.id for number, one in searches}
        put_in(self._which, kept.id, options=options, visible=len(options) > 1)
        words = [results.basis, _DASHED, *[_WITHOUT_OWN] * question.has_own_measures]
        self._words.object = tag("p", " ".join(words), "muted") + self._others_kept()

    def _others_kept(self) -> str:
        if not (count := self.kept.count_elsewhere(self._document)):
            return ""
        searches = "1 search" if count == 1 else f"{count} searches"
        words = f"Also kept: {searches} on other land. Each comes back with its landscape."
        return tag("p", words, "muted")

    def roads_on_map(self, question: Question) -> str:
        scenario = question.scenario
        if (kept := self.kept.shown(self._uploads.document_of(scenario))) is None:
            return ""
        roads = search_charts.roads_on_map(kept.results.with_lines(scenario))
        return other_roads(scenario.landscape.grid, roads, question.road.points)

    def _clicked(self, deaths: float, millions: float) -> None:
        if self.results and (road := search_charts.road_at(self.results, deaths, millions)):
            self._take(road)

    def _chosen(self, name: str) -> None:
        for one in self.results.everything if self.results else ():
            if one.name == name:
                self._take(one)

    def _take(self, one: FoundRoad) -> None:
        self._edit(lambda question: question.rerouted(one.road))

    def close(self) -> None:
        self._runner.cancel()


def _same(one: Road, other: Road) -> bool:
    return np.array_equal(one.points, other.points)
