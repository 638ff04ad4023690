"""Flat slices of the kernel: when and why states fail, the way back, and the two methods."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from contourpy import contour_generator
from matplotlib.colors import to_rgba

from ecoleeway.compute.viability.analysis.recovery import steps_back
from ecoleeway.compute.viability.grids import Grid, as_table
from ecoleeway.compute.viability.methods.solver import Judged, Solver
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.marks import Mark, Palette, backdrop, cells, dots, shading, strokes
from ecoleeway.dashboard.charts.picture import Axis, Frame, Picture
from ecoleeway.dashboard.charts.viability.surfaces import smooth_field
from ecoleeway.dashboard.charts.viability.view import KernelView, along_axes, held_states, view_grid

_POINTS, _POINTS_WHEN_COSTLY = 120, 56
_SOON_TO_LATE = "#7f2704", "#e6550d", "#f29d6e", "#fee6ce"
_QUICK_TO_SLOW = "#d9f0d3", "#62ba77", "#2b8947", "#00441b"
_UNLIKELY_TO_SURE = "#a33d00", "#d19267", "#fee6ce", "#d5ecf9", theme.SKY
_LIMIT_COLOURS = theme.VERMILION, theme.YELLOW, theme.PURPLE, theme.ORANGE, theme.GREEN, theme.MUTED
_GREY = "#d3d9dc"
_CLICK = "Click to say where we are."


@lru_cache(maxsize=16)
def _grey_backdrop(bounds: tuple[float, float, float, float]) -> Mark:
    """A mark, as the Material page replaces a plot's own background."""
    return backdrop(np.full((2, 2, 4), to_rgba(_GREY)), bounds)


class Map:
    """Layers over the slice through "we are here"."""

    def __init__(self, view: KernelView, points: int = _POINTS, grid: Grid | None = None) -> None:
        self.view, self.grid = view, grid or view_grid(view, 2, points)
        self._marks: list[Mark] = []

    def _sheet(self, flat: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        axes, values = along_axes(self.view, self.grid, flat)
        if len(axes) == 1:  # One state is drawn as a band.
            return axes[0], np.array([0.0, 1.0]), np.column_stack([values, values])
        return axes[0], axes[1], values

    def fill(self, where: np.ndarray, name: str, colour: str) -> None:
        if where.any():
            self._marks.append(cells(name, *self._sheet(where), colour))

    def shade(self, values: np.ndarray, name: str, palette: Palette, top: float) -> None:
        self._marks.append(shading(name, *self._sheet(values), palette, top))

    def outline(
        self, where: np.ndarray, name: str, dash: str, colour: str = theme.INK, width: float = 2
    ) -> None:
        x, y, inside = self._sheet(where)
        edges: Any = contour_generator(x, y, smooth_field(inside).T).lines(0)
        self._marks.append(strokes(name, edges, colour, size=width, dash=dash))

    def picture(
        self, title: str, reading: str, invitation: str = "", marked: bool = True
    ) -> Picture:
        view, free = self.view, sum(count > 1 for count in self.grid.shape)
        here, shown = (
            dict(zip(view.model.state_names, view.state.tolist(), strict=True)),
            view.shown[:free],
        )
        x, y = ([here[state.name] for state in shown] + [0.5])[:2]
        marker = [dots("We are here", x, y, theme.INK, symbol="diamond", size=15)] * marked
        axes = [
            Axis(state.title, (float(values[0]), float(values[-1])))
            for state, values in zip(shown, self._sheet(np.zeros(self.grid.size)), strict=False)
        ]
        axes.append(Axis(limits=(0, 1), hidden=True))
        (left, right), (bottom, top) = (axis.limits or (0, 1) for axis in axes[:2])
        grey = _grey_backdrop((left, bottom, right, top))
        frame = Frame([grey, *self._marks, *marker], axes[0], axes[1], background=_GREY)
        return Picture(title + held_states(view, free), reading, [frame], invitation)


def slice_picture(
    view: KernelView,
    solver: Solver,
    searcher: Solver,
    baseline: Callable[[Grid], np.ndarray] | None,
) -> Picture:
    """`searcher` explains the failures. What is viable in the `baseline` is outlined."""
    simulated = view.uncertainty == "chance"
    sheet = Map(view, _POINTS_WHEN_COSTLY if simulated else _POINTS)
    title, reading = draw_fates(sheet, solver.judge(sheet.grid), searcher)
    before = np.zeros(sheet.grid.size, bool) if baseline is None else baseline(sheet.grid)
    sheet.outline(before, "Baseline", "dashed")
    return sheet.picture(title, reading, _CLICK)


def draw_fates(sheet: Map, judged: Judged, searcher: Solver | None) -> tuple[str, str]:
    """What is viable, and how the rest fails. Returns a title, and how to read it."""
    view = sheet.view
    viable, unit = judged.viable, f"{view.model.time_unit.capitalize()}s"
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
        if searcher is not None and judged.culprits is not None and view.uncertainty == "none":
            culprits[~viable] = judged.culprits[~viable]  # The same search has been made.
        elif searcher is not None and not viable.all():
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
    return title, reading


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
