"""What a fit says of a stock, and of itself."""

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.marks import Mark, band, dots, line
from ecoleeway.dashboard.charts.markup import share
from ecoleeway.dashboard.charts.picture import Axis, Frame, Picture
from ecoleeway.dashboard.charts.stocks.figures import flagged, look_of
from ecoleeway.dashboard.charts.stocks.fit_summary import FitSummary, Track
from ecoleeway.models.errors import refuse_unknown

LABELS = {
    "msy": "Greatest lasting catch (MSY)",
    "r": "Growth rate (r)",
    "K": "Unfished biomass (K)",
    "depletion": "Share of the unfished biomass",
    "b_over_bmsy": "Biomass over that at MSY",
    "f_over_fmsy": "Fishing over that at MSY",
    "process_error": "Swing between years",
}
_YEAR, _DEPLETION = Axis("Year"), Axis(LABELS["depletion"], from_zero=True)
# Fishing on a collapsed stock can be thousands of times that at MSY, and would hide all else.
_MOST_FISHING = 10
_CAPPED = f" Fishing above {_MOST_FISHING} is drawn at {_MOST_FISHING}."
_REACH = NormalDist().inv_cdf(0.975)


def healthy_share(fit: FitSummary) -> float:
    """The chance that in its last year the stock was neither overfished nor being overfished."""
    biomass, fishing = (np.array(fit.draws[name]) for name in ("b_over_bmsy", "f_over_fmsy"))
    return float(((biomass >= 1) & (fishing <= 1)).mean())


def _capped(fishing: list[float]) -> list[float]:
    return [min(value, _MOST_FISHING) for value in fishing]


def _kobe(fit: FitSummary) -> Picture:
    cloud = fit.draws["b_over_bmsy"], _capped(fit.draws["f_over_fmsy"])
    track, (first, *_, last) = (fit.b_over_bmsy[0], _capped(fit.f_over_fmsy[0])), fit.years
    right, top = (
        1.08 * max(2.0, *medians, float(np.percentile(drawn, 99)))
        for medians, drawn in zip(track, cloud, strict=True)
    )
    yearly = zip(fit.years, fit.b_over_bmsy[0], fit.f_over_fmsy[0], strict=True)
    tips = [f"{year}: biomass {b:.2f}, fishing {f:.2f}" for year, b, f in yearly]
    marks = [
        band("Healthy", [1, right], 0, 1, theme.GREEN),
        band("One of the two", [0, 1], 0, 1, theme.YELLOW),
        band("One of the two", [1, right], 1, top, theme.YELLOW, listed=False),
        band("Too few fish, too much fishing", [0, 1], 1, top, theme.VERMILION),
        dots(f"Draws of {last}", *cloud, theme.BLUE, size=5, opacity=0.45),
        line("", *track, theme.INK, size=1.5, listed=False),
        dots("Each year", *track, theme.INK, tips, size=6),
        dots(str(first), track[0][0], track[1][0], theme.INK, tips[:1], symbol="square", size=12),
        dots(
            str(last), track[0][-1], track[1][-1], theme.INK, tips[-1:], symbol="diamond", size=15
        ),
    ]
    axes = Axis(LABELS["b_over_bmsy"], (0, right)), Axis(LABELS["f_over_fmsy"], (0, top))
    reading = (
        f"The line is the stock's history, and the cloud is where it may have been in {last}. "
        f"The chance that it was in the green is {share(healthy_share(fit))}."
    )
    reading += _CAPPED * (top > _MOST_FISHING and _MOST_FISHING in (*track[1], *cloud[1]))
    return Picture("Kobe plot", reading, [Frame(marks, *axes)])


def _with_interval(years: list[int], track: Track) -> list[Mark]:
    middle, low, high = track
    return [
        band("95% interval", years, low, high, theme.SKY),
        line("Median", years, middle, theme.BLUE),
    ]


def _history(fit: FitSummary) -> Picture:
    level = line("At MSY", [fit.years[0], fit.years[-1]], 1, theme.INK, dash="dashed", size=1.5)
    middle, low, high = map(_capped, fit.f_over_fmsy)
    frames = [
        Frame([*_with_interval(fit.years, track), level], along, Axis(title, from_zero=True))
        for title, track, along in (
            ("Biomass", fit.b_over_bmsy, Axis()),
            ("Fishing", (middle, low, high), _YEAR),
        )
    ]
    reading = (
        "Each is over its level at MSY. Healthy is biomass above the dashes, and fishing below."
    )
    reading += _CAPPED * (_MOST_FISHING in high)
    return Picture("Biomass and fishing pressure", reading, frames)


