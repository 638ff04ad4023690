"""The levers. Those of rules and limits follow from the fit, and the priors from the data."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import panel as pn

from ecoleeway.dashboard.charts.markup import tag
from ecoleeway.dashboard.components.levers import Lever, lever_for
from ecoleeway.dashboard.components.widgets import (
    button,
    column,
    folded,
    on_choice,
    put_in,
    select,
    text_pane,
)
from ecoleeway.dashboard.stocks.case import Case
from ecoleeway.dashboard.stocks.question import LONGEST_HORIZON, Question, Stock
from ecoleeway.dashboard.stocks.rule_levers import (
    PriorLever,
    limit_levers,
    prior_levers,
    rule_levers,
)
from ecoleeway.dashboard.stocks.uploading import Uploader
from ecoleeway.models.quantity import Quantity
from ecoleeway.models.viability.scenario import DEFAULT_HORIZON, Scenario

Edit = Callable[[Callable[[Question], Question]], None]

_HORIZON = Quantity(
    "horizon",
    DEFAULT_HORIZON,
    "Horizon",
    "years",
    "How long every limit must hold.",
    low=1,
    high=LONGEST_HORIZON,
    slider=(1, LONGEST_HORIZON, 1),
    whole=True,
    source="",
)
_RISK = Quantity(
    "risk",
    10,
    "Accepted risk",
    "%",
    "The greatest chance of breaking a limit that the room accepts.",
    low=0,
    high=100,
    slider=(1, 50, 1),
    source="",
)
_FILES = (
    "One file or several, CSV or Excel, with a row for each year: the catch, and one or more "
    "indices of abundance. A scenario saved by a fit opens too."
)
_BYCATCH = "Another stock that the same fishing takes. It is fitted too, and one effort takes both."


def _hint(text: str) -> Any:
    return text_pane(tag("p", text, "muted"))


class _PriorPanel:
    """The priors of the stock at one place. A change fits it again."""

    def __init__(self, place: int, edit: Edit) -> None:
        self._place, self._edit, self._table = place, edit, ""
        self._levers: list[tuple[PriorLever, Lever]] = []
        self.view = column()

    def _lever(self, prior: PriorLever, stock: Stock) -> Lever:
        def set_to(value: float) -> None:
            place = self._place
            self._edit(lambda q: q.with_stock(place, prior.set_in(q.stocks[place], value)))

        return lever_for(prior.quantity, prior.value_in(stock), set_to)

    def display(self, question: Question) -> None:
        stock = question.stocks[self._place] if question.stocks[self._place :] else None
        if stock is None or stock.saved:
            self.view.visible = False
            return
        if stock.table != self._table:
            self._table = stock.table
            self._levers = [(prior, self._lever(prior, stock)) for prior in prior_levers(stock)]
            self.view[:] = [text_pane(tag("h4", stock.name)), *(x for _, x in self._levers)]
        self.view.visible = True
        for prior, lever in self._levers:
            put_in(lever, prior.value_in(stock))


class Sidebar(pn.viewable.Viewer):
    """`uploaders` are the stock's and the bycatch's. `tuning` and `downloads` are views."""

    def __init__(
        self,
        edit: Edit,
        uploaders: Sequence[Uploader],
        set_baseline: Callable[[], None],
        tuning: Any,
        downloads: Any,
    ) -> None:
        super().__init__()
        self._edit = edit
        self._built_for: Scenario | None = None
        self._levers: dict[str, Lever] = {}
        self._priors = [_PriorPanel(place, edit) for place in range(len(uploaders))]
        self._rule = on_choice(select("Rule", {}), lambda name: edit(lambda q: q.but(rule=name)))
        self._horizon = lever_for(
            _HORIZON, DEFAULT_HORIZON, lambda x: edit(lambda q: q.but(horizon=x))
        )
        self._risk = lever_for(_RISK, _RISK.default, lambda x: edit(lambda q: q.but(risk=x / 100)))
        self._of_rules, self._of_limits, self._others = column(), column(), column()
        self._remove = button(
            "Remove the bycatch", lambda: edit(lambda q: q.but(stocks=q.stocks[:1]))
        )
        own, bycatch = uploaders
        self._what_if = column(
            self._rule,
            self._of_rules,
            self._risk,
            tuning,
            self._of_limits,
            self._horizon,
            button("Make this the baseline", set_baseline),
        )
        joining = bycatch.chooser, bycatch.errors_chooser, bycatch.status, self._remove
        self._layout = column(
            own.chooser,
            own.status,
            self._what_if,
            folded(
                ("Files and standard errors", column(_hint(_FILES), own.errors_chooser)),
                ("Priors and shape", column(*(panel.view for panel in self._priors))),
                ("Bycatch", column(_hint(_BYCATCH), *joining)),
                ("More parameters", self._others),
                ("Downloads", downloads),
            ),
        )

    def __panel__(self) -> pn.Column:
        return self._layout

    def display(self, question: Question, baseline: Question) -> None:
        """What is known before the fit."""
        put_in(self._horizon, question.horizon, baseline=baseline.horizon)
        put_in(self._risk, round(100 * question.risk, 6))
        self._remove.visible = len(question.stocks) > 1
        for panel in self._priors:
            panel.display(question)

    def display_fitted(self, case: Case | None, baseline: Case | None) -> None:
        """Without a `case`, the levers that follow from a fit cannot be moved."""
        self._rule.disabled = case is None
        for lever in self._levers.values():
            lever.disabled = case is None
        if case is None:
            return
        if case.as_fitted is not self._built_for:
            self._build(case)
        put_in(self._rule, case.rule.name, options=[rule.name for rule in case.as_fitted.rules])
        now, before = case.settings, baseline.settings if baseline else {}
        of_rules = {x.name for rule in case.as_fitted.rules for x in rule_levers(case, rule)}
        hidden = of_rules - {lever.name for lever in rule_levers(case, case.rule)}
        for name, lever in self._levers.items():
            put_in(lever, now[name], baseline=before.get(name), visible=name not in hidden)

    def _build(self, case: Case) -> None:
        scenario = self._built_for = case.as_fitted
        of_rules = {x.name: x for rule in scenario.rules for x in rule_levers(case, rule)}
        of_limits = {x.name: x for x in limit_levers(case) if x.name not in of_rules}
        placed = {*of_rules, *of_limits, *scenario.uncertainty.centres}
        others = {name: lever for name, lever in case.levers.items() if name not in placed}
        self._levers = {}
        groups = (self._of_rules, of_rules), (self._of_limits, of_limits), (self._others, others)
        for holder, quantities in groups:
            levers = {name: self._setting(x, case.settings[name]) for name, x in quantities.items()}
            holder[:] = list(levers.values())
            self._levers |= levers

    def _setting(self, quantity: Quantity, value: float) -> Lever:
        def set_to(new: float) -> None:
            self._edit(lambda question: question.with_settings(**{quantity.name: new}))

        return lever_for(replace(quantity, source=""), value, set_to)
