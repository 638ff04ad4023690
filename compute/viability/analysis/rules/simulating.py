"""A scenario's rules set up on its futures, and after them the feedback rule."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.memory import refuse_if_too_large
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.rules.feedback import feedback_rule, steady_levers
from ecoleeway.compute.viability.analysis.rules.rule_results import RuleResult, result_of
from ecoleeway.compute.viability.jit.rule_backend import RuleBackend
from ecoleeway.compute.viability.noise import MEASURING
from ecoleeway.compute.viability.timing import choose_timing
from ecoleeway.compute.viability.worlds import draw_worlds
from ecoleeway.models.viability.description import Floats
from ecoleeway.models.viability.rules import reported_names
from ecoleeway.models.viability.scenario import Scenario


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
    idle = steady_levers(model, np.zeros(len(model.controls)))
    model = replace(model, parameters={**model.parameters, **idle})
    return RuleBackend(
        model, [*scenario.rules, feedback_rule(model)], worlds, timing, device, progress
    )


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
