"""The stock page: data, their fit, and the views of the rules that follow them."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from ecoleeway.compute.runtime.job_queue import Urgency
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.rules.rule_results import RuleComparison
from ecoleeway.dashboard.charts.markup import joined, notice, tag
from ecoleeway.dashboard.components.download_buttons import Downloads, written
from ecoleeway.dashboard.components.runner import Runner, Stage
from ecoleeway.dashboard.components.tool_page import Snapshot, ToolPage
from ecoleeway.dashboard.components.widgets import button, column, text_pane
from ecoleeway.dashboard.stocks import answers, contents, sentences
from ecoleeway.dashboard.stocks.appraiser import StockAppraiser
from ecoleeway.dashboard.stocks.case import Case
from ecoleeway.dashboard.stocks.fits import file_of, unpacked
from ecoleeway.dashboard.stocks.importing import Imported
from ecoleeway.dashboard.stocks.question import Question, Stock, example, stored_in
from ecoleeway.dashboard.stocks.sidebar import Sidebar
from ecoleeway.dashboard.stocks.tabs import DATA, RULES, TITLES, Tabs
from ecoleeway.dashboard.stocks.uploading import Uploader
from ecoleeway.models.documents import parse_document
from ecoleeway.models.errors import InputError
from ecoleeway.models.stocks.fitted import read_fitted
from ecoleeway.models.viability.scenario import DEFAULT_HORIZON

_UPLOADS = {
    "stock": ("Open your catches and indices", "Add standard errors"),
    "bycatch": ("Join a bycatch", "Add its standard errors"),
}


def _scenario_file(subject: tuple[Question, Mapping[str, str]], progress: Progress) -> bytes:
    text = Case.of(*subject, progress).scenario.to_toml()
    return f"# For the page's figures:\n#   ecoleeway rules scenario.toml\n{text}".encode()


def _rules_file(subject: tuple[Question, Mapping[str, str]], progress: Progress) -> bytes:
    return written("rules.csv", answers.comparison_of(Case.of(*subject, progress), progress).save)


class _Fitter(Runner):
    """Once a fit has been stopped or has failed, it offers to start again."""

    def __init__(self, fit: Callable[[], object]) -> None:
        super().__init__("fitting")
        self.again = column(button("Fit again", fit), max_width=160, visible=False)

    def start(self, *stages: Stage[Any], label: str = "") -> None:
        self.again.visible = False
        super().start(*stages, label=label)

    def stop(self) -> None:
        self.pause("The fit was stopped.")
        self.again.visible = True

    def fail(self, message: str | InputError) -> None:
        super().fail(message)
        self.again.visible = True


class StockPage(ToolPage):
    """A stock is fitted as soon as its data or its priors change, by a runner of its own."""

    view_keys = ("tab", "stock")

    def __init__(self) -> None:
        super().__init__()
        self.appraiser = StockAppraiser()
        self.question = self.baseline = example()
        self._files: dict[str, str] = {}  # Every fit that this page has had.
        self._fitting: list[Stock] = []
        self._tuned_from: Question | None = None
        self._compared: tuple[Case, RuleComparison] | None = None  # With its setting.
        self._runner, self._fitter, self._tuner = Runner(), _Fitter(self._fit), Runner("tuning")
        self._headline = text_pane(name="headline", min_height=118)
        self._tabs = Tabs(self._refresh)
        self._uploaders = [
            Uploader(name, labels, partial(self._stock_at, place), partial(self._open, place))
            for place, (name, labels) in enumerate(_UPLOADS.items())
        ]

        def subject() -> tuple[Question, Mapping[str, str]]:
            return self.question, dict(self._files)

        self._downloads = Downloads(
            {
                "scenario.toml": ("Fitted scenario, to run again (TOML)", _scenario_file, subject),
                "rules.csv": ("Table of rules (CSV)", _rules_file, subject),
            }
        )
        self._tuning = column(self._tuner, visible=False)
        tuning = column(button("Tune to this risk", self.tune), self._tuning)
        self._levers = Sidebar(
            self.edit, self._uploaders, self._set_baseline, tuning, self._downloads.view
        )
        self.sidebar = column(self._levers)
        self._unfitted = column(self._fitter, self._fitter.again)
        self._fitted = column(self._runner)
        self.main = column(self._headline, self._unfitted, self._fitted, self._tabs.view)
        self._refresh()

    def _stock_at(self, place: int) -> Stock | None:
        return next(iter(self.question.stocks[place:]), None)

    def _open(self, place: int, read: Imported) -> None:
        """Another stock starts afresh. A bycatch, or more data on the same, keeps what was set."""
        before, files = self._stock_at(place), self._files | read.files
        if before is not None and read.stock.continues(before):
            question = self.question.with_stock(place, read.stock.but(priors=before.priors))
        elif place:
            question = self.question.with_stock(place, read.stock)
        else:
            question = Question(stocks=(read.stock,), horizon=read.horizon or DEFAULT_HORIZON)
        if not read.stock.saved:  # The way to be rid of a damaged fit.
            files.pop(question.stocks[place].file, None)
        for stock in question.stocks if question.stocks[1:] else ():
            if stock.saved:  # Only the fit of one stock can be joined.
                read_fitted(parse_document(unpacked(files[stock.saved]).scenario))
        self._files = files
        self._load(question, question, RULES if read.stock.saved else DATA, place)

    def _load(self, question: Question, baseline: Question, tab: int, stock: int) -> None:
        self.question, self.baseline = question, baseline
        self._tabs.open(tab, stock)
        self._refresh()

    def edit(self, change: Callable[[Question], Question]) -> None:
        self.question = change(self.question)
        self._refresh()

    def _set_baseline(self) -> None:
        self.baseline = self.question
        self._refresh()

    def _case_of(self, question: Question) -> Case | None:
        """None until its stocks are fitted."""
        files = tuple(self._files.get(stock.file, "") for stock in question.stocks)
        return Case(question, files) if all(files) else None

    def _refresh(self) -> None:
        question, case = self.question, self._case_of(self.question)
        self._levers.display(question, self.baseline)
        self._tabs.display(question, is_fitted=case is not None)
        self._downloads.forget()
        if question != self._tuned_from:
            self._tuner.pause("")
            self._tuning.visible = False
        self._unfitted.visible, self._fitted.visible = case is None, case is not None
        if case is None:
            self._await_fit()
        else:
            self._fitting = []
            self._fitter.pause("")
            self._answer(case)
        self.edits += 1

    def _unfitted_stocks(self) -> list[Stock]:
        return [stock for stock in self.question.stocks if stock.file not in self._files]

    def _await_fit(self) -> None:
        self._runner.pause("")
        self._levers.display_fitted(None, None)
        unfitted = self._unfitted_stocks()
        self._headline.object = tag("h2", f"{unfitted[0].name} is not fitted yet.")
        if unfitted != self._fitting:  # A fit that was stopped stays so, whatever else is moved.
            self._fit()

    def _fit(self) -> None:
        self._fitting = self._unfitted_stocks()

        def keep(stock: Stock, file: str) -> None:
            self._files[stock.file] = file
            self._refresh()

        for stock in self._fitting[:1]:
            stage = Stage(partial(file_of, stock, {}), partial(keep, stock), Urgency.BACKGROUND)
            self._fitter.start(stage, label=f"Fitting {stock.name}")

    def _usable_baseline(self) -> Case | None:
        """A fault in it is for "Compare" to tell, and must not bar the page."""
        baseline = self._case_of(self.baseline)
        with suppress(InputError):
            if baseline is not None and baseline.as_fitted:
                return baseline
        return None

    def _answer(self, case: Case) -> None:
        baseline = self._usable_baseline()
        try:
            self._levers.display_fitted(case, baseline)
        except InputError as error:  # The fits cannot be joined, or a kept one is damaged.
            self._headline.object = tag("h2", "These fits give no scenario.")
            self._tabs.display(case.question, is_fitted=False)
            self._runner.fail(error)
            return

        def follow(progress: Progress) -> tuple[answers.Outcome, answers.Outcome | None]:
            differs = baseline is not None and baseline != case
            before = answers.outcome_of(baseline, progress) if differs else None
            return answers.outcome_of(case, progress), before

        def compare(progress: Progress) -> tuple[Any, RuleComparison]:
            return follow(progress), answers.comparison_of(case, progress)

        def show_best(found: tuple[Any, RuleComparison]) -> None:
            outcomes, comparison = found
            self._compared = answers.setting_of(case), comparison
            self._show(outcomes, comparison)

        self._runner.start(
            Stage(follow, self._show, Urgency.PREVIEW),
            *self._tabs.stages(case),
            Stage(compare, show_best),
        )

    def _last_comparison(self, outcome: answers.Outcome) -> RuleComparison | None:
        """While only a rule's own lever moves, the last best policy stands in for the next."""
        if self._compared is None:
            return None
        setting, last = self._compared
        is_beaten = any(rule.chance - rule.chance_se > last.best.chance for rule in outcome.rules)
        return last if setting == answers.setting_of(outcome.case) and not is_beaten else None

    def _show(
        self,
        outcomes: tuple[answers.Outcome, answers.Outcome | None],
        comparison: RuleComparison | None = None,
    ) -> str:
        outcome, before = outcomes
        comparison = comparison or self._last_comparison(outcome)
        best = comparison.best if comparison else None
        self._headline.object = sentences.headline_of(outcome, before, best)
        if self._tabs.active == RULES:
            self._tabs.show(RULES, contents.of_rules(outcome, comparison))
        return sentences.provenance(outcome)

    def tune(self) -> None:
        """Set each rule's own lever to the most catch at the accepted risk, as one step."""

        def adopt(tuned: RuleComparison) -> None:
            found = (pair for rule in tuned.rules for pair in rule.settings.items())
            settings = {name: float(f"{value:.4g}") for name, value in found}
            self._tuned_from = self.question = self.question.with_settings(**settings)
            self._refresh()
            notes = sentences.tuning_notes(tuned)
            self._tuner.pause(joined(notice(note, "warning") for note in notes))
            self._tuning.visible = bool(notes)

        if (case := self._case_of(self.question)) is not None:
            self._tuned_from, self._tuning.visible = self.question, True
            self._tuner.start(Stage(partial(answers.tuned, case), adopt), label="Tuning")

    def snapshot(self) -> Snapshot:
        needed = {stock.file for stock in (*self.question.stocks, *self.baseline.stocks)}
        return {
            "scenario": self.question.to_json(),
            "baseline": self.baseline.to_json(),
            "tab": self._tabs.active,
            "stock": self._tabs.stock,
            "files": {name: file for name, file in self._files.items() if name in needed},
        }

    @classmethod
    def check(cls, snapshot: Snapshot) -> None:
        stored_in(snapshot)

    @classmethod
    def for_a_link(cls, snapshot: Snapshot) -> Snapshot:
        """The data go in the link, and the same seed gives the same fit where it is opened."""
        stored = stored_in(snapshot)
        saved = {stock.saved for stock in (*stored.scenario.stocks, *stored.baseline.stocks)}
        return snapshot | {"files": {name: x for name, x in stored.files.items() if name in saved}}

    def restore(self, snapshot: Snapshot) -> None:
        stored = stored_in(snapshot)
        self._files |= stored.files
        self._load(stored.scenario, stored.baseline, min(stored.tab, len(TITLES) - 1), stored.stock)

    def staged(self, example: Snapshot, levers: Mapping[str, Any], tab: str) -> Snapshot:
        own = {name: value for name, value in levers.items() if name in Question.model_fields}
        settings = {name: float(value) for name, value in levers.items() if name not in own}
        question = stored_in(example).scenario.but(**own).with_settings(**settings)
        return example | {"scenario": question.to_json(), "tab": TITLES.index(tab)}

    def close(self) -> None:
        for runner in (self._runner, self._fitter, self._tuner, *self._uploaders):
            runner.cancel()
        self._downloads.close()
