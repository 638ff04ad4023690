"""What a question will take to answer, and what to ask a visitor if that is long."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace

from ecoleeway.compute.runtime.cost import Cost
from ecoleeway.compute.runtime.devices import choose_device
from ecoleeway.compute.viability.grids import refuse_too_fine
from ecoleeway.compute.viability.methods.estimates import estimate_cost
from ecoleeway.dashboard.components.consent import (
    UNASKED,
    LongJob,
    Shortcut,
    in_words,
    needs_consent,
)
from ecoleeway.dashboard.viability.question import Question

# About the states in a flat picture, and the most points on each axis of a solid one.
_PICTURES, _PICTURES_WHEN_SIMULATED = (120**2, 96), (56**2, 20)
# Fewer points than this show too little to be worth offering.
_FEWEST_OFFERED = 6


def cost_of(question: Question) -> Cost:
    options = question.options
    if not question.fills_grid:  # Each state of a picture is searched, as a sample is.
        flat, most = _PICTURES_WHEN_SIMULATED if question.uncertainty == "chance" else _PICTURES
        solid = min(question.points, most) ** 3 if len(question.shown) == 3 else 0
        options = replace(options, samples=options.sample_count(question.model) + flat + solid)
    return estimate_cost(question.scenario, options)


def resolution_note(question: Question) -> str:
    scope = "" if question.options.points else " It sets only the pictures' detail."
    return f"About {in_words(cost_of(question))} a solve.{scope}"


def ask_if_long(questions: Sequence[Question], name: str = "", times: float = 1) -> None:
    """Before solving each of `questions`, which share a resolution, so many `times`.

    `name` is for a scenario that the page's levers do not set, such as a pinned option.
    """

    def cost_at(points: int) -> Cost:
        costs = (cost_of(replace(question, points=points)) for question in questions)
        return sum(costs, Cost()).repeated(times)

    if not questions or not needs_consent(cost := cost_at(questions[0].points)):
        return
    for question in questions:
        _refuse_if_too_large(question)
    text = f"{f'“{name}”' if name else 'This'} would take about {in_words(cost)} of memory."
    points = _short_resolution(questions[0], cost_at)
    if points is None:
        raise LongJob(f"{text} {_other_advice(questions[0])}", cost)
    text += f" With “Grid resolution” at {points}, it would take about {in_words(cost_at(points))}."
    shortcut = Shortcut(f"Use {points} points", {"points": points})
    raise LongJob(text, cost, None if name else shortcut)


def _refuse_if_too_large(question: Question) -> None:
    """There is no use in asking about what cannot be done."""

    def bytes_at(points: int) -> float:
        return cost_of(replace(question, points=points)).bytes

    if question.options.points:
        refuse_too_fine(question.points, bytes_at, choose_device("auto"))


def _short_resolution(question: Question, cost_at: Callable[[int], Cost]) -> int | None:
    """The default if that needs no asking, or else the finest that is well short of it."""
    default = question.default_points
    if default < question.points and not cost_at(default).exceeds(UNASKED):
        return default
    lower = range(_FEWEST_OFFERED, question.points)
    count = bisect_left(lower, True, key=lambda n: cost_at(n).repeated(2).exceeds(UNASKED))
    return lower[count - 1] if count else None


def _other_advice(question: Question) -> str:
    if question.fills_grid and question.uncertainty != "worst":
        return "Setting “Method” to “Witness”, which needs no grid, would shorten it."
    if question.uncertainty != "none":
        return "Ignoring “Good and bad years”, or a shorter “Horizon”, would shorten it."
    return "A shorter “Horizon” would shorten it."
