"""A picture as SVG, drawn by HoloViews's Matplotlib backend, for files and print."""

import io
import math
import threading
import warnings
from typing import Any

import holoviews as hv
import matplotlib
from markupsafe import Markup
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ecoleeway.dashboard.charts.picture import Picture
from ecoleeway.dashboard.charts.rendering.key import key_of
from ecoleeway.dashboard.charts.rendering.plots import overlay_of

_WIDTH_INCHES, _HEIGHT_INCHES, _MAP_HEIGHT_INCHES = 7.3, 3.8, 5.8
# Type stays text, which can be searched and is set in the reader's own fonts.
_STYLE: Any = {"svg.fonttype": "none", "text.parse_math": False, "axes.titlesize": 10}
_drawing = threading.Lock()  # The style is set for the whole process.


def svg_of(picture: Picture) -> Markup:
    """With its key above it."""
    frames, columns = picture.frames, picture.columns
    height = _MAP_HEIGHT_INCHES if frames[0].to_scale else _HEIGHT_INCHES
    # A figure of our own needs no window, so the worker can draw it.
    figure = Figure((_WIDTH_INCHES, height), layout="constrained")
    FigureCanvasAgg(figure)
    shares = [frame.share for frame in frames[::columns]]
    places = figure.add_gridspec(math.ceil(len(frames) / columns), columns, height_ratios=shares)
    text = io.StringIO()
    with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The reader's fonts have it.
        for number, frame in enumerate(frames):
            axes, overlay = figure.add_subplot(places[number]), overlay_of(frame, ["matplotlib"])
            hv.Store.renderers["matplotlib"].get_plot(overlay, fig=figure, axis=axes)
            axes.set_aspect("equal" if frame.to_scale else "auto")
            axes.title.set(fontsize=10, wrap=True)
        figure.savefig(text, format="svg", dpi=130, metadata={"Date": None, "Creator": None})
    return key_of(picture) + Markup(text.getvalue()[text.getvalue().index("<svg") :])
