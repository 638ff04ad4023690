"""The list of moves that the plan search tries, the same for every state.

A move is two rows as long as a plan: what to keep of the best plan so far, and what to add.
"""

import itertools
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ecoleeway.compute.viability import codes
from ecoleeway.compute.viability.controls import neutral_levels
from ecoleeway.compute.viability.jit.model_backend import ModelBackend
from ecoleeway.models.viability.description import Floats

_SWITCH_TIMES = (0.25, 0.5, 0.12, 0.8)
_INSIDE = (0.5, 0.25, 0.75, 0.12, 0.38, 0.62, 0.88)
_MOST_CORNERS = 8


class _Controls(NamedTuple):
    """Their neutral levels, which of them act, the ends of their useful levels, and landmarks."""

    neutral: tuple[float, ...]
    acting: tuple[int, ...]
    lows: tuple[float, ...]
    highs: tuple[float, ...]
    landmarks: tuple[tuple[float, ...], ...]

    @classmethod
    def of(cls, backend: ModelBackend) -> "_Controls":
        model, (lows, highs) = backend.model, map(tuple, backend.useful)
        neutral = tuple(neutral_levels(model))
        return cls(neutral, tuple(model.acting), lows, highs, backend.landmarks)

    def at(self, shares: Floats | float) -> Floats:
        """Acting controls at `shares` of their useful levels."""
        levels, acting = np.array(self.neutral), list(self.acting)
        low, high = np.array([self.lows, self.highs])[:, acting]
        levels[acting] = low + shares * (high - low)
        return levels


def search_moves(backend: ModelBackend, count: int, seed: int) -> Floats:
    """The best plan as it is, fresh plans, then random changes, to `count`.

    Where the best controls may lie inside their ranges, so do some of the fresh plans and changes.
    """
    return _moves(_Controls.of(backend), count, seed, not backend.gentle, False)


def thrifty_move(backend: ModelBackend) -> Floats:
    """Random changes seldom find a sharp peak or the best mix. A search at each step does."""
    move = np.zeros((1, 2, codes.LEVELS + 3 * backend.model.level_count))
    move[0, 0, codes.GRACE], move[0, 1, codes.BUFFER] = 1, codes.THRIFTY
    move[0, 1, codes.LEVELS :] = np.tile(_Controls.of(backend).at(0.5), 3)
    return move


def advice_moves(backend: ModelBackend, count: int, seed: int) -> Floats:
    """As `search_moves`, with changes to the buffer that steering keeps."""
    return _moves(_Controls.of(backend), count, seed, True, True)


@lru_cache(maxsize=64)
def _moves(controls: _Controls, count: int, seed: int, inside: bool, buffers: bool) -> Floats:
    neutral, rng = np.array(controls.neutral), np.random.default_rng(seed)
    size = codes.LEVELS + 3 * len(neutral)
    moves = [np.stack([np.ones(size), np.zeros(size)])]
    if not controls.acting:
        return np.array(moves)

    def fresh(first: Floats, then: Floats, switch: float, buffer: float | None = None) -> None:
        keep, plan = np.zeros(size), np.concatenate([np.zeros(codes.LEVELS), first, then, neutral])
        plan[codes.FIRST_SWITCH], plan[codes.SECOND_SWITCH] = switch, 1e6
        keep[codes.BUFFER], plan[codes.BUFFER] = buffer is None, buffer or 0
        moves.append(np.stack([keep, plan]))

    ends = list(itertools.product((0.0, 1.0), repeat=len(controls.acting)))
    if len(ends) > _MOST_CORNERS:
        ends = [ends[0], ends[-1], *rng.permutation(ends[1:-1])[: _MOST_CORNERS - 2]]
    corners = [(controls.at(np.array(end)), controls.at(1 - np.array(end))) for end in ends]
    for corner, _ in corners:
        fresh(corner, corner, 0.5)
    for landmark in np.array(controls.landmarks):
        fresh(landmark, landmark, 0.5)
    for share in _INSIDE if inside else ():
        fresh(controls.at(share), controls.at(share), 0.5)
    for buffer in np.geomspace(0.3, 0.002, 12) if buffers else ():
        fresh(neutral, neutral, 0.5, buffer)
    for switch, (corner, opposite) in itertools.product(_SWITCH_TIMES, corners):
        fresh(corner, opposite, switch)
    for switch, (corner, _) in itertools.product(_SWITCH_TIMES[:2], corners):
        fresh(corner, neutral, switch)
        fresh(neutral, corner, switch)

    while len(moves) < count:
        if buffers and rng.random() < 0.2:
            moves.extend(_buffer_changes(size, rng))
        elif inside and rng.random() < 0.5:
            moves.extend(_steady_changes(controls, size, rng))
        else:
            moves.extend(_random_change(controls, size, rng))
    return np.array(moves)


