"""The Road page: a question, its baseline, and the views that follow them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import panel as pn

from ecoleeway.compute.roads.valuation import is_compiled
from ecoleeway.compute.runtime.job_queue import Urgency
from ecoleeway.compute.runtime.progress import COMPILING, Progress
from ecoleeway.dashboard.charts.markup import headline, joined, notice
from ecoleeway.dashboard.charts.roads.map_layers import MapLayers, map_layers
from ecoleeway.dashboard.charts.roads.operation_charts import rules_picture
from ecoleeway.dashboard.components.chart_pane import side_by_side
from ecoleeway.dashboard.components.runner import Runner, Stage
from ecoleeway.dashboard.components.tool_page import Snapshot, ToolPage
from ecoleeway.dashboard.components.widgets import column, put_in, styled, tab_strip, text_pane
from ecoleeway.dashboard.roads import answers, sentences, tabs
from ecoleeway.dashboard.roads.answers import Known
from ecoleeway.dashboard.roads.appraiser import RoadAppraiser
from ecoleeway.dashboard.roads.data.alternatives_view import AlternativesView
from ecoleeway.dashboard.roads.data.class_table import ClassTable
from ecoleeway.dashboard.roads.data.data_panel import DataPanel
from ecoleeway.dashboard.roads.data.data_tab import DataTab
from ecoleeway.dashboard.roads.data.reading import Reading
from ecoleeway.dashboard.roads.data.roadkill_view import RoadkillView
from ecoleeway.dashboard.roads.data.uploads import Uploads
from ecoleeway.dashboard.roads.downloads import RoadDownloads
from ecoleeway.dashboard.roads.drawing import apply_stroke
from ecoleeway.dashboard.roads.map_view import RoadMap, Stroke
from ecoleeway.dashboard.roads.protect_tab import ProtectTab
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.dashboard.roads.searching.kept_searches import KeptSearch, upgraded
from ecoleeway.dashboard.roads.searching.search_tab import SearchTab
from ecoleeway.dashboard.roads.setting_levers import SettingLevers
from ecoleeway.dashboard.roads.sidebar import Sidebar
from ecoleeway.dashboard.roads.snapshots import check_form, question_in
from ecoleeway.models.errors import InputError
from ecoleeway.models.roads.priced_features import NO_FEATURES, Features
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.scenario import RoadScenario

_WHILE_DRAGGING = "The value follows when you let go."
_OF_THE_LAND = {"scenario", "terrain", "cover", "classes", "density"}
_HALF = {"flex": "1 1 440px", "min-width": "0"}


@dataclass(frozen=True)
class _Answer:
    question: Question
    now: Known
    baseline: Known
    layers: MapLayers | None = None


def _comparable(question: Question, baseline: Question) -> tuple[RoadScenario, RoadScenario]:
    """A baseline that is past a limit must not block the edits that put the question right."""
    try:
        answers.assess(baseline.scenario)
    except InputError:
        return question.scenario, question.scenario
    return question.scenario, baseline.scenario


def _assess(
    question: Question, baseline: Question, shows_risk: bool, is_dragged: bool, _: Progress
) -> _Answer:
    now, before = (answers.assess(one, question.seed) for one in _comparable(question, baseline))
    return _Answer(
        question, now, before, map_layers(now.assessment, before.assessment, shows_risk, is_dragged)
    )


def _value(question: Question, baseline: Question, preview: bool, progress: Progress) -> _Answer:
    """Both are valued on the same draws, so that their difference is not noise."""
    scenarios, seed = _comparable(question, baseline), question.seed
    # Once both are valued in full, a preview would be a step back.
    preview &= not all(answers.assess(scenario, seed).value for scenario in scenarios)
    now, before = (answers.value(one, seed, progress, preview) for one in scenarios)
    return _Answer(question, now, before)


def _label_for(question: Question) -> str:
    """A job that waits behind one that is compiling reports nothing, so the label says it."""
    return "Updating" if is_compiled(question.scenario) else COMPILING


class RoadPage(ToolPage):
    view_keys = "tab", "policy_year", "station", "search", "other_searches"

    def __init__(self) -> None:
        super().__init__()
        self._runner, self._uploads, levers = Runner(), Uploads(), SettingLevers(self.edit)
        # Not on the page: a status line that flickered with each move would slow the drag.
        self._drag_runner = Runner()
        self.appraiser = RoadAppraiser(self._uploads)
        self._headline = text_pane(name="headline", min_height=118)
        self._headline.stylesheets += [".figure { flex-basis: 7.5em; }"]  # Five fit on a laptop.
        self._warnings = text_pane(name="warnings", margin=(0, 10))
        self._map = RoadMap(self._drag, self._draw, **styled("road-map", margin=(0, 10)))
        self._map.param.watch(partial(self._unless_opening, self._refresh), "shows_risk")
        self._published = tabs.PublishedTab()
        self._policy = tabs.PolicyTab(self._change_view)
        self._profile = tabs.ProfileTab(self._change_view)
        self.search = SearchTab(self.edit, levers, self._uploads, self._change_view)
        self.data_tab = DataTab(RoadkillView(self.edit, self._rescale))
        self._all_tabs = [
            tabs.FutureTab(),
            tabs.ChartTab("Value", "rules", rules_picture),
            self._policy,
            self._profile,
            tabs.TerrainTab(),
            ProtectTab(self.edit, levers),
            self.search,
            self._published,
            self.data_tab,
        ]
        self._tabs = tab_strip(*((tab.title, tab.view) for tab in self._all_tabs))
        self._tabs.sx["& .MuiTab-root"]["p"] = "0 6px"  # Nine fit on a laptop.
        self._tabs.param.watch(partial(self._unless_opening, self._change_view), "active")
        self.data = DataPanel(
            self._uploads, self._open_example, self._take_reading, self._remove_features
        )
        self.alternatives = AlternativesView(self.take_alternative, self.pin_alternatives)
        self._downloads = RoadDownloads(lambda: self.question, self.search.to_download)
        self._classes = ClassTable(self.edit, **styled("class-table", margin=(0, 8)))
        folds = {"Your own data": self.data.view, "Habitat classes": self._classes}
        sections = *folds.items(), ("Downloads", self._downloads.view)
        self._side = Sidebar(self.edit, levers, self._set_baseline, self.data.examples, *sections)
        self.sidebar = self._side.__panel__()
        beside = column(self._warnings, self.alternatives.view, self._tabs, styles=_HALF)
        halves = column(self._map, styles=_HALF), beside
        self.main = column(self._headline, self._runner, side_by_side(*halves))
        self._answer: _Answer | None = None
        self._dragging = self._is_opening = False
        self._restoring: dict[str, Any] | None = None
        self.question = self.baseline = Question.about(load_scenario("koala"))
        self._refresh()

    def _unless_opening(self, update: Callable[[], None], _: object) -> None:
        if not self._is_opening:
            update()

    def _open_example(self, scenario: RoadScenario) -> None:
        self._open(Question.about(scenario, 0, self.question.seed), afresh=True)

    def _take_reading(self, reading: Reading) -> None:
        before, scenario = self.question, reading.scenario
        if not reading.taken and reading.alternatives in (None, before.alternatives):
            return
        afresh = bool(reading.taken & _OF_THE_LAND)
        question = Question.about(scenario, 0 if afresh else before.species, before.seed)
        if scenario.road is before.road:
            question = replace(question, anchors=before.anchors, alternatives=before.alternatives)
        elif not (afresh or scenario.mitigation):
            question = question.with_measures_of(before)
        if reading.alternatives is not None:
            question = replace(question, alternatives=reading.alternatives)
        if "features" in reading.taken:
            self._price_baseline(scenario.features)
        # In the same step as the upload, so that the summary is made before anything is solved.
        self._is_opening = True
        self._tabs.active = self._all_tabs.index(self.data_tab)
        self._map.shows_risk |= "roadkill" in reading.taken
        self._is_opening = False
        self._open(question, afresh)

    def _open(self, question: Question, afresh: bool = False) -> None:
        self.question = question
        if afresh or self.baseline.has_placeholder_road:
            self.baseline = question
        self._refresh()

    def _price_baseline(self, features: Features) -> None:
        """They are facts of the land, so the baseline's road must meet them too."""
        if self.baseline.scenario.landscape.grid == self.question.scenario.landscape.grid:
            self.baseline = self.baseline.changed(features=features)

    def _remove_features(self) -> None:
        self._price_baseline(NO_FEATURES)
        self.edit(lambda question: question.changed(features=NO_FEATURES))

    def _rescale(self, settings: Mapping[str, list[float]]) -> None:
        given = {name: each if len(each) > 1 else each[0] for name, each in settings.items()}
        self.edit(lambda now: replace(now, scenario=now.scenario.with_settings(given)))

    def take_alternative(self, name: str) -> None:
        try:
            question = self.question.with_alternative(name)
        except InputError as error:
            self._runner.fail(error)
        else:
            self.data.settle_road()
            self._open(question)

    def pin_alternatives(self) -> None:
        """A made-up road is no baseline for them, so the first takes its place."""
        names = [one.name for one in self.question.alternatives]
        if self.pin_options is None or not names:
            return
        if self.question.has_placeholder_road:
            self.take_alternative(names[0])
        self.data.settle_road()
        options = {name: self._snapshot_of(self.question.with_alternative(name)) for name in names}
        self.pin_options(options)

    def edit(self, change: Callable[[Question], Question], dragging: bool = False) -> None:
        """While `dragging`, only what follows at once is worked out."""
        self._dragging = dragging
        try:
            self.question = change(self.question)
        except InputError as error:
            self._runner.fail(error)
        else:
            self._refresh()

    def _drag(self, points: np.ndarray, unfinished: bool) -> None:
        if unfinished and not self._dragging:
            self._runner.pause(
                _WHILE_DRAGGING if is_compiled(self.question.scenario) else COMPILING
            )
        self.edit(lambda question: question.through(points), unfinished)

    def _draw(self, stroke: Stroke) -> None:
        if self._answer is not None:
            self.edit(partial(apply_stroke, shown=self._answer.now.assessment, stroke=stroke))

    def _set_baseline(self) -> None:
        self.baseline = self.question
        self._refresh()

    def _refresh(self) -> None:
        # A change from the baseline is never one between two models.
        self.baseline = self.baseline.with_movement(self.question.scenario.settings["movement"])
        question, baseline, self._restoring = self.question, self.baseline, None
        self._map.place_handles(question.scenario.landscape.grid, question.road)
        assessing = Stage(
            partial(_assess, question, baseline, self._map.shows_risk, self._dragging),
            self._show,
            Urgency.PREVIEW,
        )
        if self._dragging:
            self._drag_runner.start(assessing)
            return
        self._drag_runner.cancel()
        self._side.display(question, baseline)
        self._classes.display(question)
        self.alternatives.display(question, self.pin_options is not None)
        self.data.show(question.scenario)
        self.search.follow(question)
        self._downloads.follow()
        self._all_tabs[self._tabs.active].follow(question)
        self.edits += 1
        value = partial(_value, question, baseline)
        self._runner.start(
            assessing,
            Stage(partial(value, True), self._show, Urgency.PREVIEW, is_preview=True),
            Stage(partial(value, False), self._show),
            label=_label_for(question),
        )

    def _show(self, answer: _Answer) -> str:
        self._answer, now = answer, answer.now
        if answer.layers is not None:
            self._map.display(answer.layers)
        figures = sentences.key_figures(now, answer.baseline)
        self._headline.object = headline(sentences.lead(now), figures)
        warnings = sentences.warnings_of(now)
        warnings += sentences.displaced_measures(answer.question, now.assessment)
        notices = [notice(warning, "warning") for warning in warnings]
        if priced := sentences.bridges_and_reuse(now.assessment):
            notices.append(notice(priced))
        self._warnings.object = joined(notices)
        if not self._dragging:
            self._show_tab()
        return sentences.provenance(now)

    def _show_tab(self) -> None:
        if (answer := self._answer) is not None:
            tab = self._all_tabs[self._tabs.active]
            tab.show(answer.question, answer.now, answer.baseline)
            self._map.others = tab.roads_on_map(answer.question)

    def _change_view(self) -> None:
        self.edits += 1
        with pn.io.hold():
            self._downloads.follow()
            self._all_tabs[self._tabs.active].follow(self.question)
            self._show_tab()

    def snapshot(self) -> Snapshot:
        if self._restoring is not None:
            return self._restoring
        return self._snapshot_of(self.question)

    def _snapshot_of(self, question: Question) -> Snapshot:
        scenarios = {"scenario": question.scenario, "baseline": self.baseline.scenario}
        anchors = question.anchors
        snapshot: Snapshot = {
            **{key: self._uploads.document_of(scenario) for key, scenario in scenarios.items()},
            "files": self._uploads.files_of(scenarios.values()),
            "species": question.species,
            "seed": question.seed,
            "anchors": anchors.to_json() if anchors else {},
            "tab": self._tabs.active,
            "policy_year": int(self._policy.year.value),
            "station": self._profile.station,
        }
        if question.alternatives:
            snapshot["alternatives"] = [one.to_json() for one in question.alternatives]
        return snapshot | self.search.kept.to_snapshot(snapshot["scenario"])

    @classmethod
    def check(cls, snapshot: Snapshot) -> None:
        check_form(snapshot)

    def staged(self, example: Snapshot, levers: Mapping[str, Any], tab: str) -> Snapshot:
        scenario = example["scenario"]
        return example | {
            "scenario": scenario | {"settings": {**scenario["settings"], **levers}},
            "tab": [one.title for one in self._all_tabs].index(tab),
            "removed_searches": list(self.search.kept.removed),
        }

    def restore(self, snapshot: Snapshot) -> None:
        """The rasters are read on the worker, so the levers follow a moment later."""

        def read(progress: Progress) -> tuple[Question, Question, KeptSearch | None]:
            try:
                question = question_in(snapshot, self._uploads, progress.report)
                baseline = Question.about(self._uploads.load(snapshot["baseline"], progress.report))
                return question, baseline, upgraded(snapshot, question, self._uploads, progress)
            except Exception:
                self._restoring = None
                raise

        def show(restored: tuple[Question, Question, KeptSearch | None]) -> None:
            self.question, self.baseline, old_search = restored
            if old_search is not None:
                self.search.kept.keep(old_search)
                self.search.kept.chosen = old_search.id
            self.search.follow(self.question)
            put_in(self._policy.year, snapshot["policy_year"])
            self._profile.station = snapshot.get("station")
            self._tabs.active = min(snapshot["tab"], len(self._all_tabs) - 1)
            self._refresh()

        self.search.take_in(snapshot)
        self._restoring, self._dragging = {"station": None, **snapshot}, False
        self._drag_runner.cancel()
        self.data.forget_waiting()
        self._runner.start(Stage(read, show, Urgency.PREVIEW), label=_label_for(self.question))

    def close(self) -> None:
        self._runner.cancel()
        self._drag_runner.cancel()
        self._published.runner.cancel()
        for part in (self.search, self.data, self.data_tab, self._downloads, self._uploads):
            part.close()
