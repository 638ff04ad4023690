"""A viability scenario: a model, its settings and a horizon."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ecoleeway.models.documents import Document, ScenarioSource, read_document, write_document
from ecoleeway.models.errors import refusal, refuse_unknown
from ecoleeway.models.identity import that_count
from ecoleeway.models.quantity import Quantity, resolve_settings
from ecoleeway.models.viability import fishery, populations
from ecoleeway.models.viability.description import Model
from ecoleeway.models.viability.reader import MODEL_KEYS, read_model, read_parameters, stated_values
from ecoleeway.models.viability.rules import RULE_KEYS, Decisions, Rule, read_decisions, read_rules
from ecoleeway.models.viability.uncertainty import (
    UNCERTAINTY_KEYS,
    Uncertainty,
    draws_in_file,
    read_uncertainty,
)

FOREVER = math.inf
DEFAULT_HORIZON = 30
_BUILT_IN = {"fishery": fishery, "populations": populations}
KINDS = ("viability", *_BUILT_IN)
_COMMON_KEYS = (
    "format",
    "kind",
    "title",
    "description",
    "horizon",
    "soft",
    "settings",
    *UNCERTAINTY_KEYS,
    *RULE_KEYS,
    "fit",
)

Horizon = float | str


@dataclass(frozen=True)
class Scenario:
    """`document` holds every setting and the horizon, so that it gives this scenario again."""

    document: Document
    model: Model
    levers: tuple[Quantity, ...]
    settings: Mapping[str, Any]
    horizon: float
    uncertainty: Uncertainty = field(compare=False)  # Its arrays are in the document too.
    rules: tuple[Rule, ...]
    decisions: Decisions | None

    def changed(
        self, settings: Mapping[str, Any] | None = None, horizon: Horizon | None = None
    ) -> "Scenario":
        return load_scenario(self.document, settings, horizon)

    @property
    def document_that_counts(self) -> Document:
        """For a stored digest. A user's own parameters all count."""
        if self.document["kind"] not in _BUILT_IN:
            return self.document
        defaults = {lever.name: lever.default for lever in self.levers}
        settings = that_count(self.document["kind"], self.document["settings"], defaults)
        return self.document | {"settings": settings}

    def to_toml(self) -> str:
        return write_document(self.document)


def load_scenario(
    source: ScenarioSource,
    settings: Mapping[str, Any] | None = None,
    horizon: Horizon | None = None,
) -> Scenario:
    """Read and check a scenario. `settings` and `horizon` take the place of its own."""
    document = read_document(source, KINDS)
    built_in = _BUILT_IN.get(document["kind"])
    refuse_unknown("key", document, _COMMON_KEYS if built_in else (*_COMMON_KEYS, *MODEL_KEYS))
    if not isinstance(stored := document.get("settings", {}), Mapping):
        raise refusal("settings_not_a_table")
    levers = built_in.SETTINGS if built_in else read_parameters(document)
    given = {**stored, **(settings or {})}
    for key in {"horizon", "soft"} & given.keys() - {lever.name for lever in levers}:
        document[key] = given.pop(key)
    values = resolve_settings(levers, given if built_in else stated_values(document) | given)

    if built_in:
        described = {"title": document.get("title", document["kind"]), **built_in.describe(values)}
        model = read_model(described, described["parameters"])
    else:
        model = read_model(document, values)
    if "soft" in document:
        model = _with_soft_limits(model, document["soft"])
    stated_horizon = document.get("horizon", DEFAULT_HORIZON) if horizon is None else horizon
    years = _read_horizon(stated_horizon, model)
    document["horizon"] = "forever" if years == FOREVER else years
    document["settings"] = {
        name: list(value) if isinstance(value, tuple) else value for name, value in values.items()
    }
    if isinstance(document.get("draws"), str):
        document["draws"] = _draws_beside(source, document["draws"], [*values, *model.state_names])
    uncertainty = read_uncertainty(document, model, levers)
    rules = read_rules(document, model, uncertainty.centres)
    decisions = read_decisions(document, model, rules)
    return Scenario(document, model, levers, values, years, uncertainty, rules, decisions)


def _draws_beside(source: ScenarioSource, name: str, known: list[str]) -> dict[str, list[float]]:
    """Text typed on a page has no folder, and must never make the server read a file."""
    if isinstance(source, Mapping):
        raise refusal("draws_need_a_file")
    return draws_in_file(Path(source).parent / name, known)


def _with_soft_limits(model: Model, names: object) -> Model:
    if not isinstance(names, list):
        raise refusal("soft_not_a_list")
    refuse_unknown("limit", names, (limit.name for limit in model.limits))
    limits = tuple(replace(limit, soft=limit.name in names) for limit in model.limits)
    return replace(model, limits=limits)


def _read_horizon(stated: Any, model: Model) -> float:
    if isinstance(stated, str) and stated.strip().casefold() == "forever":
        return FOREVER
    try:
        years = math.nan if isinstance(stated, bool) else float(stated)
    except (TypeError, ValueError, OverflowError):
        years = math.nan
    if years == FOREVER or (years >= 0 and model.continuous):
        return years
    if years >= 0 and years.is_integer():
        return int(years)
    number = "a number" if model.continuous else "a whole number"
    raise refusal("bad_horizon", number=number, time_unit=model.time_unit, stated=stated)
