"""A scenario's rules compiled with its model, to be followed through many futures."""

import math
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import lru_cache
from types import ModuleType
from typing import Any, NamedTuple, Self

import numpy as np

from ecoleeway.compute.runtime.backends import Backend
from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.progress import COMPILING, Progress, uncounted
from ecoleeway.compute.runtime.threads import run_on_cores
from ecoleeway.compute.viability.codes import THREADS_PER_BLOCK
from ecoleeway.compute.viability.controls import survey_controls
from ecoleeway.compute.viability.jit.build import import_generated
from ecoleeway.compute.viability.jit.codegen import MAX_CONSTANTS, Formula, render, scale_name
from ecoleeway.compute.viability.probes import slack_scales
from ecoleeway.compute.viability.timing import Timing
from ecoleeway.compute.viability.worlds import Worlds
from ecoleeway.models.errors import refusal
from ecoleeway.models.viability.description import Model, Noise
from ecoleeway.models.viability.dynamics import LAST_STAGE, values_at
from ecoleeway.models.viability.evaluation import evaluate
from ecoleeway.models.viability.expressions import Expression, call
from ecoleeway.models.viability.rules import Rule, reported_names

_GRAIN = 256


class Followed(NamedTuple):
    """`values` by reported name, period and future, and `broken` by culprit and future."""

    values: np.ndarray
    broken: np.ndarray


class RuleBackend(Backend):
    """Every rule meets the same `worlds`. A change of any number compiles nothing."""

    def __init__(
        self,
        model: Model,
        rules: Sequence[Rule],
        worlds: Worlds,
        timing: Timing,
        device: Device,
        progress: Progress,
    ) -> None:
        self.model, self.rules, self.timing, self.device = model, list(rules), timing, device
        self.worlds, self.progress = worlds, progress
        self.scales = slack_scales(model, survey_controls(model).useful)
        layout, self._constants = _generate(model, rules, list(worlds.parameters))
        count, periods, _ = worlds.factors.shape
        own = np.column_stack([*worlds.parameters.values(), np.zeros(count)])
        noise = worlds.noise if model.noises else np.zeros((count, periods, 1))
        arrays = worlds.starts, own, noise, worlds.factors, worlds.offsets
        self._arrays = [self.upload(np.ascontiguousarray(one, float)) for one in arrays]
        self._make_room()
        with uncounted(progress):
            self._loop = _load(render("rules.py", gpu=device.is_gpu, **layout)).follow_rule
            if not getattr(self._loop, "overloads", True):
                progress.report(0, COMPILING)
                self._launch(0, self._job(0, {}))

    def _make_room(self) -> None:
        count, periods, _ = self.worlds.factors.shape
        self._values = self.empty((len(reported_names(self.model)), periods, count))
        self._broken = self.empty((len(self.model.culprit_names), count), np.uint8)

    def for_another_job(self) -> Self:
        """With the same futures, and arrays of its own for results."""
        other = copy(self)
        other._make_room()
        return other

    def follow(self, rule: Rule, levers: Mapping[str, float] | None = None) -> Followed:
        """The next call may overwrite its arrays."""
        self._launch(len(self.worlds.starts), self._job(self.rules.index(rule), levers or {}))
        return Followed(self.download(self._values), self.download(self._broken))

    def broken_by(self, rule: Rule, levers: Mapping[str, float], futures: int) -> np.ndarray:
        """By culprit and future, in no more than so many of the first `futures`."""
        count = min(futures, len(self.worlds.starts))
        self._launch(count, self._job(self.rules.index(rule), levers))
        return self.download(self._broken)[:, :count]

    def _job(self, number: int, levers: Mapping[str, float]) -> tuple[Any, ...]:
        model, timing = self.model, self.timing
        known = values_at(model, model.start) | dict(levers)
        known |= zip(map(scale_name, model.limits), self.scales, strict=True)
        p = tuple(float(evaluate(constant, known)) for constant in self._constants)
        steps = timing.steps, timing.hold, float(timing.step)
        return number, p, *steps, *self._arrays, self._values, self._broken

    def _launch(self, count: int, job: tuple[Any, ...]) -> None:
        if self.device.is_gpu:
            from ecoleeway.compute.runtime.gpu import typed_once

            blocks = max(math.ceil(count / THREADS_PER_BLOCK), 1)
            self._loop[blocks, THREADS_PER_BLOCK](0, count, typed_once(self._loop, job))
        elif count:
            run_on_cores(self._loop, 0, count, job, grain=_GRAIN)
        else:
            self._loop(0, 0, job)


@lru_cache(maxsize=32)
def _load(source: str) -> ModuleType:
    return import_generated({"rules.py": source}, "rules")


def _generate(
    model: Model, rules: Sequence[Rule], drawn: list[str]
) -> tuple[dict[str, Any], tuple[Expression, ...]]:
    """To the true model a drawn parameter is a disturbance that never changes."""
    fixed = (Noise(name=x, label=x, centre=0, spread=0, reach=0, normal=True) for x in drawn)
    truth, slots = replace(model, noises=(*model.noises, *fixed)), dict[Expression, int]()

    def formula(expressions: Sequence[Expression], of: Model = truth) -> Formula:
        return Formula(of, expressions, slots, time="now")

    def scaled_slacks(chosen: list[int]) -> Formula:
        return formula(
            [call("*", model.limits[k].slack, scale_name(model.limits[k])) for k in chosen]
        )

    on_action = [k for k, limit in enumerate(model.limits) if model.is_on_action(limit)]
    on_state = [k for k in range(len(model.limits)) if k not in on_action]
    layout = {
        "states": len(model.states),
        "controls": len(model.controls),
        "noises": len(model.noises),
        "drawn": len(drawn),
        "limits": len(model.limits),
        "continuous": model.continuous,
        "last_stage": LAST_STAGE,
        "rules": [formula(rule.formulas, of=model) for rule in rules],
        "bounds": formula([end for one in model.controls for end in (one.low, one.high)]),
        "dynamics": formula([state.dynamics for state in model.states]),
        "on_state": scaled_slacks(on_state),
        "on_action": scaled_slacks(on_action),
        "state_limits": on_state,
        "action_limits": on_action,
        "reported": formula(reported_names(model)),
    }
    if len(slots) > MAX_CONSTANTS:
        raise refusal("too_many_numbers", count=len(slots), most=MAX_CONSTANTS)
    return layout, tuple(slots)
