"""The frame around the pages, and what its header's buttons do: one for each visitor."""

import base64
from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui
from panel.io.reload import IGNORED_MODULES
from panel.util import edit_readonly

from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.csv_export import file_name
from ecoleeway.dashboard.components.action_html import ActionHtml, Actions, render
from ecoleeway.dashboard.components.chart_pane import lettering
from ecoleeway.dashboard.workshop import links, records, workshop_file
from ecoleeway.dashboard.workshop.autosave import Autosave
from ecoleeway.dashboard.workshop.browser import Browser
from ecoleeway.dashboard.workshop.tools import GLOSSARY, TOOLS, VIEWS, warm_up
from ecoleeway.dashboard.workshop.visitor import Visitor
from ecoleeway.dashboard.workshop.workspace import Workspace
from ecoleeway.models.errors import InputError

_START = "start"
_SIDEBAR_PIXELS, _LARGE_TYPE = 320, 1.3
# The header needs the room on a narrow screen.
_FRAME_STYLE = {"@media (max-width: 860px)": {"& .header .title": {"display": "none"}}}


# Or else Panel imports all of VTK, to ask of each new pane whether it is a render window.
pn.pane.vtk.vtk.AbstractVTK.priority = False
# For reloading, Panel looks up each new module, and fails on one that the worker is importing.
if not pn.config.autoreload:
    IGNORED_MODULES.append("")


def _is_loading() -> bool:
    """Panel drops changes that are made while the browser is still loading the page."""
    return pn.state.location is not None and not pn.state.loaded


