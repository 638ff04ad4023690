"""Disturbances: the nodes that dynamic programming weighs, and seeded draws to simulate with."""

import itertools

import numpy as np

from ecoleeway.models.viability.description import Floats, Model, Noise

# Quadrature nodes for each disturbance, by how many of them vary.
_NODES = {0: 1, 1: 9, 2: 5, 3: 4, 4: 3}
# Futures that choose a policy are others than those that measure it.
TRYING, MEASURING = 0, 1


def chance_nodes(model: Model, detail: int = 1) -> Floats:
    """Gauss quadrature: a row for each disturbance, then one of weights, heaviest first.

    In front come weightless nodes, each one spacing from the centre along one disturbance.
    """
    count = _NODES[sum(noise.spread > 0 for noise in model.noises)]
    count += (detail - 1) * (count - 1)
    rules = [_quadrature(noise, count if noise.spread > 0 else 1) for noise in model.noises]
    nodes = np.array(list(itertools.product(*rules)))
    weights = nodes[:, :, 1].prod(axis=1)
    weighted = np.vstack([nodes[:, :, 0].T, weights])[:, np.argsort(-weights, kind="stable")]
    spacings = [np.diff(rule[:, 0]).min() if len(rule) > 1 else 0 for rule in rules]
    probes = np.array([[noise.centre] for noise in model.noises]) + np.diag(spacings)
    return np.hstack([np.vstack([probes, np.zeros(len(rules))]), weighted])


def _quadrature(noise: Noise, count: int) -> Floats:
    rule = np.polynomial.hermite_e.hermegauss if noise.normal else np.polynomial.legendre.leggauss
    places, weights = rule(count)
    return np.column_stack([noise.centre + noise.spread * places, weights / weights.sum()])


def worst_case_nodes(model: Model, detail: int = 1) -> Floats:
    """Each disturbance's bounds and centre, or with `detail` more, laid out as `chance_nodes`."""
    places = np.linspace(-1, 1, 2 * detail + 1)
    each = [np.unique(noise.centre + noise.reach * places) for noise in model.noises]
    nodes = np.array(list(itertools.product(*each))).T
    return np.vstack([nodes, np.ones(nodes.shape[1])])


def draw_noise(model: Model, periods: int, runs: int, seed: int, stream: int = MEASURING) -> Floats:
    """Draws by run, period and disturbance. More runs begin with the same ones."""
    shape = runs, max(periods, 1)
    draws = np.empty((*shape, len(model.noises)))
    for k, noise in enumerate(model.noises):
        rng = np.random.default_rng([seed, stream, k])
        unit = rng.standard_normal(shape) if noise.normal else rng.uniform(-1, 1, shape)
        draws[..., k] = noise.centre + noise.spread * unit
    return draws


def exposed_limits(model: Model) -> list[str]:
    """The limits that a disturbance can move within a step."""
    noises = {noise.name for noise in model.noises}
    shaken: set[str] = set()
    for _ in model.states if model.continuous else range(1):
        shaken |= {s.name for s in model.states if model.inputs_of(s.dynamics) & (noises | shaken)}
    return [
        limit.name
        for limit in model.limits
        if model.inputs_of(limit.slack) & (noises if model.is_on_action(limit) else shaken)
    ]
