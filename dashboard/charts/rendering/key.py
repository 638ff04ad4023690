"""A picture's legend as HTML, which wraps on a narrow screen as no plot's own does."""

import holoviews as hv
from markupsafe import Markup

from ecoleeway.dashboard.charts.marks import Mark
from ecoleeway.dashboard.charts.markup import joined, tag
from ecoleeway.dashboard.charts.picture import Picture

_DASHES = {"solid": "", "dashed": "7 4", "dotted": "2 3", "dashdot": "7 3 2 3"}
_SYMBOLS = {
    "circle": "M7,8a5,5 0 1 0 10,0a5,5 0 1 0 -10,0",
    "square": "M5,1h14v14h-14Z",
    "diamond": "M12,1l6,7l-6,7l-6,-7Z",
    "triangle": "M12,2l7,12h-14Z",
}
_ENTRY = Markup(
    '<span><svg viewBox="0 0 24 16"><path d="{}" fill="{}" stroke="{}" stroke-width="{:g}" '
    'stroke-dasharray="{}" opacity="{:g}"/></svg>{}</span>'
)
_SCALE = Markup('<span>{}: 0<i style="background: linear-gradient(90deg, {})"></i>{:.3g}</span>')


def key_of(picture: Picture) -> Markup:
    marks = (mark for frame in picture.frames for mark in frame.drawn if mark.look.listed)
    entries = {mark.name: _entry(mark) for mark in marks}
    return tag("div", joined(entries.values()), "key")


def _entry(mark: Mark) -> Markup:
    look = mark.look
    if look.palette:
        return _SCALE.format(mark.name, ", ".join(look.palette), mark.top)
    if type(mark.element) is hv.Curve:
        pen = look.colour, min(look.size, 9), _DASHES[look.dash]
        return _ENTRY.format("M0,8h24", "none", *pen, look.opacity, mark.name)
    shape = _SYMBOLS[look.symbol if type(mark.element) is hv.Points else "square"]
    paint = ("none", look.colour, 2) if look.hollow else (look.colour, "#0004", 0.5)
    return _ENTRY.format(shape, *paint, "", look.opacity, mark.name)
