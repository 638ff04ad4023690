"""Sentences, large figures and tables as HTML. Everything passed in stays text, unless `Markup`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.models.errors import InputError

_CARD = Markup(
    '<div class="{0}"><div class="">{1.label}</div><div class="value">{1.value}</div>'
    '<div class="detail">{1.detail}</div></div>'
)


@dataclass(frozen=True)
class KeyFigure:
    """One large number. `detail` usually compares it with the baseline."""

    label: str
    value: str
    detail: str = ""
    bad: bool = False


def share(fraction: float) -> str:
    """In whole percent, without rounding what may happen to never or always."""
    if 0 < fraction < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= fraction < 1 else f"{fraction:.0%}"


def tag(name: str, content: object, css_class: str = "") -> Markup:
    return Markup('<{0} class="{1}">{2}</{0}>').format(name, css_class, content)


def joined(parts: Iterable[str]) -> Markup:
    return Markup("").join(parts)


def headline(sentence: str, figures: Iterable[KeyFigure]) -> Markup:
    return tag("h2", sentence) + figure_row(figures)


def figure_row(figures: Iterable[KeyFigure]) -> Markup:
    cards = (_CARD.format("figure bad" if one.bad else "figure", one) for one in figures)
    return tag("div", joined(cards), "figures")


def notice(message: str | InputError, kind: str = "") -> Markup:
    """A boxed message of `kind` "", "warning" or "error". Later lines keep their layout."""
    first, _, rest = worded(message).partition("\n")
    return tag("div", joined([first, tag("pre", rest) if rest else ""]), f"notice {kind}")


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Markup:
    head = tag("tr", joined(tag("th", cell) for cell in header))
    body = (tag("tr", joined(tag("td", cell) for cell in row)) for row in rows)
    return tag("table", head + joined(body))
