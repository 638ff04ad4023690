"""How far each lever is from turning the chosen rule's verdict, and which levers matter."""

from collections.abc import Callable

import numpy as np

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.rules.outcome import RuleResult
from ecoleeway.compute.viability.analysis.sensitivity import SWING
from ecoleeway.dashboard.charts.content import Cell, Table
from ecoleeway.dashboard.charts.picture import Picture
from ecoleeway.dashboard.charts.stocks.figures import amount
from ecoleeway.dashboard.charts.tornado import tornado
from ecoleeway.dashboard.components.tool_page import Targets
from ecoleeway.dashboard.stocks import sentences
from ecoleeway.dashboard.stocks.answers import result_under
from ecoleeway.dashboard.stocks.case import Case
from ecoleeway.dashboard.stocks.levers import limit_levers, rule_levers
from ecoleeway.models.quantity import Quantity

_POINTS, _HALVINGS = 21, 7


def _three_figures(value: float) -> float:
    return float(f"{value:.3g}")


def nearest_turn(
    lever: Quantity, now: float, turns: Callable[[float], bool]
) -> tuple[float, float] | None:
    """The last value on the way from `now` at which it has not turned, and the first that has."""
    assert lever.slider is not None
    values = map(_three_figures, np.linspace(*lever.slider[:2], _POINTS).tolist())
    tried = [now]
    for beyond in sorted(values, key=lambda value: abs(value - now)):
        if lever.low <= beyond <= lever.high and turns(beyond):
            break
        tried.append(beyond)
    else:
        return None
    within = min(tried, key=lambda value: abs(value - beyond))
    for _ in range(_HALVINGS):
        if (middle := _three_figures((within + beyond) / 2)) in (within, beyond):
            break
        within, beyond = (within, middle) if turns(middle) else (middle, beyond)
    return within, beyond


def what_it_takes(case: Case, targets: Targets, progress: Progress) -> Table:
    """The goals are the `targets`. Without one of its own, the chance must keep to the risk."""
    goals = {"chance": 1 - case.question.risk, **targets}

    def meets(result: RuleResult) -> bool:
        return all(
            one.meets(goals[one.key]) for one in sentences.measures(result) if one.key in goals
        )

    now = result_under(case, {}, progress)
    is_met, rows, trials = meets(now), [], {}

    def add(label: str, before: str, after: str, tried: Case) -> None:
        result = result_under(tried, {}, progress)
        chance = Cell(sentences.percent(result.chance), value=result.chance)
        trials[len(rows)] = {"scenario": tried.question.to_json()}
        rows.append([label, before, Cell(after), chance, amount(result.means["catch"])])

    def turn_of(under: Case, lever: Quantity) -> tuple[float, float] | None:
        def turns(value: float) -> bool:
            return meets(result_under(under, {lever.name: value}, progress)) != is_met

        return nearest_turn(lever, under.settings[lever.name], turns)

    for lever in (*rule_levers(case, case.rule), *limit_levers(case)):
        if turn := turn_of(case, lever):
            value = turn[0] if is_met else turn[1]
            tried = case.with_settings({lever.name: value})
            add(lever.label, amount(case.settings[lever.name]), amount(value), tried)
    for rule in () if is_met else case.as_fitted.rules:
        other = case.under(rule=rule.name)
        if rule is case.rule:
            continue
        if meets(result_under(other, {}, progress)):
            add("Another rule", case.rule.name, rule.name, other)
        elif rule.lever and (turn := turn_of(other, case.levers[rule.lever])):
            tried = other.with_settings({rule.lever: turn[1]})
            add("Another rule", case.rule.name, f"{rule.name}, at {amount(turn[1])}", tried)

    asked = (x for x in sentences.measures(now) if x.key in goals)
    wanted = " and ".join(f"{x.label.lower()} {x.goal(goals[x.key])}" for x in asked)
    if is_met:
        title = f"How far could “{case.rule.name}” go?"
        reading = f"It meets the goal now: {wanted}. Each lever can move this far, alone."
    else:
        title = f"What would it take for “{case.rule.name}”?"
        reading = (
            f"The goal is {wanted}. Each row is the smallest change of one lever that meets it."
        )
    if not rows:
        reading = f"The goal is {wanted}. No one lever changes whether it is met."
    return Table(title, reading, ("Lever", "Now", "Becomes", "Chance", "Mean catch"), rows, trials)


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
