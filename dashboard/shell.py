"""The frame around the pages, and what its header's buttons do: one for each visitor."""

import base64
import time
from collections.abc import Callable
from functools import partial
from operator import methodcaller
from typing import TYPE_CHECKING, Any

import panel as pn
import panel_material_ui as pmui
from panel.io.reload import IGNORED_MODULES
from panel.io.resources import get_dist_path
from panel.models.plotly import PLOTLY_VERSION, PlotlyPlot

from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.csv_export import file_name
from ecoleeway.dashboard.components.action_html import ActionHtml, Actions, render
from ecoleeway.dashboard.components.frame import Frame
from ecoleeway.dashboard.workshop import links, records, workshop_file
from ecoleeway.dashboard.workshop.autosave import Autosave
from ecoleeway.dashboard.workshop.browser import Browser
from ecoleeway.dashboard.workshop.stakes import WouldReplace
from ecoleeway.dashboard.workshop.tools import GLOSSARY, TOOLS, VIEWS, warm_up
from ecoleeway.dashboard.workshop.visitor import Visitor
from ecoleeway.models.errors import InputError

if TYPE_CHECKING:  # The start page does not wait for the libraries that charts need.
    from ecoleeway.dashboard.workshop.workspace import Workspace

_START = "start"
_LARGE_TYPE = 1.3


# Or else Panel imports all of VTK, to ask of each new pane whether it is a render window.
pn.pane.vtk.vtk.AbstractVTK.priority = False
# For reloading, Panel looks up each new module, and fails on one that the worker is importing.
if not pn.config.autoreload:
    IGNORED_MODULES.append("")


def _load_plotly_late() -> None:
    script = theme.asset("late_plotly.js").replace("VERSION", PLOTLY_VERSION)
    address = f"data:text/javascript;base64,{base64.b64encode(script.encode()).decode()}"
    PlotlyPlot.__javascript__ = [address]  # type: ignore[method-assign, assignment]


_load_plotly_late()


def _is_loading() -> bool:
    """Panel drops changes that are made while the browser is still loading the page."""
    return pn.state.location is not None and not pn.state.loaded


def _serve_styles_from_here() -> None:
    """Panel notes this as it writes a page's HTML, and until then names its public host.

    A browser that connects late, as on a slow network, gets a visit for which it writes none.
    """
    if (document := pn.state.curdoc) is not None:
        document.template_variables.setdefault("dist_url", get_dist_path())


