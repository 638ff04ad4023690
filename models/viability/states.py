"""The states that users ask about: from a CSV file, a data frame or mappings."""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ecoleeway.models.errors import InputError, refusal, refuse_unknown
from ecoleeway.models.io.files import read_text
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


def read_states(model: Model, source: Any) -> Floats:
    """One row for each state in `source`, with a column for each of the model's states."""
    return _read_columns(model.state_names, [], source)


def read_cases(scenario: Scenario, source: Any) -> list[Case]:
    """A column that names a parameter sets it for each row in which it has a value."""
    names, parameters = scenario.model.state_names, [lever.name for lever in scenario.levers]
    states, values = np.hsplit(_read_columns(names, parameters, source), [len(names)])
    rows = defaultdict(list)
    for row, given in enumerate(values.tolist()):
        rows[
            tuple((k, v) for k, v in zip(parameters, given, strict=True) if not math.isnan(v))
        ].append(row)
    cases = []
    for settings, own in rows.items():
        try:
            changed = scenario.changed(dict(settings)) if settings else scenario
        except InputError as error:
            raise refusal("bad_row", own=own[0] + 1, error=error) from None
        if changed.model.state_names != names:
            raise refusal("row_changes_states", own=own[0] + 1)
        cases.append(Case(changed, dict(settings), own, states[own]))
    return cases


def in_table_order(
    cases: Sequence[Case], answer: Callable[[Case], Sequence[Answer]]
) -> list[Answer]:
    found = {row: one for case in cases for row, one in zip(case.rows, answer(case), strict=True)}
    return [found[row] for row in range(len(found))]


def _read_columns(names: Sequence[str], optional: Sequence[str], source: Any) -> Floats:
    """The states' columns and then the `optional` ones, which are NaN where they are not given."""
    if isinstance(source, str | os.PathLike):
        table = parse_table(read_text(source), names, str(source), optional)
        source = {
            name: table.numbers(name, None if name in names else math.nan) for name in table.columns
        }
    if isinstance(source, list | tuple) and source:
        return np.vstack([_read_columns(names, optional, item) for item in source])
    if not hasattr(source, "keys"):
        raise refusal("states_of_unknown_form")
    if missing := [name for name in names if name not in source]:
        refuse_unknown("state", source, [*names, *optional])
        raise refusal("state_missing", missing=", ".join(missing))
    try:
        given = [np.asarray(source[name], float) for name in names]
        columns = np.broadcast_arrays(*given, *(_numbers_in(source, name) for name in optional))
    except (TypeError, ValueError):
        raise refusal("states_not_numbers") from None
    rows = np.column_stack([column.ravel() for column in columns])
    if not rows.size or not np.isfinite(rows[:, : len(names)]).all():
        raise refusal("no_states")
    return rows


def _numbers_in(source: Any, name: str) -> Floats:
    """Words under a parameter's name are only labels."""
    values = np.asarray(source.get(name, math.nan), object)
    are_words = all(isinstance(value, str) and not holds_a_number(value) for value in values.flat)
    return np.array(math.nan) if are_words else values.astype(float)


def read_one_state(model: Model, source: Mapping[str, float] | None) -> Floats:
    """The model's starting state, with any values that `source` gives in their place."""
    refuse_unknown("state", source or {}, model.state_names)
    start = {state.name: state.start for state in model.states}
    states = read_states(model, {**start, **(source or {})})
    if len(states) > 1:
        raise refusal("several_states")
    return states[0]