def _buffer_changes(size: int, rng: np.random.Generator) -> list[Floats]:
    moves = np.tile([np.ones(size), np.zeros(size)], (3, 1, 1))
    factor = 1 + 10 ** rng.uniform(-1.5, 0)
    moves[:, 0, codes.BUFFER] = factor, 1 / factor, 0
    moves[:, 1, codes.BUFFER] = 0, codes.LEAST_BUFFER, 10 ** rng.uniform(-3, -0.5)
    return list(moves)


def _steady_changes(controls: _Controls, size: int, rng: np.random.Generator) -> list[Floats]:
    """One control set anew, or some controls shifted each way, in all three stages."""
    keep, add = np.ones(size), np.zeros(size)
    own = np.arange(len(controls.neutral)) == rng.choice(controls.acting)
    if rng.random() < 0.3:
        keep[codes.LEVELS :], add[codes.LEVELS :] = (
            np.tile(~own, 3),
            np.tile(own * controls.at(rng.random()), 3),
        )
        return [np.stack([keep, add])]
    direction = own if rng.random() < 0.5 else rng.standard_normal(len(own))
    widths = controls.at(1.0) - controls.at(0.0)
    add[codes.LEVELS :] = np.tile(direction * widths * 10 ** rng.uniform(-2.5, -0.5), 3)
    return [np.stack([keep, add]), np.stack([keep, -add])]


def _random_change(controls: _Controls, size: int, rng: np.random.Generator) -> list[Floats]:
    """A change at a random scale, and its opposite."""
    keep, add = np.ones(size), np.zeros(size)
    amount = 10 ** rng.uniform(-2.5, -0.3)
    widths = np.tile(controls.at(1.0) - controls.at(0.0), 3)
    acting = np.flatnonzero(widths)
    kinds = "first", "second", "between", "new second", "level", "new level"
    match kind := rng.choice(kinds, p=[0.3, 0.15, 0.1, 0.15, 0.2, 0.1]):
        case "first":
            add[codes.FIRST_SWITCH] = amount
        case "second":
            add[codes.SECOND_SWITCH] = amount
        case "between":
            add[codes.FIRST_SWITCH], add[codes.SECOND_SWITCH] = amount, -amount
        case "level" | "new level":
            slot = acting[rng.integers(len(acting))]
            add[codes.LEVELS + slot] = 2 * amount * widths[slot] if kind == "level" else 1
        case _:
            # End the second stage at a new time, and make the third its opposite or leave it.
            keep[codes.SECOND_SWITCH], add[codes.SECOND_SWITCH] = 0, rng.uniform(0, 0.8)
            last_stage = slice(size - (size - codes.LEVELS) // 3, size)
            variants = [add.copy() for _ in range(3)]
            variants[1][last_stage], variants[2][last_stage] = 1, -1
            return [np.stack([keep, variant]) for variant in variants]
    return [np.stack([keep, add]), np.stack([keep, -add])]