def _index_dots(fit: FitSummary, of: str) -> list[Mark]:
    marks = []
    for number, (name, index) in enumerate(fit.indices.items()):
        gaps = zip(index.years, np.expm1(index.residuals), strict=True)
        tips = [f"{name}, {year}: {gap:+.0%} from the fit" for year, gap in gaps]
        values = getattr(index, of)
        marks.append(dots(name, index.years, values, tips=tips, size=8, **look_of(number)))
    return marks


def _indices(fit: FitSummary) -> Picture:
    marks = [*_with_interval(fit.years, fit.depletion), *_index_dots(fit, "shares")]
    reading = "Each index is scaled to the stock. Its dots should follow the line."
    return Picture("The fit to each index", reading, [Frame(marks, _YEAR, _DEPLETION)])


def _residuals(fit: FitSummary) -> Picture:
    level = line("", [fit.years[0], fit.years[-1]], 0, theme.INK, size=1.5, listed=False)
    frame = Frame([level, *_index_dots(fit, "residuals")], _YEAR, Axis("Log of index over fit"))
    reading = "Dots should scatter about the line. A long run on one side is a missed trend."
    return Picture("Residuals", reading, [frame])


def _prior_frame(fit: FitSummary, name: str, title: str) -> Frame:
    """Densities of the logarithm, so that each peaks near its median."""
    prior, logs = fit.priors[name], np.log(fit.draws[name])
    centre, spread = math.log(prior["median"]), math.log(prior["high"] / prior["median"]) / _REACH
    top = max(float(np.exp(np.percentile(logs, 99))), math.exp(centre + spread))
    wide = np.linspace(top / 200, top, 200)
    values = np.union1d(wide, np.exp(np.linspace(logs.min(), min(logs.max(), math.log(top)), 100)))

    def density(centres: np.ndarray, width: float) -> np.ndarray:
        gaps = (np.log(values)[:, None] - centres) / width
        return np.asarray(np.exp(-(gaps**2) / 2).mean(axis=1) / (width * math.sqrt(math.tau)))

    before = density(np.array([centre]), spread)
    after = density(logs, max(1.06 * logs.std() * len(logs) ** -0.2, 1e-4))
    marks = [
        band("Before the data (prior)", values, 0, before, theme.ORANGE),
        band("After them (posterior)", values, 0, after, theme.BLUE, opacity=0.6),
    ]
    return Frame(marks, Axis(title, (0, top)), Axis(hidden=True, from_zero=True))


def _priors(fit: FitSummary) -> Picture:
    titles = {"r": LABELS["r"], "K": LABELS["K"], "msy": "MSY"}
    frames = [_prior_frame(fit, name, title) for name, title in titles.items()]
    reading = "The narrower the blue is than the orange, the more the data have taught."
    return Picture("Priors beside posteriors", reading, frames, columns=2)


def _retrospective(fit: FitSummary) -> Picture:
    marks = _with_interval(fit.years, fit.depletion)
    colours = theme.VERMILION, theme.ORANGE, theme.GREEN, theme.PURPLE, theme.MUTED
    for (last, path), colour in zip(fit.earlier_fits.items(), colours, strict=False):
        marks.append(line(f"To {last}", fit.years[: len(path)], path, colour, size=1.5))
    reading = "There are too few years to leave any out."
    if fit.rho is not None:
        reading = (
            "Each thin line leaves out the latest years, and should end near the thick one. "
            f"On average they end {fit.rho:+.0%} from it (Mohn's rho)."
        )
    return Picture("Fits on fewer years", reading, [Frame(marks, _YEAR, _DEPLETION)])


CHARTS: dict[str, Callable[[FitSummary], Picture]] = {
    "kobe": _kobe,
    "history": _history,
    "indices": _indices,
    "residuals": _residuals,
    "priors": _priors,
    "retrospective": _retrospective,
}


def fit_picture(fit: FitSummary, chart: str) -> Picture:
    refuse_unknown("chart", [chart], CHARTS)
    return flagged(CHARTS[chart](fit), fit.weakness)
