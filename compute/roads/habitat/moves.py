"""The moves between cells that cross a road: all of them, or an even sample that stands for all.

The moves with one offset (M, m), where M is the longer side, join end to end into chains
(x, y), (x + M, y + m), …, along each of which y·M − x·m is constant. A segment of road meets the
chains whose constant lies between those of its ends, so crossings are listed without a search.
A sample takes offsets in proportion to their flow across a line, and chains at even steps.
"""

import math
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ecoleeway.compute.runtime.compiling import compiled

if TYPE_CHECKING:  # Or else each new setting would recompile this file.
    from ecoleeway.compute.roads.habitat.flows import Flows

_OFFSETS, _RINGS = 512, 12
_MOVES, _MOVES_FOR_EACH_RANGE, _MOST_MOVES = 70_000, 5000, 400_000
_MOST_THICKENINGS = 3
_TOLERANCE = 0.005
# Above this chance of death, chance gaps in a sample would leave their mark on the population.
_DEADLY = 0.15
# In cells, as rows and columns: a road through a cell's centre passes just to the east of it.
NUDGE = -1e-7, 1e-5
_GOLDEN, _PLASTIC = 0.6180339887498949, 0.7548776662466927


class Moves(NamedTuple):
    """`flow` animals a year go each way between the cells `first` and `second`, at capacity.

    Cells are numbered along the rows. `move` and `segment` have an entry for each crossing.
    `error` is the share by which the total flow may be off, for being a sample.
    """

    first: np.ndarray
    second: np.ndarray
    flow: np.ndarray
    move: np.ndarray
    segment: np.ndarray
    error: float

    def killed(self, chance: float, danger_left: np.ndarray) -> np.ndarray:
        """Each move's deaths one way, where a crossing of bare road kills with `chance`."""
        survival = np.bincount(
            self.move, np.log1p(-chance * danger_left)[self.segment], len(self.flow)
        )
        return self.flow * -np.expm1(survival)


class _Offsets(NamedTuple):
    steps: np.ndarray  # Rows down and columns across.
    weight: np.ndarray  # k, for all the offsets that this one stands for.
    share: np.ndarray  # Of the flow across a line, by which moves are dealt out.
    complete: bool


