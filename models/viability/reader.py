"""Builds a checked `Model` from a document in the format that users write."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from ecoleeway.models.errors import refusal, refuse_unknown
from ecoleeway.models.quantity import Quantity, finite_number
from ecoleeway.models.viability import expressions
from ecoleeway.models.viability.counters import with_counters
from ecoleeway.models.viability.description import Control, Derived, Limit, Model, Noise, State
from ecoleeway.models.viability.entries import Entry, Parameters, entries
from ecoleeway.models.viability.evaluation import evaluate

MAX_STATES = 24
MAX_CONTROLS = 8
# Solvers try every combination of listed values.
MAX_COMBINATIONS = 1024
MAX_NOISES = 4
# Compiling cannot be interrupted, so its size is bounded.
MAX_OPERATIONS = 3000
MODEL_KEYS = (
    "time", "time_unit", "step",
    "parameters", "states", "controls", "quantities", "limits", "noise",
)  # fmt: skip
_STATE_KEYS = "min", "max", "next", "rate", "open", "soft", "start", "view_min", "view_max", "whole"
_PARAMETER_KEYS = "value", "min", "max", "help", "source"
_MOST_YEARS = 150
_SIDES = {"none": (), "min": ("min",), "max": ("max",), "both": ("min", "max")}
_DEVIATIONS_IN_WORST_CASE = 2.0
# Results hold these beside the states.
_RESULT_NAMES = "viable", "sample", "breaks_after", "breaking_limit", "chance"


def read_parameters(document: Mapping[str, Any]) -> tuple[Quantity, ...]:
    """The document's parameters, as the settings that users may change."""
    return tuple(_parameter(entry) for entry in entries(document, "parameters", *_PARAMETER_KEYS))


def stated_values(document: Mapping[str, Any]) -> dict[str, Any]:
    """Each parameter's value as written. Of one given year by year, the default is the mean."""
    return {x.name: x.required("value") for x in entries(document, "parameters", *_PARAMETER_KEYS)}


def _parameter(entry: Entry) -> Quantity:
    stated = entry.required("value")
    years = stated if isinstance(stated, list | tuple) and stated else [stated]
    value = math.fsum(finite_number(entry.where, one) for one in years) / len(years)
    low, high = entry.constant("min", {}, -math.inf), entry.constant("max", {}, math.inf)
    if low >= high:
        raise refusal("min_not_below_max", where=entry.where, low=low, high=high)
    reach = abs(value) or 1.0
    start = low if math.isfinite(low) else min(value, high) - reach
    end = high if math.isfinite(high) else max(value, low) + reach
    span = max(end - start, 1e-300)  # Rounding may leave none.
    return Quantity(
        **entry.naming(),
        default=value,
        help=entry.typed("help", str, ""),
        source=entry.typed("source", str, "the model's author"),
        low=low,
        high=high,
        allows_list=True,
        slider=(start, end, 10.0 ** (math.floor(math.log10(span)) - 2)),
    )


