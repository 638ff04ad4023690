"""What the workshop asks about the stock page's snapshots."""

from collections.abc import Sequence
from dataclasses import replace

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.content import Content
from ecoleeway.dashboard.charts.stocks.figures import flagged
from ecoleeway.dashboard.charts.stocks.rule_charts import trade_off
from ecoleeway.dashboard.components import tool_page
from ecoleeway.dashboard.components.tool_page import Assumption, Snapshot
from ecoleeway.dashboard.stocks import answers, contents, leeway, sentences
from ecoleeway.dashboard.stocks.case import Case
from ecoleeway.dashboard.stocks.question import stored_in
from ecoleeway.dashboard.stocks.rule_levers import prior_levers
from ecoleeway.dashboard.viability.sentences import assumptions

_HERE = "set here"


def _case_in(snapshot: Snapshot, progress: Progress) -> Case:
    stored = stored_in(snapshot)
    return Case.of(stored.scenario, stored.files, progress)


class StockAppraiser(tool_page.Appraiser):
    method = "method_stocks"

    def appraise(self, snapshot: Snapshot, progress: Progress) -> tool_page.Appraisal:
        case = _case_in(snapshot, progress)
        outcome = answers.outcome_of(case, progress)
        is_safe = sentences.keeps_to_risk(outcome.chosen, case.question.risk)
        return tool_page.Appraisal(
            verdict=sentences.lead(outcome),
            measures=sentences.measures(outcome.chosen),
            checks={"It keeps to the accepted risk": is_safe, "Its fit is firm": not case.weakness},
            assumptions=_assumptions(case),
            notes=[*sentences.cautions(case), sentences.provenance(outcome)],
            scenario=case.scenario.to_toml(),
            command="ecoleeway rules {}",
        )

    def illustrate(self, snapshot: Snapshot, progress: Progress) -> list[Content]:
        """Data and a fit that are the baseline's are shown with the baseline alone."""
        stored, case = stored_in(snapshot), _case_in(snapshot, progress)
        comparison = answers.comparison_of(case, progress)
        shown: list[Content] = [*contents.of_rules(answers.outcome_of(case, progress), comparison)]
        shown += [*contents.of_decisions(case, progress), *contents.of_kernel(case, progress)]
        for place, stock in enumerate(case.question.stocks):
            if stored.scenario == stored.baseline or stock not in stored.baseline.stocks:
                own = [*contents.of_data(stock), *contents.of_fit(case, place)]
                own += [] if stock.saved else contents.of_status(case, place)
                shown += contents.named(stock, own)
        return shown

    def overlay(self, entries: Sequence[tool_page.Entry], progress: Progress) -> list[Content]:
        cases = [_case_in(entry.snapshot, progress) for entry in entries]
        results = [
            replace(answers.outcome_of(case, progress).chosen, name=entry.name)
            for entry, case in zip(entries, cases, strict=True)
        ]
        picture = trade_off(results, None, "catch", "Catch", [entry.colour for entry in entries])
        return [flagged(picture, next((case.weakness for case in cases if case.weakness), ""))]

    def what_it_takes(
        self,
        snapshot: Snapshot,
        progress: Progress,
        targets: tool_page.Targets = tool_page.NO_TARGETS,
    ) -> list[Content]:
        case = _case_in(snapshot, progress)
        return [flagged(leeway.what_it_takes(case, targets, progress), case.weakness)]

    def what_matters(self, snapshot: Snapshot, progress: Progress) -> list[Content]:
        case = _case_in(snapshot, progress)
        return [flagged(leeway.what_matters(case, progress), case.weakness)]


def _assumptions(case: Case) -> list[Assumption]:
    question = case.question
    rows = [("Rule", case.rule.name, "", _HERE), *assumptions(case.scenario)]
    rows.append(("Horizon", str(question.horizon), "years", _HERE))
    rows.append(("Accepted risk", f"{100 * question.risk:g}", "%", _HERE))
    for role, stock in zip(("Stock", "Bycatch"), question.stocks, strict=False):
        source = "simulated" if stock.is_simulated else "a saved fit" if stock.saved else "uploaded"
        rows.append((role, stock.name, "", source))
        for lever in [] if stock.saved else prior_levers(stock):
            value, prior = lever.value_in(stock), lever.quantity
            source = prior.source if value == prior.default else _HERE
            rows.append((f"{role}'s prior. {prior.label}", f"{value:.6g}", "", source))
    return rows
