"""A look as HoloViews's options for Matplotlib."""

from typing import Any

import holoviews as hv
from matplotlib.text import Text
from matplotlib.ticker import ScalarFormatter
from matplotlib.transforms import Bbox

from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.marks import Mark
from ecoleeway.dashboard.charts.picture import Frame

LAYOUT = {"sublabel_format": "", "hspace": 0.3, "vspace": 0.1, "fig_inches": 4.5}
_POINTS_A_PIXEL, _ASPECT = 0.75, 1.45
_MARKERS = {"circle": "o", "square": "s", "diamond": "D", "triangle": "^"}


def mark_options(mark: Mark, _: Frame) -> dict[str, Any]:
    look, kind = mark.look, type(mark.element)
    size = look.size * _POINTS_A_PIXEL
    if kind is hv.Image:
        return {
            "cmap": theme.blended(look.palette or (look.colour,)),
            "clim": (0, mark.top),
            "cbar_extend": "neither",
        }
    if kind is hv.Labels:
        return {"color": look.colour, "horizontalalignment": look.align, "size": 10}
    if kind is hv.RGB:
        return {}
    if kind is hv.Curve:
        dash = "-." if look.dash == "dashdot" else look.dash
        return {"color": look.colour, "alpha": look.opacity, "linewidth": size, "linestyle": dash}
    if kind is hv.Points:
        face, rim = ("none", look.colour) if look.hollow else (look.colour, "white")
        colours = {"facecolors": face, "edgecolors": rim, "linewidth": 1.5 if look.hollow else 0.5}
        return colours | {"s": (0.85 * size) ** 2, "marker": _MARKERS[look.symbol]}
    paint = {"facecolor": look.colour, "alpha": look.opacity, "linewidth": 0}
    return paint | {"color": look.colour} if kind is not hv.Rectangles else paint


def frame_options(frame: Frame, legend: bool, small: bool) -> dict[str, Any]:
    options: dict[str, Any] = {"hooks": [_tidy], "aspect": "equal" if frame.to_scale else _ASPECT}
    if legend and not small:
        options |= {"fig_inches": 7, "legend_position": "bottom", "legend_cols": 3}
    return options


def _tidy(plot: Any, _: object) -> None:
    axes = plot.handles["axis"]
    if plot.show_grid:
        axes.grid(color=theme.RULE)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_zorder(-1 if plot.show_grid else 100)  # The grid belongs to it.
        if isinstance(formatter := axis.get_major_formatter(), ScalarFormatter):
            formatter.set_powerlimits((-5, 9))
            formatter.set_useOffset(False)

    # HoloViews places a colour bar before the overlay has its shape.
    def beside(*_: object) -> Bbox:
        box = axes.get_position()
        return Bbox.from_bounds(box.x1 + 0.03 * box.width, box.y0, 0.04 * box.width, box.height)

    for layer in plot.subplots.values():
        if bar := layer.handles.get("cax"):
            bar.set_axes_locator(beside)
    for text in axes.figure.findobj(Text):  # Two dollar signs are money.
        text.set_parse_math(False)
