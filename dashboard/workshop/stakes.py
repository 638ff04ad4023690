"""What a visitor would lose to a link, a story or a workshop file."""

from collections.abc import Callable, Mapping, Sequence

from ecoleeway.dashboard.components.tool_page import Snapshot
from ecoleeway.dashboard.workshop.records import Place

_PARTS = {
    "scenario": "the levers as you set them, which are not pinned",
    "baseline": "your baseline",
    "draft": "the model that you typed",
}


class WouldReplace(Exception):
    """Nothing has been done yet. `go_on` does it, once the visitor agrees.

    `stakes` lists what `origin` would replace, under each tool's title.
    """

    def __init__(
        self, origin: str, stakes: Mapping[str, list[str]], go_on: Callable[[], object]
    ) -> None:
        super().__init__(origin)
        self.origin, self.stakes, self.go_on = origin, stakes, go_on


def unless_at_stake(
    origin: str, stakes: Mapping[str, list[str]], go_on: Callable[[], object]
) -> None:
    if stakes := {title: parts for title, parts in stakes.items() if parts}:
        raise WouldReplace(origin, stakes, go_on)
    go_on()


def at_stake(
    now: Place, coming: Place, given: Sequence[Snapshot], pinned: Sequence[Snapshot]
) -> list[str]:
    """The parts of `now` that are the visitor's own, and that would be nowhere else afterwards.

    `given` are snapshots that the visitor did not make.
    """
    whole = [coming.snapshot, *given]
    stakes = []
    for key, words in _PARTS.items():
        elsewhere = [snapshot.get(key) for snapshot in whole]
        # Opening an option brings back all of it but its baseline. It can be made the baseline.
        elsewhere += [one.get("scenario" if key == "baseline" else key) for one in pinned]
        if now.snapshot.get(key) not in (None, *elsewhere):
            stakes.append(words)
    if not now.targets.items() <= coming.targets.items():
        stakes.append("your goals")
    if now.title not in ("", coming.title):
        stakes.append("the report's title")
    return stakes
