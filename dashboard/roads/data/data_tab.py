"""The Data tab: what was read, before anything is solved, and how observed kills bear it out."""

from functools import partial
from itertools import cycle

from markupsafe import Markup

from ecoleeway.compute.runtime.job_queue import Urgency
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.markup import joined, notice
from ecoleeway.dashboard.charts.picture import Picture
from ecoleeway.dashboard.charts.roads.map_features import ROAD_COLOURS, OtherRoad
from ecoleeway.dashboard.charts.roads.map_layers import other_roads
from ecoleeway.dashboard.charts.roads.map_picture import summary_picture
from ecoleeway.dashboard.components.chart_pane import Chart
from ecoleeway.dashboard.components.runner import Runner, Stage
from ecoleeway.dashboard.components.widgets import text_pane
from ecoleeway.dashboard.roads.answers import Known
from ecoleeway.dashboard.roads.data.roadkill_view import RoadkillView
from ecoleeway.dashboard.roads.data.summary_table import summary_table
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.dashboard.roads.tabs import Tab, stacked

_COMPACT = "th, td { padding: 0.15em 0.4em; } th { width: 1%; white-space: nowrap; }"


class DataTab(Tab):
    title = "Data"

    def __init__(self, roadkill: RoadkillView) -> None:
        self.roadkill, self._runner = roadkill, Runner("summary-status")
        self.table, self.map = text_pane(name="what-was-read"), Chart("read-map", 300)
        self.table.stylesheets += [_COMPACT]
        self._summarised: Question | None = None
        self.view = stacked(roadkill.view, self.table, self.map, self._runner)

    def follow(self, question: Question) -> None:
        if question is not self._summarised:
            self._summarised = question
            self._runner.start(Stage(partial(_summarise, question), self._draw, Urgency.PREVIEW))
        self.roadkill.follow(question.scenario)

    def _draw(self, summary: tuple[Markup, Picture]) -> None:
        self.table.object = summary[0]
        self.map.display(summary[1])

    def show(self, question: Question, now: Known, baseline: Known) -> None:
        """Nothing here waits for a solve."""

    def roads_on_map(self, question: Question) -> str:
        coloured = zip(question.alternatives, cycle(ROAD_COLOURS))
        roads = [
            OtherRoad(one.road.points, colour, str(number), one.name)
            for number, (one, colour) in enumerate(coloured, start=1)
            if one.name != question.taken_alternative
        ]
        return other_roads(question.scenario.landscape.grid, roads, question.road.points)

    def close(self) -> None:
        self._runner.cancel()
        self.roadkill.runner.cancel()


def _summarise(question: Question, _: Progress) -> tuple[Markup, Picture]:
    notes = joined(map(notice, question.scenario.notes))
    return notes + summary_table(question), summary_picture(question.scenario)
