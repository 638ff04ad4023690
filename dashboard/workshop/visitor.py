"""One visitor's whole workshop: a workspace for each tool in use, and the pinned options."""

from collections.abc import Callable

from ecoleeway.dashboard.workshop.pinned import PinnedOptions
from ecoleeway.dashboard.workshop.records import Place, Workshop
from ecoleeway.dashboard.workshop.tools import TOOLS
from ecoleeway.dashboard.workshop.workspace import Guard, Workspace


class Visitor:
    """`changed` and `guarded` are as for `Workspace`."""

    def __init__(self, changed: Callable[[], None], guarded: Guard) -> None:
        self._changed, self._guarded = changed, guarded
        self.options = PinnedOptions()
        self.workspace: Workspace | None = None  # None on the start page.
        self._workspaces: dict[str, Workspace] = {}
        self._waiting: dict[str, Place] = {}  # For tools that are yet to be opened.

    def open(self, key: str) -> None:
        """Any key but a tool's is the start page's."""
        if key in TOOLS and key not in self._workspaces:
            self._workspaces[key] = Workspace(
                TOOLS[key], self.options, self._changed, self._guarded
            )
        self.workspace = self._workspaces.get(key)
        if self.workspace is not None and key in self._waiting:
            self.workspace.go_to(self._waiting.pop(key))

    def take_in(self, workshop: Workshop, limited: bool = True) -> None:
        """Its options join those that are here. Its scenarios are steps that can be undone."""
        self.options.add(workshop.options, limited)
        for place in workshop.places:
            if place.tool in self._workspaces:
                self._workspaces[place.tool].go_to(place)
            else:
                self._waiting[place.tool] = place
        if workshop.page is not None:
            self.open(workshop.page)
        if self.workspace is not None:
            self.workspace.refresh()

    @property
    def workshop(self) -> Workshop:
        places = self._waiting | {
            key: workspace.place for key, workspace in self._workspaces.items()
        }
        page = self.workspace.tool.key if self.workspace else None
        return Workshop(page=page, places=list(places.values()), options=self.options.of())

    def close(self) -> None:
        for workspace in self._workspaces.values():
            workspace.close()
