"""The tables of "What would it take?": for where we are, and for a goal for the viable share."""

from collections.abc import Sequence

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis import sensitivity
from ecoleeway.compute.viability.analysis.verdicts import Verdict
from ecoleeway.dashboard.charts.content import Cell, Table
from ecoleeway.dashboard.charts.viability.view import condition
from ecoleeway.dashboard.viability import answers, sentences
from ecoleeway.dashboard.viability.question import Question
from ecoleeway.models.viability.scenario import DEFAULT_HORIZON, FOREVER

_HEADER = "Lever", "Now", "Changed to"
_SHORTEST_HORIZON = 2


def for_where_we_are(question: Question, progress: Progress) -> Table:
    verdict = answers.verdict_here(question, progress)
    is_safe = verdict.viable and (
        question.uncertainty == "none" or answers.is_on_the_map(question, progress)
    )
    if is_safe:
        turns = answers.smallest_turns(question.text, question.state, progress)
    else:
        turns = answers.smallest_remedies(question, progress)
    rows, trials = [_row_of(turn) for turn in turns], [_tried(question, turn) for turn in turns]
    if shorter := _with_horizon_that_holds(question, verdict, progress):
        unit = f"{question.model.time_unit}s"
        rows.append(_row("Horizon", unit, question.scenario.horizon, shorter.scenario.horizon))
        trials.append(shorter)
    if is_safe:
        title = "How far each lever can move before we are in trouble"
        reading = "Where we are is viable. After any one of these changes, no plan is found."
    else:
        title = f"The smallest change that makes where we are viable{condition(question)}"
        reading = _enough(rows)
    return Table(title, reading + _idle(question, turns), _HEADER, rows, _as_parts(trials))


def for_a_share(question: Question, target: float, progress: Progress) -> Table:
    now = answers.answer(question, progress).kernel.viable_share
    found = answers.share_turns(question, target, progress)
    turns = [turn for turn, _ in found]
    rows = [[*_row_of(turn), Cell(sentences.percent(x), value=x)] for turn, x in found]
    goal, reading = sentences.percent(target), f"The share is now {sentences.percent(now)}."
    if sentences.share_measure(now).meets(target):
        title = f"How far each lever can move before the viable share is below your goal of {goal}"
        reading += " After any one of these changes, the goal is missed." if rows else ""
    else:
        title = f"The smallest change that brings the viable share to your goal of {goal}"
        reading += f" {_enough(rows)}"
    trials = _as_parts([_tried(question, turn) for turn in turns])
    return Table(title, reading + _idle(question, turns), [*_HEADER, "Share"], rows, trials)


def _with_horizon_that_holds(
    question: Question, verdict: Verdict, progress: Progress
) -> Question | None:
    """Looking only a little way ahead is no remedy."""
    least = max(min(question.scenario.horizon / 2, DEFAULT_HORIZON), _SHORTEST_HORIZON)
    if verdict.viable:
        return None
    # At the longest horizon that holds, where we are may be on the very edge.
    for years in (int(verdict.years), int(verdict.years) - 1):
        if years >= least and _is_well_inside(shorter := question.with_horizon(years), progress):
            return shorter
    return None


def _is_well_inside(question: Question, progress: Progress) -> bool:
    if not answers.verdict_here(question, progress).viable:
        return False
    return bool(answers.answer(question, progress).solver.viable(question.spot).all())


def _enough(rows: Sequence[object]) -> str:
    return "Any one of these changes is enough." if rows else "No one lever is enough."


def _idle(question: Question, turns: Sequence[sensitivity.Turn]) -> str:
    moved = {turn.lever for turn in turns}
    idle = [x.label for x in sensitivity.movable_levers(question.scenario) if x not in moved]
    return f" No value on these sliders was found to do it alone: {', '.join(idle)}." * bool(idle)


def _tried(question: Question, turn: sensitivity.Turn) -> Question:
    return question.with_settings(**{turn.lever.name: turn.setting})


def _as_parts(trials: Sequence[Question]) -> dict[int, dict[str, object]]:
    return {row: {"scenario": trial.to_json()} for row, trial in enumerate(trials)}


def _row_of(turn: sensitivity.Turn) -> list[Cell | str]:
    return _row(turn.lever.label, turn.lever.unit, turn.now, turn.value)


def _row(label: str, unit: str, now: float, value: float) -> list[Cell | str]:
    change = "▲" if value > now else "▼"
    if now and now != FOREVER:
        change += f"\N{NO-BREAK SPACE}{abs(value / now - 1):.0%}"
    shown = "forever" if now == FOREVER else f"{now:.6g}"
    return [
        f"{label} ({unit})" if unit else label,
        shown,
        Cell(f"{value:.6g} ({change})", value=value),
    ]
