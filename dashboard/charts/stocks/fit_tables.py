"""A fit's estimates, and its checks as questions with plain answers."""

from ecoleeway.dashboard.charts.content import Cell, Table
from ecoleeway.dashboard.charts.stocks.figures import amount, flagged
from ecoleeway.dashboard.charts.stocks.fit_charts import LABELS
from ecoleeway.dashboard.charts.stocks.fit_summary import FitSummary

_YES, _NO = Cell("✓ Yes", tone="good"), Cell("✕ No", tone="bad")
_OF_THE_LAST_YEAR = "depletion", "b_over_bmsy", "f_over_fmsy"


def estimate_table(fit: FitSummary) -> Table:
    rows: list[list[Cell | str]] = []
    for name, label in LABELS.items():
        one = fit.estimates[name]
        when = f", {fit.years[-1]}" if name in _OF_THE_LAST_YEAR else ""
        middle = Cell(amount(one.median), value=one.median)
        rows.append([label + when, middle, f"{amount(one.low)} to {amount(one.high)}"])
    reading = "If the model and the priors are right, the truth is 95% sure to lie in the interval."
    return flagged(Table("Estimates", reading, ("", "Median", "95% interval"), rows), fit.weakness)


def check_table(fit: FitSummary) -> Table:
    """An answer is no where the fit has a note on it, which then says why."""

    def row(question: str, codes: list[str], if_so: str, is_known: bool = True) -> list[Cell | str]:
        if doubts := [text for code, text in fit.doubts if code in codes]:
            return [question, _NO, " ".join(doubts)]
        return [question, _YES, if_so] if is_known else [question, "–", "Too few years to tell."]

    estimates, msy = fit.estimates.values(), fit.estimates["msy"]
    rows = [
        row(
            "Has it converged?",
            ["chains_disagree"],
            f"Separate runs agree (R-hat {max(one.r_hat for one in estimates):.3f}, "
            f"{min(one.ess for one in estimates):,.0f} effective draws).",
        ),
        row(
            "Do the data tell the yield?",
            ["data_say_little"],
            f"They narrow the MSY to between {amount(msy.low)} and {amount(msy.high)}.",
        ),
        row(
            "Do they outweigh the priors?",
            ["prior_barely_moved", "prior_at_odds"],
            "They narrow both r and K, within the priors' ranges.",
        ),
        row(
            "Does it follow each index?",
            ["residuals_run"],
            "None stays on one side of the fit for too long (runs test).",
            any(index.runs_p is not None for index in fit.indices.values()),
        ),
        row(
            "Is it steady as years are added?",
            ["hindsight_differs"],
            "Fits on fewer years told much the same story.",
            fit.rho is not None,
        ),
        row(
            "Could the stock give its catches?",
            ["catch_empties_stock"],
            "No year's catch takes all that the fit has there.",
        ),
    ]
    reading = "A no to either of the first two puts every figure in doubt. The others are cautions."
    return Table("Can the fit be trusted?", reading, ("Question", "Answer", "Why"), rows)
