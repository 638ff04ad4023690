"""Finds where a control's effect turns from rising to falling, and back, more than once.

Even scans step over a narrow second peak, and the wider the range, the more surely. So searches
are told where the turns are.
"""

import numpy as np

from ecoleeway.compute.viability.probes import probe
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Floats, Model

_STATES, _ROUNDING = slice(-6, None), 1e-9
# Shares of the way from doing nothing to a control's end.
_WAY = np.union1d(np.linspace(0, 1, 201), np.geomspace(1e-6, 1, 500))


def turning_levels(model: Model, control: int, useful: Floats, neutral: Floats) -> list[Floats]:
    """The turns of each formula or slack that has several, in each of a few states."""
    origin = np.clip(neutral[control], *useful[:, control])
    line = np.unique(origin + np.outer(useful[:, control] - origin, _WAY))
    levels = np.tile(useful.mean(axis=0), (len(line), 1))
    levels[:, control] = line
    states = probe(model).states[_STATES, None].repeat(len(line), axis=1)
    controls = dynamics.controls_at(model, states, levels)
    effects = np.dstack([f(model, states, controls) for f in (dynamics.formulas, dynamics.slacks)])
    found = []
    for effect in effects.swapaxes(1, 2).reshape(-1, len(line)):
        with np.errstate(all="ignore"):
            rises = np.diff(effect)
            moving = np.flatnonzero(abs(rises) > _ROUNDING * abs(effect[1:]))
        turns = moving[1:][np.diff(np.sign(rises[moving])) != 0]
        if len(turns) > 1:
            found.append(line[turns])
    return found
