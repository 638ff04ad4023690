"""Disturbances: the nodes that dynamic programming weighs, and seeded draws to simulate with."""

import itertools

import numpy as np

from ecoleeway.models.viability.description import Floats, Model, Noise

# Quadrature nodes for each disturbance, by how many of them vary.
_NODES = {0: 1, 1: 9, 2: 5, 3: 4, 4: 3}


def chance_nodes(model: Model) -> Floats:
    """Gauss quadrature: a row for each disturbance, then one of weights, heaviest first.

    In front come weightless nodes, each one spacing from the centre along one disturbance.
    """
    count = _NODES[sum(noise.spread > 0 for noise in model.noises)]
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


def worst_case_nodes(model: Model) -> Floats:
    """Both bounds and the centre of each disturbance, laid out as `chance_nodes`."""
    each = [
        sorted({noise.centre - noise.reach, noise.centre, noise.centre + noise.reach})
        for noise in model.noises
    ]
    nodes = np.array(list(itertools.product(*each))).T
    return np.vstack([nodes, np.ones(nodes.shape[1])])


def draw_noise(model: Model, periods: int, runs: int, rng: np.random.Generator) -> Floats:
    """Draws by period, run and disturbance."""
    shape = max(periods, 1), runs
    draws = np.empty((*shape, len(model.noises)))
    for k, noise in enumerate(model.noises):
        unit = rng.standard_normal(shape) if noise.normal else rng.uniform(-1, 1, shape)
        draws[..., k] = noise.centre + noise.spread * unit
    return draws
