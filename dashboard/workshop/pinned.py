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
        return option

    def add(self, options: Iterable[Option], limited: bool = True) -> None:
        """All of them or none. An option that is here already stays as it is."""
        new = [option for option in options if option.id not in self._by_id]
        counts = Counter(option.tool for option in (*self._by_id.values(), *new))
        for option in new:
            if limited and counts[option.tool] > MOST_OPTIONS:
                raise InputError(
                    f"“{TOOLS[option.tool].title}” can hold {MOST_OPTIONS} options, and this would "
                    f"make {counts[option.tool]}. Remove some under “Compare” first."
                )
        for option in new:
            self._by_id[option.id] = option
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

    def remove(self, key: str) -> Option:
        return self._by_id.pop(self[key].id)
