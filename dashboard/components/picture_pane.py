"""A flat chart's frames, drawn by Bokeh, and rendered anew only when their form changes."""

import math
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import panel as pn
from bokeh.events import DoubleTap, MouseLeave, MouseMove, Tap
from bokeh.models import CustomJS

from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.markup import tag
from ecoleeway.dashboard.charts.picture import Picture
from ecoleeway.dashboard.charts.rendering.live import LiveFrame, form_of
from ecoleeway.dashboard.components.widgets import text_pane

_KEY_PIXELS, _TITLE_PIXELS, _STACKED_AXIS_PIXELS, _NARROWEST_PIXELS = 28, 26, 66, 230
# See ``road_map.js``.
_MARK_THE_ROAD = """
    const share = cb_obj.event_name == "mousemove" ? cb_obj.x / along.reset_end : -1
    const detail = share >= 0 && share <= 1 ? share : null
    window.dispatchEvent(new CustomEvent("ecoleeway-along", {detail}))
"""


class PicturePane:
    def __init__(self, height: int) -> None:
        self.clicked: Callable[[float, float], object] | None = None
        self._height = height - _KEY_PIXELS
        self._frames: list[LiveFrame] = []
        self._form: Hashable = None
        self.view = pn.Column(min_height=self._height, sizing_mode="stretch_width", margin=(0, 10))

    def display(self, picture: Picture, type_scale: float) -> None:
        form = form_of(picture), type_scale
        if form == self._form and all(map(LiveFrame.has_layers_for, self._frames, picture.frames)):
            for live, frame in zip(self._frames, picture.frames, strict=True):
                live.refresh(frame)
            return
        before, self._frames = self._frames, [LiveFrame(frame) for frame in picture.frames]
        for live, old in zip(self._frames, before, strict=False):
            live.keep_zoom_of(old)
        width = f"max({math.floor(100 / picture.columns)}%, min(100%, {_NARROWEST_PIXELS}px))"
        columns = f"repeat(auto-fill, minmax({width}, 1fr))"
        self.view.styles = {"display": "grid", "grid-template-columns": columns}
        self.view[:] = [self._placed(live, picture, type_scale) for live in self._frames]
        self._form = form

    def _placed(self, live: LiveFrame, picture: Picture, type_scale: float) -> pn.Column:
        figure, frame, columns = live.figure, live.frame, picture.columns
        _dress(figure, type_scale)
        if len(picture.frames) > 1 and columns == 1:
            figure.x_range = self._frames[0].figure.x_range
            figure.min_border_left = round(_STACKED_AXIS_PIXELS * type_scale)
        if picture.along_road:
            marking = CustomJS(args={"along": figure.x_range}, code=_MARK_THE_ROAD)
            figure.js_on_event(MouseMove, marking)
            figure.js_on_event(MouseLeave, marking)
        if self.clicked is not None:
            figure.on_event(Tap, partial(self._tapped, live))
        else:
            figure.js_on_event(DoubleTap, CustomJS(code="cb_obj.origin.reset.emit()"))
        shares = sum(one.share for one in picture.frames[::columns])
        height = math.floor(self._height * frame.share / shares) - _TITLE_PIXELS * bool(frame.title)
        figure.update(height=height, width=None, sizing_mode="stretch_width")
        title = [text_pane(tag("div", frame.title, "frame-title"), margin=0)] * bool(frame.title)
        styles = {"min-width": "0", "justify-content": "end"}
        plot = pn.pane.Bokeh(figure, margin=0)
        return pn.Column(*title, plot, sizing_mode="stretch_width", styles=styles)

    def _tapped(self, live: LiveFrame, event: Any) -> None:
        across, up = live.figure.x_range, live.figure.y_range
        inside = across.start <= event.x <= across.end and up.start <= event.y <= up.end
        if inside and self.clicked and (place := live.picked(event.x, event.y)):
            with pn.io.hold():
                self.clicked(*place)


def _dress(figure: Any, type_scale: float) -> None:
    # Within the frame, the toolbar would take the clicks on what lies under it.
    figure.update(toolbar_location="right", title=None)
    figure.toolbar.autohide = True
    figure.output_backend = "canvas"  # Without a GPU, WebGL takes 0.2 s to draw a dashed line.
    # The Material page sets the size of type itself, in proportion to this.
    figure.styles = {"font-size": f"{13 * type_scale:.0f}px"}
    for axis in figure.axis:
        axis.update(
            axis_label_text_font=theme.FONT,
            axis_label_text_font_size="1em",
            axis_label_text_color=theme.INK,
            major_label_text_font=theme.FONT,
            major_label_text_font_size="1em",
            major_label_text_color=theme.INK,
            axis_line_color=theme.MUTED,
            major_tick_in=0,
        )
        if hasattr(axis.ticker, "desired_num_ticks"):
            axis.ticker.desired_num_ticks = 4
