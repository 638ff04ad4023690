"""Frames as HoloViews overlays, with their options for Bokeh and for Matplotlib."""

import re
import textwrap
import threading
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any

import holoviews as hv

from ecoleeway.dashboard.charts.marks import Mark, swatch
from ecoleeway.dashboard.charts.picture import Frame, Picture
from ecoleeway.dashboard.charts.rendering import for_bokeh, for_matplotlib

_BACKENDS = {"bokeh": ("bokeh", for_bokeh), "matplotlib": ("mpl", for_matplotlib)}
_LETTERS_IN_A_ROW = 28
# HoloViews numbers each object's options from one counter, without a lock of its own.
_numbering = threading.Lock()


def plot_of(picture: Picture) -> hv.Overlay | hv.Layout:
    """With its own title and legend, for either backend."""
    first, *others = picture.frames
    if not others:
        return overlay_of(replace(first, title=picture.title), list(_BACKENDS), legend=True)
    overlays = [
        overlay_of(frame, list(_BACKENDS), legend=frame is first, small=True)
        for frame in picture.frames
    ]
    whole = {"title": _as_title(picture.title), "shared_axes": False}
    with _numbering:
        layout = hv.Layout(overlays).cols(picture.columns).opts(backend="bokeh", **whole)
        return layout.opts(backend="matplotlib", **whole | for_matplotlib.LAYOUT)


def overlay_of(
    frame: Frame, backends: Sequence[str], legend: bool = False, small: bool = False
) -> hv.Overlay:
    """Without a `legend`, it has one element for each drawn mark, in order."""
    for backend in backends:
        import_module(f"holoviews.plotting.{_BACKENDS[backend][0]}")
    marks = frame.drawn
    if legend:
        unlisted = (mark for mark in marks if mark.look.listed and not _enters_legends(mark))
        marks += [swatch(one.name, one.look.colour) for one in unlisted if not one.look.palette]
    whole = _frame_options(frame) | {"show_legend": legend}
    with _numbering:
        elements = [mark.element.relabel(as_text(mark.name)) for mark in marks]
        for backend in backends:
            dialect = _BACKENDS[backend][1]
            for mark, element in zip(marks, elements, strict=True):
                options = dialect.mark_options(mark, frame) | _key_options(mark, legend)
                element.opts(backend=backend, **options)
        overlay = hv.Overlay(elements)
        for backend in backends:
            options = whole | _BACKENDS[backend][1].frame_options(frame, legend, small)
            overlay.opts(backend=backend, **options)
    return overlay


def _enters_legends(mark: Mark) -> bool:
    return type(mark.element) in (hv.Curve, hv.Points)


def _key_options(mark: Mark, legend: bool) -> dict[str, Any]:
    options: dict[str, Any] = {"show_legend": legend and mark.look.listed and _enters_legends(mark)}
    if mark.look.palette:
        options |= {"colorbar": legend, "clabel": as_text(mark.name)}
    return options


def _frame_options(frame: Frame) -> dict[str, Any]:
    options = {
        "title": _as_title(frame.title),
        "xlabel": as_text(frame.x.title),
        "ylabel": as_text(frame.y.title),
        "xlim": frame.limits("x"),
        "ylim": frame.limits("y"),
        "show_grid": not (frame.background or frame.to_scale),
        "bgcolor": frame.background or "white",
    }
    if frame.y.names:
        options["yticks"] = list(row_names(frame).items())
    return options | ({"yaxis": None} if frame.y.hidden else {})


def row_names(frame: Frame) -> dict[int, str]:
    """By their places on the y axis."""
    return {
        -row: as_text(name if "\n" in name else textwrap.fill(name, _LETTERS_IN_A_ROW))
        for row, name in enumerate(frame.y.names)
    }


def as_text(words: str) -> str:
    """Keeps Bokeh from reading mathematics in a name, and Matplotlib from hiding it."""
    return re.sub(r"^(?=_)|(?<=\$)(?=\$)|(?<=\\)(?=[\[(])", "\N{ZERO WIDTH SPACE}", words)


def _as_title(words: str) -> str:
    return as_text(words).replace("{", "{{").replace("}", "}}")
