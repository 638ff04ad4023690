"""Every rule of a scenario on the same futures, and the safest way of acting that can be found."""

from functools import partial
from typing import Any

import numpy as np

from ecoleeway.compute.runtime.devices import choose_device
from ecoleeway.compute.runtime.progress import Progress, clock
from ecoleeway.compute.viability.analysis.rules.best_policy import safest, solvers_policy
from ecoleeway.compute.viability.analysis.rules.rule_results import (
    RuleComparison,
    mean_of,
    result_of,
)
from ecoleeway.compute.viability.analysis.rules.simulating import (
    follow_rules,
    open_backend,
)
from ecoleeway.compute.viability.analysis.rules.tuning import tune
from ecoleeway.compute.viability.jit.rule_backend import RuleBackend
from ecoleeway.compute.viability.noise import TRYING
from ecoleeway.models.errors import refusal, refuse_unknown
from ecoleeway.models.messages import Message
from ecoleeway.models.quantity import SEED, Quantity
from ecoleeway.models.viability.rules import reported_names
from ecoleeway.models.viability.scenario import FOREVER, Scenario

FUTURES = Quantity("futures", 10_000, "Simulated futures", low=1, whole=True)
RISK = Quantity("risk", 0.1, "Accepted risk", low=0, high=1)
_STEPS_FOR_A_GPU = 1e6
BEST = "Best policy found"


def compare_rules(
    scenario: Scenario,
    futures: int,
    risk: float | None,
    aim: str | None,
    device: str,
    seed: int,
    progress: Progress,
) -> RuleComparison:
    """With a `risk`, each rule that has a parameter of its own is first tuned, on other futures."""
    model, count, seed = scenario.model, FUTURES.check(futures), SEED.check(seed)
    if not scenario.rules:
        raise refusal("no_rules", control=[*model.control_names, "take"][0])
    if scenario.horizon in (0, FOREVER):
        raise refusal("rules_need_a_horizon")
    names = reported_names(model)
    aim = aim or ("catch" if "catch" in names else model.control_names[0])
    refuse_unknown("state, control or quantity", [aim], names)
    place = choose_device(device, worth_a_gpu=count * scenario.horizon >= _STEPS_FOR_A_GPU)
    began, opened = clock(progress), partial(open_backend, scenario, count, place, seed, progress)
    trial, notes = opened(TRYING), [place.note] if place.note else []
    tuned = {} if risk is None else _tuned(scenario, trial, aim, RISK.check(risk), notes)
    solved = solvers_policy(scenario, trial, seed)
    chosen = safest(solved, trial, tuned)
    if chosen.is_steady:
        notes.append(Message("best_is_steady"))
    elif chosen.number is not None and chosen.number >= 0:
        notes.append(Message("best_is_a_rule", name=trial.rules[chosen.number].name))
    del trial
    backend = opened()
    results = list(follow_rules(scenario, backend, tuned))
    best = result_of(BEST, chosen.follow(solved, backend), model, {})
    return RuleComparison(
        rules=results,
        best=best,
        aim=aim,
        decisions=decision_table(scenario, backend),
        times=(np.arange(backend.timing.sweeps) * backend.timing.held).tolist(),
        futures=count,
        seed=seed,
        device=place.kind,
        seconds=clock(progress) - began,
        notes=tuple(notes),
        _model=model,
    )


def _tuned(
    scenario: Scenario, trial: RuleBackend, aim: str, risk: float, notes: list[Message]
) -> dict[str, float]:
    spans, tuned = {lever.name: lever.slider for lever in scenario.levers}, {}
    for rule in scenario.rules:
        if not (span := spans.get(str(rule.lever))):
            notes.append(Message("rule_not_tunable", name=rule.name))
            continue
        tuned[rule.name], is_met = tune(trial, rule, span[:2], aim, risk)
        if not is_met:
            notes.append(
                Message("risk_out_of_reach", name=rule.name, setting=rule.lever, risk=risk)
            )
        elif tuned[rule.name] in span[:2]:
            notes.append(Message("tuned_to_an_end", name=rule.name, setting=rule.lever))
    return tuned


def decision_table(scenario: Scenario, backend: RuleBackend) -> dict[str, Any] | None:
    if (asked := scenario.decisions) is None:
        return None
    row, lever, chances = (
        reported_names(scenario.model).index(asked.chance_of),
        asked.rule.lever,
        [],
    )
    for number, value in enumerate(asked.values):
        backend.progress.report(number / len(asked.values), "Filling the decision table")
        holds = backend.follow(asked.rule, {str(lever): value}).values[row] > 0
        chances.append(mean_of(holds).tolist())
    rows = {"setting": lever, "values": list(asked.values), "chances": chances}
    return {"rule": asked.rule.name, "chance_of": asked.chance_of, **rows}
