"""Plans and simulated futures over time, against the limits: one small panel for each quantity."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

import numpy as np

from ecoleeway.compute.viability.analysis.futures import Futures
from ecoleeway.compute.viability.analysis.recovery import Recovery
from ecoleeway.compute.viability.analysis.verdicts import Verdict
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.marks import Mark, band, dots, line, strokes
from ecoleeway.dashboard.charts.picture import Axis, Frame, Picture
from ecoleeway.dashboard.charts.viability.view import KernelView
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Floats, Model, Named

_MOST_PANELS, _LONGEST_SHOWN, _RUNS_DRAWN = 6, 400, 40
# None is the limits' red.
_MEMBER_COLOURS = (
    theme.BLUE, theme.ORANGE, theme.GREEN, theme.PURPLE, "#5e2b97", theme.SKY, "#8c510a", "#999933",
    "#882255", "#44aa99", theme.MUTED, theme.INK,
)  # fmt: skip
# A series' marks, given its name and, where it shares a panel, its own label and colour.
_Layer = Callable[[str, tuple[str, str] | None], list[Mark]]


@dataclass(frozen=True)
class _Panel:
    """The labels of series by name, with the levels at which they break a limit."""

    title: str
    labels: dict[str, str]
    bounds: list[float]


def _panels(model: Model) -> list[_Panel]:
    edges = {limit.name for limit in model.limits if limit.edge_of}
    bounds: dict[str, list[float]] = {
        state.name: [
            value
            for side, value in (("min", state.low), ("max", state.high))
            if f"{state.name}_{side}" in edges
        ]
        for state in model.states
    }
    inner = [limit for limit in model.limits if not limit.edge_of]
    bounds |= {_key(limit): [0.0] for limit in inner}
    for control, *ends in zip(
        model.controls, *dynamics.control_bounds(model, model.start), strict=True
    ):
        if not (model.inputs_of(control.low) or model.inputs_of(control.high)):
            bounds[control.name] = list(map(float, ends))
    families: dict[str, _Panel] = {}
    for item in (*model.states, *inner, *model.controls):
        key = _key(item) if item in inner else item.name
        # A limit with no unit of its own is shown as the room that is left under it.
        label = f"{item.label}: room left" if item in inner and not item.unit else item.family_label
        title = f"{label} ({item.unit})" if item.unit else label
        families.setdefault(title, _Panel(title, {}, bounds.get(key, []))).labels[key] = item.label
    panels = list(families.values())
    return panels if len(panels) <= _MOST_PANELS else panels[: _MOST_PANELS - 1] + panels[-1:]


def _key(limit: Named) -> str:
    return f"slack of {limit.name}"


def _series(
    model: Model, path: Mapping[str, Any], plan: Mapping[str, Any], step: float
) -> dict[str, np.ndarray]:
    """States, controls and slacks by name, all as long as the path. Time is the last axis."""
    states = np.stack([np.asarray(path[name]) for name in model.state_names], axis=-1)
    controls = np.full((*states.shape[:-1], len(model.controls)), np.nan)
    for k, control in enumerate(model.controls):
        values = np.asarray(plan[control.name])
        controls[..., : values.shape[-1], k] = values
    slacks = dynamics.slacks(model, states, controls, time=np.arange(states.shape[-2]) * step)
    return (
        {name: states[..., k] for k, name in enumerate(model.state_names)}
        | {control.name: controls[..., k] for k, control in enumerate(model.controls)}
        | {_key(limit): slacks[..., k] for k, limit in enumerate(model.limits)}
    )


def _lines(
    model: Model, run: Verdict | Recovery, name: str, colour: str, dash: str = "solid"
) -> _Layer:
    series = _series(model, run.path, run.plan, run.step)

    def marks(key: str, member: tuple[str, str] | None) -> list[Mark]:
        y, solid = series[key][:_LONGEST_SHOWN], dash == "solid"
        label, ink = member or (name, colour)
        label += f", {name.lower()}" if member and not solid else ""
        draw, size = (line, 3 if solid else 2) if np.isfinite(y).sum() > 1 else (dots, 8)
        look: Any = {"size": size, "dash": dash, "listed": solid or not member}
        return [draw(label, np.arange(len(y)) * run.step, y, ink, **look)]

    return marks


def plan_picture(view: KernelView, verdict: Verdict, steady: Verdict) -> Picture:
    holding = "Holding effort" if view.is_fishery else "Doing nothing"
    labels = {aim: label for label, aim in view.aims.items()}
    name = labels.get(verdict.aim, f"Most {verdict.aim}") if verdict.viable else "Best plan"
    layers = [
        _lines(view.model, verdict, name, theme.BLUE),
        _lines(view.model, steady, holding, theme.INK, "dotted"),
    ]
    reading = (
        f"Solid lines follow the plan, and dotted ones are {holding.lower()}. A line must stay on "
        "its side of the red limits; it ends where it breaks one."
    )
    if verdict.aim_total is not None:
        reading += f" The plan's total of {verdict.aim} is {verdict.aim_total:,.6g}."
    return _picture(view.model, verdict.summary, reading, layers)


def lone_plan_picture(model: Model, verdict: Verdict) -> Picture:
    return _picture(model, verdict.summary, "", [_lines(model, verdict, "The plan", theme.BLUE)])


def recovery_plan_picture(model: Model, recovery: Recovery) -> Picture:
    if not recovery.path:
        path = {name: [value] for name, value in recovery.state.items()}
        recovery = replace(recovery, path=path, plan={name: [] for name in model.control_names})
    layers = [_lines(model, recovery, "Way back" if recovery.years else "From here", theme.GREEN)]
    reading = "Soft limits may be crossed in the shaded time. After it, every limit holds."
    title = "The way back" if recovery.years else recovery.summary
    return _picture(model, title, reading, layers, 2, recovery.years or 0)


def futures_picture(model: Model, futures: Futures) -> Picture:
    times, failed = futures.times, ~futures.survived
    series = _series(model, futures.paths, futures.controls, times[min(1, len(times) - 1)])
    drawn = np.flatnonzero(failed)[: math.ceil(_RUNS_DRAWN * failed.mean())]

    def layer(key: str, member: tuple[str, str] | None) -> list[Mark]:
        runs = [np.column_stack([times, run]) for run in series[key][drawn]]
        failures = strokes("Futures that fail", runs, theme.VERMILION, size=1.5, opacity=0.7)
        return [*_fan(times, _held_at_the_end(series[key]), member), failures]

    reading = (
        f"{len(failed):,} simulated futures under the best policy found, of which "
        f"{failed.sum():,} break a limit. The band holds nine in ten of them all, with those that "
        "fail kept where they ended."
    )
    if drawn.size:
        reading += f" Red lines follow {drawn.size} of the failures, each to its end."
    return _picture(model, "Possible futures", reading, [layer])


def _held_at_the_end(runs: Floats) -> Floats:
    last = np.maximum.accumulate(np.isfinite(runs) * np.arange(runs.shape[1]), axis=1)
    return np.take_along_axis(runs, last, axis=1)


def _fan(times: Floats, runs: Floats, member: tuple[str, str] | None) -> Iterator[Mark]:
    low, middle, high = np.percentile(runs, [5, 50, 95], axis=0)
    if member is None:
        yield band("Nine in ten futures", times, low, high, theme.SKY)
    else:
        name = f"{member[0]}, nine in ten futures"
        yield band(name, times, low, high, member[1], opacity=0.18, listed=False)
    label, colour = member or ("Middle future", theme.BLUE)
    yield line(label, times, middle, colour, size=3)


def _picture(
    model: Model,
    title: str,
    reading: str,
    layers: list[_Layer],
    columns: int = 3,
    shaded_until: float = 0,
) -> Picture:
    panels = _panels(model)
    columns = min(columns, math.ceil(len(panels) / 2) if len(panels) > 3 else len(panels))
    time = Axis(f"{model.time_unit.capitalize()}s")
    frames = []
    for panel in panels:
        members = zip(panel.labels.values(), cycle(_MEMBER_COLOURS))
        named = list(zip(panel.labels, members if len(panel.labels) > 1 else [None], strict=False))
        marks = [mark for layer in layers for key, member in named for mark in layer(key, member)]
        frames.append(Frame(marks, time, Axis(), panel.title))
    longest = float(max(np.nanmax(mark["x"]) for frame in frames for mark in frame.drawn)) or 1
    time = replace(time, limits=(-0.03 * longest, 1.03 * longest))
    for number, panel in enumerate(panels):
        edges = [[(0, bound), (longest, bound)] for bound in panel.bounds]
        marks = [strokes("Limit", edges, theme.VERMILION, size=2), *frames[number].marks]
        frame = replace(frames[number], marks=marks, x=time)
        if shaded_until:
            low, high = limits = frame.limits("y")
            grace = band("Soft limits may break", [0, shaded_until], low, high, "#ffdf85")
            frame = replace(frame, marks=[grace, *marks], y=Axis(limits=limits))
        frames[number] = frame
    return Picture(title, reading, frames, columns=columns)
