"""The Profile tab: the road along its length and across it, and what it costs."""

import math
from collections.abc import Callable

from ecoleeway.compute.roads.site import Assessment
from ecoleeway.dashboard.charts.roads import construction_charts, earthworks_charts
from ecoleeway.dashboard.charts.roads.map_layers import section_mark
from ecoleeway.dashboard.components.chart_pane import Chart
from ecoleeway.dashboard.components.gallery import Gallery
from ecoleeway.dashboard.components.levers import lever_for
from ecoleeway.dashboard.components.widgets import put_in
from ecoleeway.dashboard.roads.answers import Known
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.dashboard.roads.tabs import Tab, stacked
from ecoleeway.models.quantity import Quantity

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