@lru_cache(maxsize=8)
def _offsets(flows: "Flows", wanted: int) -> _Offsets:
    """One of each two opposite offsets, evenly over rings of equal flow and around each ring."""
    kernel = flows.kernel()
    steps = np.argwhere(kernel)[np.count_nonzero(kernel) // 2 + 1 :] - np.array(kernel.shape) // 2
    steps, length = np.ascontiguousarray(steps), np.hypot(*steps.T)
    weight = flows.kernel_at(length)
    share = weight * length * np.sqrt((1 - np.abs(steps) / flows.capacity.shape).prod(axis=1))
    share /= share.sum() or 1
    if len(steps) <= 2 * wanted:
        return _Offsets(steps, weight, share, True)
    order = np.argsort(length, kind="stable")
    ring = (np.cumsum(share[order]) * _RINGS * math.sqrt(wanted / _OFFSETS)).astype(int)
    order = order[np.lexsort((np.arctan2(*steps[order].T), ring))]
    places = np.searchsorted(np.cumsum(share[order]), (np.arange(wanted) + 0.5) / wanted)
    places, times = np.unique(places, return_counts=True)
    chosen = order[places]
    stands_for = times / wanted / share[chosen]
    return _Offsets(steps[chosen], weight[chosen] * stands_for, times / wanted, False)


def crossing_moves(flows: "Flows", vertices: np.ndarray, kill_chance: float, detail: int) -> Moves:
    """Where a sample is too uncertain, as when most of it falls on empty land, it is thickened."""
    road = flows.places(vertices) + NUDGE
    length = float(np.hypot(*np.diff(road, axis=0).T).sum())
    wanted = min(max(_MOVES, _MOVES_FOR_EACH_RANGE * length / flows.cells_a_move), _MOST_MOVES)
    wanted *= detail**2 * max(kill_chance / _DEADLY, 1)
    for thickening in range(_MOST_THICKENINGS):
        offsets = _offsets(flows, _OFFSETS * detail * 3**thickening)
        chains = 2 / np.pi * length * np.hypot(*offsets.steps.T)
        strides = np.maximum(chains / (wanted * offsets.share), 1)
        # So few are left out that taking them all costs little more.
        strides[strides < 2] = 1
        room = int(2 * min(wanted, (chains / strides).sum())) + 1000
        while (found := _list_moves(road, flows.pull, *offsets[:2], strides, room))[-1]:
            room *= 4
        first, second, flow, move, segment, by_offset, _ = found
        if offsets.complete and (strides == 1).all():
            return Moves(first, second, flow, move, segment, 0.0)
        error = _error(flow, by_offset, offsets)
        if len(flow) and error <= _TOLERANCE / detail:
            break
        wanted *= 3
    return Moves(first, second, flow, move, segment, error)


def _error(flow: np.ndarray, by_offset: np.ndarray, offsets: _Offsets) -> float:
    """About two standard errors of a sample's total flow, as a share of it."""
    if not (total := flow.sum()):
        return 0.0
    # Even steps between chains do about four times as well as random ones would.
    variance = np.square(flow).sum() / 16
    if not offsets.complete:
        # Neighbouring offsets differ smoothly, and what is left over is noise.
        jitter = np.diff(by_offset / offsets.share, 2) * offsets.share[1:-1]
        variance += (np.abs(jitter).mean() ** 2 * np.pi / 12 * len(jitter)) / 2
    return 2 * math.sqrt(variance) / total


@compiled
def _list_moves(road: Any, pull: Any, steps: Any, weight: Any, strides: Any, room: int) -> Any:
    """The arrays of `Moves`, each offset's flow, and whether they ran out of `room`."""
    rows, columns = pull.shape
    first, second = np.empty(room, np.intp), np.empty(room, np.intp)
    move, segment = np.empty(room, np.intp), np.empty(room, np.intp)
    flow, earlier, level = np.empty(room), np.empty(room, np.intp), np.empty(len(road))
    moves = crossings = 0
    by_offset = np.zeros(len(steps))
    for offset in range(len(steps)):
        axis = 1 if abs(steps[offset, 1]) >= abs(steps[offset, 0]) else 0
        sign = 1 if steps[offset, axis] > 0 else -1
        major, minor = sign * steps[offset, axis], sign * steps[offset, 1 - axis]
        down, across, stride = sign * steps[offset, 0], sign * steps[offset, 1], strides[offset]
        lowest, highest = math.inf, -math.inf
        for vertex in range(len(road)):
            level[vertex] = road[vertex, 1 - axis] * major - road[vertex, axis] * minor
            lowest, highest = min(lowest, level[vertex]), max(highest, level[vertex])

        # Chain n lies within `major` below the level (n + phase)·stride, and has a cell at (x, y).
        phase = 0.5 if stride == 1 else offset * _PLASTIC % 1
        least = math.floor(lowest / stride) - 1
        count = math.ceil((highest + major) / stride) + 2 - least
        xs, ys, latest = np.empty((3, count), np.intp)
        for chain in range(count):
            number = least + chain
            spin = number * _GOLDEN + offset * _PLASTIC**2
            xs[chain] = number % major if stride == 1 else int((spin - math.floor(spin)) * major)
            ys[chain] = math.floor(((number + phase) * stride + xs[chain] * minor) / major)
            latest[chain] = -1

        per_level, shift = 1 / stride, phase + least
        for piece in range(len(road) - 1):
            before, after = level[piece], level[piece + 1]
            low, high = min(before, after), max(before, after)
            stop = int((high + major) * per_level - shift) + 1
            for chain in range(max(math.ceil(low * per_level - shift), 0), min(stop, count)):
                x, y = xs[chain], ys[chain]
                own = y * major - x * minor
                if not low <= own < high:
                    continue
                along = road[piece + 1, axis] - road[piece, axis]
                met = road[piece, axis] + along * (own - before) / (after - before)
                links = math.floor((met - x) / major)
                x, y = x + links * major, y + links * minor
                row, column = (y, x) if axis else (x, y)
                if min(row, row + down) < 0 or max(row, row + down) >= rows:
                    continue
                if min(column, column + across) < 0 or max(column, column + across) >= columns:
                    continue
                both = pull[row, column] * pull[row + down, column + across]
                if both == 0:
                    continue
                if crossings == room:
                    return first, second, flow, move, segment, by_offset, True
                cell, known = row * columns + column, latest[chain]
                while known >= 0 and first[known] != cell:
                    known = earlier[known]
                if known < 0:
                    known, moves = moves, moves + 1
                    first[known], second[known] = cell, cell + down * columns + across
                    flow[known] = both * weight[offset] * stride
                    by_offset[offset] += flow[known]
                    earlier[known], latest[chain] = latest[chain], known
                move[crossings], segment[crossings] = known, piece
                crossings += 1
    first, second, flow = first[:moves], second[:moves], flow[:moves]
    return first, second, flow, move[:crossings], segment[:crossings], by_offset, False
