"""Fitted stocks as an ordinary viability scenario, with their draws and three ready-made rules.

One stock is managed by a quota. With a bycatch, one effort takes them all.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ecoleeway.models.documents import FORMAT, Document
from ecoleeway.models.errors import refusal
from ecoleeway.models.messages import Message
from ecoleeway.models.stocks.fitted import FORMAT as FIT_FORMAT
from ecoleeway.models.stocks.fitted import FittedStock
from ecoleeway.models.stocks.production import LEAST_SHARE, best_share

MOST_BYCATCH = 3
_HORIZON, _FLOOR, _OBSERVATION_ERROR = 30, 0.2, 0.2
_DIGITS, _DECISIONS = 5, 8
_LABELS = {
    "r": ("growth rate", "per year"),
    "K": ("unfished biomass", ""),
    "process_error": ("swing between years", "deviation of the logarithm"),
    "mortality": ("recent fishing mortality", "per year"),
}


def rounded(value: float, digits: int = _DIGITS) -> float:
    return float(f"{value:.{digits}g}")


def _lever(value: float, high: float, label: str, unit: str = "", **more: str) -> dict[str, Any]:
    ends = {"min": 0, "max": rounded(high, 2)}
    return {"value": rounded(value, 2), **ends, "label": label, "unit": unit, **more}


@dataclass(frozen=True)
class _Part:
    """One stock's entries. Its names end in `suffix`, and its labels start with `title`."""

    stock: FittedStock
    suffix: str
    title: str

    def middle(self, name: str) -> float:
        return float(np.median(self.stock.draws[name]))

    @property
    def msy(self) -> float:
        draws, shape = self.stock.draws, self.stock.shape
        return float(np.median(draws["r"] * draws["K"])) * best_share(shape) / shape

    def label(self, words: str) -> str:
        return f"{self.title}: {words}" if self.title else words[0].upper() + words[1:]

    def spelt(self, formula: str) -> str:
        return formula.replace("#", self.suffix)

    def add_to(self, document: Document, catch: str) -> None:
        """`catch` is its formula, with # after each of the stock's own names."""
        shape, draws, suffix = self.stock.shape, self.stock.draws, self.suffix
        source = f"the median of a fit to {self.stock.year - 1}"
        for name, (words, unit) in _LABELS.items():
            ends = {"min": 0, "max": rounded(3 * draws[name].max() or 1, 2)}
            about = {"label": self.label(words), "unit": unit, "source": source}
            document["parameters"][name + suffix] = (
                {"value": rounded(self.middle(name))} | ends | about
            )
        document["draws"] |= {x + suffix: list(map(rounded, own)) for x, own in draws.items()}
        crowding = {1.0: "-log(biomass#/K#)", 2.0: "(1 - biomass#/K#)"}.get(
            shape, f"(1 - (biomass#/K#)^({shape - 1:g}))/({shape - 1:g})"
        )
        reach = 1.5 * max(self.middle("K"), self.middle("biomass"))
        document["states"][f"biomass{suffix}"] = {
            "label": self.label("biomass"),
            "min": rounded(LEAST_SHARE * self.middle("K")),
            "max": rounded(reach, 2),
            "open": "both",
            "start": rounded(self.middle("biomass")),
            "next": self.spelt(f"max(grown# - catch#, {LEAST_SHARE}*K#)*exp(process_error#*luck#)"),
        }
        document["noise"][f"luck{suffix}"] = {"sd": 1, "label": self.label("good or bad year")}
        document["observation"][f"biomass{suffix}"] = "observation_error"
        for name, words, formula in (
            ("grown", "biomass before the catch", f"biomass# + r#*biomass#*{crowding}"),
            ("catch", "catch", f"min({catch}, max(grown# - {LEAST_SHARE}*K#, 0))"),
            ("b_over_bmsy", "B over B at MSY", f"biomass#/({best_share(shape):.6g}*K#)"),
            ("f_over_fmsy", "F over F at MSY", f"catch#/biomass#*{shape:g}/r#"),
        ):
            quantity = {"value": self.spelt(formula), "label": self.label(words)}
            document["quantities"][name + suffix] = quantity
        rule = self.spelt("biomass# >= floor#*K#")
        document["limits"][f"stock_floor{suffix}"] = {
            "rule": rule,
            "label": self.label("stock floor"),
        }


