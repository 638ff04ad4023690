"""A 3D view, drawn by Plotly."""

from typing import Any

# Plotly looks into pandas if it is loaded, and fails while another thread is still loading it.
import pandas  # noqa: F401
import panel as pn
import param
from bokeh.models import CustomJS

from ecoleeway.dashboard.charts.scene import Scene

_CONFIG = {"displaylogo": False, "responsive": True, "showSendToCloud": False}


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


class ScenePane:
    def __init__(self, height: int) -> None:
        self._camera: dict[str, Any] | None = None
        # With a margin, Panel and Plotly disagree on the width, and redraw the plot in turns.
        size = {"height": height, "sizing_mode": "stretch_width", "margin": 0}
        self.view: Any = _UnthemedPlotly(link_figure=False, config=dict(_CONFIG), **size)
        self.view.param.watch(self._remember_camera, "relayout_data")

    def _remember_camera(self, event: param.parameterized.Event) -> None:
        # `uirevision` alone loses the camera on a resize or a change of tab.
        self._camera = (event.new or {}).get("scene.camera", self._camera)

    def display(self, scene: Scene, type_scale: float) -> None:
        figure = scene.figure()
        layout = _lettered(figure["layout"], type_scale)
        if self._camera:
            layout["scene"]["camera"] = self._camera
        self.view.object = figure | {"layout": layout | {"meta": layout}}


def _lettered(layout: dict[str, Any], scale: float, is_font: bool = False) -> dict[str, Any]:
    scaled: dict[str, Any] = {
        key: _lettered(part, scale, key.endswith("font")) if isinstance(part, dict) else part
        for key, part in layout.items()
    }
    return scaled | {"size": scaled["size"] * scale} if is_font and "size" in scaled else scaled
