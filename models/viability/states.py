"""The states that users ask about: from a CSV file, a data frame or mappings."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from ecoleeway.models.errors import InputError, refuse_unknown
from ecoleeway.models.files import read_text
from ecoleeway.models.tables import parse_table
from ecoleeway.models.viability.description import Floats, Model


def read_states(model: Model, source: Any) -> Floats:
    """One row for each state in `source`, with a column for each of the model's states."""
    names = model.state_names
    if isinstance(source, str | os.PathLike):
        table = parse_table(read_text(source), names, str(source))
        return np.column_stack([table.numbers(name) for name in names])
    if isinstance(source, list | tuple) and source:
        return np.vstack([read_states(model, item) for item in source])
    if not hasattr(source, "keys"):
        raise InputError("Give states as a CSV file, a data frame, or mappings from their names.")
    if missing := [name for name in names if name not in source]:
        refuse_unknown("state", source, names)
        raise InputError(f"No value is given for {', '.join(missing)}.")
    try:
        columns = np.broadcast_arrays(*(np.asarray(source[name], float) for name in names))
    except (TypeError, ValueError):
        raise InputError("States must be numbers, or lists of numbers of one length.") from None
    states = np.column_stack([column.ravel() for column in columns])
    if not states.size or not np.isfinite(states).all():
        raise InputError("Give at least one state, with a finite number for each of its values.")
    return states


def read_one_state(model: Model, source: Mapping[str, float] | None) -> Floats:
    """The model's starting state, with any values that `source` gives in their place."""
    refuse_unknown("state", source or {}, model.state_names)
    start = {state.name: state.start for state in model.states}
    states = read_states(model, {**start, **(source or {})})
    if len(states) > 1:
        raise InputError("Give one number for each state.")
    return states[0]
