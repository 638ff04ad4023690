"""The Search tab: set the ends, watch roads improve, stop, and take one to edit."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ecoleeway.compute.roads.search.genetic import Search
from ecoleeway.compute.roads.search.outcome import RoadSearch, SearchSoFar
from ecoleeway.compute.runtime.job_queue import Urgency
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.markup import notice, tag
from ecoleeway.dashboard.charts.roads.map_layers import other_roads
from ecoleeway.dashboard.components.chart_pane import Chart
from ecoleeway.dashboard.components.runner import Runner, Stage
from ecoleeway.dashboard.components.widgets import (
    button,
    column,
    folded,
    styled,
    text_box,
    text_pane,
)
from ecoleeway.dashboard.roads.answers import Known
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.dashboard.roads.searching import search_charts
from ecoleeway.dashboard.roads.searching.choice_list import ChoiceList
from ecoleeway.dashboard.roads.searching.found_roads import (
    BASELINE_NAMES,
    FoundRoad,
    FoundRoads,
    found_in_full,
    found_so_far,
    quickly_valued,
    search_terms,
)
from ecoleeway.dashboard.roads.setting_levers import Edit, SettingLevers
from ecoleeway.dashboard.roads.tabs import Tab, stacked
from ecoleeway.models.errors import InputError
from ecoleeway.models.roads.road import Mitigation, Road

_SECONDS_BETWEEN_DRAWINGS, _SECONDS_A_TURN = 0.7, 5
_LEVERS = "generations", "population", "finalists", "intersection_points"
_START = "Search for better roads"
_STOP = "Stop, and keep the best roads so far"
_OUT_OF_DATE = "These roads were found for other settings or ends. Search again to update them."
_DASHED = "The roads that they are compared with are dashed on the map."
_INTRODUCTION = (
    "The search tries thousands of roads from S to E, within the grade and curve limits and around "
    "barriers and no-go areas. Drag S and E to set the ends. You can stop it at any time and keep "
    "the best roads so far."
)


@dataclass(eq=False)
class _Run:
    """One search. The worker fills it in as it goes."""

    question: Question
    enough: threading.Event = field(default_factory=threading.Event)
    search: Search | None = None
    baselines: list[FoundRoad] = field(default_factory=list)
    was_cut_short: bool = False
    result: RoadSearch | None = None


class _SearchRunner(Runner):
    """Stop first ends the breeding and keeps its roads. Pressed again, it drops their valuation."""

    def __init__(self, on_end: Callable[[], None]) -> None:
        super().__init__("search-status")
        self.enough, self._on_end = threading.Event(), on_end

    def stop(self) -> None:
        if self.enough.is_set():
            super().stop()
        self.enough.set()
        self._on_end()

    def fail(self, message: str | InputError) -> None:
        self.enough.set()
        super().fail(message)
        self._on_end()


class SearchTab(Tab):
    title = "Search"

    def __init__(self, edit: Edit, levers: SettingLevers, on_found: Callable[[], None]) -> None:
        """`on_found` is called whenever `results` has changed."""
        self._edit, self._on_found = edit, on_found
        self.results: FoundRoads | None = None
        self._run: _Run | None = None
        self._question: Question | None = None
        self._runner = _SearchRunner(self._label_button)
        self._start = button(_START, self._start_or_stop, "contained")
        self._front, self._words = Chart("front", 250), text_pane(name="search-words")
        self._front.on_click(self._clicked)
        self._list = ChoiceList(self._chosen, **styled("found", margin=(2, 10)))
        self._warning = text_pane(name="search-warning", margin=(0, 10))
        self._results = column()
        self._chart = stacked(self._front, self._list)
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
        if before is not None and before.scenario.sources != question.scenario.sources:
            self._forget()
        ends = question.road.points[[0, -1]]
        if before is None or not np.allclose(ends, before.road.points[[0, -1]], rtol=0):
            for box, (x, y) in zip(self._ends, ends, strict=True):
                box.value = f"{x:.0f}, {y:.0f}"

    def _forget(self) -> None:
        self._run, self.results = None, None
        self._runner.start()

    def restore(self, results: FoundRoads | None) -> None:
        """Saved results come back, unless this page has a search of its own to show."""
        if self._run is None:
            self.results = results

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

    def _label_button(self) -> None:
        resting = "Carry on searching" if self._can_carry_on() else _START
        self._start.label = _STOP if self._is_breeding else resting

    def start(self) -> None:
        """Carry on with a stopped search of the same question, or else begin a new one."""
        assert self._question is not None
        stopped = self._run.search if self._run and self._can_carry_on() else None
        self._run = run = _Run(self._question, search=stopped)
        self._runner.enough = run.enough
        self._start.label = _STOP
        self._take_turn(run)

    def _take_turn(self, run: _Run) -> None:
        """Breeding goes in turns, between which other visitors' background work gets its own."""
        stage = partial(Stage, urgency=Urgency.SEARCH)
        show = partial(self._show_found, run)

        def go_on(results: FoundRoads) -> None:
            show(results)
            if not run.enough.is_set():
                self._take_turn(run)

        self._runner.start(
            stage(partial(self._breed, run), go_on, is_preview=True),
            stage(partial(_finish, run, True), show, is_preview=True),
            stage(partial(_finish, run, False), show),
        )

    def _can_carry_on(self) -> bool:
        run, question = self._run, self._question
        if run is None or question is None or not run.was_cut_short:
            return False
        asked = [
            (search_terms(q.scenario), q.scenario.settings, q.seed)
            for q in (run.question, question)
        ]
        return asked[0] == asked[1]

    def _breed(self, run: _Run, progress: Progress) -> FoundRoads:
        scenario, seed = run.question.scenario, run.question.seed
        search = run.search = run.search or Search(scenario, "auto", seed)
        baselines = run.baselines = run.baselines or _baselines(run.question, search, progress)
        last_drawn = -math.inf

        def draw(snapshot: SearchSoFar) -> None:
            nonlocal last_drawn
            if time.monotonic() - last_drawn > _SECONDS_BETWEEN_DRAWINGS:
                last_drawn = time.monotonic()
                results = found_so_far(snapshot, search.site, baselines)
                self._runner.on_page(partial(self._show_found, run, results))

        search.run(progress, draw, run.enough, time.perf_counter() + _SECONDS_A_TURN)
        snapshot = search.snapshot()
        run.was_cut_short = snapshot.generation < snapshot.generations
        if not run.was_cut_short:
            run.enough.set()
        return found_so_far(snapshot, search.site, baselines)

    def _show_found(self, run: _Run, results: FoundRoads) -> None:
        if run is self._run:
            self.results = results
            self._on_found()

    def show(self, question: Question, now: Known, baseline: Known) -> None:
        results = self.results
        self._label_button()
        if bool(self._results.objects) != (results is not None):
            self._results.objects = [] if results is None else [self._chart]
        stale = results is not None and results.terms != search_terms(question.scenario)
        self._warning.object = notice(_OUT_OF_DATE, "warning") if stale else ""
        if results is None:
            self._words.object = tag("p", _INTRODUCTION)
            return
        self._front.display(search_charts.front_picture(results, None if stale else now.value))
        listed = [*results.best, *results.baselines]
        self._list.param.update(
            choices=[[one.name, search_charts.describe(one)] for one in listed],
            current=next((o.name for o in listed if _same(o.road, question.road)), ""),
        )
        self._words.object = tag("p", f"{results.basis} {_DASHED}", "muted")

    def roads_on_map(self, question: Question) -> str:
        roads = search_charts.roads_on_map(self.results) if self.results else []
        return other_roads(question.scenario.landscape.grid, roads, question.road.points)

    def _clicked(self, deaths: float, millions: float) -> None:
        if self.results and (road := search_charts.road_at(self.results, deaths, millions)):
            self._take(road)

    def _chosen(self, name: str) -> None:
        for one in self.results.everything if self.results else ():
            if one.name == name:
                self._take(one)

    def _take(self, one: FoundRoad) -> None:
        own = self._run.question if self._run and one.name == BASELINE_NAMES["own"] else None
        mitigation = own.scenario.mitigation if own else Mitigation()
        self._edit(lambda question: question.changed(road=one.road, mitigation=mitigation))

    @property
    def result(self) -> RoadSearch | None:
        """The roads valued in full, once they are."""
        return None if self._run is None else self._run.result

    def close(self) -> None:
        self._runner.cancel()


def _baselines(question: Question, search: Search, progress: Progress) -> list[FoundRoad]:
    progress.report(0, "Finding the least-cost path")
    asked = {key: question.with_road(one.road) for key, one in search.baseline_roads.items()}
    asked |= {"own": question} if "own" in asked else {}
    return [quickly_valued(BASELINE_NAMES[key], one, progress) for key, one in asked.items()]


def _finish(run: _Run, preview: bool, progress: Progress) -> FoundRoads:
    assert run.search is not None
    result = run.search.finish(progress, preview)
    run.result = None if preview else result
    return found_in_full(result, run.search.site, preview)


def _same(one: Road, other: Road) -> bool:
    return np.array_equal(one.points, other.points)
