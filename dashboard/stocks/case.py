"""A question with its fits: the scenario that they make, and how far it can be trusted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.stocks.fit_summary import FitSummary
from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.stocks.fits import file_of, unpacked
from ecoleeway.dashboard.stocks.question import Question
from ecoleeway.models.documents import Document, parse_document
from ecoleeway.models.errors import InputError
from ecoleeway.models.quantity import Quantity
from ecoleeway.models.stocks.fitted import read_fitted
from ecoleeway.models.stocks.scenarios import scenario_of
from ecoleeway.models.viability.rules import Rule, reported_names
from ecoleeway.models.viability.scenario import Scenario, load_scenario

_NEEDED = {"biomass", "catch", "b_over_bmsy"}


def read_saved(document: Document) -> Scenario:
    """A scenario that a fit wrote, though it may have been edited since."""
    scenario = load_scenario(document)
    states = scenario.model.state_names
    drawn = {*states, *(name.replace("biomass", "K", 1) for name in states)}
    is_a_fit = (
        all(name.startswith("biomass") for name in states)
        and drawn <= scenario.uncertainty.draws.keys()
        and all(isinstance(value, int | float) for value in scenario.settings.values())
        and set(reported_names(scenario.model)) >= _NEEDED
    )
    if not (is_a_fit and scenario.rules and not scenario.model.continuous):
        raise InputError(
            "This is not a fitted stock with its rules, as a fit saves it. "
            "Open any other model under “Your own model”."
        )
    return scenario


@lru_cache(maxsize=16)
def _joined(files: tuple[str, ...]) -> tuple[Scenario, tuple[str, ...]]:
    """With the notes on joining."""
    target, *others = (parse_document(unpacked(file).scenario) for file in files)
    if not others:
        return read_saved(target), ()
    document, notes = scenario_of(read_fitted(target), [read_fitted(one) for one in others])
    return load_scenario(document), tuple(map(worded, notes))


@lru_cache(maxsize=32)
def _saved_warnings(file: str) -> tuple[str, ...]:
    match parse_document(unpacked(file).scenario):
        case {"fit": {"warnings": list(warnings)}}:
            return tuple(map(str, warnings))
    return ()


@dataclass(frozen=True)
class Case:
    """`files` has the kept fit of each of the question's stocks."""

    question: Question
    files: tuple[str, ...]

    @classmethod
    def of(cls, question: Question, files: Mapping[str, str], progress: Progress) -> "Case":
        return cls(question, tuple(file_of(stock, files, progress) for stock in question.stocks))

    @property
    def as_fitted(self) -> Scenario:
        """Before any lever was moved."""
        return _joined(self.files)[0]

    @property
    def levers(self) -> dict[str, Quantity]:
        return {lever.name: lever for lever in self.as_fitted.levers}

    @property
    def moved(self) -> dict[str, float]:
        """A lever that was set under an earlier fit is kept within the range of this one."""
        settings = self.question.settings
        return {
            name: min(max(settings[name], lever.low), lever.high)
            for name, lever in self.levers.items()
            if name in settings
        }

    @property
    def settings(self) -> dict[str, float]:
        return {**self.as_fitted.settings, **self.moved}

    @cached_property
    def scenario(self) -> Scenario:
        return self.as_fitted.changed(self.moved, self.question.horizon)

    @property
    def rule(self) -> Rule:
        rules = self.as_fitted.rules
        return next((rule for rule in rules if rule.name == self.question.rule), rules[0])

    def with_settings(self, changes: Mapping[str, float]) -> "Case":
        return replace(self, question=self.question.with_settings(**changes))

    def under(self, **parts: object) -> "Case":
        return replace(self, question=self.question.but(**parts))

    def summary(self, place: int) -> FitSummary | None:
        return unpacked(self.files[place]).summary

    def weakness_of(self, place: int) -> str:
        """As it follows "the fit", or nothing. A saved one does not say how grave a warning is."""
        if summary := self.summary(place):
            return summary.weakness
        return "has warnings" if _saved_warnings(self.files[place]) else ""

    @property
    def weakness(self) -> str:
        return next(filter(None, map(self.weakness_of, range(len(self.files)))), "")

    def doubts_of(self, place: int) -> list[str]:
        if summary := self.summary(place):
            return [text for _, text in summary.doubts]
        return list(_saved_warnings(self.files[place]))

    @property
    def joining_notes(self) -> tuple[str, ...]:
        return _joined(self.files)[1]
