"""What the workshop expects of each tool: a page, and an appraiser of that page's snapshots."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar

import param
from panel.viewable import Viewable
from pydantic import ValidationError

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.models.errors import InputError

if TYPE_CHECKING:  # The start page does not wait for HoloViews.
    from ecoleeway.dashboard.charts.content import Content

# JSON types. "scenario" and "baseline" have the same form. "files" maps uploads to Base64.
Snapshot = dict[str, Any]
# A setting's label, value, unit and source.
Assumption = tuple[str, str, str, str]
# The goals that were typed, by their measures' keys.
Targets = Mapping[str, float]
NO_TARGETS: Targets = MappingProxyType({})
_SHOWN = re.compile(r"(\$?)(\d[\d,]*(?:\.\d+)?)(\D*)")


def damaged(origin: str, error: ValidationError) -> InputError:
    """An error that names `origin` and its first fault."""
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"]))[:120]
    return InputError(f"{origin} is damaged: {where}: {first['msg']}.")


@dataclass(frozen=True)
class Measure:
    """A number to compare options by. `better` is 1 if more is better, −1 if less, 0 if neither.

    `key` is its name in the command line's JSON. A goal is typed in `unit`, which is `per` of it.
    """

    key: str
    label: str
    value: float
    form: Callable[[float], str]
    better: int = 0
    unit: str = ""
    per: float = 1

    def meets(self, target: float) -> bool:
        """A figure that reads the same as its target meets it."""
        reads_the_same = self.form(self.value) == self.form(target)
        return reads_the_same or self.better * (self.value - target) >= 0

    def goal(self, target: float) -> str:
        """Such as "at least 60.0%"."""
        return f"{'at least' if self.better > 0 else 'at most'} {self.form(target)}"

    def gap_to(self, other: "Measure") -> str:
        """How far apart the two are. They are subtracted as shown, so that it adds up."""
        own, others = (_SHOWN.fullmatch(one.form(one.value)) for one in (self, other))
        if not (own and others and own.group(1, 3) == others.group(1, 3)):
            return self.form(abs(self.value - other.value))
        first, second = (Decimal(shown[2].replace(",", "")) for shown in (own, others))
        return f"{own[1]}{abs(first - second):,}{own[3].replace('%', ' points')}"


@dataclass(frozen=True)
class Appraisal:
    """One scenario, solved. `command` gives the measures again from `scenario`, saved as `{}`."""

    verdict: str
    measures: list[Measure]
    checks: dict[str, bool]
    assumptions: list[Assumption]
    notes: list[str]
    scenario: str
    command: str


@dataclass(frozen=True)
class Entry:
    """A scenario in a comparison."""

    name: str
    note: str
    colour: str
    snapshot: Snapshot


class Appraiser(ABC):
    """Answers questions about any snapshot of one tool. It is called on the worker."""

    method: ClassVar[str]  # Its template in ``assets/templates/``.

    def on_equal_terms(self, entries: Sequence[Entry]) -> list[Entry]:
        """The entries as they may be compared. The first is the baseline."""
        return list(entries)

    def ask_first(self, entries: Sequence[Entry]) -> None:  # noqa: B027
        """Raise `LongJob`, by its name, for an entry that is too long to solve unasked."""

    @abstractmethod
    def appraise(self, snapshot: Snapshot, progress: Progress) -> Appraisal: ...

    @abstractmethod
    def illustrate(self, snapshot: Snapshot, progress: Progress) -> list["Content"]:
        """The figures that back an appraisal up."""

    @abstractmethod
    def overlay(self, entries: Sequence[Entry], progress: Progress) -> list["Content"]:
        """The entries drawn together. The first is the baseline."""

    @abstractmethod
    def what_it_takes(
        self, snapshot: Snapshot, progress: Progress, targets: Targets = NO_TARGETS
    ) -> list["Content"]:
        """The smallest changes that would turn its verdict, and meet or miss the `targets`."""

    @abstractmethod
    def what_matters(self, snapshot: Snapshot, progress: Progress) -> list["Content"]: ...


class ToolPage(param.Parameterized):
    """A page of one visitor. It starts solving its example as soon as it is made."""

    edits = param.Integer(0, doc="Rises with each change to what `snapshot` returns.")

    # The parts of a snapshot that Undo leaves alone.
    view_keys: ClassVar[tuple[str, ...]] = ("tab",)

    sidebar: Viewable
    main: Viewable
    appraiser: Appraiser
    # The workshop sets it. It pins snapshots by name, and opens the comparison.
    pin_options: Callable[[Mapping[str, Snapshot]], object] | None = None

    def snapshot(self) -> Snapshot:
        """The scenario and the view."""
        raise NotImplementedError

    @classmethod
    def check(cls, snapshot: Snapshot) -> None:
        """Raise `InputError` for a snapshot that is not this tool's."""
        raise NotImplementedError

    @classmethod
    def for_a_link(cls, snapshot: Snapshot) -> Snapshot:
        """Less any of its files that can be made again, since a link carries none."""
        return snapshot

    def restore(self, snapshot: Snapshot) -> None:
        """Set every lever as in a checked `snapshot`, and solve again."""
        raise NotImplementedError

    def staged(self, example: Snapshot, levers: Mapping[str, Any], tab: str) -> Snapshot:
        """`example` with `levers` set and the tab of that title open, for a step of a story."""
        raise NotImplementedError

    def close(self) -> None:
        """Cancel any work: the visitor has gone."""
        raise NotImplementedError
