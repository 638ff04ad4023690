"""Harvest rules beside the best policy, one rule's futures, and the decision table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ecoleeway.compute.viability.analysis.rules.rule_results import RuleComparison, RuleResult
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.content import Cell, Table
from ecoleeway.dashboard.charts.marks import band, dots, line
from ecoleeway.dashboard.charts.picture import Axis, Frame, Picture
from ecoleeway.dashboard.charts.stocks.figures import amount, look_of
from ecoleeway.models.viability.description import Model

_MOST_YEARS_SHOWN, _LIKELY, _UNLIKELY = 8, 0.6, 0.5


def labels_of(model: Model) -> dict[str, str]:
    return {one.name: one.label for one in (*model.states, *model.controls, *model.quantities)}


def trade_off(
    rules: Sequence[RuleResult],
    best: RuleResult | None,
    aim: str,
    label: str,
    colours: Sequence[str] = (),
) -> Picture:
    """`label` is that of the `aim`."""
    means = np.array([rule.means[aim] for rule in rules], float)
    along = Axis(f"{label}: mean of all years", from_zero=True)
    marks = []
    for number, (rule, mean) in enumerate(zip(rules, means, strict=True)):
        look = look_of(number) | ({"colour": colours[number]} if colours else {})
        tip = f"{rule.name}: {rule.chance:.1%}, with {amount(mean)}"
        marks.append(dots(rule.name, mean, 100 * rule.chance, tips=[tip], size=15, **look))
    frame = Frame(marks, along, Axis("Chance of keeping every limit (%)", (-4, 104)))
    reading = "Higher is safer, and further right gives more."
    if best is not None:
        ends = frame.limits("x")
        level = line(best.name, ends, 100 * best.chance, theme.INK, dash="dashed", size=1.5)
        frame = replace(frame, marks=[level, *marks], x=replace(along, limits=ends))
        reading += " The gap below the line is the safety that a rule gives away."
    return Picture("Safety against yield", reading, [frame])


def comparison_picture(result: RuleComparison) -> Picture:
    return trade_off(result.rules, result.best, result.aim, labels_of(result._model)[result.aim])


def rule_table(model: Model, rules: Sequence[RuleResult], best: RuleResult | None) -> Table:
    def percent(chance: float, detail: str = "") -> Cell:
        return Cell(f"{chance:.1%}", detail, value=chance)

    def row(rule: RuleResult) -> list[Cell | str]:
        lost: Cell | str = "…"
        if best is not None:
            gap = round(100 * best.chance, 1) - round(100 * rule.chance, 1)
            # The best is chosen on other futures, so a rule may pass it by sampling error.
            lost = "–" if rule is best else f"{max(gap, 0):.1f} points"
        amounts = rule.means["catch"], rule.changes["catch"]
        return [
            rule.name,
            percent(rule.chance),
            lost,
            *(f"{chance:.1%}" for chance in rule.limits.values()),
            *(Cell(amount(value), value=value) for value in amounts),
        ]

    limits = [limit.label for limit in model.limits]
    header = [
        "Rule",
        "Keeps every limit",
        "Safety given away",
        *limits,
        "Mean catch",
        "Yearly change",
    ]
    rows = [row(rule) for rule in rules]
    rows.append(row(best) if best else ["Best policy found", *["…"] * (len(header) - 1)])
    reading = (
        "Every rule meets the same futures, each with its own draw from the fit. The best policy "
        "aims at safety alone, and sees the stock no better than the rules do."
    )
    return Table("The rules, side by side", reading, header, rows)


def futures_picture(name: str, years: np.ndarray, fans: Mapping[str, np.ndarray]) -> Picture:
    """Each of `fans` has the median and the ends of the middle 90% of the futures, by year."""
    frames = []
    for title, (middle, low, high) in fans.items():
        marks = [
            band("Nine futures in ten", years, low, high, theme.SKY),
            line("Median", years, middle, theme.BLUE),
        ]
        frames.append(Frame(marks, Axis(), Axis(title, from_zero=True)))
    frames[-1] = replace(frames[-1], x=Axis("Years from now"), share=1.2)
    reading = "Stocks are shown over their biomass at MSY, so 1 or more is healthy."
    return Picture(f"The future under “{name}”", reading, frames)


def decision_table(result: RuleComparison) -> Table:
    """The Kobe matrix."""
    assert result.decisions is not None
    asked, last = result.decisions, len(result.times) - 1
    shown = np.unique(np.linspace(0, last, _MOST_YEARS_SHOWN).round().astype(int)).tolist()

    def cell(chance: float) -> Cell:
        tone = "good" if chance >= _LIKELY else "bad" if chance < _UNLIKELY else ""
        return Cell(f"{chance:.0%}", tone=tone, value=chance)

    rows = [
        [Cell(amount(value), value=value), *(cell(chances[k]) for k in shown)]
        for value, chances in zip(asked["values"], asked["chances"], strict=True)
    ]
    header = [asked["rule"], *(f"Year {result.times[k] + 1:g}" for k in shown)]
    reading = (
        f"The chance of “{labels_of(result._model)[asked['chance_of']]}” in each year. "
        f"Green is {_LIKELY:.0%} or more, and red is under {_UNLIKELY:.0%}."
    )
    return Table("Decision table", reading, header, rows)
