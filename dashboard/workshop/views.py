"""The two views that every tool gets: "What would it take?" and "Compare"."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from typing import Any

from ecoleeway.compute.runtime.job_queue import Urgency
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.content import Content, Table
from ecoleeway.dashboard.charts.markup import joined, notice, tag
from ecoleeway.dashboard.components.action_html import ActionHtml, Actions, render
from ecoleeway.dashboard.components.gallery import Gallery
from ecoleeway.dashboard.components.runner import Runner, Stage
from ecoleeway.dashboard.components.tool_page import (
    NO_TARGETS,
    Appraisal,
    Appraiser,
    Measure,
    Snapshot,
    Targets,
)
from ecoleeway.dashboard.components.widgets import column, text_pane
from ecoleeway.dashboard.workshop.comparison import COLOURS, Comparison, entries_of
from ecoleeway.dashboard.workshop.records import LONGEST_NAME, LONGEST_NOTE, Option, Place


class LeewayView:
    """It follows the page's own levers."""

    def __init__(self, appraiser: Appraiser, on_trial: Callable[[dict[str, Any]], object]) -> None:
        self._appraiser, self.runner = appraiser, Runner("leeway-status")
        self._lead, self._gallery = text_pane(name="leeway-lead"), Gallery("leeway", on_trial)
        self._takes: list[Content] = []
        self._matters: list[Content] = []
        self.main = column(self._lead, self.runner, self._gallery)

    def show(self, snapshot: Snapshot, targets: Targets = NO_TARGETS) -> None:
        def lead(appraisal: Appraisal) -> None:
            self._lead.object = tag("h2", appraisal.verdict)

        def takes(contents: list[Content]) -> None:
            self._takes = contents
            self._gallery.display([*contents, *self._matters])

        def matters(contents: list[Content]) -> None:
            self._matters = contents
            self._gallery.display([*self._takes, *contents])

        # A trial holds the whole scenario, and would put back a lever that has since moved.
        takes([replace(x, trials={}) if isinstance(x, Table) else x for x in self._takes])
        search = partial(self._appraiser.what_it_takes, snapshot, targets=targets)
        self.runner.start(
            Stage(partial(self._appraiser.appraise, snapshot), lead),
            Stage(search, takes, Urgency.BACKGROUND),
            Stage(partial(self._appraiser.what_matters, snapshot), matters, Urgency.BACKGROUND),
        )


class CompareView:
    """Its sidebar lists the options and the goals. `actions` are those of ``options.html``."""

    def __init__(self, appraiser: Appraiser, actions: Actions) -> None:
        self._appraiser, self.runner = appraiser, Runner("compare-status")
        self._lead, self._title = text_pane(name="compare-lead"), ""
        self._tables, self._overlays = Gallery("table"), Gallery("overlay")
        self.measures: list[Measure] = []
        self.sidebar = ActionHtml(actions, "options")
        self.main = column(self._lead, self.runner, self._tables, self._overlays)

    def show(self, place: Place, options: Sequence[Option], removed: Option | None) -> None:
        compared: list[Comparison] = []

        def list_options() -> None:
            content = render(
                "options", place=place, options=zip(options, cycle(COLOURS)), removed=removed,
                measures=self.measures, longest_name=LONGEST_NAME, longest_note=LONGEST_NOTE,
            )  # fmt: skip
            self.sidebar.display(content)

        def compare(progress: Progress) -> Comparison:
            self._appraiser.ask_first(entries)
            return Comparison.of(self._appraiser, entries, place.targets, progress)

        def tabulate(comparison: Comparison) -> None:
            compared.append(comparison)
            problems = (notice(problem, "error") for problem in comparison.problems)
            self._title = tag("h2", comparison.lead())
            self._lead.object = joined([self._title, *problems])
            self._tables.display(comparison.tables())
            self.measures = comparison.goal_measures
            list_options()

        list_options()
        self._lead.object = self._title  # A problem may be of an option that has gone.
        entries = entries_of(place.snapshot, options)
        self.runner.start(
            Stage(compare, tabulate),
            Stage(
                lambda progress: self._appraiser.overlay(compared[0].entries, progress),
                self._overlays.display,
            ),
        )
