"""Habitat classes, and the table that turns cover codes into them."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np

from ecoleeway.models.errors import refusal, unknown_name
from ecoleeway.models.roads.landscape import NO_POLYGON, Code, Landscape, code_of

LIVED_IN = ("primary", "marginal", "other")
CLASSES = (*LIVED_IN, "clear", "barrier")
BARRIER, NODATA = 4, 5


def check_classes(rows: Iterable[tuple[object, object]], origin: str) -> dict[Code, str]:
    """A table of codes and known class names, from (code, class) rows."""
    classes: dict[Code, str] = {}
    for raw_code, raw_name in rows:
        code, name = code_of(raw_code), str(raw_name).strip().casefold()
        if name not in CLASSES:
            problem = unknown_name("habitat class", raw_name, CLASSES)
            raise refusal("bad_class_row", origin=origin, code=code, problem=problem)
        if classes.setdefault(code, name) != name:
            raise refusal(
                "code_in_two_classes", origin=origin, code=code, classes=classes[code], name=name
            )
    return classes


def refuse_names(codes: Iterable[Code], origin: str, landscape: Landscape | None = None) -> None:
    """Unless the landscape's cover names its classes."""
    for code in () if landscape and landscape.has_named_codes else codes:
        if isinstance(code, str) and code != NO_POLYGON:
            raise refusal("code_not_whole", origin=origin, code=code)


def classify(landscape: Landscape, classes: Mapping[Code, str]) -> np.ndarray:
    """Each cell's place in `CLASSES`, or `NODATA`. Unmapped codes count as clear."""
    by_index = [CLASSES.index(classes.get(code, "clear")) for code in landscape.codes]
    habitat = np.array([*by_index, NODATA], np.uint8)[landscape.cover]
    habitat.flat[thin_barriers(landscape, classes)] = BARRIER
    habitat[np.isnan(landscape.heights)] = NODATA
    return habitat


def thin_barriers(landscape: Landscape, classes: Mapping[Code, str]) -> np.ndarray:
    """The numbers of the cells that must be barriers too, or one narrower than they is lost."""
    codes = tuple(code for code in landscape.codes if classes.get(code) == "barrier")
    if not any(code in landscape.traces for code in codes):
        return np.empty(0, np.intp)
    return _thin_barriers(landscape, codes)


@lru_cache(maxsize=4)
def _thin_barriers(landscape: Landscape, codes: tuple[Code, ...]) -> np.ndarray:
    """A wide barrier keeps its outline, and so the land beside it keeps its animals."""
    from scipy.ndimage import binary_dilation, binary_opening

    sampled = np.isin(landscape.cover, [landscape.codes.index(code) for code in codes])
    touched, around = sampled.copy(), np.ones((3, 3), bool)
    for code in codes:
        touched.flat[landscape.traces.get(code, [])] = True
    beside_wide = binary_dilation(binary_opening(sampled, np.ones((2, 2), bool)), around)
    return np.flatnonzero(touched & ~sampled & binary_dilation(touched & ~beside_wide, around))


def unmapped_codes(landscape: Landscape, classes: Mapping[Code, str]) -> dict[Code, float]:
    """The cover codes that `classes` leaves out, each with its share of the land."""
    return {code: share for code, share in landscape.code_shares.items() if code not in classes}
