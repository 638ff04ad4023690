"""What the page says of a case, in its headline and in the workshop's verdicts."""

import numpy as np
from markupsafe import Markup

from ecoleeway.compute.viability.analysis.rules.rule_results import RuleComparison, RuleResult
from ecoleeway.dashboard.charts.markup import KeyFigure, headline, joined, notice
from ecoleeway.dashboard.charts.stocks.figures import amount
from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.components.tool_page import Measure
from ecoleeway.dashboard.stocks.answers import COUNT, Outcome
from ecoleeway.dashboard.stocks.case import Case
from ecoleeway.dashboard.stocks.question import Question
from ecoleeway.models.messages import Message

SIMULATED = "This stock is simulated: its data are made up, to show how the page works."
_OF_TUNING = "rule_not_tunable", "risk_out_of_reach", "tuned_to_an_end"
_ONE_CAUTION = "Read the caution under “Fit”."
# A rule is tuned on other futures than it is measured on, and each set has its own error.
_ERRORS_ALLOWED = 2 * 2**0.5


def percent(chance: float) -> str:
    return f"{chance:.1%}"


def measures(result: RuleResult) -> list[Measure]:
    catch, change = result.means["catch"] or 0, result.changes["catch"] or 0
    return [
        Measure("chance", "Chance of keeping every limit", result.chance, percent, 1, "%", 0.01),
        Measure("means.catch", "Mean catch", catch, amount, 1, "a year"),
        Measure("changes.catch", "Yearly change in catch", change, amount, -1, "a year"),
    ]


def keeps_to_risk(result: RuleResult, risk: float) -> bool:
    """Within sampling error."""
    return result.chance + _ERRORS_ALLOWED * result.chance_se >= 1 - risk


def title_of(question: Question) -> str:
    return " with ".join(stock.name for stock in question.stocks)


def lead(outcome: Outcome) -> str:
    case, chosen = outcome.case, outcome.chosen
    years = case.as_fitted.model.duration(case.question.horizon)
    found = f"“{chosen.name}” keeps every limit for {years} in {percent(chosen.chance)} of futures."
    for place, stock in enumerate(case.question.stocks):
        if weakness := case.weakness_of(place):
            return f"Do not rely on this yet: the fit of {stock.name} {weakness}. On it, {found}"
    return f"{title_of(case.question)}: {found}"


def cautions(case: Case) -> list[str]:
    """All that the fits, and joining them, have warned of."""
    stocks = enumerate(case.question.stocks)
    own = (f"{stock.name}: {text}" for place, stock in stocks for text in case.doubts_of(place))
    return [*own, *case.joining_notes]


def _in_brief(case: Case) -> str:
    """The cautions, short enough to stay above every tab."""
    parts, count = [], 0
    for place, stock in enumerate(case.question.stocks):
        if (summary := case.summary(place)) is None:
            parts += case.doubts_of(place)
            continue
        count += len(summary.doubts)
        msy = summary.estimates["msy"]
        if not summary.converged:
            parts.append(f"Separate runs of the fit of {stock.name} disagree.")
        elif not summary.informative:
            span = f"{amount(msy.low)} to {amount(msy.high)}"
            parts.append(f"The MSY of {stock.name} may be anywhere from {span}.")
    if count:
        parts.append(f"Read the {count} cautions under “Fit”." if count > 1 else _ONE_CAUTION)
    return " ".join([*parts, *case.joining_notes])


def _stock_figures(case: Case) -> list[KeyFigure]:
    figures, draws = [], case.as_fitted.uncertainty.draws
    for place, state in enumerate(case.as_fitted.model.state_names[:2]):
        shares = draws[state] / draws[state.replace("biomass", "K", 1)]
        middle, low, high = np.percentile(shares, (50, 2.5, 97.5))
        label = "Bycatch today" if place else "Stock today"
        detail = f"of unfished, {low:.0%} to {high:.0%}"
        figures.append(KeyFigure(label, f"{middle:.0%}", detail, bool(case.weakness)))
    return figures


def headline_of(outcome: Outcome, before: Outcome | None, best: RuleResult | None) -> Markup:
    """`before` is the baseline's, if that differs. The `best` policy comes later than the rules."""
    case, chosen = outcome.case, outcome.chosen
    is_weak, risk = bool(case.weakness), case.question.risk
    is_safe = keeps_to_risk(chosen, risk)
    against = f"{'within' if is_safe else 'beyond'} a risk of {risk:.0%}"
    catch = "a year"
    if before is not None:
        against += f"; baseline {percent(before.chosen.chance)}"
        catch += f"; baseline {amount(before.chosen.means['catch'])}"
    safest = percent(best.chance) if best else "…"
    figures = [
        KeyFigure("This rule's chance", percent(chosen.chance), against, is_weak or not is_safe),
        KeyFigure("Best policy found", safest, "if safety were all", is_weak),
        KeyFigure("Mean catch", amount(chosen.means["catch"]), catch, is_weak),
        *_stock_figures(case),
    ]
    brief = _in_brief(case)
    warning = notice(brief, "error" if is_weak else "warning") if brief else ""
    return joined([headline(lead(outcome), figures), warning])


def tuning_notes(tuned: RuleComparison) -> list[str]:
    """The page does not show a lever's own name."""
    own = (note for note in tuned.notes if note.code in _OF_TUNING)
    return [worded(Message(note.code, **note.facts | {"lever": "its lever"})) for note in own]


def provenance(outcome: Outcome) -> str:
    error = max(0.1, *(200 * rule.chance_se for rule in outcome.rules))
    is_simulated = any(stock.is_simulated for stock in outcome.case.question.stocks)
    found = f"From {COUNT:,} futures: sampling moves a chance by up to {error:.1f} points."
    return f"{SIMULATED} {found}" if is_simulated else found
