"""One visitor's pinned options, for every tool."""

from collections import Counter
from collections.abc import Iterable
from itertools import count

from ecoleeway.dashboard.components.tool_page import Snapshot
from ecoleeway.dashboard.workshop.records import LONGEST_NAME, MOST_OPTIONS, Option
from ecoleeway.dashboard.workshop.tools import TOOLS, ToolKey
from ecoleeway.models.errors import InputError

BASELINE, UNPINNED = "Baseline", "Now (not pinned)"


class PinnedOptions:
    """In the order of pinning. Within a tool, no two have the same name."""

    def __init__(self) -> None:
        self._by_id: dict[str, Option] = {}

    def __getitem__(self, key: str) -> Option:
        if key not in self._by_id:
            raise InputError("That option has been removed.")
        return self._by_id[key]

    def __contains__(self, key: str) -> bool:
        return key in self._by_id

    def copies(self, keys: Iterable[str]) -> dict[str, Option | None]:
        """Those options as they are now. None is for one that is not here."""
        return {key: self[key].model_copy() if key in self else None for key in keys}

    def of(self, tool: ToolKey | None = None) -> list[Option]:
        chosen = (option for option in self._by_id.values() if tool in (None, option.tool))
        return sorted(chosen, key=lambda option: option.pinned)

    def suggested_name(self, tool: ToolKey) -> str:
        taken = {option.name for option in self.of(tool)}
        return next(name for n in count(len(taken) + 1) if (name := f"Option {n}") not in taken)

    def pin(self, tool: ToolKey, snapshot: Snapshot, name: str, note: str) -> Option:
        name = name.strip() or self.suggested_name(tool)
        option = Option(tool=tool, snapshot=snapshot, name=name, note=note.strip())
        self.add([option])
        return self[option.id]

    def add(self, options: Iterable[Option]) -> None:
        """All of them or none. An option that is here already stays as it is.

        Undo may bring back more than the limit, so a tool that has none takes all that were saved.
        """
        new = [option for option in options if option.id not in self._by_id]
        counts = Counter(option.tool for option in (*self._by_id.values(), *new))
        for option in new:
            if counts[option.tool] > MOST_OPTIONS and self.of(option.tool):
                raise InputError(
                    f"“{TOOLS[option.tool].title}” can hold {MOST_OPTIONS} options, and this would "
                    f"make {counts[option.tool]}. Remove some under “Compare” first."
                )
        self.replace(new)

    def replace(self, options: Iterable[Option], removed: Iterable[str] = ()) -> None:
        """Takes copies of `options`, whatever the limit."""
        for key in removed:
            self._by_id.pop(key, None)
        for option in options:
            self._by_id[option.id] = option.model_copy()
            self.rename(option.id, option.name)

    def rename(self, key: str, name: str) -> None:
        option = self[key]
        taken = {BASELINE, UNPINNED, *(o.name for o in self.of(option.tool) if o is not option)}
        free = name = name.strip() or option.name
        for number in count(2):
            if free not in taken:
                break
            free = f"{name[: LONGEST_NAME - 6]} ({number})"
        option.name = free

    def annotate(self, key: str, note: str) -> None:
        self[key].note = note

    def remove(self, key: str) -> None:
        del self._by_id[self[key].id]
