"""A policy under noise as a few lines that someone could follow: a small decision tree.

The tree starts from what the policy did in its simulated futures. Its thresholds and actions are
then tuned for its own chance, on trial futures.
"""

from dataclasses import dataclass, replace

import numpy as np

from ecoleeway.compute.viability.jit.model_backend import ModelBackend
from ecoleeway.compute.viability.methods.rollouts import Rollouts, roll_out
from ecoleeway.compute.viability.noise import TRYING, draw_noise, exposed_limits
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Floats, Model

_MOST_EXAMPLES, _THRESHOLDS, _DIGITS = 6000, 31, 3
_DEEPEST, _TRIAL_RUNS, _ROUNDS, _VARIANTS = 2, 400, 6, 16
# A longer rule must be this much surer.
_WORTH_A_LINE = 0.02


@dataclass(frozen=True)
class SimpleRule:
    """Node i asks whether its sign is below its threshold: if so 2i + 1 follows, or else 2i + 2.

    `thresholds` and `actions` have a row for each variant of the rule. Runs take them in turn.
    """

    backend: ModelBackend
    signs: np.ndarray
    thresholds: Floats
    actions: Floats
    decides_every = 1

    def levels_for(self, states: Floats, time: int) -> Floats:
        """The rule's action, moved as little as keeps the limits that no noise reaches."""
        backend, model, now = self.backend, self.backend.model, time * self.backend.timing.step
        rows, seen = np.arange(len(states)), _signs(model, states, now)
        variants, nodes = rows % len(self.actions), np.zeros(len(states), int)
        for _ in range(len(self.signs).bit_length()):
            below = seen[rows, self.signs[nodes]] < self.thresholds[variants, nodes]
            nodes = 2 * nodes + 2 - below
        wanted = self.actions[variants, nodes - len(self.signs)]
        levels = backend.upload(dynamics.levels_of(model, states, wanted, now).T)
        job = backend.upload(states.T), backend.sure, time, levels
        backend.run("steer_levels", len(states), *job)
        return backend.download(levels).reshape(-1, len(states)).T

    def lines(self) -> list[str]:
        model = self.backend.model
        if not model.acting:
            return []
        lines = []
        for bounds, action in self._branches(0, {}):
            tests = " and ".join(
                _between(_sign_labels(model)[k], *ends) for k, ends in bounds.items()
            )
            lines.append(f"If {tests}: {action}." if tests else f"Always: {action}.")
        exposed, controls = exposed_limits(model), set(model.control_names)
        moved = controls | {s.name for s in model.states if model.inputs_of(s.dynamics) & controls}
        if sure := [
            x for x in model.limits if x.name not in exposed and model.inputs_of(x.slack) & moved
        ]:
            names = " and ".join(f"“{limit.label}”" for limit in sure)
            lines.append(f"Depart from this only as far as is needed to keep {names}.")
        return lines

    def _branches(
        self, node: int, bounds: dict[int, tuple[float, float]]
    ) -> list[tuple[dict[int, tuple[float, float]], str]]:
        model = self.backend.model
        if node >= len(self.signs):
            values = self.actions[0, node - len(self.signs)]
            words = (f"{_spoken(model.controls[k].label)} {values[k] + 0:g}" for k in model.acting)
            return [(bounds, ", ".join(words))]
        sign, threshold = int(self.signs[node]), float(self.thresholds[0, node])
        low, high = bounds.get(sign, (-np.inf, np.inf))
        if not low < threshold < high:
            return self._branches(2 * node + 1 + (threshold <= low), bounds)
        below = self._branches(2 * node + 1, bounds | {sign: (low, threshold)})
        above = self._branches(2 * node + 2, bounds | {sign: (threshold, high)})
        actions = {action for _, action in (*below, *above)}
        return [(bounds, actions.pop())] if len(actions) == 1 else [*below, *above]


def _spoken(label: str) -> str:
    return label[0].lower() + label[1:] if label[1:2].islower() else label


def _between(label: str, low: float, high: float) -> str:
    if np.isfinite([low, high]).all():
        return f"{label} is from {low:g} to {high:g}"
    return f"{label} is below {high:g}" if np.isfinite(high) else f"{label} is {low:g} or more"


def _watched_limits(model: Model) -> list[int]:
    return [k for k, x in enumerate(model.limits) if not (x.edge_of or model.is_on_action(x))]


def _sign_labels(model: Model) -> list[str]:
    rooms = [f"the room left in “{model.limits[k].label}”" for k in _watched_limits(model)]
    return [*(_spoken(state.label) for state in model.states), *rooms, f"the {model.time_unit}"]


def _signs(model: Model, states: Floats, time: Floats | float) -> Floats:
    """What a rule may look at: states, the room under their limits, and the time if it matters."""
    rooms = dynamics.slacks(model, states, time=time)[:, _watched_limits(model)]
    return np.column_stack([states, rooms, np.broadcast_to(time, len(states)) * model.timed])


