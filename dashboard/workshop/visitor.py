"""One visitor's whole workshop: a workspace for each tool in use, and the pinned options."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from ecoleeway.compute.runtime.sharing import ahead
from ecoleeway.dashboard.workshop.history import Trail
from ecoleeway.dashboard.workshop.pinned import PinnedOptions
from ecoleeway.dashboard.workshop.records import Place, Workshop
from ecoleeway.dashboard.workshop.stakes import unless_at_stake
from ecoleeway.dashboard.workshop.tools import FIRST_TOOL, TOOLS

if TYPE_CHECKING:
    from ecoleeway.dashboard.workshop.workspace import Guard, Workspace


class Visitor:
    """`changed` and `guarded` are as for `Workspace`."""

    def __init__(self, changed: Callable[[], None], guarded: "Guard") -> None:
        self._changed, self._guarded = changed, guarded
        self.options = PinnedOptions()
        self.workspace: Workspace | None = None  # None on the start page.
        self._workspaces: dict[str, Workspace] = {}
        self._waiting: dict[str, Trail] = {}  # For tools that are yet to be opened.

    def _workspace_of(self, key: str) -> "Workspace":
        # The start page does not wait for the libraries that charts need.
        from ecoleeway.dashboard.workshop.workspace import Workspace

        if key not in self._workspaces:
            if key != FIRST_TOOL:
                ahead.awaited.clear()
            self._workspaces[key] = Workspace(
                TOOLS[key], self.options, self._changed, self._guarded
            )
        if key in self._waiting:
            self._workspaces[key].resume(self._waiting.pop(key))
        return self._workspaces[key]

    def _is_in_use(self, key: str) -> bool:
        return key in self._workspaces or key in self._waiting

    def open(self, key: str) -> None:
        """Any key but a tool's is the start page's."""
        self.workspace = self._workspace_of(key) if key in TOOLS else None
        self.refresh()

    def refresh(self) -> None:
        if self.workspace is not None:
            self.workspace.refresh()

    def resume(self, trails: Mapping[str, Trail]) -> None:
        """Go on from the work that the browser kept."""
        self._waiting |= trails
        for key in list(self._workspaces):
            self._workspace_of(key)

    def offer(self, origin: str, places: Sequence[Place]) -> None:
        """Go to `places`, unless the visitor has to be asked first. Each can be undone."""

        def go_on() -> None:
            for place in places:
                if self._is_in_use(place.tool):
                    self._workspace_of(place.tool).go_to(place)
                else:
                    self._waiting[place.tool] = Trail(place, time.time())

        stakes = {
            TOOLS[place.tool].title: self._workspace_of(place.tool).at_stake(place)
            for place in places
            if self._is_in_use(place.tool)
        }
        unless_at_stake(origin, stakes, go_on)

    def report(self) -> None:
        """On the open tool, and on every other that has options."""
        if self.workspace is not None:
            others = (key for key in TOOLS if key != self.workspace.tool.key)
            pinned = (key for key in others if self.options.of(key))
            self.workspace.report([self._workspace_of(key).subject for key in pinned])

    @property
    def trails(self) -> list[Trail]:
        return [*self._waiting.values(), *(one.history.trail for one in self._workspaces.values())]

    @property
    def workshop(self) -> Workshop:
        places = [trail.place for trail in self.trails]
        page = self.workspace.tool.key if self.workspace else None
        return Workshop(page=page, places=places, options=self.options.of())

    def close(self) -> None:
        for workspace in self._workspaces.values():
            workspace.close()
