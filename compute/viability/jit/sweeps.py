"""What a sweep of `nearest` is handed, beside its problem."""

from typing import NamedTuple

from ecoleeway.compute.viability.arguments import Array


class RoundingSweep(NamedTuple):
    """A point that outlasts `horizon` sweeps is viable. `fates` hold up to `largest_fate`."""

    number: int
    descends: bool
    horizon: int
    largest_fate: int
    fates: Array
    status: Array
