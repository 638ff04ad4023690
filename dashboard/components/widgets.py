"""Standard widgets and layouts in the size that the pages use."""

from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui
from markupsafe import escape

from ecoleeway.dashboard.charts.theme import asset

_SMALL: dict[str, Any] = {"size": "small", "sizing_mode": "stretch_width"}
_being_set: set[object] = set()


def column(*parts: Any, **options: Any) -> pn.Column:
    return pn.Column(*parts, sizing_mode="stretch_width", **options)


def styled(name: str, **options: Any) -> dict[str, Any]:
    """For a part as wide as its place. `name` becomes a CSS class, by which tests find it."""
    return {"css_classes": [name] if name else [], "sizing_mode": "stretch_width"} | options


def button(label: str, on_click: Callable[[], object], variant: str = "outlined") -> pmui.Button:
    look: Any = {"variant": variant, "margin": (5, 10)}
    return pmui.Button(label=label, on_click=lambda _: on_click(), **look, **_SMALL)


def select(label: str, options: dict[str, Any], **more: Any) -> pmui.Select:
    return pmui.Select(label=label, options=options, **_SMALL, **more)


def text_box(label: str, placeholder: str = "") -> pmui.TextInput:
    return pmui.TextInput(label=label, placeholder=placeholder, **_SMALL)


def folded(*sections: tuple[str, pn.viewable.Viewable]) -> pmui.Accordion:
    """Titled sections that start closed."""
    return pmui.Accordion(
        *sections,
        sizing_mode="stretch_width",
        margin=(8, 0),
        elevation=0,
        disable_gutters=True,
        title_variant="subtitle1",
        sx={"& .MuiAccordionDetails-root": {"p": 0, "pb": 1}},
    )


def tab_strip(*tabs: tuple[str, Any]) -> pmui.Tabs:
    """Titled views, of which only the open one is drawn. The titles wrap on a narrow screen."""
    look = {
        "&&, & .MuiTabs-root": {"minHeight": 36},
        "& [role=tablist]": {"flexWrap": "wrap"},
        "& .MuiTab-root": {"minWidth": 0, "minHeight": 36, "p": "0 8px"},
        "& .MuiTabs-indicator": {"display": "none"},
        "& .MuiTab-root.Mui-selected": {"boxShadow": "inset 0 -2px"},
    }
    return pmui.Tabs(*tabs, dynamic=True, sizing_mode="stretch_width", margin=0, sx=look)


class _TextPane(pn.pane.HTML):
    """Shows `Markup` as HTML and any other string as text."""

    priority = None

    def _transform_object(self, obj: Any) -> dict[str, Any]:
        return super()._transform_object(str(escape(obj or "")))


def text_pane(content: str = "", name: str = "", **options: Any) -> pn.pane.HTML:
    """A pane for HTML made by `markup`."""
    options = styled(name, margin=(2, 10), disable_math=True) | options
    return _TextPane(content, stylesheets=[asset("text.css")], **options)


def on_choice(widget: Any, callback: Callable[[Any], object]) -> Any:
    """Call back with each value that the visitor sets, but none that is `put_in`."""
    widget.param.watch(lambda event: widget in _being_set or callback(event.new), "value")
    return widget


def put_in(widget: Any, value: Any, **others: Any) -> None:
    _being_set.add(widget)
    try:
        widget.param.update(**others, value=value)
    finally:
        _being_set.discard(widget)
