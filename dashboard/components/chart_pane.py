"""Plotly charts with a title and a line on how to read them."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

# Plotly looks into pandas if it is loaded, and fails while another thread is still loading it.
import pandas  # noqa: F401
import panel as pn
import param
from bokeh.models import CustomJS
from markupsafe import Markup

from ecoleeway.dashboard.charts.csv_export import file_name
from ecoleeway.dashboard.charts.markup import tag
from ecoleeway.dashboard.charts.picture import Picture
from ecoleeway.dashboard.components.action_html import ActionHtml
from ecoleeway.dashboard.components.widgets import styled, text_pane

_CONFIG: dict[str, Any] = {"displaylogo": False, "responsive": True, "showSendToCloud": False}
_CONFIG["modeBarButtonsToRemove"] = ["select2d", "lasso2d"]
_TITLE = Markup(
    '<div class="titled"><h3>{0}</h3><button class="small" id="csv" data-action="csv" '
    'title="Download the data of this chart">CSV</button></div>'
)


class _UnthemedPlotly(pn.pane.Plotly):
    """The Material page overwrites the layout of each plot that it meets. This puts it back."""

    priority = None
    _RESTORE = """
        const {meta, font} = cb_obj.layout
        if (meta && font.size !== meta.font.size) cb_obj.layout = {...meta, meta}
    """

    def _get_model(self, *arguments: Any, **options: Any) -> Any:
        model = super()._get_model(*arguments, **options)
        model.js_on_change("layout", CustomJS(code=self._RESTORE))
        return model


class Lettering:
    """The size of type in one visitor's charts."""

    def __init__(self) -> None:
        self.scale = 1.0
        self.charts: WeakSet[Chart] = WeakSet()

    def resize(self, scale: float) -> None:
        self.scale = scale
        for chart in self.charts:
            if chart.picture is not None:
                chart.display(chart.picture)

    def applied_to(self, layout: dict[str, Any], is_font: bool = False) -> dict[str, Any]:
        scaled: dict[str, Any] = {
            key: self.applied_to(part, key.endswith("font")) if isinstance(part, dict) else part
            for key, part in layout.items()
        }
        return (
            scaled | {"size": scaled["size"] * self.scale}
            if is_font and "size" in scaled
            else scaled
        )


_letterings: WeakKeyDictionary[object, Lettering] = WeakKeyDictionary()


def lettering() -> Lettering:
    document = pn.state.curdoc
    return Lettering() if document is None else _letterings.setdefault(document, Lettering())


class Chart(pn.viewable.Viewer):
    """One pane, reused for every picture. A 3D camera stays where the user left it."""

    def __init__(self, name: str, height: int = 380, min_width: int = 380) -> None:
        """`name` becomes a CSS class. In a `side_by_side`, charts wrap below `min_width`."""
        super().__init__()
        self.picture: Picture | None = None
        self._camera: dict[str, Any] | None = None
        self._title, self._reading = ActionHtml({"csv": self._download}), text_pane()
        self._lettering = lettering()
        self._lettering.charts.add(self)
        size = {"height": height, "sizing_mode": "stretch_width", "margin": (0, 10)}
        self.pane = _UnthemedPlotly(link_figure=False, config=dict(_CONFIG), **size)
        self.pane.param.watch(self._remember_camera, "relayout_data")
        flexible = styled(name, styles={"flex": f"1 1 {min_width}px", "min-width": "0"})
        self._layout = pn.Column(self._title, self.pane, self._reading, **flexible)

    def _download(self, *_: Any) -> None:
        if self.picture is not None:
            self._title.download(file_name(self.picture.title, ".csv"), self.picture.to_csv())

    def on_click(self, callback: Callable[[float, float], object]) -> None:
        def clicked(event: param.parameterized.Event) -> None:
            if points := (event.new or {}).get("points"):
                callback(points[0]["x"], points[0]["y"])

        self.pane.param.watch(clicked, "click_data")

    def _remember_camera(self, event: param.parameterized.Event) -> None:
        # `uirevision` alone loses the camera on a resize or a change of tab.
        self._camera = (event.new or {}).get("scene.camera", self._camera)

    def hide(self) -> None:
        """Until the next picture is shown."""
        self.picture, self._layout.visible = None, False

    def display(self, picture: Picture) -> None:
        self.picture, figure = picture, picture.figure()
        self._layout.visible = True
        figure["layout"] = self._lettering.applied_to(figure["layout"])
        if self._camera and "scene" in figure["layout"]:
            figure["layout"]["scene"] = {**figure["layout"]["scene"], "camera": self._camera}
        self._title.display(_TITLE.format(picture.title))
        self._reading.object = tag("p", f"{picture.reading} {picture.invitation}".strip(), "muted")
        figure["layout"]["meta"] = dict(figure["layout"])
        self.pane.object = figure

    def __panel__(self) -> pn.Column:
        return self._layout


def side_by_side(*parts: Any) -> pn.FlexBox:
    """Parts in a row that wraps on a narrow screen."""
    return pn.FlexBox(*parts, sizing_mode="stretch_width", gap="8px", align_items="flex-start")
