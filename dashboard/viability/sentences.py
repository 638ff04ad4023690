"""What the page says in words, from the current values."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from ecoleeway.compute.viability.analysis.advice import SafeControls
from ecoleeway.compute.viability.analysis.futures import Futures
from ecoleeway.compute.viability.analysis.kernel import Kernel
from ecoleeway.compute.viability.analysis.verdicts import Verdict, limit_label
from ecoleeway.compute.viability.methods import METHODS
from ecoleeway.dashboard.charts.markup import KeyFigure, share
from ecoleeway.dashboard.charts.viability.view import condition, goal
from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.components.tool_page import Measure
from ecoleeway.dashboard.viability.question import Question
from ecoleeway.models.messages import Message
from ecoleeway.models.viability.reader import stated_values
from ecoleeway.models.viability.scenario import FOREVER, Scenario


def percent(share: float) -> str:
    return f"{share:.2%}" if 0 < share < 0.01 else f"{share:.1%}"


def share_measure(share: float) -> Measure:
    return Measure("viable_share", "Viable share", share, percent, 1, "%", 0.01)


def lead(question: Question, kernel: Kernel) -> str:
    subject = "the fishery" if question.is_fishery else "the system"
    if kernel.viable_states == 0:
        return f"No start was found from which {subject} can {goal(question)}."
    bound = "at least " if METHODS[kernel.method].is_lower_bound else ""
    return (
        f"From {bound}{percent(kernel.viable_share)} of possible starts, "
        f"{subject} can {goal(question)}."
    )


def kernel_figures(kernel: Kernel, baseline: Kernel) -> list[KeyFigure]:
    now, before = percent(kernel.viable_share), percent(baseline.viable_share)
    compared = "the same as the baseline"
    if now != before:
        sign = "+" if kernel.viable_share > baseline.viable_share else "−"
        gap = share_measure(kernel.viable_share).gap_to(share_measure(baseline.viable_share))
        compared = f"{sign}{gap} from the baseline's {before}"
        compared += "" if baseline.method == kernel.method else f", by the {baseline.method} method"
    kind = "grid points" if METHODS[kernel.method].fills_grid else "sampled states"
    if percent(kernel.viable_states / kernel.states) != now:
        kind += ". The share also counts the starts between them"
    return [
        KeyFigure("Viable share", now, compared, bad=kernel.viable_states == 0),
        KeyFigure("Viable states", f"{kernel.viable_states:,}", f"of {kernel.states:,} {kind}"),
    ]


def sketch_headline(question: Question, sketch: Kernel) -> tuple[str, list[KeyFigure]]:
    """As tall as the full answer's, so that the pictures stay where they are."""
    subject = "the fishery" if question.is_fishery else "the system"
    roughly = f"{max(sketch.viable_share, 0.01):.0%}"
    return f"Preview: from roughly {roughly} of starts, {subject} can {goal(question)}.", [
        KeyFigure("Rough share", roughly, worded(sketch.notes[0])),
        KeyFigure("Viable states", "…", "counting"),
        verdict_figure(question, None),
    ]


def verdict_figure(
    question: Question, verdict: Verdict | None, is_on_the_map: bool | None = None
) -> KeyFigure:
    """The verdict is by a search for a plan, so it says when the chosen method's map differs."""
    figure = _verdict_alone(question, verdict)
    if verdict is None or is_on_the_map in (None, verdict.viable):
        return figure
    if question.uncertainty != "none":
        aside = "with noise, it is " + ("in the safe space" if is_on_the_map else "not safe")
    else:
        is_rounded = METHODS[question.options.method].is_as_published
        aside = "rounding" if is_rounded else "this near the edge, the map"
        aside += " shows it as safe" if is_on_the_map else " shows it as lost"
    return replace(figure, detail=f"{figure.detail}; {aside}")


def _verdict_alone(question: Question, verdict: Verdict | None) -> KeyFigure:
    label = "We are here" if question.uncertainty == "none" else "We are here, without noise"
    if verdict is None:
        return KeyFigure(label, "…", "looking for a plan")
    if verdict.viable:
        return KeyFigure(label, "Viable", f"a plan lasts {_lasting(question, verdict)}")
    limit = limit_label(question.model, verdict.limit)
    if verdict.proved:
        return KeyFigure(label, "Not viable", f"“{limit}” is broken already", bad=True)
    detail = f"“{limit}” breaks {_when(question, verdict)}"
    return KeyFigure(label, "No plan found", detail, bad=True)


