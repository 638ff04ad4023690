"""The unit of heights, from each place where a file may state it. Units are in metres."""

import re

from ecoleeway.models.io.coordinates import whole_crs

FOOT, SURVEY_FOOT = 0.3048, 1200 / 3937
_FEET = r"(ft|f[eo][eo]t|pieds?|pies?|fu(ss|ß))"
_METRES = r"(m|met(er|re|ro)s?|mètres?)"
# The first that matches a run of whole words.
_SPELLINGS = {
    rf"(us|u s|survey) ?{_FEET}|{_FEET} ?(us|u s|survey)|sft": SURVEY_FOOT,
    rf"(i|intl?)?{_FEET}": FOOT,
    rf"(c|centi){_METRES}": 0.01,
    rf"(d|deci){_METRES}": 0.1,
    rf"(m|milli){_METRES}": 0.001,
    rf"(k|kilo){_METRES}": 1000.0,
    rf"{_METRES}|mam?sl": 1.0,
}


def unit_named(name: str) -> float | None:
    words = re.sub(r"[\W_]+", " ", name.casefold())
    found = (unit for spelt, unit in _SPELLINGS.items() if re.search(rf"\b({spelt})\b", words))
    return next(found, None)


def unit_in_crs(text: str | None) -> float | None:
    """That of its vertical axis, if it has one. It is negative for depths."""
    for axis in whole_crs(text).axis_info if text else ():
        if axis.direction in ("up", "down"):
            return axis.unit_conversion_factor * (1 if axis.direction == "up" else -1)
    return None


def unit_in_zunits(prj: str) -> float | None:
    """ArcInfo's line, which holds a name or the number of units in a metre."""
    if not (found := re.search(r"(?im)^\s*zunits[ \t]+(\S.*)", prj)):
        return None
    if re.fullmatch(r"\d+(\.\d*)?", stated := found[1].strip()) and float(stated):
        return 1 / float(stated)
    return unit_named(stated)
