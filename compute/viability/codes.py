"""Numbers that the compiled kernels and the code that launches them must agree on."""

import os

# A scaled slack this far below zero is rounding, not a broken limit.
TOLERANCE = 1e-12
# The same for margins, which are stored in float32.
MARGIN_TOLERANCE = 1e-7
# Plans that follow a limit keep this far from it, so that rounding cannot break it in a replay.
LEAST_BUFFER = 1e-9
# In place of a buffer: each step takes the action that leaves the states most room.
THRIFTY = -1.0

# A state's fate is one of the first two, or BROKEN plus the sweep at which a limit breaks.
ALIVE, SETTLED, BROKEN = 0, 1, 2

# Slots of a grid solver's status array.
LAST_CHANGE, UNDEFINED_AT = 0, 1

# Slots of a plan. Three levels for each control follow: before, between and after the switches.
GRACE, BUFFER, FIRST_SWITCH, SECOND_SWITCH, LEVELS = range(5)

# The numbers that are stored of a successor, besides one for each state.
SUCCESSOR_FACTS = 3

# States that one CPU core simulates side by side, for SIMD.
LANES = 32

# A CUDA block's threads (few in the simulator, where each is a Python thread), and the most states
# that each is dealt in one launch.
SIMULATED = os.environ.get("NUMBA_ENABLE_CUDASIM") == "1"
THREADS_PER_BLOCK, STATES_PER_THREAD = 8 if SIMULATED else 128, 16
