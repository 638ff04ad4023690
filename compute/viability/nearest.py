"""The published method: round each successor to the nearest grid point (Brias et al. 2016).

Rounding hides slow declines, so it calls some doomed states viable.
"""

import itertools

import numpy as np

from ecoleeway.compute.viability.backend import Backend, DeviceArray
from ecoleeway.compute.viability.controls import neutral_levels
from ecoleeway.compute.viability.grids import Grid
from ecoleeway.compute.viability.kernels.codes import BROKEN, LAST_CHANGE, UNDEFINED_AT
from ecoleeway.compute.viability.probes import steady_speeds, undefined_step_note

CONTROL_VALUES = 5  # As in the paper. The kernels take actions in fives.
# Above this many points a fate takes one byte, until the sweeps outnumber what that can count.
_POINTS_FOR_WIDE_FATES = 2**24


def solve_nearest(backend: Backend, grid: Grid) -> tuple[DeviceArray, list[str]]:
    """Each grid point's fate, and notes on the result."""
    model, timing = backend.model, backend.timing
    fates = backend.empty(grid.size, np.uint8 if grid.size > _POINTS_FOR_WIDE_FATES else np.uint16)
    status = backend.upload([0, -1], np.int64)
    backend.run("mark_outside", grid.size, grid.packed, backend.p, fates, status, span=(0, 0))

    even = np.linspace(0, 1, CONTROL_VALUES)
    gentlest_first = [even[np.argsort(abs(even - x), kind="stable")] for x in neutral_levels(model)]
    levels = backend.upload(np.array(list(itertools.product(*gentlest_first))).T)
    notes: list[str] = []
    for sweep in range(1, timing.sweeps + 1):
        if BROKEN + sweep > np.iinfo(fates.dtype).max:
            fates = backend.upload(backend.download(fates), np.uint16)
        backend.run(
            "sweep_nearest", grid.size, grid.packed, backend.p, levels, timing.hold, sweep, fates,
            status, steps_each=2 * timing.hold, stage=f"Sweep {sweep}", span=timing.span_of(sweep),
        )  # fmt: skip
        if sweep == 1:  # While a GPU is at its busiest.
            notes = _erased_control_notes(backend, grid)
        # Asking makes the host wait for a GPU, and a sweep too many changes nothing.
        asks = (sweep > 2 and sweep % 2 == 0) or not backend.device.is_gpu
        if asks and backend.download(status)[LAST_CHANGE] < sweep:
            break
    if (undefined := backend.download(status)[UNDEFINED_AT]) >= 0:
        notes.append(undefined_step_note(model, grid.points(undefined)))
    return fates, notes


def _erased_control_notes(backend: Backend, grid: Grid) -> list[str]:
    model, timing = backend.model, backend.timing
    notes = []
    for axis, speed in steady_speeds(model).items():
        state, move = model.states[axis], speed * timing.held
        enough = int(np.ceil((state.high - state.low) / (2 * move) - 1e-9)) + 1
        if grid.shape[axis] < enough:
            notes.append(
                f"Rounding erases the control: {state.name} can change by {move:g} a step, less "
                f"than half the grid's spacing, so it never changes. It takes at least {enough} "
                "points an axis for the control to act."
            )
    return notes
