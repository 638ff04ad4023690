"""Seeded random draws, and the price and growth paths made from them.

A draw is a hash of its seed, path, year and purpose. So it is the same on every device and for
any number of threads, and a recomputed path meets the same draws again without storing them.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from ecoleeway.compute.roads.jit.simd import (
    as_float,
    column_numbers,
    greater,
    look_up,
    store,
    uniform,
    where,
)
from ecoleeway.compute.runtime.compiling import shared
from ecoleeway.models.roads.processes import Process

_MASK = 0xFFFFFFFF
_STRIDE = 0x61C88647  # 2³² over the golden ratio squared.
_QUANTILE_BITS = 14
_PER_UNIT = np.float32(2.0**-24)
_BYTE_SUM_MEAN = np.float32(4 * 127.5)
_BYTE_SUM_SCALE = np.float32((4 * (256**2 - 1) / 12) ** -0.5)
_LOWEST_SHARE = np.float32(1e-3)


@shared
def _mix(bits: Any) -> Any:
    """A 32-bit bijection in which every input bit flips every output bit half the time."""
    bits = ((bits ^ (bits >> 16)) * 0x21F0AAAD) & _MASK
    bits = ((bits ^ (bits >> 15)) * 0x735A2D97) & _MASK
    return bits ^ (bits >> 15)


@shared
def draw(key: Any, index: Any) -> Any:
    """The 32 random bits numbered `index` under `key`. They may serve as a key in turn."""
    return _mix((key + (index + 1) * _STRIDE) & _MASK)


@shared
def path_key(seed: Any, path: Any) -> Any:
    return _mix(_mix(column_numbers(path)) ^ seed)


@shared
def as_fraction(bits: Any) -> Any:
    return as_float(bits >> 8) * _PER_UNIT


@shared
def as_bell(bits: Any) -> Any:
    """The sum of four bytes, with mean 0 and variance 1: nearly normal, and very cheap."""
    pairs = (bits & 0x00FF00FF) + ((bits >> 8) & 0x00FF00FF)
    return (as_float((pairs & 0xFFFF) + (pairs >> 16)) - _BYTE_SUM_MEAN) * _BYTE_SUM_SCALE


class Processes(NamedTuple):
    """A row of `terms` for each `Process`, and the quantiles of its σ·ε and its eᴶ − 1."""

    terms: np.ndarray
    shocks: np.ndarray
    jumps: np.ndarray


@cache
def _normal_quantiles() -> np.ndarray:
    quantiles = ndtri((np.arange(2**_QUANTILE_BITS) + 0.5) / 2**_QUANTILE_BITS)
    return (quantiles / quantiles.std()).astype(np.float32)


def tabulate(processes: Sequence[Process]) -> Processes:
    terms, normal = np.array(processes, np.float32), _normal_quantiles()
    volatility, size = terms[:, 1:2], terms[:, 4:5]
    return Processes(terms, volatility * normal, np.expm1(size * normal - size**2 / 2))


@shared
def simulate_process(index: int, path: Any, seat: Any, job: tuple[Processes, int, Any]) -> None:
    """Fill one process's rows of `series`, which has a row for each process and year.

    A process keeps the sign of its mean.
    """
    processes, seed, series = job
    years = series.shape[0] // processes.terms.shape[0]
    mean, reversion = abs(processes.terms[index, 0]), processes.terms[index, 2]
    sign = np.float32(-1) if processes.terms[index, 0] < 0 else np.float32(1)
    jump_chance = processes.terms[index, 3]
    key = draw(path_key(seed, path), index)
    level = uniform(mean, path)
    for year in range(years):
        store(series, index * years + year, path, sign * level)
        shock_rank = as_float(draw(key, 3 * year) >> (32 - _QUANTILE_BITS))
        jump_rank = as_float(draw(key, 3 * year + 1) >> (32 - _QUANTILE_BITS))
        jumps = as_fraction(draw(key, 3 * year + 2)) < jump_chance
        change = look_up(processes.shocks, index, shock_rank, 0)
        change += where(jumps, look_up(processes.jumps, index, jump_rank, 0), 0)
        level = greater(level + reversion * (mean - level) + level * change, _LOWEST_SHARE * mean)