class Shell(pn.viewable.Viewer):
    """Opens the tool named by ``?page=`` in the address, or else the start page.

    `room` lists the addresses at which others can join. Links use the first.
    """

    def __init__(self, room: tuple[str, ...] = ()) -> None:
        super().__init__()
        pn.extension("plotly")
        _serve_styles_from_here()
        self._room, self._address, self._tab = room, "", ""
        self._autosave: Autosave | None = None  # Until the browser has said what it holds.
        self._acting = False
        self._choices: list[Callable[[], object]] = []  # Of the last dialog that asked.
        self._visitor = Visitor(self._show, self._guarded)
        actions = self._guarded(self._actions())
        self._bar = ActionHtml(
            actions, "bar", stylesheets=[theme.asset("bar.css")], margin=(0, 0, 0, 14)
        )
        self._start = ActionHtml(actions, "start-page")
        self._start.display(render("start", tools=TOOLS.values(), room=room))
        self._browser = Browser(actions, width=0, height=0, margin=0)
        self._frame = Frame(self._bar, self._browser)
        self._visitor.open(pn.state.session_args.get("page", [b""])[0].decode(errors="replace"))
        if self._visitor.workspace is None:
            warm_up()
        self._show()
        if pn.state.location is not None:
            pn.state.on_session_destroyed(lambda _: self._visitor.close())

    def __panel__(self) -> pmui.Page:
        return self._frame.page

    def _actions(self) -> Actions:
        def in_workspace(act: Callable[["Workspace"], object]) -> Callable[[str, Any], object]:
            return lambda *_: self._visitor.workspace and act(self._visitor.workspace)

        return {
            "arrive": self._arrive,
            "page": lambda key, _: self._visitor.open(key),
            "view": self._open_view,
            "story": self._begin_story,
            "undo": in_workspace(methodcaller("undo")),
            "redo": in_workspace(methodcaller("redo")),
            "reset": in_workspace(methodcaller("reset")),
            "ask_pin": in_workspace(self._ask_pin),
            "pin": self._pin,
            "report": lambda *_: self._visitor.report(),
            "link": in_workspace(self._offer_link),
            "follow_link": self._follow_link,
            "choose": self._choose,
            "elsewhere": self._follow_other_tab,
            "ask_tabs": lambda *_: self._browser.send_records("other_tabs"),
            "other_tabs": self._offer_other_tabs,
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
                except WouldReplace as question:
                    self._choices = [question.go_on]
                    self._dialog("replace", question=question)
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
        if not (self._acting or (self._frame.page.main and _is_loading())):
            self._draw()

    def _draw(self) -> None:
        """Bring the frame and the browser's copy into line with the workshop."""
        self._browser.define_new_components()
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
        self._frame.show(main, sidebar)
        if self._autosave is not None:
            changes = self._autosave.changes(self._visitor.options.of(), self._visitor.trails)
            self._browser.store(*changes)

    def _dialog(self, name: str, /, **values: Any) -> None:
        self._bar.open_dialog(render(f"dialog_{name}", **values))

    def _arrive(self, address: str, found: dict[str, Any]) -> None:
        self._address, self._tab = address, found["tab"]
        self._autosave = kept = Autosave(found["records"], self._tab, found["copiedFrom"])
        if kept.problem:
            self._browser.say(kept.problem, is_problem=True)
        self._visitor.options.replace(kept.options)
        self._visitor.resume(kept.trails)
        self._follow_link("", found["link"])

    def _follow_link(self, _: str, fragment: str) -> None:
        if fragment:
            place = links.read_link(fragment)
            self._visitor.open(place.tool)
            self._visitor.offer("The link", [place])

    def _choose(self, number: str, _: Any) -> None:
        choices, self._choices = self._choices, []
        if choices:
            choices[int(number)]()

    def _follow_other_tab(self, _: str, written: dict[str, Any]) -> None:
        if self._autosave is not None:
            options = self._visitor.options
            changed, removed = self._autosave.learn(written["keep"], written["drop"], options.of())
            if changed or removed:
                options.replace(changed, removed)
                self._visitor.refresh()

    def _offer_other_tabs(self, _: str, records: dict[str, str]) -> None:
        if (workspace := self._visitor.workspace) is None:
            return
        trails = workspace.history.unlike(
            Autosave(records, self._tab).of_other_tabs(workspace.tool.key)
        )
        self._choices = [partial(workspace.go_to, trail.place) for trail in trails]
        self._dialog("tabs", trails=trails, now=time.time())

    def _offer_link(self, workspace: "Workspace") -> None:
        link = links.write_link(self._room[0] if self._room else self._address, workspace.place)
        self._dialog("link", link=link)

    def _open_view(self, view: Any, _: Any) -> None:
        if self._visitor.workspace is not None:
            self._visitor.workspace.open_view(view)

    def _begin_story(self, key: str, _: Any) -> None:
        self._visitor.open(key)
        if self._visitor.workspace is not None:
            self._visitor.workspace.offer_step(0)

    def _ask_pin(self, workspace: "Workspace") -> None:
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
        self._visitor.options.add(workshop.options)
        count = len(workshop.options)
        self._browser.say(f"Opened the workshop, with {count} option{'s' * (count != 1)}.")
        try:
            self._visitor.offer("The workshop file", workshop.places)
        finally:
            self._visitor.open(workshop.page or self._browser.page)

    def _start_afresh(self, *_: Any) -> None:
        self._visitor.close()
        self._visitor, self._autosave = Visitor(self._show, self._guarded), Autosave({}, self._tab)
        self._browser.store({}, [], wipe=True)

    def _switch_type(self, *_: Any) -> None:
        from ecoleeway.dashboard.components.chart_pane import lettering

        scale = self._browser.type_scale = _LARGE_TYPE if self._browser.type_scale == 1 else 1
        self._frame.resize(scale)
        lettering().resize(scale)
