"""The viability pages: a question, its baseline, and the views that follow them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ecoleeway.compute.runtime.job_queue import Urgency
from ecoleeway.compute.runtime.progress import Progress, clock
from ecoleeway.compute.viability.analysis.kernel import Kernel
from ecoleeway.compute.viability.analysis.previewing import preview_kernel, wants_preview
from ecoleeway.compute.viability.analysis.verdicts import Verdict
from ecoleeway.dashboard.charts.markup import headline, joined, notice
from ecoleeway.dashboard.charts.picture import Picture
from ecoleeway.dashboard.charts.scene import Scene
from ecoleeway.dashboard.components.runner import Runner, Stage
from ecoleeway.dashboard.components.tool_page import Snapshot, ToolPage
from ecoleeway.dashboard.components.widgets import column, tab_strip, text_pane
from ecoleeway.dashboard.viability import sentences, tabs
from ecoleeway.dashboard.viability.answers import (
    answer,
    answer_alike,
    ask_with_baseline,
    is_on_the_map,
    is_solved,
    verdict_here,
)
from ecoleeway.dashboard.viability.appraiser import ViabilityAppraiser
from ecoleeway.dashboard.viability.costs import resolution_note
from ecoleeway.dashboard.viability.downloads import kernel_downloads
from ecoleeway.dashboard.viability.editor import EditorTab
from ecoleeway.dashboard.viability.question import Question, questions_in
from ecoleeway.dashboard.viability.sidebar import Sidebar
from ecoleeway.models.errors import InputError
from ecoleeway.models.viability.scenario import Scenario, load_scenario

# A second redraw costs more than it gives unless the full answer is this slow.
_SECONDS_WORTH_A_PREVIEW = 0.7


@dataclass(frozen=True)
class _Overview:
    question: Question
    kernel: Kernel
    baseline: Kernel | None  # None beside a sketch.
    pictures: list[Picture | Scene]
    is_here_viable: bool | None = None  # On the map.


class ViabilityPage(ToolPage):
    question: Question
    baseline: Question

    def __init__(self, example: str, *more_tabs: tabs.Tab) -> None:
        super().__init__()
        self._runner = Runner(take_shortcut=lambda new: self.edit(lambda q: replace(q, **new)))
        self.appraiser = ViabilityAppraiser()
        self._downloads = kernel_downloads(lambda: self.question)
        self._headline = text_pane(name="headline", min_height=118)
        self._safe_space = tabs.SafeSpaceTab(self.edit)
        self._all_tabs = [
            self._safe_space,
            tabs.HereTab(self.edit),
            tabs.SharesTab(),
            tabs.RecoveryTab(self.edit),
            tabs.MethodTab(),
            tabs.AssumptionsTab(),
            *more_tabs,
        ]
        self._tabs = tab_strip(*((tab.title, tab.view) for tab in self._all_tabs))
        self._tabs.param.watch(lambda _: self._refresh(), "active")
        self.sidebar = self._side = column()
        self.main = column(self._headline, self._runner, self._tabs)
        self._overview: _Overview | None = None
        self._was_slow = False
        self._solved_form: object = None
        self.open(load_scenario(example))

    def open(self, scenario: Scenario, edited_from: Scenario | None = None) -> None:
        """Another model starts afresh. An edit keeps the levers and the baseline."""
        question = baseline = Question.about(scenario)
        if edited_from is not None:
            question = self.question.revised(scenario, edited_from)
            if scenario.model.state_names == self.question.model.state_names:
                baseline = self.baseline
        self._load(question, baseline, tab=0)

    def _load(self, question: Question, baseline: Question, tab: int) -> None:
        if not self._side or question.structure != self.question.structure:
            self._levers = Sidebar(question, self.edit, self._set_baseline, self._downloads.view)
            self._side[:] = [self._levers]
        self.question, self.baseline = question, baseline
        if self._tabs.active == tab:
            self._refresh()
        self._tabs.active = tab

    def edit(self, change: Callable[[Question], Question]) -> None:
        try:
            self.question = change(self.question).following(self.question)
        except InputError as error:
            self._runner.fail(error)
        else:
            self._refresh()

    def _set_baseline(self) -> None:
        self.baseline = self.question
        self._refresh()

    def _refresh(self) -> None:
        question, baseline, tab = self.question, self.baseline, self._all_tabs[self._tabs.active]
        self._levers.display(question, baseline)
        self._downloads.offer(without=["kernel.vtp"] if len(question.shown) < 3 else [])
        self._downloads.forget()

        def overview(asked: Question, progress: Progress) -> _Overview:
            self._tell_cost(question)
            ask_with_baseline(question, baseline)
            began, known = clock(progress), is_solved(asked)
            # First, or it would be the least recently used, and dropped to make room.
            before = answer_alike(baseline, asked, progress).kernel
            kernel = answer(asked, progress).kernel
            drawn = tab is self._safe_space
            pictures = self._safe_space.pictures(asked, baseline, progress) if drawn else []
            if asked is question and not known:
                self._was_slow = clock(progress) - began > _SECONDS_WORTH_A_PREVIEW
            return _Overview(asked, kernel, before, pictures, is_on_the_map(asked, progress))

        last = self._overview.question if self._overview else question
        harder = question.uncertainty != last.uncertainty or question.points > 1.3 * last.points
        # Whichever comes first goes ahead of other visitors' long work.
        stages: list[Stage[Any]] = [
            Stage(partial(overview, question), self._show_overview, Urgency.PREVIEW)
        ]
        if (self._was_slow or harder or self._runner.is_crowded) and not is_solved(question):
            preview = partial(overview, question.coarser())
            stages = [
                Stage(preview, self._show_overview, Urgency.PREVIEW, is_preview=True),
                Stage(partial(overview, question), self._show_overview),
            ]
        if question.form != self._solved_form and not is_solved(question):
            sketch = partial(self._sketch, question, baseline)
            stages.insert(0, Stage(sketch, self._show_sketch, Urgency.PREVIEW, is_preview=True))
        stages.append(Stage(partial(verdict_here, question), self._show_headline))
        self._runner.start(*stages, *tab.stages(question, baseline))
        self.edits += 1

    def _sketch(
        self, question: Question, baseline: Question, progress: Progress
    ) -> _Overview | None:
        """A rough answer that needs no compiling, if the full one does."""
        self._tell_cost(question)
        ask_with_baseline(question, baseline)
        asked = question.scenario, question.options
        if not wants_preview(*asked) or (found := preview_kernel(*asked, progress)) is None:
            return None
        solver, kernel = found
        return _Overview(question, kernel, None, self._safe_space.sketches(question, solver))

    def _tell_cost(self, question: Question) -> None:
        """From the worker, since an estimate probes the model and the GPU."""
        note = ""

        def show() -> None:
            if question is self.question:
                self._levers.resolution.note = note

        try:
            note = resolution_note(question)
        finally:
            self._runner.on_page(show)

    def _show_sketch(self, sketch: _Overview | None) -> None:
        if sketch is not None:
            self._show_overview(sketch)

    def _show_overview(self, overview: _Overview) -> str:
        self._overview = overview
        self._solved_form = None if overview.baseline is None else overview.question.form
        self._show_headline()
        if overview.pictures:
            self._safe_space.show(overview.pictures)
        return sentences.provenance(overview.kernel)

    def _show_headline(self, verdict: Verdict | None = None) -> None:
        assert self._overview is not None
        question, kernel = self._overview.question, self._overview.kernel
        if self._overview.baseline is None:
            self._headline.object = headline(*sentences.sketch_headline(question, kernel))
            return
        figures = sentences.kernel_figures(kernel, self._overview.baseline)
        figures.append(sentences.verdict_figure(question, verdict, self._overview.is_here_viable))
        notes = (notice(note, "warning") for note in sentences.warnings_of(kernel))
        self._headline.object = joined(
            [headline(sentences.lead(question, kernel), figures), *notes]
        )

    def snapshot(self) -> Snapshot:
        return {
            "scenario": self.question.to_json(),
            "baseline": self.baseline.to_json(),
            "tab": self._tabs.active,
        }

    @classmethod
    def check(cls, snapshot: Snapshot) -> None:
        questions_in(snapshot)

    def restore(self, snapshot: Snapshot) -> None:
        self._load(*questions_in(snapshot), min(snapshot["tab"], len(self._all_tabs) - 1))

    def staged(self, example: Snapshot, levers: Mapping[str, Any], tab: str) -> Snapshot:
        question, _ = questions_in(example)
        here = {name: levers[name] for name in question.model.state_names if name in levers}
        settings = {name: value for name, value in levers.items() if name not in here}
        staged = question.with_settings(**settings).moved_to(here).following(question)
        return example | {
            "scenario": staged.to_json(),
            "tab": [one.title for one in self._all_tabs].index(tab),
        }

    def close(self) -> None:
        self._runner.cancel()
        self._downloads.close()


class FisheryPage(ViabilityPage):
    def __init__(self) -> None:
        super().__init__("fishery")


def solve_example(progress: Progress) -> None:
    """All that `FisheryPage` first shows, so that it is compiled and cached."""
    question = Question.about(load_scenario("fishery"))
    tabs.SafeSpaceTab.pictures(question, question, progress)
    verdict_here(question, progress)


class ModelPage(ViabilityPage):
    """The same views for any model, with a tab to edit it."""

    def __init__(self) -> None:
        editor = EditorTab("lake", self.open, lambda: self.param.update(edits=self.edits + 1))
        super().__init__("lake", editor)
        self._editor = editor

    def snapshot(self) -> Snapshot:
        return super().snapshot() | {"draft": self._editor.draft, "solved": self._editor.solved}

    def restore(self, snapshot: Snapshot) -> None:
        text = snapshot["scenario"]["text"]
        self._editor.restore(snapshot.get("draft", text), snapshot.get("solved", text))
        super().restore(snapshot)