def scenario_of(
    stock: FittedStock, bycatch: Sequence[FittedStock]
) -> tuple[Document, list[Message]]:
    if len(bycatch) > MOST_BYCATCH:
        raise refusal("too_much_bycatch", most=MOST_BYCATCH)
    target = _Part(stock, "", stock.name if bycatch else "")
    parts = [target, *(_Part(x, f"_of_bycatch{k or ''}", x.name) for k, x in _numbered(bycatch))]
    if bycatch and not all(part.middle("mortality") > 0 for part in parts):
        raise refusal("no_recent_catch")
    document = _opening(parts)
    for part in parts:
        part.add_to(document, "biomass#*(1 - exp(-mortality#*effort))" if bycatch else "quota")
    healthy = (part.spelt("b_over_bmsy# >= 1 and f_over_fmsy# <= 1") for part in parts)
    label = "Neither overfished nor overfishing"
    document["quantities"]["healthy"] = {"value": " and ".join(healthy), "label": label}
    income = {"rule": "catch >= least_catch", "label": "Least catch", "soft": True}
    document["limits"]["income"] = income
    _add_rules(document, target, by_effort=bool(bycatch))
    joined = {"format": FIT_FORMAT, "warnings": _warnings(parts)}
    document["fit"] = joined if bycatch else stock.record()
    document["draws"] = document.pop("draws")  # Last, as nobody reads them.
    notes = [
        Message("years_differ", name=one.name, year=one.year, own=stock.year)
        for one in bycatch
        if one.year != stock.year
    ]
    return document, notes


def _numbered(bycatch: Sequence[FittedStock]) -> enumerate[FittedStock]:
    return enumerate(bycatch, start=int(len(bycatch) > 1))


def _warnings(parts: list[_Part]) -> list[str]:
    return [part.label(one) for part in parts for one in part.stock.warnings]


def _opening(parts: list[_Part]) -> Document:
    target, *others = parts
    warnings = _warnings(parts)
    floors = {
        f"floor{part.suffix}": _lever(_FLOOR, 1, part.label("floor"), "share of unfished biomass")
        for part in parts
    }
    # A rule that follows a blurred stock dips below half of its usual catch in most futures.
    least = min(target.msy, target.stock.recent_catch or target.msy) / 4
    seen = _lever(
        _OBSERVATION_ERROR, 1, "Error in each year's estimate", "deviation of the logarithm"
    )
    bycatch = f", with a bycatch of {' and '.join(x.title for x in others)}" if others else ""
    return {
        "format": FORMAT,
        "kind": "viability",
        "title": target.stock.name + bycatch,
        "description": " ".join(
            [f"Fitted to data. The first year is {target.stock.year}.", *warnings]
        ),
        "time": "discrete",
        "horizon": _HORIZON,
        "parameters": floors
        | {"least_catch": _lever(least, 2 * target.msy, "Least catch", "a year")}
        | {"observation_error": seen},
        **{
            key: {}
            for key in (
                "states",
                "controls",
                "noise",
                "quantities",
                "limits",
                "observation",
                "draws",
            )
        },
    }


def _add_rules(document: Document, target: _Part, by_effort: bool) -> None:
    """An effort of 1 is that of the last three years or, if none fished, that of the MSY."""
    shape, msy = target.stock.shape, target.msy
    best = -math.log1p(-min(target.middle("r") / shape, 0.9))
    unit, usual = "mortality", target.middle("mortality")
    if not usual:
        unit, usual = f"{best:.4g}", best
    most_catch, most_effort = 2 * max(msy, target.stock.recent_catch), 3 * max(best / usual, 1)
    effort_unit = "times the recent effort" if unit == "mortality" else "times that at MSY"
    document["parameters"] |= {
        "steady_catch": _lever(0.8 * msy, most_catch, "Constant catch", "a year"),
        "steady_effort": _lever(0.8 * best / usual, most_effort, "Constant effort", effort_unit),
        "ramp_effort": _lever(0.9 * best / usual, most_effort, "Ramp: full effort", effort_unit),
        "ramp_top": _lever(best_share(shape), 1, "Ramp: full effort from", "share of unfished"),
    }
    ramp = "ramp_effort*clip(biomass/K/max(ramp_top, 0.001), 0, 1)"
    if by_effort:
        effort = {"min": 0, "max": rounded(most_effort, 2), "label": "Effort", "unit": effort_unit}
        document["controls"]["effort"] = effort
        for_catch = "-log(max(1 - steady_catch/biomass, 0.01))/mortality"
        rules = [{"effort": formula} for formula in (for_catch, "steady_effort", ramp)]
    else:
        most = rounded(max(2 * most_catch, target.middle("K") / 2), 2)
        document["controls"]["quota"] = {"min": 0, "max": most, "label": "Quota", "unit": "a year"}
        quotas = (f"biomass*(1 - exp(-{unit}*{effort}))" for effort in ("steady_effort", ramp))
        rules = [{"quota": formula} for formula in ("steady_catch", *quotas)]
    document["rules"] = dict(zip(("Constant catch", "Constant effort", "Ramp"), rules, strict=True))
    step = rounded(1.4 * msy / (_DECISIONS - 1), 1)
    values = [rounded(k * step) for k in range(math.ceil(1.3 * msy / step) + 1)]
    document["decisions"] = {"rule": "Constant catch", "values": values, "chance_of": "healthy"}
