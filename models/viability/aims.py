"""What a plan is chosen for, among those that keep every limit."""

from dataclasses import dataclass

import numpy as np

from ecoleeway.models.errors import refusal
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Floats, Model
from ecoleeway.models.viability.evaluation import evaluate
from ecoleeway.models.viability.expressions import Call, Expression, parse

STEADIEST, SAFEST = "steadiest", "safest"


@dataclass(frozen=True)
class Aim:
    """`text` is one of the two words above, or else that of an `expression` to total."""

    text: str = STEADIEST
    expression: Expression | None = None

    def totals(self, model: Model, paths: Floats, controls: Floats, step: float) -> Floats:
        """Over each run's steps. In discrete time, what needs no control counts at the end too."""
        assert self.expression is not None
        states = paths[..., :-1, :]
        if not (model.continuous or model.inputs_of(self.expression) & set(model.control_names)):
            states, controls = paths, np.zeros((*paths.shape[:-1], len(model.controls)))
        times = np.arange(states.shape[-2]) * step
        values = evaluate(self.expression, dynamics.values_at(model, states, controls, time=times))
        return np.asarray(np.broadcast_to(values, states.shape[:-1]).sum(axis=-1) * step)


def read_aim(model: Model, text: object) -> Aim:
    """An expression may use all of the model's names. A limit's stands for the room under it."""
    if text is None:
        return Aim()
    if not isinstance(text, str):
        raise refusal("aim_not_text", text=text)
    names = list(dynamics.values_at(model, model.start))
    if (word := text.strip().casefold()) in (STEADIEST, SAFEST) and text.strip() not in names:
        return Aim(word)
    slacks = {limit.name: limit.slack for limit in model.limits if limit.name not in names}
    typable = [name for name in (*names, *slacks) if " " not in name]

    def spelled_out(part: Expression) -> Expression:
        if isinstance(part, Call):
            return Call(part.operation, tuple(map(spelled_out, part.arguments)))
        return slacks.get(part, part) if isinstance(part, str) else part

    return Aim(" ".join(text.split()), spelled_out(parse(text, typable, "The aim")))