def _when(question: Question, verdict: Verdict) -> str:
    if verdict.years:
        return f"after {question.model.duration(verdict.years)}"
    return "at once" if question.model.continuous else f"in the first {question.model.time_unit}"


def _lasting(question: Question, verdict: Verdict) -> str:
    duration = question.model.duration(verdict.years)
    if question.scenario.horizon != FOREVER:
        return f"all {duration}"
    return "forever" if verdict.equilibrium else f"at least {duration}"


def advice_figures(question: Question, steady: Verdict, safe: SafeControls) -> list[KeyFigure]:
    model = question.model
    holding = "If effort stays as it is" if question.is_fishery else "If nothing is done"
    holding += "" if question.uncertainty == "none" else ", without noise"
    if steady.viable:
        figures = [KeyFigure(holding, "Safe", f"it lasts {_lasting(question, steady)}")]
    else:
        breaks = f"“{limit_label(model, steady.limit)}” breaks"
        lasts = model.duration(steady.years), f"then {breaks}"
        if not steady.years:
            lasts = "Not safe", f"{breaks} {_when(question, steady)}"
        figures = [KeyFigure(holding, *lasts, bad=True)]
    for k, control in enumerate(model.controls):
        others = tuple(axis for axis in range(safe.safe.ndim) if axis != k)
        allowed = np.asarray(safe.safe.any(axis=others))
        detail = f"{control.unit}, held for {model.duration(safe.held)} from now".lstrip(", ")
        detail += ", with the right other controls" if others else ""
        detail += condition(question)
        values = safe.values[control.name]
        if not (control.values or allowed.all()):
            detail += f". Tried in steps of up to {np.diff(values).max():.2g}"
        spans = _spans(values, allowed, bool(control.values)) or "None found"
        figures.append(KeyFigure(f"Safe {control.label.lower()}", spans, detail, not allowed.any()))
    return figures


def _spans(values: np.ndarray, allowed: np.ndarray, listed: bool) -> str:
    spans, sign = [], "+" if values.min() < 0 else ""
    for is_allowed, run in groupby(zip(allowed, values, strict=True), key=lambda pair: pair[0]):
        ends = [f"{round(value, 10) + 0:{sign}.3g}".replace("-", "−") for _, value in run]
        if is_allowed:
            spans += ends if listed else [" to ".join(dict.fromkeys([ends[0], ends[-1]]))]
    return ", ".join(spans)


def chance_figures(question: Question, futures: Futures) -> list[KeyFigure]:
    bound = "at least " if futures.lower_bound and 0.005 <= futures.chance < 0.995 else ""
    error = f"± {max(0.1, 200 * futures.chance_se):.1f} points, by simulating the policy"
    if futures.survived.all() or not futures.survived.any():
        error = f"{'none' if futures.chance else 'each'} of {len(futures.survived):,} futures fails"
    chances = [("Chance from here", bound, futures.chance, error)]
    if futures.chance and futures.rule:
        chances += [
            ("By the simple rule", "", futures.rule_chance, "on the same futures"),
            ("By the plan, followed blindly", "", futures.plan_chance, "whatever the years bring"),
        ]
    return [
        KeyFigure(label, before + share(chance), detail, bad=chance < question.confidence)
        for label, before, chance, detail in chances
    ]


def provenance(kernel: Kernel) -> str:
    device = "the GPU" if kernel.device == "cuda" else "the CPU"
    return f"Solved on {device} in {kernel.seconds:.2f} s, by the {kernel.method} method."


def warnings_of(kernel: Kernel) -> list[Message]:
    """The kernel's notes, less a plain choice of the CPU, which `provenance` covers."""
    return [note for note in kernel.notes if note.code != "using_cpu"]


def assumptions(scenario: Scenario) -> list[tuple[str, str, str, str]]:
    """Each setting's label, value, unit and source."""
    rows, stated = [], stated_values(scenario.document)
    for lever in scenario.levers:
        value = scenario.settings[lever.name]
        changed = f"set here (default {lever.default:g})"
        shown = ", ".join(f"{number:.6g}" for number in np.atleast_1d(value))
        as_stated = np.array_equal(value, stated.get(lever.name, lever.default))
        rows.append((lever.label, shown, lever.unit, lever.source if as_stated else changed))
    return rows
