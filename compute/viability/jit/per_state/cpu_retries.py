"""The CPU's loop for `retries.retry_state`: a batch's steady controls side by side, for SIMD."""

from numpy import uint64

from ecoleeway.compute.viability.arguments import Array, Recursion, Retry, Starts, Vector

from . import model
from .model import CONTROLS, LINEAR, NOISY, STATES, inlined
from .plans import start_of
from .retries import SAVED, awaits_retry, is_safe, settle, steady_step
from .retries import retry_state as retry_one

BATCH = 256
# Row 0 holds the batch's indices. The rows from `OWNER` on are for the states that still last.
LONGEST, START = BATCH, 2 * BATCH
OWNER = START + STATES * BATCH
KEPT, STATE = OWNER + BATCH, OWNER + 2 * BATCH
SCRATCH = STATE + STATES * BATCH


@inlined
def try_steadily(scratch: Array, size: int, wanted: Vector, task: Recursion, retry: Retry) -> None:
    """One control of `retries.lasts_steadily`, for each state that is not yet saved."""
    count = 0
    for slot in range(size):
        model.write_state(
            scratch, STATE + count, BATCH, model.read_state(scratch, START + slot, BATCH)
        )
        scratch[uint64(OWNER + count)] = slot
        count += scratch[LONGEST + slot] != SAVED
    for lasted in range(retry.steps):
        if count == 0:
            break
        now = model.later(task.p, lasted)
        for lane in range(min(count, BATCH)):
            after, kept = steady_step(
                model.read_state(scratch, STATE + lane, BATCH), wanted, now, 0.0
            )
            model.write_state(scratch, STATE + lane, BATCH, after)
            scratch[KEPT + lane] = kept
        for lane in range(count - 1, -1, -1):
            longest = uint64(LONGEST + int(scratch[OWNER + lane]))
            if not scratch[KEPT + lane]:
                scratch[longest] = max(scratch[longest], lasted)
            elif is_safe(model.read_state(scratch, STATE + lane, BATCH), lasted, task.grid, retry):
                scratch[longest] = SAVED
            else:
                continue
            count -= 1  # The last lane takes its place.
            model.write_state(
                scratch, STATE + lane, BATCH, model.read_state(scratch, STATE + count, BATCH)
            )
            scratch[OWNER + lane] = scratch[OWNER + count]


@inlined
def retry_in_batches(
    first: int,
    last: int,
    scratch: Array,
    starts: Starts,
    task: Recursion,
    retry: Retry,
    fates: Array,
) -> None:
    index, choices = first, retry.levels.size // CONTROLS
    while index < last:
        size = 0
        while size < BATCH and index < last:
            if awaits_retry(index, starts, task, retry, fates):
                scratch[size], scratch[LONGEST + size] = index, 0.0
                model.write_state(scratch, START + size, BATCH, start_of(index, starts))
                size += 1
            index += 1
        for choice in range(choices):
            try_steadily(
                scratch, size, model.read_levels(retry.levels, choice, choices), task, retry
            )
        for slot in range(size):
            x = model.read_state(scratch, START + slot, BATCH)
            settle(int(scratch[slot]), x, int(scratch[LONGEST + slot]), task, retry, fates)


@inlined
def retry_singly(
    first: int, last: int, _: Array, starts: Starts, task: Recursion, retry: Retry, fates: Array
) -> None:
    for index in range(first, last):
        if awaits_retry(index, starts, task, retry, fates):
            retry_one(index, starts, task, retry, fates)


retry_state = retry_in_batches if LINEAR and not NOISY else retry_singly
