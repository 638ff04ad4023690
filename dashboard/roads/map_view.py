"""The map on the page. It shows layers, and reports what the visitor drags and draws."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import param
from panel.custom import JSComponent

from ecoleeway.dashboard.charts.roads.map_layers import MapLayers, from_map, to_map
from ecoleeway.dashboard.charts.theme import asset
from ecoleeway.models.io.raster_grid import RasterGrid
from ecoleeway.models.roads.road import Road


@dataclass(frozen=True, eq=False)
class Stroke:
    """One use of a drawing tool. `reach` is how far off a click may be, in metres."""

    tool: str
    points: np.ndarray
    reach: float


class RoadMap(JSComponent):
    extent = param.List([1, 1])
    land = param.String("")
    areas = param.String("")
    road = param.String("")
    others = param.String("")
    legend = param.String("")
    shows_risk = param.Boolean(False)
    handles = param.Dict({"points": [], "dragging": False})

    _esm = asset("road_map.js")
    _stylesheets: ClassVar = [asset("road_map.css")]

    def __init__(
        self,
        on_drag: Callable[[np.ndarray, bool], object],
        on_stroke: Callable[[Stroke], object],
        **params: Any,
    ) -> None:
        """`on_drag` gets the road's points, and whether the drag is still going on."""
        super().__init__(**params)
        self._on_drag, self._on_stroke = on_drag, on_stroke
        self._grid = RasterGrid(0, 0, 1, 1, 1)
        self._placed: dict[str, Any] | None = None
        self.param.watch(self._dragged, "handles")

    def display(self, layers: MapLayers) -> None:
        self.param.update(vars(layers) | {"extent": list(layers.extent)})

    def place_handles(self, grid: RasterGrid, road: Road) -> None:
        self._grid, points = grid, to_map(grid, road.points)
        shown = np.array(self.handles["points"])
        # Sending a dragged road back would undo the moves made since.
        if shown.shape != points.shape or not np.allclose(shown, points, rtol=0, atol=1e-3):
            self._placed = {"points": points.tolist(), "dragging": False}
            self.handles = self._placed

    def _dragged(self, event: param.parameterized.Event) -> None:
        if event.new is not self._placed:
            points = from_map(self._grid, np.array(event.new["points"], float))
            self._on_drag(points, bool(event.new["dragging"]))

    def _handle_msg(self, data: Any) -> None:
        points = from_map(self._grid, np.array(data["points"], float))
        self._on_stroke(Stroke(data["tool"], points, float(data["reach"])))
