"""A job reaches compiled code as it was given."""

from typing import NamedTuple

import numpy as np
import pytest
from numba import njit

from ecoleeway.compute.viability.jit.packing import pack, unpacked


class Mixed(NamedTuple):
    flag: bool
    narrow: tuple
    wide: tuple
    array: np.ndarray


@njit(_nrt=False)
def write_and_echo(packed):
    count, mixed = unpacked(packed)
    mixed.array[-1] = 7
    return count, mixed.flag, mixed.narrow, mixed.wide, mixed.array.size


def test_every_kind_of_number_arrives_and_arrays_are_shared():
    narrow, wide = (np.float32(0.1), np.uint32(2**32 - 1)), (0.1, np.float64(-1e300))
    whole = np.zeros(6, np.uint16)
    echoed = write_and_echo(pack((-(2**40), Mixed(True, narrow, wide, whole[1:4]))))
    assert echoed == (-(2**40), True, narrow, wide, 3)
    assert whole.tolist() == [0, 0, 0, 7, 0, 0]


@pytest.mark.parametrize("array", [np.zeros((2, 2)), np.zeros(4)[::2]])
def test_an_array_that_would_be_misread_is_refused(array):
    with pytest.raises(TypeError, match="flat arrays"):
        pack((array,))