def read_model(document: Mapping[str, Any], parameters: Parameters) -> Model:
    """The model that `document` describes, with these values for its parameters."""
    time = document.get("time")
    if time not in ("discrete", "continuous"):
        raise refusal("time_unstated")
    states = entries(document, "states", *_STATE_KEYS)
    controls = entries(document, "controls", "min", "max", "values")
    noises = entries(document, "noise", "sd", "mean", "bound", "min", "max")
    quantities = entries(document, "quantities", "value")
    _check_count("states", states, 1, MAX_STATES)
    _check_count("controls", controls, 0, MAX_CONTROLS)
    _check_count("noise", noises, 0, MAX_NOISES)
    known = [*parameters, *(entry.name for entry in (*states, *controls, *noises, *quantities))]
    _refuse_repeats(known)
    yearly = {name: value for name, value in parameters.items() if isinstance(value, tuple)}

    limits = [
        *(limit for entry in states for limit in _edges(entry, parameters)),
        *(_limit(entry, known) for entry in entries(document, "limits", "rule", "soft")),
        *(limit for entry in controls for limit in _room_to_act(entry, known, parameters)),
    ]
    _refuse_repeats([limit.name for limit in limits])
    if not limits:
        raise refusal("no_limit")
    model = Model(
        title=str(document.get("title", "Untitled model")),
        continuous=time == "continuous",
        time_unit=str(document.get("time_unit", "year")),
        step=_step(document),
        parameters={name: value for name, value in parameters.items() if name not in yearly}
        | {_in_year(name, k): v for name, values in yearly.items() for k, v in enumerate(values)},
        states=tuple(_state(entry, time, known, parameters) for entry in states),
        controls=tuple(_control(entry, known, parameters) for entry in controls),
        noises=tuple(_noise(entry, parameters) for entry in noises),
        noise_settings=frozenset(
            name
            for entry in noises
            for key in entry.fields.keys() - {"label", "unit"}
            for name in expressions.names_in(entry.expression(key, parameters))
        ),
        quantities=(*map(_by_year, yearly.items()), *_in_order_of_use(quantities, known)),
        limits=tuple(limits),
    )
    _refuse_too_large(model)
    for control in model.controls:
        inputs = model.inputs_of(expressions.call("-", control.high, control.low))
        if others := sorted(inputs - {*model.state_names, expressions.TIME}):
            raise refusal("bounds_use_controls", name=control.name, other=others[0])
    whole = {x.name: x.typed("whole", bool, False) for x in states if "whole" in x.fields}
    return with_counters(model, whole)


def _by_year(parameter: tuple[str, tuple[float, ...]]) -> Derived:
    """The last value holds from its year on."""
    name, values = parameter
    if not 1 <= len(values) <= _MOST_YEARS:
        raise refusal("wrong_year_count", name=name, most=_MOST_YEARS, count=len(values))

    def among(first: int, last: int) -> expressions.Expression:
        if first == last:
            return _in_year(name, first)
        middle = (first + last + 1) // 2
        is_earlier = expressions.call(
            "<", expressions.TIME, middle - 1e-9
        )  # Steps may add up to a hair under a year.
        return expressions.call("where", is_earlier, among(first, middle - 1), among(middle, last))

    return Derived(name=name, label=name, formula=among(0, len(values) - 1))


def _in_year(parameter: str, year: int) -> str:
    return f"{parameter} in year {year}"


def _refuse_too_large(model: Model) -> None:
    if (count := math.prod(len(x.values) or 1 for x in model.controls)) > MAX_COMBINATIONS:
        raise refusal("too_many_combinations", count=count, most=MAX_COMBINATIONS)
    formulas = [
        *(state.dynamics for state in model.states),
        *(end for control in model.controls for end in (control.low, control.high)),
        *(quantity.formula for quantity in model.quantities),
        *(limit.slack for limit in model.limits),
    ]
    if (count := sum(map(expressions.operations_in, formulas))) > MAX_OPERATIONS:
        raise refusal("too_many_operations", count=count, most=MAX_OPERATIONS)


def _check_count(section: str, found: list[Entry], least: int, most: int) -> None:
    if not least <= len(found) <= most:
        raise refusal(
            "wrong_entry_count", section=section, least=least, most=most, count=len(found)
        )


