"""Telling a value that marks missing heights, where the file does not declare it.

Either no land is at that height, or it is a usual marker and the land around it stands in cliffs
far steeper than any other. A sea at 0 has shores, and passes.
"""

from collections import Counter
from collections.abc import Callable

import numpy as np

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.mosaics import Piece
from ecoleeway.models.roads.landscape import EARTHLY_HEIGHTS, HEIGHT_MARKERS

_LOWEST_CLIFF = 5.0
_CLIFF_OVER_STEEP = 3
_STEEP_QUANTILE, _ROWS_SAMPLED = 0.95, 128
_FEWEST_CLIFFS = 4


class HeightCheck:
    def __init__(self, to_metres: Callable[[np.ndarray], np.ndarray], trusts_cliffs: bool) -> None:
        self._to_metres, self._trusts_cliffs = to_metres, trusts_cliffs
        self._edges, self._cliffs = Counter[float](), Counter[float]()
        self._tallest: dict[float, tuple[float, str]] = {}

    def look_at(self, piece: Piece) -> None:
        extremes = np.array([one.reduce(piece.cells, None) for one in (np.fmin, np.fmax)], float)
        if np.isnan(extremes).any():
            return
        for value, metres in zip(extremes, self._to_metres(extremes), strict=True):
            if not EARTHLY_HEIGHTS[0] <= metres <= EARTHLY_HEIGHTS[1]:
                name = _holder(piece, value)
                raise refusal("unearthly_height", name=name, extreme=metres, value=value)
        if not self._trusts_cliffs:
            for marker in {0.0, *extremes.tolist()}.intersection(HEIGHT_MARKERS):
                self._count_cliffs(piece, marker)

    def _count_cliffs(self, piece: Piece, marker: float) -> None:
        cells = piece.cells
        if not (marked := cells == marker).any():
            return
        beside = []
        for values, marks in ((cells, marked), (cells.T, marked.T)):
            beside += [values[1:][marks[:-1] & ~marks[1:]], values[:-1][marks[1:] & ~marks[:-1]]]
        level = self._to_metres(np.array(float(marker)))
        jumps = np.abs(self._to_metres(np.concatenate(beside)) - level)
        if not len(jumps := jumps[~np.isnan(jumps)]):
            return
        sample = cells[:: max(len(cells) // _ROWS_SAMPLED, 1)]
        steps = np.abs(np.diff(self._to_metres(np.where(sample == marker, np.nan, sample))))
        steep = np.quantile(np.append(steps[~np.isnan(steps)], 0), _STEEP_QUANTILE)
        self._edges[marker] += len(jumps)
        self._cliffs[marker] += int((jumps > max(_LOWEST_CLIFF, _CLIFF_OVER_STEEP * steep)).sum())
        if jumps.max() > self._tallest.get(marker, (0, ""))[0]:
            self._tallest[marker] = float(jumps.max()), _holder(piece, marker)

    def conclude(self) -> None:
        for marker, cliffs in self._cliffs.items():
            if cliffs >= max(_FEWEST_CLIFFS, self._edges[marker] / 2):
                cliff, name = self._tallest[marker]
                raise refusal("undeclared_nodata", name=name, value=marker, cliff=cliff)


def _holder(piece: Piece, value: float) -> str:
    row, column = divmod(int((piece.cells == value).argmax()), piece.cells.shape[1])
    return piece.tile_at(row, column).name
