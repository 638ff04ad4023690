"""The tabs beside the map. Only the open one is drawn."""

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn

from ecoleeway.compute.roads.valuation import RoadValue
from ecoleeway.compute.runtime.job_queue import Urgency
from ecoleeway.dashboard.charts.picture import Picture
from ecoleeway.dashboard.charts.roads import construction_charts, operation_charts, value_tables
from ecoleeway.dashboard.components.chart_pane import Chart
from ecoleeway.dashboard.components.gallery import Gallery
from ecoleeway.dashboard.components.levers import lever_for
from ecoleeway.dashboard.components.runner import Runner, Stage
from ecoleeway.dashboard.components.widgets import column, put_in
from ecoleeway.dashboard.roads import answers
from ecoleeway.dashboard.roads.answers import Known
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.models.quantity import Quantity

_YEAR = Quantity(
    "year", 20, "Year", "", "The policy changes as the end of the road's life nears.",
    0, 100, (0, 29, 1), whole=True, source="",
)  # fmt: skip


class Tab:
    title: str
    view: pn.viewable.Viewable

    def follow(self, question: Question) -> None:
        """Called before `question` is solved."""

    def show(self, question: Question, now: Known, baseline: Known) -> None:
        raise NotImplementedError

    def roads_on_map(self, question: Question) -> str:
        """What the tab adds to the map while it is open, as SVG."""
        return ""


class _ValuedTab(Tab):
    """Its charts need the valuation, and fade until that has caught up with the road."""

    def show(self, question: Question, now: Known, baseline: Known) -> None:
        self.view.styles = {"opacity": "1" if now.value else "0.45"}
        if now.value is not None:
            self._draw(question, now.value, baseline.value)

    def _draw(self, question: Question, value: RoadValue, baseline: RoadValue | None) -> None:
        raise NotImplementedError


class FutureTab(_ValuedTab):
    title = "Future"

    def __init__(self) -> None:
        self._future = Chart("future", 370)
        self._species = Gallery("species")
        self.view = stacked(self._future, self._species)

    def _draw(self, question: Question, value: RoadValue, baseline: RoadValue | None) -> None:
        self._future.display(operation_charts.future_picture(value, baseline, question.species))
        self._species.display([value_tables.species_table(value)])


class ChartTab(_ValuedTab):
    """One chart of the valuation. `name` becomes its CSS class."""

    def __init__(self, title: str, name: str, picture: Callable[[RoadValue], Picture]) -> None:
        self.title, self._picture, self._chart = title, picture, Chart(name, 370)
        self.view = stacked(self._chart)

    def _draw(self, question: Question, value: RoadValue, baseline: RoadValue | None) -> None:
        self._chart.display(self._picture(value))


class PolicyTab(_ValuedTab):
    title = "Policy"

    def __init__(self, redraw: Callable[[], None]) -> None:
        self.year = lever_for(_YEAR, _YEAR.default, lambda _: redraw())
        self._policy = Chart("policy", 310)
        self.view = stacked(self._policy, self.year)

    def _draw(self, question: Question, value: RoadValue, baseline: RoadValue | None) -> None:
        last = len(value.operation.frames) - 1
        put_in(self.year, min(self.year.value, last), end=last, high=last)
        year = int(self.year.value)
        self._policy.display(operation_charts.policy_picture(value, year, question.species))


class TerrainTab(Tab):
    title = "3D"

    def __init__(self) -> None:
        self._terrain = Chart("terrain", 400)
        self.view = stacked(self._terrain)

    def show(self, question: Question, now: Known, baseline: Known) -> None:
        self._terrain.display(construction_charts.terrain_picture(now.assessment))


class PublishedTab(Tab):
    """It values the other model only while it is open."""

    title = "Published"

    def __init__(self) -> None:
        self.runner, self._table = Runner("published-status"), Gallery("models")
        self._asked: Question | None = None
        self.view = column(self.runner, self._table)

    def show(self, question: Question, now: Known, baseline: Known) -> None:
        def display(values: dict[str, RoadValue]) -> None:
            self._table.display([value_tables.models_table(values)])

        if question is not self._asked:
            self._asked = question
            self._table.display([])
            work = partial(answers.under_each_model, question.scenario, question.seed)
            self.runner.start(Stage(work, display, Urgency.BACKGROUND), label="Valuing each model")


def stacked(*parts: Any) -> pn.Column:
    """Parts one above another."""
    for part in parts:
        if isinstance(part, Chart):
            part.__panel__().styles = {}
    return column(*parts)
