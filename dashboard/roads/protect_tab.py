"""The Protect tab: where animals die along the road, and a budget to spend on that."""

from ecoleeway.dashboard.charts.markup import figure_row, tag
from ecoleeway.dashboard.charts.roads import construction_charts
from ecoleeway.dashboard.components.chart_pane import Chart
from ecoleeway.dashboard.components.widgets import button, column, folded, text_pane
from ecoleeway.dashboard.roads import sentences
from ecoleeway.dashboard.roads.answers import Known
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.dashboard.roads.setting_levers import Edit, SettingLevers
from ecoleeway.dashboard.roads.tabs import Tab, stacked
from ecoleeway.models.roads.road import Mitigation
from ecoleeway.models.roads.settings import MITIGATION


class ProtectTab(Tab):
    title = "Protect"

    def __init__(self, edit: Edit, levers: SettingLevers) -> None:
        budget, *others = (levers.add(quantity.name) for quantity in MITIGATION)
        self._words, self._hot_spots = text_pane(name="protection"), Chart("hot-spots", 215)
        self._advice = text_pane(name="spending")
        self._clear = button(
            "Remove my fences and crossings",
            lambda: edit(lambda question: question.with_mitigation(Mitigation())),
        )
        costs = folded(("Costs and effects (illustrative)", column(*others)))
        self.view = stacked(budget, self._words, self._hot_spots, self._advice, self._clear, costs)

    def show(self, question: Question, now: Known, baseline: Known) -> None:
        self._clear.visible = question.has_own_measures
        bare = now.assessment.mitigated(Mitigation())
        self._words.object = figure_row(sentences.mitigation_figures(now.assessment, bare))
        self._advice.object = tag("p", sentences.spending(question, now.assessment), "muted")
        self._hot_spots.display(construction_charts.hot_spot_picture(now.assessment))