def _refuse_repeats(names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise refusal("name_repeated", name=name)


def _step(document: Mapping[str, Any]) -> float | None:
    if "step" not in document:
        return None
    if document["time"] == "discrete":
        raise refusal("step_in_discrete_time")
    return float(Quantity("step", 1, "Step", low=1e-9).check(document["step"]))


def _state(entry: Entry, time: str, known: list[str], parameters: Parameters) -> State:
    if entry.name in _RESULT_NAMES:
        raise refusal("name_reserved", where=entry.where, name=entry.name)
    key, other = ("rate", "next") if time == "continuous" else ("next", "rate")
    if other in entry.fields:
        raise refusal("wrong_kind_of_formula", where=entry.where, time=time, key=key, other=other)
    low, high = entry.constant("min", parameters), entry.constant("max", parameters)
    if low >= high:
        raise refusal("min_not_below_max", where=entry.where, low=low, high=high)

    def within_range(name: str, default: float) -> float:
        return min(max(entry.constant(name, parameters, default), low), high)

    view = within_range("view_min", low), within_range("view_max", high)
    return State(
        **entry.naming(),
        low=low,
        high=high,
        dynamics=entry.expression(key, known),
        start=within_range("start", (low + high) / 2),
        view=view if view[0] < view[1] else (low, high),
    )


def _sides(entry: Entry, key: str) -> tuple[str, ...]:
    choice = entry.typed(key, str, "none")
    refuse_unknown(f"value of {entry.where}.{key}:", [choice], _SIDES)
    return _SIDES[choice]


def _edges(entry: Entry, parameters: Parameters) -> Iterator[Limit]:
    low, high = entry.expression("min", parameters), entry.expression("max", parameters)
    naming = entry.naming()
    for side, slack, word in (
        ("min", expressions.call("-", entry.name, low), "floor"),
        ("max", expressions.call("-", high, entry.name), "ceiling"),
    ):
        if side not in _sides(entry, "open"):
            yield Limit(
                name=f"{entry.name}_{side}",
                label=f"{naming['label']} {word}",
                unit=naming["unit"],
                slack=slack,
                soft=side in _sides(entry, "soft"),
                edge_of=entry.name,
            )


def _limit(entry: Entry, known: list[str]) -> Limit:
    slack = expressions.slack_of(entry.expression("rule", known), entry.where)
    return Limit(**entry.naming(), slack=slack, soft=entry.typed("soft", bool, False))


def _control(entry: Entry, known: list[str], parameters: Parameters) -> Control:
    if "values" not in entry.fields:
        low, high = entry.expression("min", known), entry.expression("max", known)
        return Control(**entry.naming(), low=low, high=high)
    listed = entry.fields["values"]
    if entry.fields.keys() & {"min", "max"} or not (isinstance(listed, list | tuple) and listed):
        raise refusal("range_or_values", where=entry.where)
    each = (Entry("controls", entry.name, {"values": one}, ("values",)) for one in listed)
    values = sorted({one.constant("values", parameters) for one in each})
    return Control(**entry.naming(), low=values[0], high=values[-1], values=tuple(values))


def _room_to_act(entry: Entry, known: list[str], parameters: Parameters) -> Iterator[Limit]:
    """Where bounds that depend on the state cross, no control is allowed: that is a limit."""
    control = _control(entry, known, parameters)
    room = expressions.call("-", control.high, control.low)
    if not all(
        isinstance(parameters.get(name), float | int) for name in expressions.names_in(room)
    ):
        yield Limit(name=f"{control.name}_range", label=f"{control.label} range", slack=room)
    elif not 0 <= evaluate(room, parameters) < math.inf:
        raise refusal("empty_control_range", where=entry.where)


def _noise(entry: Entry, parameters: Parameters) -> Noise:
    normal = "sd" in entry.fields
    if entry.fields.keys() & ({"min", "max"} if normal else {"mean", "bound"}):
        raise refusal("normal_or_uniform", where=entry.where)
    if normal:
        centre, spread = entry.constant("mean", parameters, 0.0), entry.constant("sd", parameters)
        reach = entry.constant("bound", parameters, _DEVIATIONS_IN_WORST_CASE * spread)
    else:
        low, high = entry.constant("min", parameters), entry.constant("max", parameters)
        centre, spread, reach = (low + high) / 2, (high - low) / 2, (high - low) / 2
    if spread < 0 or reach < 0:
        raise refusal("negative_noise", where=entry.where)
    return Noise(**entry.naming(), centre=centre, spread=spread, reach=reach, normal=normal)


def _in_order_of_use(found: list[Entry], known: list[str]) -> tuple[Derived, ...]:
    by_name = {
        entry.name: Derived(**entry.naming(), formula=entry.expression("value", known))
        for entry in found
    }
    uses = {
        name: [used for used in expressions.names_in(quantity.formula) if used in by_name]
        for name, quantity in by_name.items()
    }
    try:
        return tuple(by_name[name] for name in TopologicalSorter(uses).static_order())
    except CycleError as error:
        raise refusal("circular_quantities", args=" → ".join(error.args[1])) from None
