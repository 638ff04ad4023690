"""Asking before anything long. The work raises `LongJob`, and its runner puts the question."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from ecoleeway.compute.runtime.cost import Cost
from ecoleeway.compute.runtime.progress import Progress, Result

UNASKED = Cost(seconds=20, bytes=1e9)

# None outside a runner, where there is nobody to ask.
_agreed: ContextVar[Cost | None] = ContextVar("agreed", default=None)
_TIMES = (86_400, "days"), (3600, "hours"), (60, "minutes")


@dataclass(frozen=True)
class Shortcut:
    """A button's label, and the settings that would make a job short."""

    label: str
    changes: Mapping[str, Any]


class LongJob(Exception):
    def __init__(self, question: str, cost: Cost, shortcut: Shortcut | None = None) -> None:
        super().__init__(question)
        self.question, self.cost, self.shortcut = question, cost, shortcut


def needs_consent(cost: Cost) -> bool:
    agreed = _agreed.get()
    return agreed is not None and cost.exceeds(agreed)


def within(agreed: Cost, work: Callable[[Progress], Result], progress: Progress) -> Result:
    """Do `work`, which must ask before it takes more than `agreed`."""
    before = _agreed.set(agreed)
    try:
        return work(progress)
    finally:
        _agreed.reset(before)


def in_words(cost: Cost) -> str:
    """Such as "3 minutes and 4.1 GB"."""
    per, unit = next(((s, name) for s, name in _TIMES if cost.seconds >= 2 * s), (1, "s"))
    time = _rounded(max(cost.seconds / per, 0.1), figures=1 if cost.seconds < 10 * per else 2)
    size, prefix = (1e9, "G") if cost.bytes >= 0.995e9 else (1e6, "M")
    return f"{time} {unit} and {_rounded(max(cost.bytes / size, 1), figures=2)} {prefix}B"


def _rounded(number: float, figures: int) -> str:
    return f"{float(f'{number:.{figures}g}'):,.12g}"
