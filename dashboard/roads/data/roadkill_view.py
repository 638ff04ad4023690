"""How well the model predicts the observed kills, and a button to match their count."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.markup import joined, notice, tag
from ecoleeway.dashboard.components import widgets
from ecoleeway.dashboard.components.chart_pane import side_by_side
from ecoleeway.dashboard.components.runner import Runner, Stage
from ecoleeway.dashboard.roads import answers
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.dashboard.roads.setting_levers import Edit
from ecoleeway.models.errors import InputError
from ecoleeway.models.roads.scenario import RoadScenario

if TYPE_CHECKING:
    from ecoleeway.compute.roads.roadkill import RoadkillFit

_ASK_FOR_YEARS = "Give the years of records, and their count is compared too."
# A scale is found to a thousandth, so one this near 1 has been applied already.
_MATCHED = 0.005
_HALF = {"flex": "1 1 40%"}


class RoadkillView:
    """It is hidden while the scenario has no kills."""

    def __init__(self, edit: Edit, rescale: Callable[[dict[str, list[float]]], object]) -> None:
        self._edit, self._rescale = edit, rescale
        self.runner, self.words = Runner("roadkill-status"), widgets.text_pane(name="roadkill")
        self._fitted: RoadScenario | None = None
        self._settings: dict[str, list[float]] = {}
        self.years = widgets.on_choice(widgets.text_box("Years of records"), self._recount)
        self.found = widgets.on_choice(widgets.text_box("Kills found (%)"), self._recount)
        self.years.styles = self.found.styles = _HALF
        self.scale = widgets.button("Scale the danger to their count", self.apply_scale)
        remove = widgets.button(
            "Remove the kills", lambda: edit(lambda now: now.changed(roadkill=None)), "text"
        )
        self.scale.styles = remove.styles = _HALF
        self.view = widgets.column(
            widgets.text_pane(tag("h3", "Observed kills")),
            self.words,
            side_by_side(self.years, self.found, self.scale, remove),
            self.runner,
            visible=False,
        )

    def follow(self, scenario: RoadScenario) -> None:
        self.view.visible = scenario.roadkill is not None
        if scenario is self._fitted:
            return
        self._fitted, self._settings, self.scale.disabled = scenario, {}, True
        self.words.object = ""
        if (kills := scenario.roadkill) is None:
            self.runner.pause("")
            return
        widgets.put_in(self.years, f"{kills.years:g}" if kills.years else "")
        widgets.put_in(self.found, f"{100 * kills.found:g}")
        self.runner.start(Stage(partial(_fit, scenario), self._show), label="Testing the model")

    def _show(self, fit: "RoadkillFit") -> None:
        asking = tag("p", _ASK_FOR_YEARS, "muted") if fit.scale is None else ""
        self.words.object = joined([*map(notice, fit.notes), asking])
        if fit.scale is not None and abs(fit.scale.estimate - 1) > _MATCHED:
            self._settings = fit.settings
        self.scale.disabled = not self._settings

    def apply_scale(self) -> None:
        if self._settings:
            self._rescale(self._settings)

    def _recount(self, _: object) -> None:
        if self._fitted is None or self._fitted.roadkill is None:
            return
        try:
            years, percent = _typed(self.years.value), _typed(self.found.value.replace("%", ""))
            if percent is not None and not 0.1 <= percent <= 100:
                raise InputError("“Kills found” is from 0.1 to 100%.")
            kills = self._fitted.roadkill.counted(years, (percent or 100) / 100)
        except InputError as error:
            self.runner.fail(error)
        else:
            self._edit(partial(Question.changed, roadkill=kills))


def _typed(text: str) -> float | None:
    try:
        return float(text.replace(",", ".")) if text.strip() else None
    except ValueError:
        raise InputError(f"Type a number, not '{text[:40]}'.") from None


def _fit(scenario: RoadScenario, _: Progress) -> "RoadkillFit":
    from ecoleeway.compute.roads.roadkill import fit_observed  # SciPy's statistics load slowly.

    assert scenario.roadkill is not None
    return fit_observed(answers.assess(scenario).assessment, scenario.roadkill)
