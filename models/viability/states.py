"""The states that users ask about: from a CSV file, a data frame or mappings."""

import math
import os
import reprlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ecoleeway.models.errors import InputError, refusal, refuse_unknown
from ecoleeway.models.io.files import Report, read_text, unreported
from ecoleeway.models.io.tables import holds_a_number, parse_table
from ecoleeway.models.viability.description import Floats, Model
from ecoleeway.models.viability.scenario import Scenario

Answer = TypeVar("Answer")


class Case(NamedTuple):
    """The `rows` of a table that give parameters the same values, and their states."""

    scenario: Scenario
    settings: dict[str, float]
    rows: list[int]
    states: Floats


class StateTable(NamedTuple):
    """A row for each state, and the rows that give parameters each set of values."""

    states: Floats
    groups: dict[tuple[tuple[str, float], ...], list[int]]


def read_states(model: Model, source: Any) -> Floats:
    """One row for each state in `source`, with a column for each of the model's states."""
    return _stacked(_read_columns(model.state_names, [], source, unreported), model.state_names)


def read_table(scenario: Scenario, source: Any, report: Report = unreported) -> StateTable:
    """A column that names a parameter sets it for each row in which it has a value."""
    names, parameters = scenario.model.state_names, [lever.name for lever in scenario.levers]
    columns = _read_columns(names, parameters, source, report)
    states, given = _stacked(columns, names), [name for name in parameters if name in columns]
    if not given:
        return StateTable(states, {(): list(range(len(states)))})
    groups = defaultdict(list)
    for row, values in enumerate(_stacked(columns, given).tolist()):
        settings = ((k, v) for k, v in zip(given, values, strict=True) if not math.isnan(v))
        groups[tuple(settings)].append(row)
    return StateTable(states, groups)


def cases_of(scenario: Scenario, table: StateTable, report: Report = unreported) -> list[Case]:
    cases: list[Case] = []
    for settings, own in table.groups.items():
        if cases:
            report(len(cases) / len(table.groups), "Checking the rows' parameters")
        try:
            changed = scenario.changed(dict(settings)) if settings else scenario
        except InputError as error:
            raise refusal("bad_row", own=own[0] + 1, error=error) from None
        if changed.model.state_names != scenario.model.state_names:
            raise refusal("row_changes_states", own=own[0] + 1)
        cases.append(Case(changed, dict(settings), own, table.states[own]))
    return cases


def in_table_order(
    cases: Sequence[Case], answer: Callable[[Case], Sequence[Answer]]
) -> list[Answer]:
    found = {row: one for case in cases for row, one in zip(case.rows, answer(case), strict=True)}
    return [found[row] for row in range(len(found))]


def _stacked(columns: Mapping[str, Floats], names: Sequence[str]) -> Floats:
    return np.column_stack([columns[name] for name in names])


def _read_columns(
    names: Sequence[str], optional: Sequence[str], source: Any, report: Report, above: int = 0
) -> dict[str, Floats]:
    """The states' columns, and the `optional` ones that are given, with NaN in their gaps.

    So many rows come `above` those of `source`.
    """
    if isinstance(source, str | os.PathLike):
        table = parse_table(read_text(source), names, str(source), optional, report)
        source = {
            name: table.numbers(name, None if name in names else math.nan) for name in table.columns
        }
    if isinstance(source, list | tuple) and source:
        parts = []
        for item in source:
            parts.append(_read_columns(names, optional, item, report, above))
            above += len(parts[-1][names[0]])
        return _joined(parts, names[0])
    if not hasattr(source, "keys") or isinstance(source, type):
        raise refusal("states_of_unknown_form")
    if missing := [name for name in names if name not in source]:
        refuse_unknown("state", source.keys(), [*names, *optional])
        raise refusal("state_missing", missing=", ".join(missing))
    given = [*names, *(name for name in optional if name in source and not _is_label(source[name]))]
    numbers = [_numbers(source[name], name, above, name in names) for name in given]
    try:
        columns = np.broadcast_arrays(*numbers)
    except ValueError:
        raise refusal("states_not_numbers") from None
    if not columns[0].size:
        raise refusal("no_states")
    return {name: column.ravel() for name, column in zip(given, columns, strict=True)}


def _joined(parts: list[dict[str, Floats]], in_all: str) -> dict[str, Floats]:
    def column(part: dict[str, Floats], name: str) -> Floats:
        return part[name] if name in part else np.full(len(part[in_all]), math.nan)

    names = {name for part in parts for name in part}
    return {name: np.concatenate([column(part, name) for part in parts]) for name in names}


def _is_label(column: Any) -> bool:
    """Words under a parameter's name."""
    values = np.asarray(column, object).flat
    return all(isinstance(value, str) and not holds_a_number(value) for value in values)


def _numbers(column: Any, name: str, above: int, is_state: bool) -> Floats:
    """A refusal counts rows from 1, and adds a data frame's own name for the row."""
    try:
        values = np.asarray(column, float)
    except (TypeError, ValueError, OverflowError):
        cells = np.asarray(column, object).ravel()
        faults = [row for row, cell in enumerate(cells) if not _is_number(cell)]
        if not faults:
            raise refusal("states_not_numbers") from None
    else:
        cells = values.ravel()
        faults = np.flatnonzero(~np.isfinite(cells)).tolist() if is_state else []
        if not faults:
            return values
    first, cell = faults[0], cells[faults[0]]
    label = f" (index {column.index[first]})" if hasattr(column, "iloc") else ""
    shown = str(cell) if isinstance(cell, float) else reprlib.repr(cell)
    raise refusal("bad_state_value", row=f"{above + first + 1}{label}", name=name, value=shown)


def _is_number(cell: Any) -> bool:
    try:
        np.asarray(cell, float)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def refuse_text_as_axes(model: Model, axes: object) -> None:
    """Text is a sequence of its letters, which only serves where each is a state."""
    if isinstance(axes, str) and not set(axes) <= set(model.state_names):
        raise refusal("axes_as_text", text=axes, example=list(model.state_names[:2]))


def read_one_state(model: Model, source: Mapping[str, float] | None) -> Floats:
    """The model's starting state, with any values that `source` gives in their place."""
    refuse_unknown("state", source or {}, model.state_names)
    start = {state.name: state.start for state in model.states}
    states = read_states(model, {**start, **(source or {})})
    if len(states) > 1:
        raise refusal("several_states")
    return states[0]
