"""How far each lever is from turning the chosen rule's verdict, and which levers matter."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.rules.rule_results import RuleResult
from ecoleeway.compute.viability.analysis.sensitivity import SWING
from ecoleeway.dashboard.charts.content import Cell, Table
from ecoleeway.dashboard.charts.picture import Picture
from ecoleeway.dashboard.charts.stocks.figures import amount
from ecoleeway.dashboard.charts.tornado import tornado
from ecoleeway.dashboard.components.tool_page import Measure, Targets
from ecoleeway.dashboard.stocks import sentences
from ecoleeway.dashboard.stocks.answers import result_under
from ecoleeway.dashboard.stocks.case import Case
from ecoleeway.dashboard.stocks.rule_levers import limit_levers, rule_levers
from ecoleeway.models.quantity import Quantity

_POINTS, _HALVINGS = 11, 8

Goal = Callable[[RuleResult], bool]


class Turn(NamedTuple):
    """The last value at which a verdict has not turned, and the first at which it has."""

    within: float
    beyond: float


def _three_figures(value: float) -> float:
    return float(f"{value:.3g}")


def _turn_towards(end: float, now: float, turns: Callable[[float], bool]) -> Turn | None:
    within = now
    for beyond in [*map(_three_figures, np.linspace(now, end, _POINTS)[1:-1].tolist()), end]:
        if turns(beyond):
            break
        within = beyond
    else:
        return None
    for _ in range(_HALVINGS):
        if (middle := _three_figures((within + beyond) / 2)) in (within, beyond):
            break
        within, beyond = (within, middle) if turns(middle) else (middle, beyond)
    return Turn(within, beyond)


def _edges(case: Case, lever: Quantity, meets: Goal, progress: Progress) -> list[float]:
    """If the goal is met, the last values on each side that meet it. If not, the nearest."""
    assert lever.slider is not None
    now, is_met = case.settings[lever.name], meets(result_under(case, {}, progress))

    def turns(value: float) -> bool:
        return meets(result_under(case, {lever.name: value}, progress)) != is_met

    found = [turn for end in lever.slider[:2] if (turn := _turn_towards(end, now, turns))]
    if is_met:
        return [turn.within for turn in found]
    return sorted((turn.beyond for turn in found), key=lambda value: abs(value - now))[:1]


def _changes(case: Case, meets: Goal, progress: Progress) -> Iterator[tuple[str, str, str, Case]]:
    """What is changed, from what, to what, and the case that this makes."""
    for lever in (*rule_levers(case, case.rule), *limit_levers(case)):
        for value in _edges(case, lever, meets, progress):
            tried = case.with_settings({lever.name: value})
            yield lever.label, amount(case.settings[lever.name]), amount(value), tried
    if meets(result_under(case, {}, progress)):
        return
    for rule in case.as_fitted.rules:
        other = case.under(rule=rule.name)
        if meets(result_under(other, {}, progress)):
            yield "Another rule", case.rule.name, rule.name, other
        elif rule.lever and rule is not case.rule:
            for value in _edges(other, case.levers[rule.lever], meets, progress):
                tried = other.with_settings({rule.lever: value})
                yield "Another rule", case.rule.name, f"{rule.name}, at {amount(value)}", tried


def what_it_takes(case: Case, targets: Targets, progress: Progress) -> Table:
    """The goals are the `targets`. Without one of its own, the chance must keep to the risk."""
    goals = {"chance": 1 - case.question.risk, **targets}

    def asked_of(result: RuleResult) -> list[Measure]:
        return [measure for measure in sentences.measures(result) if measure.key in goals]

    def meets(result: RuleResult) -> bool:
        return all(measure.meets(goals[measure.key]) for measure in asked_of(result))

    rows: list[list[Cell | str]] = []
    trials = {}
    for number, (label, before, after, tried) in enumerate(_changes(case, meets, progress)):
        result = result_under(tried, {}, progress)
        chance = Cell(sentences.percent(result.chance), value=result.chance)
        rows.append([label, before, Cell(after), chance, amount(result.means["catch"])])
        trials[number] = {"scenario": tried.question.to_json()}

    now = result_under(case, {}, progress)
    wanted = " and ".join(f"a {x.label.lower()} of {x.goal(goals[x.key])}" for x in asked_of(now))
    title = f"What would it take for “{case.rule.name}”?"
    reading = "Each row is the smallest change that meets it."
    if meets(now):
        title = f"How far could “{case.rule.name}” go?"
        reading = "It is met now. Each lever can move this far, alone, before it is missed."
    if not rows:
        reading = "No one lever changes whether it is met."
    header = "Lever", "Now", "Becomes", "Chance", "Mean catch"
    return Table(title, f"The goal is {wanted}. {reading}", header, rows, trials)


def what_matters(case: Case, progress: Progress) -> Picture:
    now, swings = result_under(case, {}, progress).chance, {}
    own = {lever.name for lever in rule_levers(case, case.rule)}
    others = {x.name for rule in case.as_fitted.rules for x in rule_levers(case, rule)} - own
    quick = own | {lever.name for lever in limit_levers(case)}

    def change(name: str, factor: float) -> float:
        moved = case.with_settings({name: case.settings[name] * factor})
        asked = (case, {name: moved.settings[name]}) if name in quick else (moved, {})
        return 100 * (result_under(*asked, progress).chance - now)

    for name, lever in case.levers.items():
        if name not in others:
            swings[lever.label] = change(name, 1 - SWING), change(name, 1 + SWING)
    reading = "Each is moved alone, and a fitted one with all its draws. To the right is safer."
    along = f"Change in the chance of “{case.rule.name}” (points)"
    return tornado("Which levers matter most", reading, along, swings, SWING)
