"""The tabs beside the map. Only the open one is drawn."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn

from ecoleeway.compute.roads.site import Assessment
from ecoleeway.compute.roads.valuation import RoadValue
from ecoleeway.compute.runtime.job_queue import Urgency
from ecoleeway.dashboard.charts.picture import Picture
from ecoleeway.dashboard.charts.roads import (
    construction_charts,
    earthworks_charts,
    operation_charts,
    value_tables,
)
from ecoleeway.dashboard.charts.roads.map_layers import section_mark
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
_STATION = Quantity(
    name="station",
    default=0,
    label="Cross-section",
    unit="m from the start",
    help="Until you move it, this is where the earthworks are largest.",
    low=0,
    slider=(0, 1000, 1),
    source="",
)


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


class ProfileTab(Tab):
    """`station` is where the visitor has put the cross-section, if anywhere."""

    title = "Profile"

    def __init__(self, redraw: Callable[[], None]) -> None:
        self.station: float | None = None
        self._redraw, self._mark = redraw, ""
        self.lever = lever_for(_STATION, 0, self._move_to)
        self._profile, self._section = Chart("profile", 370), Chart("section", 270)
        self._mass_haul, self._costs = Chart("mass-haul", 270), Chart("costs", 380)
        self._quantities = Gallery("quantities")
        self._shown: tuple[Assessment, Assessment] | None = None
        below = self._costs, self._mass_haul, self._quantities
        self.view = stacked(self._profile, self.lever, self._section, *below)

    def _move_to(self, station: float) -> None:
        self.station = station
        self._redraw()

    def show(self, question: Question, now: Known, baseline: Known) -> None:
        road = now.assessment
        station = earthworks_charts.shown_station(road, self.station)
        put_in(self.lever, round(station, 2), end=math.ceil(road.built.length))
        self._profile.display(earthworks_charts.profile_picture(road, station))
        self._section.display(earthworks_charts.section_picture(road, station))
        self._mark = section_mark(road, station)
        if (road, baseline.assessment) != self._shown:
            self._shown = road, baseline.assessment
            self._show_totals(*self._shown)

    def _show_totals(self, road: Assessment, baseline: Assessment) -> None:
        if road.construction_cost or baseline.construction_cost:
            self._costs.display(construction_charts.cost_picture(road, baseline))
        else:
            self._costs.hide()
        if road.site.scenario.settings["already_built"]:
            self._mass_haul.hide()
            self._quantities.display([])
        else:
            self._mass_haul.display(earthworks_charts.mass_haul_picture(road))
            self._quantities.display([earthworks_charts.works_table(road)])

    def roads_on_map(self, question: Question) -> str:
        return self._mark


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
