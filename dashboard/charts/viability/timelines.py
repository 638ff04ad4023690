"""Plans and simulated futures over time, against the limits: one small panel for each quantity."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ecoleeway.compute.viability.analysis.futures import Futures
from ecoleeway.compute.viability.analysis.recovery import Recovery
from ecoleeway.compute.viability.analysis.verdicts import Verdict
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.picture import Picture, Trace, axis, line, plain
from ecoleeway.dashboard.charts.viability.view import KernelView
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Floats, Model, Named

_MOST_PANELS, _LONGEST_SHOWN, _RUNS_DRAWN = 6, 400, 40
_HOVER = "%{y:.4g} at %{x:.4g}"


@dataclass(frozen=True)
class _Panel:
    """Series by name, with the levels at which they break a limit."""

    title: str
    names: list[str]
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
        families.setdefault(title, _Panel(title, [], bounds.get(key, []))).names.append(key)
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


def _lines(series: Mapping[str, Floats], step: float, name: str, **style: Any) -> dict[str, Any]:
    """A trace for each series."""
    look = {"type": "scatter", "name": plain(name), "line": style, "hovertemplate": _HOVER}
    traces = {}
    for key, values in series.items():
        y, mode = values[:_LONGEST_SHOWN], "lines" if len(values) > 1 else "markers"
        traces[key] = [look | {"mode": mode, "x": np.arange(len(y)) * step, "y": y}]
    return traces


def plan_picture(view: KernelView, verdict: Verdict, steady: Verdict) -> Picture:
    model = view.model
    holding = "Holding effort" if view.is_fishery else "Doing nothing"
    labels = {aim: label for label, aim in view.aims.items()}
    name = labels.get(verdict.aim, f"Most {verdict.aim}") if verdict.viable else "Best plan"
    planned, held = (_series(model, one.path, one.plan, one.step) for one in (verdict, steady))
    layers = [
        _lines(planned, verdict.step, name, color=theme.BLUE, width=3),
        _lines(held, steady.step, holding, color=theme.INK, width=2, dash="dot"),
    ]
    reading = (
        f"Blue follows the plan, and the dotted line is {holding.lower()}. A line must stay on "
        "its side of the red limits; it ends where it breaks one."
    )
    if verdict.aim_total is not None:
        reading += f" The plan's total of {verdict.aim} is {verdict.aim_total:,.6g}."
    return _picture(model, verdict.summary, reading, layers)


def recovery_plan_picture(view: KernelView, recovery: Recovery) -> Picture:
    series = _series(view.model, recovery.path, recovery.plan, recovery.step)
    layers = [_lines(series, recovery.step, "Way back", color=theme.GREEN, width=3)]
    reading = "Soft limits may be crossed in the shaded time. After it, every limit holds."
    return _picture(view.model, "The way back", reading, layers, 2, recovery.years or 0)


def futures_picture(view: KernelView, futures: Futures) -> Picture:
    times, failed = futures.times, ~futures.survived
    series = _series(view.model, futures.paths, futures.controls, times[min(1, len(times) - 1)])
    drawn = np.flatnonzero(failed)[: math.ceil(_RUNS_DRAWN * failed.mean())]
    layer = {
        key: [*_fan(times, _held_at_the_end(values)), *_failures(times, values[drawn])]
        for key, values in series.items()
    }
    reading = (
        f"{len(failed):,} simulated futures under the best policy found, of which "
        f"{failed.sum():,} break a limit. The band holds nine in ten of them all, with those that "
        "fail kept where they ended."
    )
    if drawn.size:
        reading += f" Red lines follow {drawn.size} of the failures, each to its end."
    return _picture(view.model, "Possible futures", reading, [layer])


def _held_at_the_end(runs: Floats) -> Floats:
    last = np.maximum.accumulate(np.isfinite(runs) * np.arange(runs.shape[1]), axis=1)
    return np.take_along_axis(runs, last, axis=1)


def _fan(times: Floats, runs: Floats) -> Iterator[Trace]:
    low, middle, high = np.percentile(runs, [5, 50, 95], axis=0)
    run = {"type": "scatter", "mode": "lines", "x": times, "hovertemplate": _HOVER}
    edge = {**run, "name": "Nine in ten futures", "line": {"width": 0}}
    yield {**edge, "y": low, "showlegend": False}
    yield {**edge, "y": high, "fill": "tonexty", "fillcolor": "rgba(86,180,233,0.35)"}
    yield {**run, "y": middle, "name": "Middle future", "line": {"color": theme.BLUE, "width": 3}}


def _failures(times: Floats, runs: Floats) -> Iterator[Trace]:
    """One trace, with a gap after each run."""
    if len(runs):
        x = np.tile(np.append(times, np.nan), len(runs))
        y = np.pad(runs, [(0, 0), (0, 1)], constant_values=np.nan).ravel()
        failures = line("Futures that fail", x, y, theme.VERMILION, width=1)
        yield failures | {"opacity": 0.6, "hovertemplate": _HOVER}


def _picture(
    model: Model,
    title: str,
    reading: str,
    layers: list[dict[str, list[Trace]]],
    columns: int = 3,
    shaded_until: float = 0,
) -> Picture:
    panels = _panels(model)
    columns = min(columns, math.ceil(len(panels) / 2)) if len(panels) > 3 else columns
    rows = math.ceil(len(panels) / columns)
    grid = {"rows": rows, "columns": columns, "pattern": "independent", "xgap": 0.32, "ygap": 0.52}
    layout: dict[str, Any] = {"grid": grid, "annotations": [], "shapes": []}
    layout["margin"] = {"l": 10, "r": 10, "t": 72, "b": 10}
    traces: list[Trace] = []
    in_legend: set[str] = set()
    for number, panel in enumerate(panels):
        suffix = str(number + 1) if number else ""
        x, y = f"x{suffix}", f"y{suffix}"
        for trace in (t for layer in layers for name in panel.names for t in layer[name]):
            listed = trace.get("showlegend", True) and trace["name"] not in in_legend
            in_legend |= {trace["name"]} if listed else set()
            titles = {"x": plain(f"{model.time_unit.capitalize()}s"), "y": plain(panel.title)}
            traces.append({**trace, "xaxis": x, "yaxis": y, "showlegend": listed, "meta": titles})
        at_foot = number + columns >= len(panels)
        time_title = f"{model.time_unit.capitalize()}s" if at_foot else ""
        layout[f"xaxis{suffix}"] = axis(time_title, rangemode="nonnegative")
        layout[f"yaxis{suffix}"] = axis("", nticks=4, exponentformat="none")
        layout["annotations"].append(
            {"text": plain(panel.title).replace(" (", "<br>(", 1), "align": "left", "x": 0, "y": 1,
             "xref": f"{x} domain", "yref": f"{y} domain", "xanchor": "left", "yanchor": "bottom",
             "showarrow": False}
        )  # fmt: skip
        layout["shapes"] += [
            {"type": "line", "xref": f"{x} domain", "x0": 0, "x1": 1, "yref": y, "y0": bound,
             "y1": bound, "line": {"color": theme.VERMILION, "width": 2}, "layer": "below"}
            for bound in panel.bounds
        ]  # fmt: skip
        if shaded_until:
            layout["shapes"].append(
                {"type": "rect", "xref": x, "x0": 0, "x1": shaded_until, "yref": f"{y} domain",
                 "y0": 0, "y1": 1, "fillcolor": "#fff0c7", "line": {"width": 0}, "layer": "below"}
            )  # fmt: skip
    return Picture(title, reading, traces, layout)
