"""How the viable share depends on one thing at a time."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.sensitivity import level_of
from ecoleeway.compute.viability.grids import sample_box
from ecoleeway.compute.viability.methods import METHODS
from ecoleeway.compute.viability.methods.solver import Solver
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.marks import Mark, bar_labels, bars, line
from ecoleeway.dashboard.charts.picture import Axis, Frame, Picture
from ecoleeway.dashboard.viability.answers import alike, answer, answer_alike
from ecoleeway.dashboard.viability.question import Question
from ecoleeway.models.viability import fishery
from ecoleeway.models.viability.description import Floats, State

_VALUES, _SAMPLES_EACH, _SAMPLES_WHEN_SIMULATED = 31, 2048, 256
_LONG_HORIZON, _SPECIES_IN_PAPER = 100, 4
_SHARE = Axis("Viable share (%)", from_zero=True)

# Values along the chart, and the viable share at each.
Curve = tuple[Floats, Floats]


def by_state(question: Question, baseline: Question, state: State, progress: Progress) -> Picture:
    """With `state`, and all of its family, held at each value in turn."""
    now = _along(answer(question, progress).solver, state)
    before = None
    if question.differs(baseline) and state.family in (s.family for s in baseline.model.states):
        before = _along(answer_alike(baseline, question, progress).solver, state)
    several = sum(other.family == state.family for other in question.model.states) > 1
    label = state.family_label.lower() if len(state.label) > 2 else state.label
    best = now[0][now[1].argmax()]
    reading = f"The most room, {now[1].max():.0%}, is at {best:.3g}." if now[1].any() else ""
    reading += " All of these states start equal here." if several else ""
    title = f"{state.family_label} ({state.unit})" if state.unit else state.family_label
    return _picture(f"By starting {label}", reading, title, now, before)


def _along(solver: Solver, state: State) -> Curve:
    model = solver.model
    family = [k for k, other in enumerate(model.states) if other.family == state.family]
    values = np.linspace(*model.states[family[0]].view, _VALUES)
    values = np.unique(values.round()) if state.whole else values
    simulated = solver.options.uncertainty == "chance"
    count = _SAMPLES_WHEN_SIMULATED if simulated else _SAMPLES_EACH
    states = np.tile(sample_box(model, count, 0), (len(values), 1, 1))
    states[:, :, family] = values[:, None, None]
    viable = solver.judge(states.reshape(-1, len(model.states))).viable
    return values, viable.reshape(len(values), count).mean(axis=1)


def by_horizon(question: Question, baseline: Question, progress: Progress) -> Picture:
    now = _over_time(question, progress)
    before = _over_time(alike(baseline, question), progress) if question.differs(baseline) else None
    model = question.model
    reading = (
        f"{now[1][0]:.0%} of states keep every limit today, and {now[1][-1]:.1%} can for "
        f"{model.duration(now[0][-1])}."
    )
    return _picture("By horizon", reading, f"Horizon ({model.time_unit}s)", now, before)


def _over_time(question: Question, progress: Progress) -> Curve:
    horizon = question.scenario.horizon
    if question.uncertainty == "none" and not question.model.continuous and horizon < _LONG_HORIZON:
        question, horizon = question.with_horizon(_LONG_HORIZON), _LONG_HORIZON
    solver = answer(question, progress).solver
    judged = solver.judge(sample_box(solver.model, 4 * _SAMPLES_EACH, 0))
    breaks = np.nan_to_num(judged.breaks_after, nan=np.inf)
    if math.isinf(horizon):
        horizon = 1.2 * breaks[np.isfinite(breaks)].max(initial=judged.tick)
    times = np.unique((np.linspace(0, horizon, 101) / judged.tick + 1e-6) // 1) * judged.tick
    return times, (breaks > times[:, None] + judged.tick / 2).mean(axis=1)


def by_species(question: Question, progress: Progress) -> Picture:
    """Equal species that share the current total bycatch."""
    settings = question.scenario.settings
    equal = {x.name: level_of(question.scenario, x) for x in fishery.SETTINGS if x.allows_list}
    numbers = sorted({*range(1, _SPECIES_IN_PAPER + 1), settings["species"]})
    # A grid over four species would take minutes.
    method = "auto" if METHODS[question.options.method].fills_grid else question.method
    searched = replace(question, method=method, uncertainty="none")
    kernels = [answer(searched.with_settings(species=n, **equal), progress).kernel for n in numbers]
    shares = np.array([kernel.viable_share for kernel in kernels])
    rows, percents = np.arange(len(numbers)), 100 * shares
    texts = [f"{percent:.1f}%" for percent in percents]
    now = np.array(numbers) == settings["species"]
    marks = [
        bars(name, rows[own], percents[own], colour, list(compress(texts, own)))
        for name, own, colour in (("Now", now, theme.BLUE), ("Other numbers", ~now, theme.SKY))
    ]
    species = Axis("Bycatch species", names=[str(number) for number in numbers])
    frame = Frame([*marks, bar_labels(rows, percents, texts)], _SHARE, species)
    reading = "Species that compete drift apart, so the same bycatch leaves less room among more."
    if kernels[numbers.index(settings["species"])].method != question.options.method:
        reading += " These bars are by the accurate method, and not the one chosen."
    return Picture("By number of equal species, without noise", reading, [frame])


def charts_of(question: Question, baseline: Question) -> list[Callable[[Progress], Picture]]:
    """The charts of the tab "How much room", in order."""
    horizon, states = partial(by_horizon, question, baseline), question.model.states
    along = {s.family: partial(by_state, question, baseline, s) for s in question.shown}
    charts: list[Callable[[Progress], Picture]] = [horizon, *along.values()]
    if question.is_fishery:
        effort, stock = states[-1], states[1 if len(states) > 2 else 0]
        first, last = (partial(by_state, question, baseline, state) for state in (effort, stock))
        charts = [first, horizon, partial(by_species, question), last]
    return charts


def _line(curve: Curve, name: str, colour: str, **look: Any) -> Mark:
    return line(name, curve[0], 100 * curve[1], colour, **look)


def _picture(title: str, reading: str, along: str, now: Curve, before: Curve | None) -> Picture:
    marks = [_line(now, "Now", theme.BLUE, size=3)]
    if before is not None:
        marks.append(_line(before, "Baseline", theme.MUTED, size=2, dash="dashed"))
    return Picture(title, reading, [Frame(marks, Axis(along), _SHARE)])