class Shell(pn.viewable.Viewer):
    """Opens the tool named by ``?page=`` in the address, or else the start page.

    `room` lists the addresses at which others can join. Links use the first.
    """

    def __init__(self, room: tuple[str, ...] = ()) -> None:
        super().__init__()
        pn.extension("plotly")
        self._room, self._address = room, ""
        self._autosave: Autosave | None = None  # Until the browser has said what it holds.
        self._acting = False
        self._visitor = Visitor(self._show, self._guarded)
        actions = self._guarded(self._actions())
        self._bar = ActionHtml(
            actions, "bar", stylesheets=[theme.asset("bar.css")], margin=(0, 0, 0, 14)
        )
        self._start = ActionHtml(actions, "start-page")
        self._start.display(render("start", tools=TOOLS.values(), room=room))
        self._browser = Browser(actions, width=0, height=0, margin=0)
        icon = base64.b64encode(theme.asset("logo.svg").encode()).decode()
        self._frame = pmui.Page(
            title="Ecoleeway",
            favicon=f"data:image/svg+xml;base64,{icon}",
            header=[self._bar, self._browser],
            theme_config=theme.MATERIAL,
            theme_toggle=False,
            busy_indicator=None,
            sidebar_width=_SIDEBAR_PIXELS,
            sx=_FRAME_STYLE,
        )
        # Following the server's busy flag walks the whole page several times for every event.
        with edit_readonly(self._frame):
            self._frame.busy = False
        self._visitor.open(pn.state.session_args.get("page", [b""])[0].decode(errors="replace"))
        if self._visitor.workspace is None:
            warm_up()
        self._show()
        if pn.state.location is not None:
            pn.state.on_session_destroyed(lambda _: self._visitor.close())

    def __panel__(self) -> pmui.Page:
        return self._frame

    def _actions(self) -> Actions:
        def in_workspace(act: Callable[[Workspace], object]) -> Callable[[str, Any], object]:
            return lambda *_: self._visitor.workspace and act(self._visitor.workspace)

        return {
            "arrive": self._arrive,
            "page": lambda key, _: self._visitor.open(key),
            "view": self._open_view,
            "story": self._begin_story,
            "undo": in_workspace(Workspace.undo),
            "redo": in_workspace(Workspace.redo),
            "reset": in_workspace(Workspace.reset),
            "ask_pin": in_workspace(self._ask_pin),
            "pin": self._pin,
            "report": in_workspace(Workspace.report),
            "link": in_workspace(self._offer_link),
            "follow_link": self._follow_link,
            "save": self._save,
            "open": self._open_file,
            "ask_afresh": lambda *_: self._dialog("afresh", pinned=len(self._visitor.options.of())),
            "afresh": self._start_afresh,
            "glossary": lambda *_: self._dialog("glossary", glossary=GLOSSARY),
            "present": self._switch_type,
        }

    def _guarded(self, actions: Actions) -> Actions:
        """The page changes once for each action, and any refusal is put to the visitor."""

        def act(action: Callable[[str, Any], object], key: str, value: Any) -> None:
            with pn.io.hold():
                self._acting = True
                try:
                    action(key, value)
                except InputError as error:
                    self._browser.say(error, is_problem=True)
                finally:
                    self._acting = False
                    self._draw()  # Panel says "loading" until its callbacks on load have run.

        def once_loaded(*arguments: Any) -> None:
            if _is_loading():
                pn.state.onload(partial(act, *arguments))
            else:
                act(*arguments)

        return {name: partial(once_loaded, action) for name, action in actions.items()}

    def _show(self) -> None:
        if not (self._acting or (self._frame.main and _is_loading())):
            self._draw()

    def _draw(self) -> None:
        """Bring the frame and the browser's copy into line with the workshop."""
        workspace = self._visitor.workspace
        if workspace is not None:
            workspace.lay_out()
        self._browser.page = workspace.tool.key if workspace else _START
        bar = render(
            "bar", tools=TOOLS.values(), views=VIEWS, workspace=workspace, files=workshop_file,
            pinned=len(self._visitor.options.of(workspace.tool.key)) if workspace else 0,
            presenting=self._browser.type_scale != 1,
        )  # fmt: skip
        self._bar.display(bar)
        main, sidebar = (workspace.main, [workspace.sidebar]) if workspace else (self._start, [])
        if list(self._frame.main) != [main]:
            if bool(sidebar) != bool(self._frame.sidebar):  # An emptied sidebar would stay open.
                self._frame.sidebar_open = bool(sidebar)
            self._frame.param.update(main=[main], sidebar=sidebar)
        if self._autosave is not None:
            self._browser.store(*self._autosave.changes(self._visitor.workshop))

    def _dialog(self, name: str, /, **values: Any) -> None:
        self._bar.open_dialog(render(f"dialog_{name}", **values))

    def _arrive(self, address: str, found: dict[str, Any]) -> None:
        self._address, self._autosave = address, Autosave(found["records"])
        if self._autosave.problem:
            self._browser.say(self._autosave.problem, is_problem=True)
        self._visitor.take_in(self._autosave.workshop, limited=False)
        self._follow_link("", found["link"])

    def _follow_link(self, _: str, fragment: str) -> None:
        if fragment:
            place = links.read_link(fragment)
            self._visitor.open(place.tool)
            self._visitor.take_in(records.Workshop(places=[place]))

    def _offer_link(self, workspace: Workspace) -> None:
        link = links.write_link(self._room[0] if self._room else self._address, workspace.place)
        self._dialog("link", link=link)

    def _open_view(self, view: Any, _: Any) -> None:
        if self._visitor.workspace is not None:
            self._visitor.workspace.open_view(view)

    def _begin_story(self, key: str, _: Any) -> None:
        self._visitor.open(key)
        if self._visitor.workspace is not None:
            self._visitor.workspace.tell(0)

    def _ask_pin(self, workspace: Workspace) -> None:
        self._dialog(
            "pin", name=self._visitor.options.suggested_name(workspace.tool.key), limits=records
        )

    def _pin(self, _: str, form: dict[str, str]) -> None:
        if self._visitor.workspace is not None:
            option = self._visitor.workspace.pin(form["name"], form["note"])
            self._browser.say(f"Pinned “{option.name}”. See it under “Compare”.")

    def _save(self, *_: Any) -> None:
        workshop = self._visitor.workshop
        title = next((place.title for place in workshop.places if place.title), "workshop")
        self._bar.download(
            file_name(title, workshop_file.SUFFIX), workshop_file.write_workshop(workshop)
        )

    def _open_file(self, _: str, content: str | None) -> None:
        if content is None:
            raise InputError(workshop_file.TOO_LARGE)
        workshop = workshop_file.read_workshop(base64.b64decode(content))
        self._visitor.take_in(workshop)
        count = len(workshop.options)
        self._browser.say(f"Opened the workshop, with {count} option{'s' * (count != 1)}.")

    def _start_afresh(self, *_: Any) -> None:
        self._visitor.close()
        self._visitor, self._autosave = Visitor(self._show, self._guarded), Autosave({})
        self._browser.store({}, [], wipe=True)

    def _switch_type(self, *_: Any) -> None:
        scale = self._browser.type_scale = _LARGE_TYPE if self._browser.type_scale == 1 else 1
        self._frame.sidebar_width = round(_SIDEBAR_PIXELS * scale**0.7)
        lettering().resize(scale)
