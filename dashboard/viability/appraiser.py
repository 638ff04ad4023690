"""What the workshop asks about a viability page's snapshots."""

from collections.abc import Sequence
from contextlib import suppress

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis import sensitivity
from ecoleeway.compute.viability.analysis.advice import hold_steady
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.dashboard.charts.content import Content
from ecoleeway.dashboard.charts.tornado import tornado
from ecoleeway.dashboard.charts.viability import slices, timelines
from ecoleeway.dashboard.charts.viability.volume import volume_picture
from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.components import tool_page
from ecoleeway.dashboard.viability import answers, leeway, sentences
from ecoleeway.dashboard.viability.overlays import Space, overlays
from ecoleeway.dashboard.viability.question import Question, questions_in
from ecoleeway.models.errors import InputError

_UNCERTAINTIES = {"none": "ignored", "chance": "chance of success", "worst": "worst case"}


class ViabilityAppraiser(tool_page.Appraiser):
    method = "method_viability"

    def ask_first(self, entries: Sequence[tool_page.Entry]) -> None:
        for entry in entries:
            with suppress(InputError):  # Appraising it will say what is wrong.
                answers.ask_first([questions_in(entry.snapshot)[0]], entry.name)

    def appraise(self, snapshot: tool_page.Snapshot, progress: Progress) -> tool_page.Appraisal:
        question, _ = questions_in(snapshot)
        kernel, verdict = (
            answers.answer(question, progress).kernel,
            answers.verdict_here(question, progress),
        )
        steady = hold_steady(question.scenario, question.state, Options(), progress)
        here = sentences.verdict_figure(
            question, verdict, answers.is_on_the_map(question, progress)
        )
        holding = "effort stays as it is" if question.is_fishery else "nothing is done"
        return tool_page.Appraisal(
            verdict=f"{sentences.lead(question, kernel)} {here.label}: {here.value.lower()} "
            f"({here.detail}).",
            measures=[sentences.share_measure(kernel.viable_share)],
            checks={
                "Where we are is viable": verdict.viable,
                f"It stays safe if {holding}": steady.viable,
            },
            assumptions=_assumptions(question),
            notes=[*map(worded, sentences.warnings_of(kernel)), sentences.provenance(kernel)],
            scenario=question.text,
            command=question.command("{}"),
        )

    def illustrate(self, snapshot: tool_page.Snapshot, progress: Progress) -> list[Content]:
        question, _ = questions_in(snapshot)
        solver = answers.answer(question, progress).solver
        steady = hold_steady(question.scenario, question.state, Options(), progress)
        return [
            *([volume_picture(question, solver)] if len(question.shown) == 3 else []),
            slices.slice_picture(question, solver, answers.plan_searcher(question, progress), None),
            timelines.plan_picture(question, answers.verdict_here(question, progress), steady),
        ]

    def overlay(self, entries: Sequence[tool_page.Entry], progress: Progress) -> list[Content]:
        questions = [questions_in(entry.snapshot)[0] for entry in entries]
        baseline, *options = (
            Space(entry, question, answers.answer(question, progress).solver)
            for entry, question in zip(entries, questions, strict=True)
        )
        return overlays(baseline, options)

    def what_it_takes(
        self,
        snapshot: tool_page.Snapshot,
        progress: Progress,
        targets: tool_page.Targets = tool_page.NO_TARGETS,
    ) -> list[Content]:
        question, _ = questions_in(snapshot)
        target = targets.get("viable_share")
        for_goal = [] if target is None else [leeway.for_a_share(question, target, progress)]
        return [*for_goal, leeway.for_where_we_are(question, progress)]

    def what_matters(self, snapshot: tool_page.Snapshot, progress: Progress) -> list[Content]:
        question, _ = questions_in(snapshot)
        swings = answers.share_swings(question.text, progress)
        points = {lever.label: (100 * low, 100 * high) for lever, (low, high) in swings.items()}
        reading = "Each lever is moved alone, without noise. Bars to the right mean more room."
        along = "Change in the viable share (points)"
        chart = tornado("Which levers matter most", reading, along, points, sensitivity.SWING)
        return [chart] if points else []


def _assumptions(question: Question) -> list[tool_page.Assumption]:
    scenario, model, options = question.scenario, question.model, question.options
    here, chosen = "set here", "numerical"
    rows = [("Model", model.title, "", scenario.document.get("description", "the model's author"))]
    rows += sentences.assumptions(scenario)
    rows.append(("Horizon", str(scenario.document["horizon"]), f"{model.time_unit}s", here))
    rows += [
        (f"We are here: {state.label}", f"{value:.6g}", state.unit,
         here if state.name in question.here else "illustrative")
        for state, value in zip(model.states, question.state, strict=True)
    ]  # fmt: skip
    rows.append(("Limits", ", ".join(limit.label for limit in model.limits), "", "the model"))
    rows.append(("Good and bad years", _UNCERTAINTIES[options.uncertainty], "", here))
    if options.uncertainty == "chance":
        rows.append(("Confidence", f"{options.confidence:g}", "", here))
    rows.append(("Method", options.method, "", chosen))
    if options.points is not None:
        rows.append(("Grid resolution", str(options.points), "points an axis", chosen))
    return rows
