"""Answering a table of states, which may be long enough to need a refusal or a notice first."""

from collections.abc import Callable, Sequence
from typing import Any

from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.forecast import foretold
from ecoleeway.compute.runtime.memory import refuse_if_too_large
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.pilots import foretold_table
from ecoleeway.compute.viability.timing import choose_timing, within_reach
from ecoleeway.models.messages import Message
from ecoleeway.models.viability.scenario import Scenario
from ecoleeway.models.viability.states import (
    Answer,
    Case,
    cases_of,
    in_table_order,
    read_table,
)

# A verdict keeps its plan and path as Python's floats, beside the arrays that they came from.
_BYTES_A_ROW, _BYTES_A_VALUE = 3000, 72
# Each set of parameters has its own scenario, with a copy of any draws.
_BYTES_A_CASE, _BYTES_A_DRAW = 20_000, 16


def read_cases(scenario: Scenario, source: Any, progress: Progress | None = None) -> list[Case]:
    """The table's rows by their parameters, if all their answers would fit in memory together."""
    progress = progress or Progress()
    table = read_table(scenario, source, progress.report)
    rows = len(table.states)
    draws = sum(map(len, scenario.uncertainty.draws.values()))
    each = (
        bytes_a_row(scenario) + (_BYTES_A_CASE + _BYTES_A_DRAW * draws) * len(table.groups) / rows
    )
    refuse_if_too_large(rows, "states", lambda count: count * each, Device("cpu"))
    advice = Message("fewer_parameter_sets", count=len(table.groups))
    return cases_of(scenario, table, foretold(progress, advice).report)


def bytes_a_row(scenario: Scenario) -> int:
    model = within_reach(scenario.model.without_noise())
    steps = choose_timing(model, scenario.horizon).steps
    return _BYTES_A_ROW + _BYTES_A_VALUE * (steps + 1) * (len(model.states) + len(model.controls))


def answer_cases(
    cases: Sequence[Case],
    answer: Callable[[Case, Progress], Sequence[Answer]],
    progress: Progress | None,
) -> list[Answer]:
    """In the table's order."""
    watched = foretold_table(progress, cases, answer)
    return in_table_order(cases, lambda case: answer(case, watched))
