"""Follows rules on the worker's thread, on the futures that ``ecoleeway rules`` takes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ecoleeway.compute.runtime.devices import choose_device
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.rules.rule_results import (
    RuleComparison,
    RuleResult,
    result_of,
)
from ecoleeway.compute.viability.analysis.rules.side_by_side import FUTURES, compare_rules
from ecoleeway.compute.viability.analysis.rules.simulating import open_backend
from ecoleeway.compute.viability.jit.rule_backend import Followed, RuleBackend
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.dashboard.charts.picture import Picture
from ecoleeway.dashboard.charts.stocks.cloud import cloud_picture, todays_states
from ecoleeway.dashboard.charts.viability.view import KernelView
from ecoleeway.dashboard.components.result_cache import remembered
from ecoleeway.dashboard.stocks.case import Case
from ecoleeway.dashboard.stocks.fits import SEED
from ecoleeway.dashboard.viability.answers import solve
from ecoleeway.models.viability.rules import reported_names

COUNT = int(FUTURES.default)
_DEVICE = "cpu"  # So few futures are followed before a GPU has been sent them.
_FAN = 50, 5, 95


@dataclass(frozen=True)
class Outcome:
    """Every rule's result. `fans` are of the chosen one, by the title of what they show."""

    case: Case
    rules: list[RuleResult]
    fans: dict[str, np.ndarray]

    @property
    def chosen(self) -> RuleResult:
        return self.rules[self.case.as_fitted.rules.index(self.case.rule)]


def _own_levers(case: Case) -> dict[str, float]:
    return {rule.lever: case.settings[rule.lever] for rule in case.as_fitted.rules if rule.lever}


def _unchosen(case: Case) -> Case:
    """Less what no figure depends on."""
    return case.under(rule="", risk=0, settings=case.moved)


def setting_of(case: Case) -> Case:
    """The world that the rules meet, which their own levers do not change."""
    others = {name: x for name, x in case.moved.items() if name not in _own_levers(case)}
    return _unchosen(case).under(settings=others)


@remembered(4)
def _backend(setting: Case, progress: Progress) -> RuleBackend:
    return open_backend(setting.scenario, COUNT, choose_device(_DEVICE), SEED, progress)


def _follow(case: Case, number: int, trial: Mapping[str, float], progress: Progress) -> Followed:
    progress.report(0, "Following the rules")
    backend = _backend(setting_of(case), progress).for_another_job()
    return backend.follow(backend.rules[number], _own_levers(case) | dict(trial))


def result_under(case: Case, trial: Mapping[str, float], progress: Progress) -> RuleResult:
    """Of the chosen rule. A `trial` may set the levers of a rule or a limit, and no others."""
    followed = _follow(case, case.as_fitted.rules.index(case.rule), trial, progress)
    return result_of(case.rule.name, followed, case.as_fitted.model, {})


@remembered(64)
def outcome_of(case: Case, progress: Progress) -> Outcome:
    model, own, results, fans = case.as_fitted.model, _own_levers(case), [], {}
    for number, rule in enumerate(case.as_fitted.rules):
        followed = _follow(case, number, {}, progress)
        lever = {rule.lever: own[rule.lever]} if rule.lever else {}
        results.append(result_of(rule.name, followed, model, lever))
        if rule is case.rule:
            values = dict(zip(reported_names(model), followed.values, strict=True))
            fans = {
                title: np.percentile(values[name], _FAN, axis=1)
                for name, title in _fan_titles(case).items()
                if name in values
            }
    return Outcome(case, results, fans)


def _fan_titles(case: Case) -> dict[str, str]:
    _, *others = case.as_fitted.model.state_names
    titles = {"b_over_bmsy": "Stock"}
    for number, name in enumerate(others, start=1):
        titles[name.replace("biomass", "b_over_bmsy")] = (
            f"Bycatch {number}" if others[1:] else "Bycatch"
        )
    return titles | {"catch": "Catch"}


def comparison_of(case: Case, progress: Progress) -> RuleComparison:
    """With the best policy and the decision table."""
    return _compared(_unchosen(case), None, progress)


def tuned(case: Case, progress: Progress) -> RuleComparison:
    return _compared(setting_of(case), case.question.risk, progress)


@remembered(32)
def _compared(case: Case, risk: float | None, progress: Progress) -> RuleComparison:
    return compare_rules(case.scenario, COUNT, risk, None, _DEVICE, SEED, progress)


def kernel_picture(case: Case, progress: Progress) -> Picture:
    return _kernel_picture(setting_of(case), progress)


@remembered(16)
def _kernel_picture(case: Case, progress: Progress) -> Picture:
    view = KernelView(case.scenario.to_toml())
    solver = solve(view.text, Options().settled(case.scenario), progress).solver
    return cloud_picture(view, solver, todays_states(case.scenario))
