"""Flat slices of the kernel: when and why states fail, the way back, and the two methods."""

from dataclasses import replace
from typing import Any

import numpy as np

from ecoleeway.compute.viability.analysis.recovery import steps_back
from ecoleeway.compute.viability.grids import Grid, as_table
from ecoleeway.compute.viability.methods.solver import Solver
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.picture import Picture, Trace, axis, plain
from ecoleeway.dashboard.charts.viability.view import KernelView, along_axes, held_states, view_grid

_POINTS, _POINTS_WHEN_COSTLY = 120, 56
_SOON_TO_LATE = [[0, "#7f2704"], [0.35, "#e6550d"], [1, "#fee6ce"]]
_QUICK_TO_SLOW = [[0, "#d9f0d3"], [0.4, "#41ab5d"], [1, "#00441b"]]
_UNLIKELY_TO_SURE = [[0, "#a33d00"], [0.5, "#fee6ce"], [0.75, "#d5ecf9"], [1, theme.SKY]]
_LIMIT_COLOURS = theme.VERMILION, theme.YELLOW, theme.PURPLE, theme.ORANGE, theme.GREEN, theme.MUTED
_GREY = "#d3d9dc"
_CLICK = "Click to say where we are."


class Map:
    """Layers over the slice through "we are here"."""

    def __init__(self, view: KernelView, points: int = _POINTS) -> None:
        self.view = view
        self.grid: Grid = view_grid(view, 2, points)
        self.traces: list[Trace] = []

    def _layer(self, kind: str, flat: np.ndarray, **style: Any) -> None:
        axes, values = along_axes(self.view, self.grid, flat.astype(np.float32))
        if len(axes) == 1:  # A model with one state is drawn as a band.
            axes, values = [*axes, np.array([0.0, 1.0])], np.column_stack([values, values])
        self.traces.append({"type": kind, "x": axes[0], "y": axes[1], "z": values.T, **style})

    def _hover(self, line: str) -> dict[str, Any]:
        shown = zip("xy", self.view.shown, strict=False)
        place = "".join(f"{plain(state.label)}: %{{{key}:.4g}}<br>" for key, state in shown)
        return {"hovertemplate": f"{place}{line}<extra></extra>", "hoverongaps": False}

    def fill(self, where: np.ndarray, name: str, colour: str) -> None:
        if where.any():
            self._layer(
                "heatmap", np.where(where, 1, np.nan), name=plain(name), showlegend=True,
                colorscale=[[0, colour], [1, colour]], showscale=False, **self._hover(plain(name)),
            )  # fmt: skip

    def shade(self, values: np.ndarray, title: str, scale: list[Any], top: float) -> None:
        bar = {"title": {"text": plain(title), "side": "right"}, "thickness": 12, "outlinewidth": 0}
        self._layer(
            "heatmap", values, name=plain(title), colorscale=scale, zmin=0, zmax=top, colorbar=bar,
            **self._hover(f"{plain(title)}: %{{z:.3g}}"),
        )  # fmt: skip

    def outline(
        self, where: np.ndarray, name: str, dash: str, colour: str = theme.INK, width: float = 2
    ) -> None:
        self._layer(
            "contour", where, name=name, showlegend=True, showscale=False, hoverinfo="skip",
            contours={"start": 0.5, "end": 0.5, "size": 1, "coloring": "none"},
            line={"color": colour, "width": width, "dash": dash, "smoothing": 1.3},
        )  # fmt: skip

    def picture(self, title: str, reading: str, invitation: str = "") -> Picture:
        view, shown = self.view, self.view.shown[:2]
        here = dict(zip(view.model.state_names, view.state.tolist(), strict=True))
        x, y = ([here[state.name] for state in shown] + [0.5])[:2]
        marker = {"size": 15, "color": theme.INK, "symbol": "diamond",
                  "line": {"color": "white", "width": 2}}  # fmt: skip
        self.traces.append(
            {"type": "scatter", "mode": "markers", "x": [x], "y": [y], "name": "We are here",
             "marker": marker, "hoverinfo": "skip"}
        )  # fmt: skip
        layout: dict[str, Any] = {"yaxis": {"visible": False}, "showlegend": True}
        layout["plot_bgcolor"] = _GREY
        for key, state in zip(("xaxis", "yaxis"), shown, strict=False):
            layout[key] = axis(state.title, range=list(state.view), fixedrange=True, showgrid=False)
        return Picture(title + held_states(view, 2), reading, self.traces, layout, invitation)


