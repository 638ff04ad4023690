"""A scenario's rules set up on its futures, with one more that holds the controls steady."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.memory import refuse_if_too_large
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.rules.rule_results import RuleResult, chance_of, result_of
from ecoleeway.compute.viability.analysis.rules.tuning import best_between
from ecoleeway.compute.viability.controls import survey_controls
from ecoleeway.compute.viability.jit.rule_backend import RuleBackend
from ecoleeway.compute.viability.noise import MEASURING
from ecoleeway.compute.viability.timing import choose_timing
from ecoleeway.compute.viability.worlds import draw_worlds
from ecoleeway.models.viability.description import Floats, Model
from ecoleeway.models.viability.expressions import call
from ecoleeway.models.viability.rules import Rule, allowed, reported_names
from ecoleeway.models.viability.scenario import Scenario


def _steady(model: Model) -> Rule:
    """Holds each control at a level. No user's name can contain a space."""
    formulas = (
        allowed(call("+", one.low, call("*", f"level {k}", call("-", one.high, one.low))), one)
        for k, one in enumerate(model.controls)
    )
    return Rule("", tuple(formulas))


def _levels(model: Model) -> dict[str, float]:
    return {f"level {k}": 0.0 for k in range(len(model.controls))}


def open_backend(
    scenario: Scenario,
    count: int,
    device: Device,
    seed: int,
    progress: Progress,
    stream: int = MEASURING,
    start: Floats | None = None,
) -> RuleBackend:
    model = scenario.model
    timing = choose_timing(model, scenario.horizon)
    each = 12 * len(reported_names(model)) + 32 * len(model.states) + 16 * len(model.noises)
    refuse_if_too_large(count, "futures", lambda n: n * each * timing.sweeps, device)
    start = model.start if start is None else start
    worlds = draw_worlds(model, scenario.uncertainty, start, timing.sweeps, count, seed, stream)
    model = replace(model, parameters={**model.parameters, **_levels(model)})
    return RuleBackend(model, [*scenario.rules, _steady(model)], worlds, timing, device, progress)


def follow_rules(
    scenario: Scenario, backend: RuleBackend, tuned: Mapping[str, float]
) -> Iterator[RuleResult]:
    """`tuned` gives a rule's parameter another value, by the rule's name."""
    for number, rule in enumerate(scenario.rules):
        backend.progress.report(number / len(scenario.rules), "Following the rules")
        own = (
            {rule.lever: tuned.get(rule.name, scenario.settings[rule.lever])} if rule.lever else {}
        )
        yield result_of(rule.name, backend.follow(rule, own), scenario.model, own)


def safest_levels(trial: RuleBackend) -> dict[str, float]:
    """Control by control. Where what is seen misleads, holding still can beat reacting."""
    useful = survey_controls(trial.model).useful
    levels = dict(zip(_levels(trial.model), useful.mean(axis=0).tolist(), strict=True))

    def score(name: str, level: float) -> tuple[float, ...]:
        trial.progress.report(0, "Trying steady controls")
        followed = trial.follow(trial.rules[-1], levels | {name: level})
        return chance_of(followed), -float(followed.broken.mean())

    for k, name in enumerate(levels):
        levels[name] = best_between(useful[0, k], useful[1, k], partial(score, name))
    return levels
