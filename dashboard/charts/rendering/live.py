"""A picture drawn by Bokeh, whose data can be replaced in place.

Rendering an overlay takes HoloViews some tens of milliseconds a layer, and this a fraction of one.
"""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import holoviews as hv
import numpy as np
from bokeh.document import Document
from bokeh.models import BoxZoomTool, DataRange1d, Range1d

from ecoleeway.dashboard.charts.marks import Mark
from ecoleeway.dashboard.charts.picture import Frame, Limits, Picture
from ecoleeway.dashboard.charts.rendering.for_bokeh import tip_columns, tip_names
from ecoleeway.dashboard.charts.rendering.plots import overlay_of, row_names

_PIXELS_OF_GRACE = 5
_AROUND_A_MAP: dict[str, Any] = {"range_padding": 0.02, "only_visible": True}


def form_of(picture: Picture) -> Hashable:
    """All but the marks that only a new rendering can change."""
    return picture.columns, picture.along_road, *map(_form_of, picture.frames)


def _form_of(frame: Frame) -> Hashable:
    axes = ((axis.title, len(axis.names), axis.hidden) for axis in (frame.x, frame.y))
    return frame.title, frame.background, frame.to_scale, *axes, *tip_names(frame)


def _kind_of(mark: Mark) -> object:
    return mark.name, type(mark.element), mark.look, bool(mark.tips)


def _with_a_layer(mark: Mark) -> Mark:
    """An empty line is rendered too, so that it can appear without a new rendering."""
    if len(mark.element) or type(mark.element) is not hv.Curve:
        return mark
    return replace(mark, element=hv.Curve(np.full((2, 2), np.nan), "x", "y"))


class LiveFrame:
    def __init__(self, frame: Frame) -> None:
        whole = replace(frame, title="", marks=[*map(_with_a_layer, frame.marks)])
        overlay = overlay_of(whole, ["bokeh"])
        # Given the page's own document, HoloViews would keep each plot until the visitor left.
        plot = hv.Store.renderers["bokeh"].get_plot(overlay, doc=Document())
        self.frame, self.figure, self._layers = frame, plot.state, list(plot.subplots.values())
        self._kinds = [_kind_of(mark) for mark in whole.drawn]
        for layer, mark in zip(self._layers, whole.drawn, strict=True):
            layer.handles["glyph_renderer"].update(name=mark.name, visible=mark in frame.marks)
        if frame.to_scale:
            ranges = {f"{along}_range": DataRange1d(**_AROUND_A_MAP) for along in "xy"}
            self.figure.update(**ranges, match_aspect=True)
            self.figure.select_one(BoxZoomTool).match_aspect = True
        else:
            self.figure.update(x_range=_range(frame.limits("x")), y_range=_range(frame.limits("y")))

    def _layers_for(self, frame: Frame) -> list[Any]:
        """For each mark in turn, the next layer of its kind, or None."""
        left = zip(self._kinds, self._layers, strict=True)
        wanted = map(_kind_of, frame.drawn)
        return [next((layer for kind, layer in left if kind == one), None) for one in wanted]

    def has_layers_for(self, frame: Frame) -> bool:
        return None not in self._layers_for(frame)

    def refresh(self, frame: Frame) -> None:
        """`frame` has the form of the one that is shown. The layers that it lacks are hidden."""
        used = self._layers_for(frame)
        for layer in self._layers:
            layer.handles["glyph_renderer"].visible = layer in used
        for layer, mark in zip(used, frame.drawn, strict=True):
            data, *_ = layer.get_data(mark.element, layer.current_ranges, dict(layer.style[0]))
            layer.handles["source"].data = dict(data) | tip_columns(mark, frame)
            if mark.look.palette:
                layer.handles["color_mapper"].high = mark.top
        if frame.y.names:
            self.figure.yaxis.major_label_overrides = row_names(frame)
        if not frame.to_scale:
            _set_limits(self.figure.x_range, frame.limits("x"))
            _set_limits(self.figure.y_range, frame.limits("y"))
        self.frame = frame

    def keep_zoom_of(self, before: "LiveFrame") -> None:
        """If that showed the same quantities."""
        titles = [(one.title, one.x.title, one.y.title) for one in (self.frame, before.frame)]
        if titles[0] == titles[1] and not self.frame.to_scale:
            for name in ("x_range", "y_range"):
                if _is_zoomed(old := getattr(before.figure, name)):
                    getattr(self.figure, name).update(start=old.start, end=old.end)

    def picked(self, x: float, y: float) -> tuple[float, float] | None:
        """Any place on an image, or else the middle of the topmost dot under a click."""
        if any(type(mark.element) is hv.Image for mark in self.frame.drawn):
            return x, y
        figure: Any = self.figure
        across = figure.inner_width / (figure.x_range.end - figure.x_range.start)
        up = figure.inner_height / (figure.y_range.end - figure.y_range.start)
        for mark in reversed(self.frame.drawn):
            if type(mark.element) is hv.Points and mark.tips:
                pixels = np.hypot((mark["x"] - x) * across, (mark["y"] - y) * up)
                if pixels[nearest := pixels.argmin()] <= mark.look.size / 2 + _PIXELS_OF_GRACE:
                    return float(mark["x"][nearest]), float(mark["y"][nearest])
        return None


def _range(limits: Limits) -> Range1d:
    return Range1d(start=limits[0], end=limits[1], reset_start=limits[0], reset_end=limits[1])


def _is_zoomed(shown: Any) -> bool:
    whole = np.array([shown.reset_start, shown.reset_end])
    return not np.allclose([shown.start, shown.end], whole, rtol=0, atol=1e-6 * np.ptp(whole))


def _set_limits(shown: Any, limits: Limits) -> None:
    if not _is_zoomed(shown):
        shown.update(start=limits[0], end=limits[1])
    shown.update(reset_start=limits[0], reset_end=limits[1])
