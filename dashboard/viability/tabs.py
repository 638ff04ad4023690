"""The page's tabs. Each lays out its charts, and lists the stages that fill them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui

from ecoleeway.compute.runtime.job_queue import Urgency
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.advice import find_safe_controls, hold_steady
from ecoleeway.compute.viability.analysis.convergence import check_convergence
from ecoleeway.compute.viability.analysis.recovery import find_recoveries
from ecoleeway.compute.viability.grids import sample_box
from ecoleeway.compute.viability.methods import METHODS
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.compute.viability.methods.solver import Solver
from ecoleeway.dashboard.charts.markup import figure_row, joined, notice, table, tag
from ecoleeway.dashboard.charts.picture import Picture
from ecoleeway.dashboard.charts.scene import Scene
from ecoleeway.dashboard.charts.viability import slices, timelines
from ecoleeway.dashboard.charts.viability.volume import volume_picture
from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.components.chart_pane import Chart, side_by_side
from ecoleeway.dashboard.components.runner import Stage
from ecoleeway.dashboard.components.widgets import column, on_choice, put_in, select, text_pane
from ecoleeway.dashboard.viability import sentences, share_curves
from ecoleeway.dashboard.viability.answers import (
    alike,
    answer,
    futures_here,
    plan_searcher,
    solve,
    verdict_here,
    viable_on,
)
from ecoleeway.dashboard.viability.costs import ask_if_long
from ecoleeway.dashboard.viability.question import Question
from ecoleeway.models.viability.aims import STEADIEST

# Applies a change to the current question.
Edit = Callable[[Callable[[Question], Question]], None]

_MOST_ROUNDED_STATES, _SOLVES_TO_CHECK = 5e6, 8
_PAPER = (
    "Brias et al. (2016) report 41.9% for one bycatch species, without saying on which grid, and "
    "under 7% for four. Rounding gives from 44% to 62% for one species as the grid changes, and "
    "for four it depends on whether each has a bycatch ratio of 0.2 or they share it."
)


class Tab:
    title: str
    view: pn.viewable.Viewable

    def stages(self, question: Question, baseline: Question) -> list[Stage[Any]]:
        raise NotImplementedError


def _clickable(name: str, edit: Edit, **size: int) -> Chart:
    """A map on which a click moves "we are here"."""
    chart = Chart(name, **size)

    def clicked(*place: float) -> None:
        values = [float(f"{value:.4g}") for value in place]
        edit(lambda q: q.moved_to({s.name: v for s, v in zip(q.shown, values, strict=False)}))

    chart.on_click(clicked)
    return chart


def _calm(question: Question) -> Question:
    """The question without noise, by the accurate method."""
    return replace(question, uncertainty="none", method="auto")


def _with_volume(flat: Picture, question: Question, solver: Solver) -> list[Picture | Scene]:
    return [flat, volume_picture(question, solver)] if len(question.shown) == 3 else [flat]


class SafeSpaceTab(Tab):
    title = "Safe space"

    def __init__(self, edit: Edit) -> None:
        self._volume, self._slice = Chart("volume", 385), _clickable("slice", edit, height=385)
        self.view = side_by_side(self._volume, self._slice)

    @staticmethod
    def pictures(
        question: Question, baseline: Question, progress: Progress
    ) -> list[Picture | Scene]:
        """The slice, then the volume if there are three states to draw."""
        solver, before = answer(question, progress).solver, None
        if baseline.model.state_names == question.model.state_names and question.differs(baseline):
            before = partial(viable_on, alike(baseline, question), progress)
        flat = slices.slice_picture(question, solver, plan_searcher(question, progress), before)
        return _with_volume(flat, question, solver)

    @staticmethod
    def sketches(question: Question, solver: Solver) -> list[Picture | Scene]:
        flat = slices.slice_picture(question, solver, solver, None)
        drawn = _with_volume(flat, question, solver)
        return [replace(one, title=f"Preview: {one.title}") for one in drawn]

    def show(self, pictures: list[Picture | Scene]) -> None:
        if len(pictures) == 1:
            self._volume.hide()
        for chart, picture in zip((self._slice, self._volume), pictures, strict=False):
            chart.display(picture)

    def stages(self, question: Question, baseline: Question) -> list[Stage[Any]]:
        return []  # Its pictures come with the headline, so that they change together.


class HereTab(Tab):
    title = "We are here"

    def __init__(self, edit: Edit) -> None:
        self._words, self._plan = text_pane(name="verdict"), Chart("plan", 400)
        self._aim = select("Which plan", {"Steadiest": STEADIEST})
        on_choice(self._aim, lambda aim: edit(lambda question: replace(question, aim=aim)))
        self._chance, self._futures = text_pane(name="chance"), Chart("futures", 400)
        self._under_noise = column(self._chance, side_by_side(self._futures))
        self.view = column(self._words, self._under_noise, self._aim, side_by_side(self._plan))

    def stages(self, question: Question, baseline: Question) -> list[Stage[Any]]:
        scenario, state, aims = question.scenario, question.state, question.aims
        own = {} if question.aim in aims.values() else {f"Most {question.aim}": question.aim}
        put_in(self._aim, question.aim, options=aims | own)
        self._aim.visible = bool(question.model.acting)

        def advise(progress: Progress) -> tuple[str, Picture]:
            verdict = verdict_here(question, progress)
            steady = hold_steady(scenario, state, Options(), progress)
            solver = None if question.uncertainty == "none" else answer(question, progress).solver
            safe = find_safe_controls(scenario, state, question.options, progress, solver)
            figures = figure_row(sentences.advice_figures(question, steady, safe))
            return figures, timelines.plan_picture(question, verdict, steady)

        def simulate(progress: Progress) -> tuple[str, Picture]:
            futures = futures_here(question, progress)
            words = figure_row(sentences.chance_figures(question, futures))
            if futures.chance and futures.rule:
                words += tag("h4", "The simple rule") + tag(
                    "ul", joined(tag("li", line) for line in futures.rule)
                )
            return words, timelines.futures_picture(question.model, futures)

        self._under_noise.visible = question.uncertainty == "chance"
        stages = [Stage(advise, partial(_show_both, self._words, self._plan))]
        if self._under_noise.visible:
            stages.append(Stage(simulate, partial(_show_both, self._chance, self._futures)))
        return stages


def _show_both(pane: pn.pane.HTML, chart: Chart, result: tuple[str, Picture | None]) -> None:
    pane.object, picture = result
    if picture is None:
        chart.hide()
    else:
        chart.display(picture)


class SharesTab(Tab):
    title = "How much room"

    def __init__(self) -> None:
        self._charts: list[Chart] = []
        self.view = self._row = side_by_side()

    def stages(self, question: Question, baseline: Question) -> list[Stage[Any]]:
        works = share_curves.charts_of(question, baseline)
        if more := range(len(self._charts), len(works)):
            self._charts += [Chart(f"count-{number}", 230, 420) for number in more]
            self._row[:] = self._charts
        for chart in self._charts[len(works) :]:
            chart.hide()
        pairs = zip(works, self._charts, strict=False)
        return [Stage(work, chart.display, Urgency.BACKGROUND) for work, chart in pairs]


class RecoveryTab(Tab):
    title = "Way back"

    def __init__(self, edit: Edit) -> None:
        self._soft = pmui.MultiChoice(
            label="Limits that may be broken for a time",
            sizing_mode="stretch_width",
            margin=(16, 10, 8, 10),
        )
        on_choice(self._soft, lambda names: edit(lambda asked: asked.with_settings(soft=[*names])))
        self._words = text_pane(name="recovery")
        self._map = _clickable("recovery-map", edit, height=320)
        self._plan = Chart("recovery-plan", 540)
        self.view = column(self._soft, self._words, side_by_side(self._map, self._plan))

    def stages(self, question: Question, baseline: Question) -> list[Stage[Any]]:
        limits, calm = question.model.limits, _calm(question)
        soft = [limit.name for limit in limits if limit.soft]
        put_in(self._soft, soft, options={x.label: x.name for x in limits})

        def from_here(progress: Progress) -> tuple[str, Picture | None]:
            verdict = verdict_here(question, progress)
            (recovery,) = find_recoveries(question.scenario, [verdict], Options(), progress)
            picture = (
                timelines.recovery_plan_picture(question.model, recovery)
                if recovery.years
                else None
            )
            return tag("h3", f"From here: {recovery.summary}"), picture

        def everywhere(progress: Progress) -> Picture:
            solver = answer(calm, progress).solver
            return slices.recovery_picture(calm, solver, plan_searcher(calm, progress))

        return [
            Stage(from_here, partial(_show_both, self._words, self._plan)),
            Stage(everywhere, self._map.display, Urgency.BACKGROUND),
        ]


class MethodTab(Tab):
    title = "Method"

    def __init__(self) -> None:
        self._accurate, self._rounded = Chart("accurate", 320), Chart("rounded", 320)
        self._comparison, self._trust = text_pane(name="comparison"), text_pane(name="trust")
        charts = side_by_side(self._accurate, self._rounded)
        self.view = column(charts, self._comparison, self._trust)

    def stages(self, question: Question, baseline: Question) -> list[Stage[Any]]:
        model = question.model

        def compare(progress: Progress) -> tuple[str, Picture, Picture]:
            points = min(question.points, int(_MOST_ROUNDED_STATES ** (1 / len(model.states))))
            rounded = solve(question.text, Options("nearest", max(points, 2)), progress)
            accurate = answer(_calm(question), progress)
            samples = sample_box(model, 2**13, 0)
            said, truly = (one.solver.judge(samples).viable for one in (rounded, accurate))
            wrong = (said & ~truly).sum() / max(1, said.sum())
            words = (
                f"Over the whole box, rounding calls {sentences.percent(said.mean())} viable, and "
                f"the accurate method {sentences.percent(accurate.kernel.viable_share)}. No plan "
                f"is found for {wrong:.0%} of the states that rounding calls viable."
            )
            notes = [notice(note, "warning") for note in sentences.warnings_of(rounded.kernel)]
            paper = tag("p", _PAPER if question.is_fishery else "", "muted")
            pictures = slices.method_pictures(question, accurate.solver, rounded.solver)
            return joined([tag("p", words), *notes, paper]), *pictures

        def show(result: tuple[str, Picture, Picture]) -> None:
            self._comparison.object = result[0]
            self._accurate.display(result[1])
            self._rounded.display(result[2])

        def converge(progress: Progress) -> str:
            ask_if_long([question], times=_SOLVES_TO_CHECK)
            summary = check_convergence(question.scenario, question.options, progress).summary
            return tag("h3", "How far to trust the answer") + tag("p", worded(summary))

        trust = Stage(converge, partial(setattr, self._trust, "object"), Urgency.BACKGROUND)
        if not METHODS["nearest"].objection(question.scenario):
            return [Stage(compare, show, Urgency.BACKGROUND), trust]
        self._accurate.hide()
        self._rounded.hide()
        self._comparison.object = tag(
            "p", "The published method does not cover this model.", "muted"
        )
        return [trust]


class AssumptionsTab(Tab):
    title = "Assumptions"

    def __init__(self) -> None:
        self.view = self._table = text_pane(name="assumptions")

    def stages(self, question: Question, baseline: Question) -> list[Stage[Any]]:
        scenario = question.scenario
        self._table.object = joined(
            [
                tag("p", scenario.document.get("description", "")),
                table(("Setting", "Value", "Unit", "Source"), sentences.assumptions(scenario)),
                tag("p", f"Limits: {', '.join(x.label for x in scenario.model.limits)}.", "muted"),
            ]
        )
        return []
