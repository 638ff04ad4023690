"""A chart on the page, with its title, its key and a line on how to read it."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import panel as pn
from markupsafe import Markup

from ecoleeway.dashboard.charts.csv_export import file_name
from ecoleeway.dashboard.charts.markup import tag
from ecoleeway.dashboard.charts.picture import Picture
from ecoleeway.dashboard.charts.rendering.key import key_of
from ecoleeway.dashboard.charts.scene import Scene
from ecoleeway.dashboard.components.action_html import ActionHtml
from ecoleeway.dashboard.components.picture_pane import PicturePane
from ecoleeway.dashboard.components.scene_pane import ScenePane
from ecoleeway.dashboard.components.widgets import styled, text_pane

_TITLE = Markup(
    '<div class="titled"><h3>{0}</h3><button class="small" id="csv" data-action="csv" '
    'title="Download the data of this chart">CSV</button></div>'
)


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


_letterings: WeakKeyDictionary[object, Lettering] = WeakKeyDictionary()


def lettering() -> Lettering:
    document = pn.state.curdoc
    return Lettering() if document is None else _letterings.setdefault(document, Lettering())


class Chart(pn.viewable.Viewer):
    """One place, reused for every picture. A zoom or a camera stays where the user left it."""

    def __init__(self, name: str, height: int = 380, min_width: int = 380) -> None:
        """`name` becomes a CSS class. In a `side_by_side`, charts wrap below `min_width`."""
        super().__init__()
        self.picture: Picture | Scene | None = None
        self._title, self._reading = ActionHtml({"csv": self._download}), text_pane()
        self._lettering = lettering()
        self._lettering.charts.add(self)
        self._height, self._flat = height, PicturePane(height)
        self._solid: ScenePane | None = None
        flexible = styled(name, styles={"flex": f"1 1 {min_width}px", "min-width": "0"})
        self._layout = pn.Column(self._title, self._flat.view, self._reading, **flexible)

    def _download(self, *_: Any) -> None:
        if self.picture is not None:
            self._title.download(file_name(self.picture.title, ".csv"), self.picture.to_csv())

    def on_click(self, callback: Callable[[float, float], object]) -> None:
        """It gets the x and y of a place on an image, or of a dot."""
        self._flat.clicked = callback

    def hide(self) -> None:
        """Until the next picture is shown."""
        self.picture, self._layout.visible = None, False

    def display(self, picture: Picture | Scene) -> None:
        self.picture, self._layout.visible = picture, True
        heading = _TITLE.format(picture.title)
        if isinstance(picture, Picture):
            self._flat.display(picture, self._lettering.scale)
            heading, view = heading + key_of(picture), self._flat.view
        else:
            self._solid = self._solid or ScenePane(self._height)
            self._solid.display(picture, self._lettering.scale)
            view = self._solid.view
        if self._layout[1] is not view:
            self._layout[1] = view
        self._title.display(heading)
        self._reading.object = tag("p", f"{picture.reading} {picture.invitation}".strip(), "muted")

    def __panel__(self) -> pn.Column:
        return self._layout


def side_by_side(*parts: Any) -> pn.FlexBox:
    """Parts in a row that wraps on a narrow screen."""
    return pn.FlexBox(*parts, sizing_mode="stretch_width", gap="8px", align_items="flex-start")
