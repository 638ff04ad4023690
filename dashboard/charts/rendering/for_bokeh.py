"""A look as HoloViews's options for Bokeh, and what hovering over a mark says."""

from functools import partial
from typing import Any

import holoviews as hv
import numpy as np
from bokeh.models import BasicTickFormatter, CustomJS, CustomJSHover, HoverTool

from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.marks import Mark
from ecoleeway.dashboard.charts.picture import Frame

_NUMBER = """
    const small = Math.abs(value) < 1000
    const digits = small ? {maximumSignificantDigits: 4} : {maximumFractionDigits: 0}
    return Number.isFinite(value) ? value.toLocaleString("en", digits) : "–"
"""
_IS_DRAWN = "export default (args, tool, {value}) => Number.isFinite(value)"


def mark_options(mark: Mark, frame: Frame) -> dict[str, Any]:
    look, kind = mark.look, type(mark.element)
    options: dict[str, Any] = {"hooks": [partial(_add_hover, mark, frame)]}
    if kind is hv.Image:
        colours = theme.blended(look.palette or (look.colour,))
        return options | {"cmap": colours, "clim": (0, mark.top)}
    if kind is hv.Labels:
        return {"text_color": look.colour, "text_align": look.align, "text_font_size": "13px"}
    if kind is hv.RGB:
        return {}
    options |= {"color": look.colour, "alpha": look.opacity}
    if kind is hv.Curve:
        return options | {"line_width": look.size, "line_dash": look.dash, "line_join": "round"}
    if kind is hv.Points:
        # Bokeh's diamond is narrow.
        size = look.size * (1.4 if look.symbol == "diamond" else 1)
        rim = {"fill_alpha": 0, "line_width": 2} if look.hollow else {"line_color": "white"}
        return options | {"size": size, "marker": look.symbol} | rim
    return options | {"line_alpha": 0}


def frame_options(frame: Frame, legend: bool, small: bool) -> dict[str, Any]:
    options: dict[str, Any] = {
        "default_tools": ["pan", "box_zoom", "reset", *["save"] * legend],
        "active_tools": ["box_zoom"],
        "hooks": [_tidy],
    }
    if not legend:
        return options
    size = {"frame_width": 300, "frame_height": 170} if small else {"frame_width": 480}
    shape = {"data_aspect": 1} if frame.to_scale else {"frame_height": 340}
    return options | shape | size | {"legend_position": "top" if small else "right"}


def _tidy(plot: Any, _: object) -> None:
    figure = plot.state
    figure.toolbar.logo = None
    figure.grid.grid_line_color = theme.RULE if plot.show_grid else None
    for axis in figure.axis:
        axis.update(axis_label_text_font_style="normal", minor_tick_line_color=None)
        if isinstance(axis.formatter, BasicTickFormatter):
            axis.formatter.update(power_limit_high=9, power_limit_low=-5)


def _series(frame: Frame) -> list[Mark]:
    """The lines that have one value for each x, the longest first."""
    lines = (mark for mark in frame.drawn if type(mark.element) is hv.Curve and not mark.tips)
    rising = [mark for mark in lines if mark.name and (np.diff(mark["x"]) > 0).all()]
    return sorted(rising, key=lambda mark: -len(mark.element))


def tip_columns(mark: Mark, frame: Frame) -> dict[str, Any]:
    """What a mark's source needs for its hover. The longest line speaks for all."""
    if mark.tips:
        return {"tip": list(mark.tips)}
    if type(mark.element) is not hv.Curve or [mark] != (series := _series(frame))[:1]:
        return {}
    return {
        f"value_{number}": np.interp(mark["x"], one["x"], one["y"], np.nan, np.nan)
        for number, one in enumerate(series)
    }


def tip_names(frame: Frame) -> list[str]:
    return [mark.name for mark in _series(frame)]


def _add_hover(mark: Mark, frame: Frame, plot: Any, _: object) -> None:
    columns = tip_columns(mark, frame)
    plot.handles["source"].data.update(columns)
    tool = HoverTool(renderers=[plot.handles["glyph_renderer"]], visible=False)
    if mark.tips:
        tool.update(tooltips="@tip", line_policy="nearest", limit=1)
    elif columns:
        values = zip(tip_names(frame), columns, strict=True)
        _read_out(tool, [(frame.x.title or "At", "@x"), *((n, f"@{key}") for n, key in values)])
        tool.update(mode="vline", line_policy="nearest", limit=1)
    elif type(mark.element) is hv.Image:
        place = [(frame.x.title, "$x"), *[(frame.y.title, "$y")] * (not frame.y.hidden)]
        _read_out(tool, [*place, (mark.name, "@image" if mark.look.palette else "yes")])
        tool.filters = {"@image": CustomJS(code=_IS_DRAWN)}
    else:
        return
    plot.state.add_tools(tool)


def _read_out(tool: HoverTool, fields: list[tuple[str, str]]) -> None:
    number = CustomJSHover(code=_NUMBER)
    numeric = [field for _, field in fields if field[0] in "@$"]
    tool.tooltips = [(label, field + "{custom}" * (field in numeric)) for label, field in fields]
    tool.formatters = dict.fromkeys(numeric, number)
