"""Undo and redo in one tool: its page, title and goals, and changes to its options."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ecoleeway.dashboard.components.tool_page import ToolPage
from ecoleeway.dashboard.workshop.pinned import PinnedOptions
from ecoleeway.dashboard.workshop.records import Moment, Option, Place

_MOST_STEPS = 200
_SECONDS_WITHIN_A_DRAG = 0.7

# Options by their ids. None is for one that is not there.
OptionsAsWere = Mapping[str, Option | None]


@dataclass(frozen=True)
class Trail:
    """A place, with the way to it. `changed` is the time of the last work on it, or 0."""

    place: Place
    changed: float = 0
    past: Sequence[Moment] = ()
    future: Sequence[Moment] = ()


class History:
    """Quick changes to the same lever are one step. A change of view is no step, nor is a pin:
    whoever pins an idea and then undoes it, to try the next, means to keep the pin."""

    def __init__(self, trail: Trail, page: type[ToolPage], options: PinnedOptions) -> None:
        self._page, self._options = page, options
        self.present, self._changed = trail.place, trail.changed
        self._past, self._future = list(trail.past), list(trail.future)
        self._last_change: tuple[set[str], float] = set(), -math.inf

    @property
    def trail(self) -> Trail:
        return Trail(self.present, self._changed, tuple(self._past), tuple(self._future))

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    @property
    def last_removed(self) -> Option | None:
        earlier = (option for moment in reversed(self._past) for option in moment.options)
        return next((option for option in earlier if option.id not in self._options), None)

    def unlike(self, trails: Sequence[Trail]) -> list[Trail]:
        """Those whose places differ from the present, and from each other."""
        distinct = [self.trail]
        for trail in trails:
            if all(self._differences(trail.place, other.place) for other in distinct):
                distinct.append(trail)
        return distinct[1:]

    def _differences(self, one: Place, other: Place) -> set[str]:
        """Where the two differ, in what Undo covers."""
        return {path for path, _ in self._facts(one) ^ self._facts(other)}

    def record_edit(self, place: Place, seconds: float) -> None:
        """A change on the page, which may be part of a drag."""
        changed = self._differences(place, self.present)
        before, then = self._last_change
        if changed and changed == before and seconds - then <= _SECONDS_WITHIN_A_DRAG:
            self.present, self._changed = place, time.time()
        else:
            self.record(place)
        if changed:
            self._last_change = changed, seconds

    def record(self, place: Place, were: OptionsAsWere | None = None) -> None:
        """A step of its own, unless nothing has changed. `were` has the options that it changed."""
        if were or self._differences(place, self.present):
            self._past = [*self._past, self._moment(were or {})][-_MOST_STEPS:]
            self._future = []
            self._mark_step()
        elif place.snapshot.get("search") != self.present.snapshot.get("search"):
            self._changed = time.time()  # Found roads are work, though Undo leaves them alone.
        self.present = place

    def undo(self) -> Place:
        return self._step(self._past, self._future)

    def redo(self) -> Place:
        return self._step(self._future, self._past)

    def _step(self, source: list[Moment], other: list[Moment]) -> Place:
        """Puts the options back. The page is for the caller to restore."""
        moment = source.pop()
        snapshot = self.present.snapshot | moment.snapshot
        self._page.check(snapshot)  # A damaged step is dropped, and does not bar the earlier ones.
        keys = [*moment.absent, *(option.id for option in moment.options)]
        other.append(self._moment(self._options.copies(keys)))
        self._options.replace(moment.options, moment.absent)
        parts = {"snapshot": snapshot, "title": moment.title, "targets": moment.targets}
        self.present = self.present.model_copy(update=parts)
        self._mark_step()
        return self.present

    def _mark_step(self) -> None:
        self._changed, self._last_change = time.time(), (set(), -math.inf)

    def _moment(self, were: OptionsAsWere) -> Moment:
        place, view_keys = self.present, self._page.view_keys
        return Moment(
            tool=place.tool,
            snapshot={key: part for key, part in place.snapshot.items() if key not in view_keys},
            title=place.title,
            targets=place.targets,
            options=[option for option in were.values() if option is not None],
            absent=[key for key, option in were.items() if option is None],
        )

    def _facts(self, place: Place) -> set[tuple[str, Any]]:
        ignored = {"files", *self._page.view_keys}
        page = {key: part for key, part in place.snapshot.items() if key not in ignored}
        return set(_leaves({"page": page, "title": place.title, "goals": place.targets}, ""))


def agree(one: Any, other: Any) -> bool:
    """Whether the two are the same wherever both have a value."""
    known = dict(_leaves(one, ""))
    return all(known.get(path, value) == value for path, value in _leaves(other, ""))


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Each number, and each line of text, with where it is."""
    if isinstance(value, str) and "\n" in value:
        value = value.split("\n")
    if isinstance(value, dict | list | tuple):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(part, f"{path}/{key}")
    else:
        yield path, value
