"""One entry of a model's TOML tables, read with errors that say where the fault is."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from ecoleeway.models.errors import refusal, refuse_unknown
from ecoleeway.models.quantity import finite_number
from ecoleeway.models.viability.evaluation import evaluate
from ecoleeway.models.viability.expressions import NAME, TIME, WORDS, Expression, names_in, parse

MAX_ENTRIES = 200

# Each a number, or a tuple of them that gives it year by year.
Parameters = Mapping[str, Any]


class Entry:
    """A table of the `allowed` keys. A bare value stands for the first of them."""

    def __init__(self, section: str, name: str, content: object, allowed: tuple[str, ...]) -> None:
        self.name, self.where = name, f"{section}.{name}"
        self.fields = dict(content) if isinstance(content, Mapping) else {allowed[0]: content}
        refuse_unknown(f"key in {self.where}:", self.fields, (*allowed, "label", "unit"))

    def required(self, key: str) -> Any:
        if key not in self.fields:
            raise refusal("key_missing", where=self.where, key=key)
        return self.fields[key]

    def typed(self, key: str, kind: type, default: Any) -> Any:
        value = self.fields.get(key, default)
        if not isinstance(value, kind):
            wanted = {str: "text in quotes", bool: "true or false"}[kind]
            raise refusal(
                "wrong_type_of_entry", where=self.where, key=key, wanted=wanted, value=value
            )
        return value

    def naming(self) -> dict[str, Any]:
        spoken = self.name.replace("_", " ")
        label = self.typed("label", str, spoken.capitalize() if len(spoken) > 2 else spoken)
        return {"name": self.name, "label": label, "unit": self.typed("unit", str, "")}

    def expression(self, key: str, known: Collection[str]) -> Expression:
        value, where = self.required(key), f"{self.where}.{key}"
        return parse(value, known, where) if isinstance(value, str) else finite_number(where, value)

    def constant(self, key: str, parameters: Parameters, default: float | None = None) -> float:
        """A number, or an expression of the parameters alone."""
        if default is not None and key not in self.fields:
            return default
        expression = self.expression(key, parameters)
        names = {*names_in(expression)}
        if TIME in names or any(isinstance(parameters[name], tuple) for name in names):
            raise refusal("cannot_change_with_time", where=self.where, key=key)
        value = float(evaluate(expression, parameters))
        if not math.isfinite(value):
            raise refusal("entry_not_finite", where=self.where, key=key, value=value)
        return value


def entries(document: Mapping[str, Any], section: str, *allowed: str) -> list[Entry]:
    """The entries of `section`, which may be absent."""
    table = document.get(section, {})
    if not isinstance(table, Mapping):
        raise refusal("section_not_a_table", section=section)
    if len(table) > MAX_ENTRIES:
        raise refusal("too_many_entries", section=section, count=len(table), most=MAX_ENTRIES)
    for name in table:
        if not (isinstance(name, str) and NAME.fullmatch(name)) or name in WORDS:
            raise refusal("bad_name", section=section, name=name)
    return [Entry(section, name, content, allowed) for name, content in table.items()]
