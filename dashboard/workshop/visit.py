"""One visitor's whole workshop: a desk for each tool that is in use, and the pinned options."""

from collections.abc import Callable

from ecoleeway.dashboard.board import Actions
from ecoleeway.dashboard.workshop.desk import Desk
from ecoleeway.dashboard.workshop.options import Options
from ecoleeway.dashboard.workshop.records import Place, Workshop
from ecoleeway.dashboard.workshop.tools import TOOLS


class Visit:
    """`changed` and `guarded` are as for `Desk`."""

    def __init__(self, changed: Callable[[], None], guarded: Callable[[Actions], Actions]) -> None:
        self._changed, self._guarded = changed, guarded
        self.options = Options()
        self.desk: Desk | None = None  # None on the start page.
        self._desks: dict[str, Desk] = {}
        self._waiting: dict[str, Place] = {}  # For tools that are yet to be opened.

    def open(self, key: str) -> None:
        """Any key but a tool's is the start page's."""
        if key in TOOLS and key not in self._desks:
            self._desks[key] = Desk(TOOLS[key], self.options, self._changed, self._guarded)
        self.desk = self._desks.get(key)
        if self.desk is not None and key in self._waiting:
            self.desk.go_to(self._waiting.pop(key))

    def take_in(self, workshop: Workshop, limited: bool = True) -> None:
        """Its options join those that are here. Its scenarios are steps that can be undone."""
        self.options.add(workshop.options, limited)
        for place in workshop.places:
            if place.tool in self._desks:
                self._desks[place.tool].go_to(place)
            else:
                self._waiting[place.tool] = place
        if workshop.page is not None:
            self.open(workshop.page)
        if self.desk is not None:
            self.desk.refresh()

    @property
    def workshop(self) -> Workshop:
        places = self._waiting | {key: desk.place for key, desk in self._desks.items()}
        page = self.desk.tool.key if self.desk else None
        return Workshop(page=page, places=list(places.values()), options=self.options.of())

    def close(self) -> None:
        for desk in self._desks.values():
            desk.close()
