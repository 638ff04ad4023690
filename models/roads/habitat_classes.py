"""Habitat classes, and the table that turns cover codes into them."""

from collections.abc import Iterable, Mapping

import numpy as np

from ecoleeway.models.errors import refusal, unknown_name
from ecoleeway.models.io.tables import parse_table
from ecoleeway.models.roads.landscape import Landscape

LIVED_IN = ("primary", "marginal", "other")
CLASSES = (*LIVED_IN, "clear", "barrier")
BARRIER, NODATA = 4, 5


def check_classes(rows: Iterable[tuple[object, object]], origin: str) -> dict[int, str]:
    """A table of whole-number codes and known class names, from (code, class) rows."""
    classes: dict[int, str] = {}
    for raw_code, raw_name in rows:
        code, name = _whole_code(raw_code, origin), str(raw_name).strip().casefold()
        if name not in CLASSES:
            problem = unknown_name("habitat class", raw_name, CLASSES)
            raise refusal("bad_class_row", origin=origin, code=code, problem=problem)
        if classes.setdefault(code, name) != name:
            raise refusal(
                "code_in_two_classes", origin=origin, code=code, classes=classes[code], name=name
            )
    return classes


def _whole_code(code: object, origin: str) -> int:
    try:
        if (number := float(str(code))).is_integer():
            return int(number)
    except ValueError:
        pass
    raise refusal("code_not_whole", origin=origin, code=code)


def parse_classes(text: str, origin: str) -> dict[int, str]:
    """Read a CSV table with the columns `code` and `habitat`."""
    table = parse_table(text, ("code", "habitat"), origin)
    return check_classes(zip(table.numbers("code"), table.columns["habitat"], strict=True), origin)


def classify(landscape: Landscape, classes: Mapping[int, str]) -> np.ndarray:
    """Each cell's place in `CLASSES`, or `NODATA`. Unmapped codes count as clear."""
    by_index = [CLASSES.index(classes.get(code, "clear")) for code in landscape.codes]
    habitat = np.array([*by_index, NODATA], np.uint8)[landscape.cover]
    habitat[np.isnan(landscape.heights)] = NODATA
    return habitat


def unmapped_codes(landscape: Landscape, classes: Mapping[int, str]) -> dict[int, float]:
    """The cover codes that `classes` leaves out, each with its share of the land."""
    return {code: share for code, share in landscape.code_shares.items() if code not in classes}
