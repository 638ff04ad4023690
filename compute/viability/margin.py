"""Dynamic programming on a grid, for the margin, the worst case or the chance.

`kernels.values` states the recursions.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ecoleeway.compute.viability.backend import Backend, DeviceArray
from ecoleeway.compute.viability.grids import Grid
from ecoleeway.compute.viability.kernels.codes import LAST_CHANGE, MARGIN_TOLERANCE, UNDEFINED_AT
from ecoleeway.compute.viability.noise import chance_nodes, worst_case_nodes
from ecoleeway.compute.viability.probes import control_levels, undefined_step_note
from ecoleeway.models.errors import InputError
from ecoleeway.models.viability.description import Floats

# Only the margin's zero matters, so it is followed within a band. Points outside it cost little.
_BAND, _BAND_IN_CELLS = 0.1, 2
_MOST_SWEEPS_FOR_EVER = 3000


@dataclass(frozen=True)
class Outlook:
    """A solved recursion. ``layers[k]`` is the outlook with k sweeps left, if all were kept."""

    backend: Backend
    grid: Grid
    rule: tuple[int, bool, np.float32]
    retry: tuple[DeviceArray, int, bool]
    levels: DeviceArray
    nodes: DeviceArray
    layers: list[DeviceArray]
    pass_mark: float
    fates: DeviceArray
    notes: list[str]

    def values_of(self, states: Floats) -> Floats:
        """Each state's chance, or a number that is zero or more if it is in the kernel."""
        backend = self.backend
        values = backend.empty(len(states), np.float64)
        backend.run(
            "judge_state", len(states), backend.upload(states.T), self.grid.packed_with_cells,
            backend.p, self.retry, self.layers[-1], values,
            steps_each=self.retry[1], stage="Measuring the kernel", span=(1, 1),
        )  # fmt: skip
        return backend.download(values)

    def passes(self, values: Floats) -> NDArray[np.bool_]:
        return values >= self.pass_mark - MARGIN_TOLERANCE

    def levels_for(self, states: Floats, time: int) -> Floats:
        """The policy: the best control levels for `states`, at step `time`."""
        backend, timing = self.backend, self.backend.timing
        ahead = self.layers[-1 if timing.forever else timing.sweeps - 1 - time // timing.hold]
        chosen = backend.empty(len(states) * len(backend.model.controls), np.float64)
        job = (
            self.grid.packed_with_cells,
            backend.p,
            self.rule,
            self.levels,
            self.nodes,
            ahead,
            chosen,
        )
        backend.run("choose_action", len(states), backend.upload(states.T), *job, span=(1, 1))
        return backend.download(chosen).reshape(-1, len(states)).T

    @property
    def decides_every(self) -> int:
        """For how many steps the policy's choice holds."""
        timing = self.backend.timing
        return 1 if timing.forever and not self.backend.model.noises else timing.hold


def solve_outlook(
    backend: Backend,
    grid: Grid,
    control_values: int,
    confidence: float | None = None,
    keep_layers: bool = False,
) -> Outlook:
    """The chance if a `confidence` is given; else the margin, in the worst case of any noise."""
    model, timing = backend.model, backend.timing
    if grid.size >= 2**32:  # Interpolation is much faster with 32-bit indices.
        raise InputError(
            f"The margin method takes at most {2**32:,} grid points, not {grid.size:,}. "
            "Use fewer points, or the witness method."
        )
    is_chance = confidence is not None
    band = min(1.0, max(_BAND, _BAND_IN_CELLS / min(grid.shape)))
    rule = timing.hold, is_chance, np.float32(1e-6 if is_chance else -band)
    pass_mark = float(confidence or 0)
    choices = control_levels(model, control_values)
    disturbances = np.zeros((2, 1))
    if model.noises:
        disturbances = chance_nodes(model) if is_chance else worst_case_nodes(model)
    levels, nodes = backend.upload(choices.T), backend.upload(disturbances)

    fates, status = backend.empty(grid.size, np.uint16), backend.upload([0, -1], np.int64)
    backend.run("mark_outside", grid.size, grid.packed, backend.p, fates, status, span=(0, 0))
    layers = [backend.empty(grid.size, np.float32)]
    backend.run("fill", grid.size, layers[0], 1.0 if is_chance else band, span=(0, 0))
    keep_layers &= not timing.forever
    cells, notes, spare = grid.packed_with_cells, [], None
    for sweep in range(1, (_MOST_SWEEPS_FOR_EVER if timing.forever else timing.sweeps) + 1):
        outlook = backend.empty(grid.size, np.float32) if spare is None else spare
        backend.run(
            "sweep_values", grid.size, cells, backend.p, rule, levels, nodes, layers[-1], outlook,
            np.float32(pass_mark - MARGIN_TOLERANCE), sweep, fates, status,
            steps_each=len(choices) * disturbances.shape[1] * timing.hold * 2,
            stage=f"Sweep {sweep}", span=timing.span_of(sweep),
        )  # fmt: skip
        if not keep_layers:
            spare = layers.pop()
        layers.append(outlook)
        if timing.forever and backend.download(status)[LAST_CHANGE] < sweep:
            break
    else:
        if timing.forever:
            lasted = _MOST_SWEEPS_FOR_EVER * timing.hold * timing.step
            notes.append(
                f"The kernel was still changing after {model.duration(lasted)}: these states "
                "last at least that long."
            )
    if len(model.states) > 3:
        notes.append(
            f"A grid over {len(model.states)} states is coarse, so it finds too little: "
            "read the share as a lower bound."
        )
    if (undefined := backend.download(status)[UNDEFINED_AT]) >= 0:
        notes.append(undefined_step_note(model, grid.points(undefined)))
    # Under noise, one simulated future says nothing.
    retry_steps = 0 if model.noises else timing.steps
    retry = backend.upload(control_levels(model, 2).T), retry_steps, not timing.forever
    backend.run(
        "retry_rejected", grid.size, cells, backend.p, retry, layers[-1], timing.hold, fates,
        steps_each=retry[1], stage="Checking the boundary", span=(1, 1),
    )  # fmt: skip
    return Outlook(backend, grid, rule, retry, levels, nodes, layers, pass_mark, fates, notes)
