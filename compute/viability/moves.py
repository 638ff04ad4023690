"""The list of moves that the plan search tries, the same for every state.

A move is two rows as long as a plan: what to keep of the best plan so far, and what to add.
"""

import itertools

import numpy as np

from ecoleeway.compute.viability.kernels.codes import FIRST_SWITCH, LEVELS, SECOND_SWITCH
from ecoleeway.models.viability.description import Floats

_SWITCH_TIMES = (0.25, 0.5, 0.12, 0.8)


def search_moves(neutral: Floats, count: int, seed: int) -> Floats:
    """The best plan as it is, fresh plans of extreme controls, then random changes, to `count`."""
    size = LEVELS + 3 * len(neutral)
    moves = [np.stack([np.ones(size), np.zeros(size)])]

    def fresh(first: Floats, then: Floats, switch: float) -> None:
        plan = np.concatenate([np.zeros(LEVELS), first, then, neutral])
        plan[FIRST_SWITCH], plan[SECOND_SWITCH] = switch, 1e6
        moves.append(np.stack([np.zeros(size), plan]))

    corners = np.array(list(itertools.product((0.0, 1.0), repeat=len(neutral))))
    for corner in corners:
        fresh(corner, corner, 0.5)
    for switch, corner in itertools.product(_SWITCH_TIMES, corners):
        fresh(corner, 1 - corner, switch)
    for switch, corner in itertools.product(_SWITCH_TIMES[:2], corners):
        fresh(corner, neutral, switch)
        fresh(neutral, corner, switch)

    rng = np.random.default_rng(seed)
    while len(moves) < count:
        moves.extend(_random_change(size, rng))
    return np.array(moves)


def _random_change(size: int, rng: np.random.Generator) -> list[Floats]:
    """A change at a random scale, and its opposite."""
    keep, add = np.ones(size), np.zeros(size)
    amount = 10 ** rng.uniform(-2.5, -0.3)
    match rng.choice(["first", "second", "between", "new second", "level", "new level"],
                     p=[0.3, 0.15, 0.1, 0.15, 0.2, 0.1]):  # fmt: skip
        case "first":
            add[FIRST_SWITCH] = amount
        case "second":
            add[SECOND_SWITCH] = amount
        case "between":
            add[FIRST_SWITCH], add[SECOND_SWITCH] = amount, -amount
        case "level":
            add[rng.integers(LEVELS, size)] = 2 * amount
        case "new level":
            add[rng.integers(LEVELS, size)] = 1
        case _:
            # End the second stage at a new time, and make the third its opposite or leave it.
            keep[SECOND_SWITCH], add[SECOND_SWITCH] = 0, rng.uniform(0, 0.8)
            last_stage = slice(size - (size - LEVELS) // 3, size)
            variants = [add.copy() for _ in range(3)]
            variants[1][last_stage], variants[2][last_stage] = 1, -1
            return [np.stack([keep, variant]) for variant in variants]
    return [np.stack([keep, add]), np.stack([keep, -add])]
