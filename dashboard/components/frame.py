"""The header, sidebar and main area that hold every page."""

import base64
from typing import Any

import panel_material_ui as pmui
from panel.util import edit_readonly
from panel.viewable import Viewable

from ecoleeway.dashboard.charts import theme

_SIDEBAR_PIXELS = 320
_HIDDEN = {"display": "none"}
# The three lie one above another, so that a lever and its result are both in view.
_ON_A_PHONE = {
    "flexDirection": "column",
    "height": "100dvh",
    "& > .header": {"position": "relative"},
    "& > .header > .MuiToolbar-root": {"p": "3px 4px 3px 14px"},
    "& > .header .MuiIconButton-root": {"mr": 0},
    "& > .main": {"m": 0, "minHeight": 0, "flex": "1 1 0", "width": "100%"},
    "& > .main > * > .MuiToolbar-root, & .sidebar > .MuiToolbar-root": _HIDDEN,
    "& > nav": {"order": 1, "width": "100%", "borderTop": "2px solid #0b6584"},
    "& > nav .MuiDrawer-root, & > nav .MuiDrawer-root .sidebar": {
        "width": "100%",
        "height": "36dvh",
    },
    "& [aria-label='Resize sidebar']": _HIDDEN,
    "&:not(:has([aria-label='Close drawer'])) > nav": _HIDDEN,  # It is closed, or there is none.
}
_STYLE = {
    "@media (max-width: 860px)": {"& .header .title": _HIDDEN},  # The header needs the room.
    "@media (max-width: 640px)": _ON_A_PHONE,
}


class Frame:
    def __init__(self, *header: Viewable) -> None:
        icon = base64.b64encode(theme.asset("logo.svg").encode()).decode()
        self.page = pmui.Page(
            title="Ecoleeway",
            favicon=f"data:image/svg+xml;base64,{icon}",
            header=list(header),
            theme_config=theme.MATERIAL,
            theme_toggle=False,
            busy_indicator=None,
            sidebar_width=_SIDEBAR_PIXELS,
            sidebar_variant="persistent",  # Or else, on a phone, it would lie over all the rest.
            sx=_STYLE,
        )
        # Following the server's busy flag walks the whole page several times for every event.
        with edit_readonly(self.page):
            self.page.busy = False

    def show(self, main: Viewable, sidebar: list[Any]) -> None:
        if list(self.page.main) != [main]:
            if bool(sidebar) != bool(self.page.sidebar):  # An emptied sidebar would stay open.
                self.page.sidebar_open = bool(sidebar)
            self.page.param.update(main=[main], sidebar=sidebar)

    def resize(self, type_scale: float) -> None:
        self.page.sidebar_width = round(_SIDEBAR_PIXELS * type_scale**0.7)
