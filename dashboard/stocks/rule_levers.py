"""The settings that belong to a rule or to a limit, and the priors as levers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ecoleeway.dashboard.stocks.case import Case
from ecoleeway.dashboard.stocks.question import Stock
from ecoleeway.models.quantity import Quantity
from ecoleeway.models.stocks.production import SHAPE, read_priors
from ecoleeway.models.viability.expressions import Expression, names_in
from ecoleeway.models.viability.rules import Rule

_TINY = 1e-9
_SPREAD = "The deviation of its logarithm. At 0.35, it is 95% sure to be within a factor of 2."
_GAMMA = "Of a gamma distribution of 1/variance. The variance is about the rate over the shape."


def _used_in(case: Case, formulas: Iterable[Expression]) -> list[Quantity]:
    """Less what the fit has estimated."""
    used = {name for formula in formulas for name in names_in(formula)}
    used -= case.as_fitted.uncertainty.centres.keys()
    return [lever for name, lever in case.levers.items() if name in used]


def rule_levers(case: Case, rule: Rule) -> list[Quantity]:
    return _used_in(case, rule.formulas)


def limit_levers(case: Case) -> list[Quantity]:
    return _used_in(case, (limit.slack for limit in case.as_fitted.model.limits))


@dataclass(frozen=True)
class PriorLever:
    """One number of a prior: that at `place` in its pair, if it has one."""

    quantity: Quantity
    place: int | None = None

    def value_in(self, stock: Stock) -> float:
        prior = getattr(stock.all_priors, self.quantity.name)
        return float(prior if self.place is None else prior[self.place])

    def set_in(self, stock: Stock, value: float) -> Stock:
        name, prior = self.quantity.name, getattr(stock.all_priors, self.quantity.name)
        if self.place is None:
            return stock.but(priors=stock.priors | {name: value})
        pair = (prior[0], value) if self.place else (value, prior[1])
        return stock.but(priors=stock.priors | {name: pair})


def prior_levers(stock: Stock) -> list[PriorLever]:
    wide = read_priors({}, stock.series)

    def lever(name: str, place: int, label: str, high: float, help: str) -> PriorLever:
        low = 0 if (name, place) == ("start_prior", 1) else _TINY
        step = float(f"{high / 200:.1g}")
        about = {"help": help, "low": low, "slider": (step, high, step), "source": "a wide prior"}
        return PriorLever(Quantity(name, getattr(wide, name)[place], label, **about), place)  # type: ignore[arg-type]

    most = float(f"{5 * wide.k_prior[0]:.2g}")
    return [
        lever("r_prior", 0, "Growth rate: best guess", 2, "How fast a small stock grows, a year."),
        lever("r_prior", 1, "Growth rate: doubt", 2, _SPREAD),
        lever("k_prior", 0, "Unfished biomass: best guess", most, "In the unit of the catches."),
        lever("k_prior", 1, "Unfished biomass: doubt", 2, _SPREAD),
        lever("start_prior", 0, "First year: best guess", 2, "A share of the unfished biomass."),
        lever("start_prior", 1, "First year: doubt", 2, _SPREAD),
        PriorLever(replace(SHAPE, slider=(0.5, 4, 0.1))),
        lever("process_prior", 0, "Swing between years: shape", 10, _GAMMA),
        lever("process_prior", 1, "Swing between years: rate", 0.2, _GAMMA),
        lever("observation_prior", 0, "Error of an index: shape", 10, _GAMMA),
        lever("observation_prior", 1, "Error of an index: rate", 0.2, _GAMMA),
    ]
