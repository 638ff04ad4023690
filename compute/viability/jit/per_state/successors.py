"""`values.sweep_values` with each point's successors stored, where no sweep changes them.

A row of the table is for one point and action. It holds the corner of the successor's cell, the
least slack on the way, the breach at the end, and the successor's place in the cell.
"""

from numpy import uint32, uint64

from ecoleeway.compute.viability.arguments import Array, Cells, GridSweep, Recursion, Vector
from ecoleeway.compute.viability.codes import SUCCESSOR_FACTS

from . import model
from .model import CONTROLS, STATES, float32, inlined
from .values import ENOUGH, ONE, ZERO, awaits_update, held, record_value

ROW = SUCCESSOR_FACTS + STATES


@inlined
def write_row(
    table: Array, row: int, after: Vector, least: float, last: float, defined: bool, grid: Cells
) -> None:
    """An undefined step, whose least slack is already far below zero, has a breach of +1."""
    corner, fractions = model.locate(after, grid)
    breach = min(float32(last), ZERO) if defined else ONE
    model.write_three(table, row * ROW, 1, (float32(corner), float32(least), breach))
    model.write_state(table, row * ROW + SUCCESSOR_FACTS, 1, fractions)


@inlined
def store_successors(index: int, task: Recursion, table: Array) -> None:
    x, choices = model.point_at(index, task.grid.points), task.levels.size // CONTROLS
    for choice in range(choices):
        chosen = model.read_levels(task.levels, choice, choices)
        after, least, last = held(x, chosen, model.calm(task.p), task.p, task.hold)
        row = index * choices + choice
        write_row(table, row, after, model.tightest(least), last, least[-1] > 0.0, task.grid)


@inlined
def sweep_stored(index: int, task: Recursion, sweep: GridSweep, table: Array) -> None:
    if not awaits_update(index, task, sweep):
        return
    before, choices = sweep.ahead[uint64(index)], task.levels.size // CONTROLS
    best, defined = -ONE, True
    for row in range(index * choices, (index + 1) * choices):
        corner, least, breach = model.read_three(table, row * ROW, 1)
        fractions = model.read_state(table, row * ROW + SUCCESSOR_FACTS, 1)
        ahead = model.blend(sweep.ahead, uint32(corner), fractions, task.grid)
        best = max(best, min(least, ahead + breach))
        defined &= breach <= ZERO
        if best >= before - ENOUGH:
            break
    record_value(index, before, best, defined, sweep)
