"""A slice of a finished kernel."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.kernel import Kernel
from ecoleeway.compute.viability.grids import Grid, as_table
from ecoleeway.compute.viability.methods import METHODS
from ecoleeway.compute.viability.methods.solver import Judged, open_solver
from ecoleeway.dashboard.charts.picture import Picture
from ecoleeway.dashboard.charts.viability.slices import Map, draw_fates
from ecoleeway.dashboard.charts.viability.view import KernelView, view_grid
from ecoleeway.models.errors import refusal, refuse_unknown
from ecoleeway.models.viability.states import read_one_state

_POINTS, _POINTS_WHEN_SIMULATED = 120, 56


def kernel_picture(
    kernel: Kernel, axes: Sequence[str] | None, at: Mapping[str, float] | None
) -> Picture:
    """A slice or a published grid is cut as it is stored. Any other is solved for the cut."""
    scenario, options, starts = kernel._scenario, kernel._options, kernel._starts
    model = scenario.model
    here = dict(zip(model.state_names, read_one_state(model, at).tolist(), strict=True))
    is_slice = isinstance(starts, Grid) and starts != Grid.over(model, starts.shape)
    is_stored = is_slice or METHODS[options.method].is_as_published
    shown = _axes(kernel, [axes] if isinstance(axes, str) else axes)
    view = KernelView(
        scenario.to_toml(),
        uncertainty=options.uncertainty,
        confidence=options.confidence,
        axes=shown,
        here=here,
    )
    if is_stored:
        assert isinstance(starts, Grid)
        grid, judged = _cut(starts, kernel._judged, view)
        held = zip(model.state_names, grid.lows, strict=True)
        view = replace(view, here=here | {name: x for name, x in held if name not in shown})
    else:
        simulated = options.uncertainty == "chance"
        grid = view_grid(view, len(shown), _POINTS_WHEN_SIMULATED if simulated else _POINTS)
        judged = open_solver(scenario, options, Progress()).judge(grid)
    sheet = Map(view, grid=grid)
    title, reading = draw_fates(sheet, judged, None)
    return sheet.picture(title, reading, marked=set(shown) <= set(at or {}))


def _axes(kernel: Kernel, asked: Sequence[str] | None) -> tuple[str, ...]:
    free, starts = list(kernel._scenario.model.state_names), kernel._starts
    if isinstance(starts, Grid):
        free = [name for name, count in zip(free, starts.shape, strict=True) if count > 1]
    if asked is None:
        return tuple(free[:2])
    if not isinstance(asked, Collection):
        raise refusal("bad_plot_axes")
    refuse_unknown("state", asked, free)
    if len(asked) not in (1, 2) or len(set(asked)) < len(asked):
        raise refusal("bad_plot_axes")
    return tuple(asked)


def _cut(stored: Grid, judged: Judged, view: KernelView) -> tuple[Grid, Judged]:
    """The plane of the grid that is nearest to the view's state."""
    nearest = stored.points(stored.nearest(view.state[None]))[0].tolist()
    whole = zip(stored.lows, stored.highs, stored.shape, strict=True)
    spans = [
        span if name in view.axes else (value, value, 1)
        for name, span, value in zip(view.model.state_names, whole, nearest, strict=True)
    ]
    plane = Grid(*zip(*spans, strict=True))
    places = stored.nearest(as_table(plane))

    def chances() -> np.ndarray | None:
        return None if judged.chances is None else judged.chances[places]

    return plane, Judged(judged.fates[places], judged.tick, measure_chances=chances)
