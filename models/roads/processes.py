"""Prices and growth rates: x′ = x + κ(μ − x) + σ·x·ε + x·(eᴶ − 1)·B.

B is 1 with the jump chance, and J ~ N(−s²/2, s²), so that jumps leave the mean at μ.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

# Each has a growth process, for which the kernels keep a row.
MAX_SPECIES = 4


class Process(NamedTuple):
    """Starts at its `mean`."""

    mean: float
    volatility: float = 0.0
    reversion: float = 0.0
    jump_chance: float = 0.0
    jump_size: float = 0.0

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], mean: str, prefix: str) -> "Process":
        return cls(settings[mean], *(settings[f"{prefix}_{field}"] for field in cls._fields[1:]))
