"""Undo and redo, over a page's snapshots."""

import math
from collections.abc import Collection, Iterator
from typing import Any

from ecoleeway.dashboard.components.tool_page import Snapshot

_MOST_STEPS = 200
_SECONDS_WITHIN_A_DRAG = 0.7


class History:
    """Quick changes to the same lever are one step. A change of view alone is no step."""

    def __init__(self, first: Snapshot, view_keys: Collection[str]) -> None:
        self._view_keys = view_keys
        self._past: list[Snapshot] = []
        self._future: list[Snapshot] = []
        self._present = first
        self._last_change: tuple[set[str], float] = set(), -math.inf

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def record(self, snapshot: Snapshot, seconds: float) -> None:
        changed = {path for path, _ in self._facts(snapshot) ^ self._facts(self._present)}
        if changed:
            before, then = self._last_change
            if changed != before or seconds - then > _SECONDS_WITHIN_A_DRAG:
                self._past = [*self._past, self._present][-_MOST_STEPS:]
            self._future, self._last_change = [], (changed, seconds)
        self._present = snapshot

    def undo(self) -> Snapshot:
        return self._step(self._past, self._future)

    def redo(self) -> Snapshot:
        return self._step(self._future, self._past)

    def _step(self, source: list[Snapshot], other: list[Snapshot]) -> Snapshot:
        if source:
            other.append(self._present)
            self._present = source.pop() | {key: self._present[key] for key in self._view_keys}
            self._last_change = set(), -math.inf
        return self._present

    def _facts(self, snapshot: Snapshot) -> set[tuple[str, Any]]:
        ignored = {"files", *self._view_keys}
        return set(_leaves({k: v for k, v in snapshot.items() if k not in ignored}, ""))


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Each number, and each line of text, with where it is."""
    if isinstance(value, str) and "\n" in value:
        value = value.split("\n")
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(part, f"{path}/{key}")
    else:
        yield path, value
