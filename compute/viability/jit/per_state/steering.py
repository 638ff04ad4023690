"""`steer` moves levels as little as keeps the next step's slacks above a buffer.

With one control, in which those slacks are linear, that has a closed form. Otherwise levels that
keep them are searched for, and then moved back towards the wanted ones as far as the limits allow.
If there are none, it gives those that come nearest.
"""

from ecoleeway.compute.viability.arguments import Vector
from ecoleeway.compute.viability.codes import LEAST_BUFFER, THRIFTY

from . import model
from .model import COMBINATIONS, LINEAR, shared
from .optimiser import LOWEST, Goal, maximiser

GOAL, THE_MOST = Goal(0.0, 1e-4, 0.0), Goal(1.0, 1e-6, LOWEST)
ON_THE_LIMIT, MOST_SECANTS = 1e-7, 24


@shared
def room_after(levels: Vector, job: tuple[Vector, Vector, float, float]) -> float:
    x, p, grace, buffer = job
    slacks = model.step(x, levels, model.calm(p), p, grace)[1]
    return model.thrift(slacks) if buffer == THRIFTY else model.room_over(slacks, buffer)


roomiest = maximiser(room_after)


@shared
def steer_by_search(x: Vector, wanted: Vector, p: Vector, grace: float, buffer: float) -> Vector:
    job = x, p, grace, buffer
    if buffer == THRIFTY:
        wanted = roomiest(wanted, room_after(wanted, job), job, p, THE_MOST)[0]
        job = x, p, grace, LEAST_BUFFER
    lack = room_after(wanted, job)
    if lack >= 0.0:
        return wanted
    safe, room = roomiest(wanted, lack, job, p, GOAL)
    if room < 0.0:
        return safe
    if COMBINATIONS > 1:
        wanted = model.listed_as_in(wanted, safe)
        lack = room_after(wanted, job)
        if lack >= 0.0:
            return wanted
    # False position, which halves the weight of an end that stays (the Illinois rule).
    weight, moved = room, 0
    for _ in range(MOST_SECANTS):
        if room <= ON_THE_LIMIT:
            break
        aim = weight - 0.5 * ON_THE_LIMIT
        share = max(aim / (weight - lack), 0.1 if moved > 2 or moved == 0 else 0.0)
        levels = model.plus(safe, model.plus(wanted, safe, -1.0), share)
        found = room_after(levels, job)
        if found >= 0.0:
            safe, room, weight = levels, found, found
            lack, moved = (0.5 * lack, moved + 1) if moved > 0 else (lack, 1)
        else:
            wanted, lack = levels, found
            weight, moved = (max(0.5 * weight, ON_THE_LIMIT), -1) if moved < 0 else (weight, -1)
    return safe


steer = model.steer_linearly if LINEAR else steer_by_search