def slice_picture(
    view: KernelView, solver: Solver, searcher: Solver, baseline: Solver | None
) -> Picture:
    """`searcher` explains the failures. `baseline` is outlined, if it has the same states."""
    simulated = view.uncertainty == "chance"
    sheet = Map(view, _POINTS_WHEN_COSTLY if simulated else _POINTS)
    judged, model = solver.judge(sheet.grid), view.model
    viable, unit = judged.viable, f"{model.time_unit.capitalize()}s"
    if judged.chances is not None:
        title = "Chance of keeping every limit"
        sheet.shade(100 * judged.chances, "Chance (%)", _UNLIKELY_TO_SURE, 100)
        sheet.outline(viable, f"{view.confidence:.0%} sure", "solid")
        reading = (
            f"Inside the line, the chance is {view.confidence:.0%} or more. Each point "
            "simulates the same policy as the tab “We are here”, on fewer of its futures."
        )
    else:
        sheet.fill(viable, "Viable", theme.SKY)
        times, culprits = judged.breaks_after, np.full(viable.size, -1)
        if not viable.all():
            failures = searcher.judge(as_table(sheet.grid)[~viable])
            culprits[~viable] = failures.culprits
            if view.uncertainty == "none":
                times[~viable] = np.where(failures.viable, times[~viable], failures.breaks_after)
        if view.colour_by == "limit":
            title = "Which limit breaks first"
            reading = "Blue is viable. Other colours name the limit that the best plan breaks."
            _fill_by_limit(sheet, culprits, viable)
        else:
            title = f"{unit} until a limit breaks"
            reading = "Blue is viable. The darker the orange, the sooner even the best plan fails."
            top = np.nanpercentile(times, 99) if not viable.all() else 1
            sheet.shade(times, unit, _SOON_TO_LATE, max(float(top), judged.tick))
    if baseline is not None and (before := baseline.judge(sheet.grid).viable).any():
        sheet.outline(before, "Baseline", "dash")
    return sheet.picture(title, reading, _CLICK)


def _fill_by_limit(sheet: Map, culprits: np.ndarray, viable: np.ndarray) -> None:
    limits = sheet.view.model.limits
    labels = np.array([*(limit.family_label for limit in limits), "Undefined step", "Other"])
    for number, label in enumerate(dict.fromkeys(labels.tolist())):
        colour = _GREY if label == "Other" else _LIMIT_COLOURS[number % len(_LIMIT_COLOURS)]
        sheet.fill((labels[culprits] == label) & ~viable, label, colour)


def recovery_picture(view: KernelView, solver: Solver, searcher: Solver) -> Picture:
    """`solver` has no noise."""
    sheet, model = Map(view, _POINTS_WHEN_COSTLY), view.model
    outside = ~solver.judge(sheet.grid).viable
    steps = np.zeros(outside.size)
    if outside.any():
        steps[outside] = steps_back(searcher.backend, as_table(sheet.grid)[outside], seed=0)[0]
    times = np.where(steps > 0, steps * searcher.backend.timing.step, np.nan)
    sheet.fill(steps == 0, "Viable", theme.SKY)
    sheet.fill(steps < 0, "No way back found", _GREY)
    unit = f"{model.time_unit.capitalize()}s"
    if (steps > 0).any():
        sheet.shade(times, f"{unit} back", _QUICK_TO_SLOW, float(np.nanmax(times)))
    share = (steps > 0).sum() / max(1, (steps != 0).sum())
    reading = (
        f"Green states can return to the blue; darker takes longer. That is {share:.0%} of the "
        "states outside it in this view."
    )
    return sheet.picture(f"{unit} to get back", reading, _CLICK)


def method_pictures(view: KernelView, accurate: Solver, rounded: Solver) -> tuple[Picture, Picture]:
    view = replace(view, uncertainty="none")
    left, right = Map(view), Map(view)
    truly, said = accurate.judge(left.grid).viable, rounded.judge(right.grid).viable
    left.fill(truly, "Viable", theme.SKY)
    right.fill(truly & said, "Viable", theme.SKY)
    right.fill(~truly & said, "Wrongly safe", theme.VERMILION)
    right.fill(truly & ~said, "Wrongly lost", theme.YELLOW)
    return (
        left.picture("Accurate", f"Blue is viable by the {accurate.options.method} method."),
        right.picture(
            "Published rounding",
            f"Each step is rounded to one of {rounded.options.points} points an axis. Red is "
            f"called safe though no plan is found: {(said & ~truly).mean():.0%} of this view.",
        ),
    )
