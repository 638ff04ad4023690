"""Options beside the baseline: what each gains and loses, the goals it meets, and what differs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.content import Cell, Content, Table
from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.components.tool_page import Appraisal, Appraiser, Entry, Measure, Snapshot
from ecoleeway.dashboard.workshop.pinned import BASELINE, UNPINNED
from ecoleeway.dashboard.workshop.records import Option
from ecoleeway.models.errors import InputError

_SAFE = theme.VERMILION, theme.BLUE, theme.PURPLE, theme.GREEN, theme.ORANGE, "#5e2b97"
COLOURS = *_SAFE, "#88ccee", "#882255", "#999933", "#8c510a", "#44aa99", "#ee3377"
_ABSENT = "–"
Targets = Mapping[str, float]


def entries_of(now: Snapshot, options: Sequence[Option]) -> list[Entry]:
    """The baseline, the options, and the page's scenario if it is none of those."""
    entries = [Entry(BASELINE, "", theme.INK, now | {"scenario": now["baseline"]})]
    colours = cycle(COLOURS)
    entries += [Entry(o.name, o.note, next(colours), o.snapshot) for o in options]
    if all(entry.snapshot["scenario"] != now["scenario"] for entry in entries):
        entries.append(Entry(UNPINNED, "", theme.MUTED, now))
    return entries


@dataclass(frozen=True)
class Comparison:
    """The first entry is the baseline. `problems` are of the options that could not be solved."""

    entries: list[Entry]
    appraisals: list[Appraisal]
    targets: Targets
    problems: list[str]

    @classmethod
    def of(
        cls, appraiser: Appraiser, entries: list[Entry], targets: Targets, progress: Progress
    ) -> "Comparison":
        solved, appraisals, problems = [], [], []
        entries = appraiser.on_equal_terms(entries)
        for entry in entries:
            try:
                appraisals.append(appraiser.appraise(entry.snapshot, progress))
                solved.append(entry)
            except InputError as error:
                if entry is entries[0]:
                    raise
                problems.append(f"“{entry.name}” is left out. {worded(error)}")
        return cls(solved, appraisals, targets, problems)

    @property
    def goal_measures(self) -> list[Measure]:
        """The baseline's measures for which a target can be set."""
        return [measure for measure in self.appraisals[0].measures if measure.better]

    @property
    def _names(self) -> list[str]:
        return [entry.name for entry in self.entries]

    def _across(self, key: str) -> list[Measure]:
        return [next(m for m in one.measures if m.key == key) for one in self.appraisals]

    def goals(self) -> dict[str, list[bool | None]]:
        """Whether each entry meets each goal. None is for a goal that does not apply to it."""
        labels = dict.fromkeys(label for one in self.appraisals for label in one.checks)
        goals = {label: [one.checks.get(label) for one in self.appraisals] for label in labels}
        for base in self.goal_measures:
            target = self.targets.get(base.key, base.value)
            side = "at least" if base.better > 0 else "at most"
            whose = "" if base.key in self.targets else " (the baseline's)"
            # A figure that reads the same as its target meets it.
            goals[f"{base.label} {side} {base.form(target)}{whose}"] = [
                base.better * (one.value - target) >= 0 or one.form(one.value) == one.form(target)
                for one in self._across(base.key)
            ]
        return goals

    def _goals_met(self) -> list[int]:
        return [sum(map(bool, column)) for column in zip(*self.goals().values(), strict=True)]

    def lead(self) -> str:
        if len(self.entries) == 1:
            return "Nothing to compare yet. Move a lever under “Explore”, then press “Pin”."
        (baseline, *met), goals = self._goals_met(), len(self.goals())
        best = [f"“{name}”" for name, n in zip(self._names[1:], met, strict=True) if n == max(met)]
        who = f"{', '.join(best[:-1])} and {best[-1]} meet" if best[1:] else f"{best[0]} meets"
        most = ", the most of the options" if len(best) < len(met) else ""
        return f"{who} {max(met)} of the {goals} goals{most}. The baseline meets {baseline}."

    def tables(self) -> list[Content]:
        tables: list[Content] = [self._figures(), self._goal_table()]
        return [*tables, self._differences()] if len(self.entries) > 1 else tables

    def _figures(self) -> Table:
        columns = [{measure.key: measure for measure in one.measures} for one in self.appraisals]
        labels = {key: measure.label for column in columns for key, measure in column.items()}
        rows: list[list[Cell | str]] = [
            [
                label,
                *(
                    _against(one[key], columns[0].get(key, one[key])) if key in one else _ABSENT
                    for one in columns
                ),
            ]
            for key, label in labels.items()
        ]
        if any(entry.note for entry in self.entries):
            rows.append(["Note", *(entry.note for entry in self.entries)])
        reading = "Under each figure is its change from the baseline."
        return Table("What is gained and lost", reading, ["Figure", *self._names], rows)

    def _goal_table(self) -> Table:
        marks = {True: Cell("✓ Yes", tone="good"), False: Cell("✕ No", tone="bad")}
        goals = self.goals()
        rows: list[list[Cell | str]] = [
            [label, *(_ABSENT if met is None else marks[met] for met in row)]
            for label, row in goals.items()
        ]
        rows.append(["Goals met", *(f"{met} of {len(goals)}" for met in self._goals_met())])
        reading = "A goal without a target of its own is to do as well as the baseline."
        return Table("Which goals each meets", reading, ["Goal", *self._names], rows)

    def _differences(self) -> Table:
        values = [{(row[0], row[2]): row[1] for row in one.assumptions} for one in self.appraisals]
        rows = []
        for label, unit in dict.fromkeys(key for known in values for key in known):
            before, *others = (known.get((label, unit), _ABSENT) for known in values)
            if any(value != before for value in others):
                shown = ("same" if value == before else value for value in others)
                rows.append([f"{label} ({unit})" if unit else label, before, *shown])
        reading = "Every other assumption is the baseline's." if rows else "No assumption differs."
        return Table("What differs", reading, ["Assumption", *self._names], rows)


def _against(measure: Measure, base: Measure) -> Cell:
    change, text = measure.value - base.value, measure.form(measure.value)
    if text == base.form(base.value):
        return Cell(text, "" if measure is base else "the same", value=measure.value)
    size = measure.gap_to(base)
    word, tone = ("", "")
    if measure.better:
        word, tone = (", better", "good") if measure.better * change > 0 else (", worse", "bad")
    return Cell(text, f"{'▲' if change > 0 else '▼'} {size}{word}", tone, measure.value)
