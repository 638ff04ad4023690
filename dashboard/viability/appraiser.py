"""What the workshop asks about a viability page's snapshots."""

from collections.abc import Sequence

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis import sensitivity
from ecoleeway.compute.viability.analysis.advice import hold_steady
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.dashboard.charts.content import Cell, Content, Table
from ecoleeway.dashboard.charts.tornado import tornado
from ecoleeway.dashboard.charts.viability import slices, timelines
from ecoleeway.dashboard.charts.viability.volume import volume_picture
from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.components import tool_page
from ecoleeway.dashboard.viability import answers, sentences
from ecoleeway.dashboard.viability.overlays import Space, overlays
from ecoleeway.dashboard.viability.question import Question, questions_in
from ecoleeway.models.viability.scenario import DEFAULT_HORIZON, FOREVER

_UNCERTAINTIES = {"none": "ignored", "chance": "chance of success", "worst": "worst case"}


class ViabilityAppraiser(tool_page.Appraiser):
    method = "method_viability"

    def appraise(self, snapshot: tool_page.Snapshot, progress: Progress) -> tool_page.Appraisal:
        question, _ = questions_in(snapshot)
        kernel, verdict = (
            answers.answer(question, progress).kernel,
            answers.verdict_here(question, progress),
        )
        steady = hold_steady(question.scenario, question.state, Options(), progress)
        here = sentences.verdict_figure(question, verdict)
        holding = "effort stays as it is" if question.is_fishery else "nothing is done"
        share = kernel.viable_share
        return tool_page.Appraisal(
            verdict=f"{sentences.lead(question, kernel)} {here.label}: {here.value.lower()} "
            f"({here.detail}).",
            measures=[
                tool_page.Measure(
                    "viable_share", "Viable share", share, sentences.percent, 1, "%", 0.01
                ),
            ],
            checks={
                "Where we are is viable": verdict.viable,
                f"It stays safe if {holding}": steady.viable,
            },
            assumptions=_assumptions(question),
            notes=[*map(worded, sentences.warnings_of(kernel)), sentences.provenance(kernel)],
            scenario=question.text,
            command=_command(question.options),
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

    def what_it_takes(self, snapshot: tool_page.Snapshot, progress: Progress) -> list[Content]:
        question, _ = questions_in(snapshot)
        scenario, state = question.scenario, question.state
        verdict = answers.verdict_here(question, progress)
        turns = answers.smallest_turns(question.text, state, progress)
        rows = [_row(turn.lever.label, turn.lever.unit, turn.now, turn.value) for turn in turns]
        trials = [question.with_settings(**{turn.lever.name: turn.setting}) for turn in turns]
        # Looking only a little way ahead is no remedy.
        if not verdict.viable and verdict.years >= min(scenario.horizon / 2, DEFAULT_HORIZON) > 1:
            unit, years = f"{question.model.time_unit}s", int(verdict.years)
            rows.append(_row("Horizon", unit, scenario.horizon, years))
            trials.append(question.with_horizon(years))
        moved = {turn.lever for turn in turns}
        idle = [lever.label for lever in sensitivity.movable_levers(scenario) if lever not in moved]
        if verdict.viable:
            title = "How far each lever can move before we are in trouble"
            reading = "Where we are is viable. After any one of these changes, no plan is found."
        else:
            title = "The smallest change that makes where we are viable"
            reading = "Any one of these changes is enough." if rows else "No one lever is enough."
        if idle:
            reading += f" No value on these sliders was found to do it alone: {', '.join(idle)}."
        tried = {row: {"scenario": trial.to_json()} for row, trial in enumerate(trials)}
        return [Table(title, reading, ["Lever", "Now", "Changed to"], rows, tried)]

    def what_matters(self, snapshot: tool_page.Snapshot, progress: Progress) -> list[Content]:
        question, _ = questions_in(snapshot)
        swings = answers.share_swings(question.text, progress)
        points = {lever.label: (100 * low, 100 * high) for lever, (low, high) in swings.items()}
        reading = "Each lever is moved alone, without noise. Bars to the right mean more room."
        along = "Change in the viable share (points)"
        chart = tornado("Which levers matter most", reading, along, points, sensitivity.SWING)
        return [chart] if points else []


def _row(label: str, unit: str, now: float, value: float) -> list[Cell | str]:
    change = f"{'▲' if value > now else '▼'}"
    if now and now != FOREVER:
        change += f"\N{NO-BREAK SPACE}{abs(value / now - 1):.0%}"
    shown = "forever" if now == FOREVER else f"{now:.6g}"
    return [
        f"{label} ({unit})" if unit else label,
        shown,
        Cell(f"{value:.6g} ({change})", value=value),
    ]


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


def _command(options: Options) -> str:
    flags = {"method": options.method, "points": options.points, "samples": options.samples}
    if options.uncertainty != "none":
        flags["uncertainty"] = options.uncertainty
    stated = "".join(f" --{name} {value}" for name, value in flags.items() if value is not None)
    sure = f" --confidence {options.confidence}" if options.uncertainty == "chance" else ""
    return f"ecoleeway kernel {{}}{stated}{sure}"