def _rounded(values: Floats, spread: Floats) -> Floats:
    """To few digits of the spread."""
    with np.errstate(all="ignore"):
        unit = 10.0 ** (np.floor(np.log10(spread)) - _DIGITS + 2)
        rounded = np.where(spread > 0, np.round(values / unit) * unit, values)
    return np.vectorize(lambda value: float(f"{value:.10g}"), otypes=[float])(rounded)


def simple_rule(backend: ModelBackend, runs: Rollouts, seed: int) -> SimpleRule:
    """The shortest rule that does about as well as any, from the start of `runs`."""
    model, timing, rng = backend.model, backend.timing, np.random.default_rng(seed)
    taken = np.argwhere(np.arange(timing.steps) <= runs.lasted[:, None])
    if not (len(taken) and model.acting):
        idle = dynamics.control_bounds(model, runs.paths[0, 0])[0]
        return SimpleRule(backend, np.zeros(0, int), np.zeros((1, 0)), idle[None, None])
    run, time = rng.permutation(taken)[:_MOST_EXAMPLES].T
    seen, done = _signs(model, runs.paths[run, time], time * timing.step), runs.controls[run, time]
    drafts = (_imitation(backend, seen, done, depth) for depth in range(_DEEPEST + 1))
    start = np.median(runs.paths[:, 0], axis=0)
    rules = [_tuned(draft, start, seen, done, seed) for draft in drafts]
    best = max(chance for chance, _ in rules)
    return next(rule for chance, rule in rules if chance >= best - _WORTH_A_LINE)


def _imitation(backend: ModelBackend, seen: Floats, done: Floats, depth: int) -> SimpleRule:
    """Each split leaves the least variance in what was done."""
    scaled = (done - done.mean(axis=0)) / np.maximum(done.std(axis=0), 1e-300)
    groups, signs, thresholds = [np.arange(len(seen))], [], []
    for node in range(2**depth - 1):
        rows = groups[node]
        cuts = np.quantile(seen[rows], np.linspace(0, 1, _THRESHOLDS + 2)[1:-1], axis=0)
        below = seen[rows, None] < cuts
        counts, centred = below.sum(axis=0), scaled[rows] - scaled[rows].mean(axis=0)
        explained = (np.einsum("rcs,rk->csk", below, centred) ** 2).sum(axis=-1)
        explained /= np.maximum(counts * (len(rows) - counts), 1)
        cut, sign = np.unravel_index(explained.argmax(), explained.shape)
        signs.append(sign)
        thresholds.append(cuts[cut, sign])
        groups += [
            rows[side] if side.any() else rows
            for side in (below[:, cut, sign], ~below[:, cut, sign])
        ]
    actions = [np.median(done[rows], axis=0) for rows in groups[len(signs) :]]
    return SimpleRule(backend, np.array(signs, int), np.array([thresholds]), np.array([actions]))


def _tuned(
    rule: SimpleRule, state: Floats, seen: Floats, done: Floats, seed: int
) -> tuple[float, SimpleRule]:
    backend, model, rng = rule.backend, rule.backend.model, np.random.default_rng(seed)
    draws = draw_noise(model, backend.timing.sweeps, _TRIAL_RUNS, seed, TRYING).repeat(_VARIANTS, 0)
    spreads, reach, chance = seen.std(axis=0)[rule.signs], np.ptp(done, axis=0), 0.0
    # Long runs of continuous time are costly, and get fewer rounds.
    for turn in range(max(1, min(_ROUNDS, 600 // backend.timing.steps))):

        def varied(values: Floats, scale: Floats, size: float = 0.5 * 0.75**turn) -> Floats:
            shape = _VARIANTS, *values.shape[1:]
            changes = rng.standard_normal(shape) * (rng.random(shape) < 0.5) * size * scale
            changes[0] = 0
            return _rounded(values + changes, scale)

        actions = varied(rule.actions, reach).clip(
            *_rounded(np.array([done.min(0), done.max(0)]), reach)
        )
        for k, control in enumerate(model.controls):
            if control.values:
                nearest = abs(actions[..., k, None] - control.values).argmin(axis=-1)
                actions[..., k] = np.take(control.values, nearest)
        variants = replace(rule, thresholds=varied(rule.thresholds, spreads), actions=actions)
        starts = np.tile(state, (len(draws), 1))
        runs = roll_out(backend, starts, variants, backend.timing.steps, draws=draws, substeps=1)
        chances = runs.survived.reshape(-1, _VARIANTS).mean(axis=0)
        best, chance = [chances.argmax()], float(chances.max())
        rule = replace(rule, thresholds=variants.thresholds[best], actions=variants.actions[best])
        if chance == 1:
            break
    return chance, rule
