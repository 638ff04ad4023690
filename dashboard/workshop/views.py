"""The two views that every tool gets: "What would it take?" and "Compare"."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from typing import Any

import panel as pn

from ecoleeway.compute.worker import Urgency
from ecoleeway.dashboard.board import Actions, Board, render
from ecoleeway.dashboard.exhibits import Exhibit
from ecoleeway.dashboard.runner import Runner, Stage
from ecoleeway.dashboard.text import joined, notice, tag, text_pane
from ecoleeway.dashboard.tool import Analyst, Appraisal, Measure, Snapshot
from ecoleeway.dashboard.workshop.comparison import COLOURS, Comparison, entries_of
from ecoleeway.dashboard.workshop.gallery import Gallery
from ecoleeway.dashboard.workshop.records import LONGEST_NAME, LONGEST_NOTE, Option, Place


class LeewayView:
    """It follows the page's own levers."""

    def __init__(self, analyst: Analyst, on_trial: Callable[[dict[str, Any]], object]) -> None:
        self._analyst, self.runner = analyst, Runner("leeway-status")
        self._lead, self._gallery = text_pane(name="leeway-lead"), Gallery("leeway", on_trial)
        self._takes: list[Exhibit] = []
        self._matters: list[Exhibit] = []
        self.main = pn.Column(self._lead, self.runner, self._gallery, sizing_mode="stretch_width")

    def show(self, snapshot: Snapshot) -> None:
        def lead(appraisal: Appraisal) -> None:
            self._lead.object = tag("h2", appraisal.verdict)

        def takes(exhibits: list[Exhibit]) -> None:
            self._takes = exhibits
            self._gallery.display([*exhibits, *self._matters])

        def matters(exhibits: list[Exhibit]) -> None:
            self._matters = exhibits
            self._gallery.display([*self._takes, *exhibits])

        self.runner.start(
            Stage(partial(self._analyst.appraise, snapshot), lead),
            Stage(partial(self._analyst.what_it_takes, snapshot), takes, Urgency.BACKGROUND),
            Stage(partial(self._analyst.what_matters, snapshot), matters, Urgency.BACKGROUND),
        )


class CompareView:
    """Its sidebar lists the options and the goals. `actions` are those of ``options.html``."""

    def __init__(self, analyst: Analyst, actions: Actions) -> None:
        self._analyst, self.runner = analyst, Runner("compare-status")
        self._lead = text_pane(name="compare-lead")
        self._tables, self._overlays = Gallery("table"), Gallery("overlay")
        self.measures: list[Measure] = []
        self.sidebar = Board(actions, "options")
        self.main = pn.Column(
            self._lead, self.runner, self._tables, self._overlays, sizing_mode="stretch_width"
        )

    def show(self, place: Place, options: Sequence[Option], removed: Option | None) -> None:
        compared: list[Comparison] = []

        def list_options() -> None:
            content = render(
                "options", place=place, options=zip(options, cycle(COLOURS)), removed=removed,
                measures=self.measures, longest_name=LONGEST_NAME, longest_note=LONGEST_NOTE,
            )  # fmt: skip
            self.sidebar.display(content)

        def tabulate(comparison: Comparison) -> None:
            compared.append(comparison)
            problems = (notice(problem, "error") for problem in comparison.problems)
            self._lead.object = joined([tag("h2", comparison.lead()), *problems])
            self._tables.display(comparison.tables())
            self.measures = comparison.goal_measures
            list_options()

        list_options()
        entries = entries_of(place.snapshot, options)
        self.runner.start(
            Stage(partial(Comparison.of, self._analyst, entries, place.targets), tabulate),
            Stage(
                lambda progress: self._analyst.overlay(compared[0].entries, progress),
                self._overlays.display,
            ),
        )
