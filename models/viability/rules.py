"""Named rules, each of which sets every control from the states as they are seen."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ecoleeway.models.errors import refusal, refuse_unknown
from ecoleeway.models.quantity import finite_number
from ecoleeway.models.viability.description import Control, Model
from ecoleeway.models.viability.entries import Entry
from ecoleeway.models.viability.expressions import TIME, Expression, call, names_in

RULE_KEYS = "rules", "decisions"
_MOST_RULES, _MOST_DECISIONS = 30, 30


@dataclass(frozen=True)
class Rule:
    """`formulas` are by control. `lever` is the first parameter that rules alone use, if any."""

    name: str
    formulas: tuple[Expression, ...]
    lever: str | None = None


@dataclass(frozen=True)
class Decisions:
    """A table's rows are `values` of a rule's lever, and its cells a quantity's yearly chance."""

    rule: Rule
    values: tuple[float, ...]
    chance_of: str


def reported_names(model: Model) -> list[str]:
    """The states, controls and quantities that a user has named."""
    named = *model.states, *model.controls, *model.quantities
    return [one.name for one in named]


def read_rules(
    document: Mapping[str, Any], model: Model, uncertain: Collection[str]
) -> tuple[Rule, ...]:
    table = document.get("rules", {})
    if not isinstance(table, Mapping):
        raise refusal("section_not_a_table", section="rules")
    if len(table) > _MOST_RULES:
        raise refusal("too_many_entries", section="rules", count=len(table), most=_MOST_RULES)
    return tuple(_rule(str(name), content, model, uncertain) for name, content in table.items())


def _rule(name: str, content: object, model: Model, uncertain: Collection[str]) -> Rule:
    if not model.controls:
        raise refusal("rule_without_control", name=name)
    entry = Entry("rules", f'"{name}"', content, tuple(model.control_names))
    known = [*model.parameters, *reported_names(model), *(noise.name for noise in model.noises)]
    typable = [one for one in known if " " not in one]
    formulas = [entry.expression(control.name, typable) for control in model.controls]
    for formula in formulas:
        if unseen := sorted(model.inputs_of(formula) - {*model.state_names, TIME}):
            raise refusal("rule_sees_too_much", where=entry.where, name=unseen[0])
    in_model = {*_names_in_model(model), *uncertain}
    own = (one for formula in formulas for one in names_in(formula) if one not in in_model)
    lever = next((one for one in own if one in model.parameters), None)
    return Rule(name, tuple(map(allowed, formulas, model.controls)), lever)


def _names_in_model(model: Model) -> Iterator[str]:
    for formula in (
        *(state.dynamics for state in model.states),
        *(end for control in model.controls for end in (control.low, control.high)),
        *(quantity.formula for quantity in model.quantities),
        *(limit.slack for limit in model.limits),
    ):
        yield from names_in(formula)


def allowed(wanted: Expression, control: Control) -> Expression:
    """The nearest of a control's listed values. A range is kept when the rule is applied."""

    def among(values: tuple[float, ...]) -> Expression:
        if len(values) == 1:
            return values[0]
        lower, upper = values[: len(values) // 2], values[len(values) // 2 :]
        is_lower = call("<", wanted, (lower[-1] + upper[0]) / 2)
        return call("where", is_lower, among(lower), among(upper))

    return among(control.values) if control.values else wanted


def read_decisions(
    document: Mapping[str, Any], model: Model, rules: tuple[Rule, ...]
) -> Decisions | None:
    if "decisions" not in document:
        return None
    entry = Entry("decisions", "", document["decisions"], ("rule", "values", "chance_of"))
    by_name = {rule.name: rule for rule in rules if rule.lever}
    refuse_unknown("rule with a parameter of its own", [entry.required("rule")], by_name)
    refuse_unknown("quantity", [entry.required("chance_of")], reported_names(model))
    values = entry.required("values")
    if not (isinstance(values, list | tuple) and 1 <= len(values) <= _MOST_DECISIONS):
        raise refusal("bad_decisions", most=_MOST_DECISIONS)
    checked = tuple(finite_number("decisions.values", value) for value in values)
    return Decisions(by_name[entry.required("rule")], checked, entry.required("chance_of"))
