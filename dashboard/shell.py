"""The frame around the pages: one for each visitor."""

import base64
from importlib import import_module

import panel as pn
import panel_material_ui as pmui

from ecoleeway.dashboard import theme
from ecoleeway.dashboard.tool import ToolPage

# Each page's title and class. It is imported when first opened, with the libraries that it needs.
PAGES = {
    "fishery": ("Fishery", "viability.page", "FisheryPage"),
    "road": ("Road", "roads.page", "RoadPage"),
    "model": ("Your own model", "viability.page", "ModelPage"),
}


class Shell(pn.viewable.Viewer):
    """Opens the page named by ``?page=`` in the address, or else the first."""

    def __init__(self) -> None:
        super().__init__()
        pn.extension("plotly")
        self._pages: dict[str, ToolPage] = {}
        asked = pn.state.session_args.get("page", [b""])[0].decode(errors="replace")
        first = asked if asked in PAGES else next(iter(PAGES))
        self._menu = pmui.RadioButtonGroup(
            options={title: key for key, (title, _, _) in PAGES.items()},
            value=first,
            size="small",
            align="center",
            margin=(0, 20),
            sx={
                "& .MuiToggleButton-root": {
                    "color": "white",
                    "border": 0,
                    "px": 2,
                    "py": 0.5,
                    "whiteSpace": "nowrap",
                    "fontSize": "1rem",
                },
                "&& .Mui-selected, && .Mui-selected:hover": {
                    "color": theme.BRAND,
                    "backgroundColor": "white",
                    "borderRadius": 1,
                },
            },
        )
        icon = base64.b64encode(theme.asset("logo.svg").encode()).decode()
        self._frame = pmui.Page(
            title="Ecoleeway",
            favicon=f"data:image/svg+xml;base64,{icon}",
            header=[self._menu],
            theme_config=theme.MATERIAL,
            theme_toggle=False,
            busy_indicator=None,
            sidebar_width=320,
        )
        self._open(first)
        self._menu.param.watch(lambda event: self._open(event.new), "value")
        if pn.state.location is not None:
            pn.state.location.sync(self._menu, {"value": "page"})
            pages = self._pages
            pn.state.on_session_destroyed(lambda _: [page.close() for page in pages.values()])

    def _open(self, key: str) -> None:
        if key not in self._pages:
            _, module, name = PAGES[key]
            self._pages[key] = getattr(import_module(f"ecoleeway.dashboard.{module}"), name)()
        page = self._pages[key]
        self._frame.param.update(sidebar=[page.sidebar], main=[page.main])

    def __panel__(self) -> pmui.Page:
        return self._frame
