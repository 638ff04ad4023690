"""Several scenarios' safe spaces together, and the starts that each gains and loses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ecoleeway.compute.viability.grids import as_table, unit_samples
from ecoleeway.compute.viability.methods.solver import Solver
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.content import Cell, Content, Table
from ecoleeway.dashboard.charts.picture import Picture
from ecoleeway.dashboard.charts.scene import Scene
from ecoleeway.dashboard.charts.viability.slices import Map
from ecoleeway.dashboard.charts.viability.volume import solid_trace, volume_layout
from ecoleeway.dashboard.components.tool_page import Entry
from ecoleeway.dashboard.viability.question import Question
from ecoleeway.models.viability.description import Floats

_SAMPLES, _SAMPLES_WHEN_SIMULATED = 2**14, 2**11
_MOST_SOLIDS, _POINTS_OF_A_SOLID = 4, 32
_DASHES = "solid", "dotted", "dashdot"


@dataclass(frozen=True)
class Space:
    entry: Entry
    question: Question
    solver: Solver

    def holds(self, states: Floats) -> np.ndarray:
        """Nothing outside a scenario's own box counts, as in its viable share."""
        model = self.solver.model
        room = 1e-9 * (model.highs - model.lows)
        inside = ((states >= model.lows - room) & (states <= model.highs + room)).all(axis=1)
        viable = np.zeros(len(states), bool)
        if inside.any():
            viable[inside] = self.solver.viable(states[inside])
        return viable


def overlays(baseline: Space, options: Sequence[Space]) -> list[Content]:
    """Views are cut where the last option that has the baseline's states has "we are here"."""
    names = baseline.question.model.state_names
    alike = [space for space in options if space.question.model.state_names == names]
    last = alike[-1].question if alike else baseline.question
    view = replace(baseline.question, axes=last.axes, here=last.here)
    contents: list[Content] = [_outlines(view, baseline, alike)]
    if len(view.shown) == 3 and alike:
        contents.append(_solids(view, [baseline, *alike][:_MOST_SOLIDS]))
    contents += [_changes(view, baseline, space) for space in alike]
    if options:
        rows = [
            [space.entry.name, *(_gain_and_loss(baseline, space) if space in alike else "––")]
            for space in options
        ]
        reading = "Each is a share of the baseline's safe space, over all states."
        if len(alike) < len(options):
            reading += " A scenario with other states than the baseline's cannot be overlaid."
        contents.append(
            Table("Starts gained and lost", reading, ["Option", "Gained", "Lost"], rows)
        )
    return contents


def _outlines(view: Question, baseline: Space, options: Sequence[Space]) -> Picture:
    sheet = Map(view)
    states = as_table(sheet.grid)
    sheet.fill(baseline.holds(states), baseline.entry.name, "#b5e0f7")
    for number, space in enumerate(options):
        dash = _DASHES[number % len(_DASHES)]
        sheet.outline(space.holds(states), space.entry.name, dash, space.entry.colour, 3)
    reading = (
        "Pale blue is viable in the baseline. Each line is the edge of an option's safe space."
    )
    return sheet.picture("Safe spaces overlaid", reading)


def _solids(view: Question, spaces: Sequence[Space]) -> Scene:
    traces = []
    for space in spaces:
        colour = theme.SKY if space is spaces[0] else space.entry.colour
        solid = solid_trace(view, space.holds, _POINTS_OF_A_SOLID, space.entry.name, colour)
        traces.append(solid | {"opacity": 0.4})
    reading = "The baseline and up to three options. Where one sticks out, it alone is viable."
    return Scene("Safe spaces overlaid in 3D", reading, traces, volume_layout(view))


def _changes(view: Question, baseline: Space, option: Space) -> Picture:
    sheet = Map(view)
    before, after = (space.holds(as_table(sheet.grid)) for space in (baseline, option))
    sheet.fill(before & after, "Viable in both", "#b5e0f7")
    sheet.fill(after & ~before, "Gained", theme.BLUE)
    sheet.fill(before & ~after, "Lost", theme.VERMILION)
    reading = (
        f"Against the baseline, {(after & ~before).mean():.1%} of this view is gained and "
        f"{(before & ~after).mean():.1%} is lost. Grey is viable in neither."
    )
    return sheet.picture(f"Gained and lost by “{option.entry.name}”", reading)


def _gain_and_loss(baseline: Space, option: Space) -> list[Cell | str]:
    models = baseline.solver.model, option.solver.model
    lows, highs = np.minimum(*(m.lows for m in models)), np.maximum(*(m.highs for m in models))
    noisy = any(space.question.uncertainty == "chance" for space in (baseline, option))
    count = _SAMPLES_WHEN_SIMULATED if noisy else _SAMPLES
    states = lows + unit_samples(len(lows), count, 0) * (highs - lows)
    before, after = baseline.holds(states), option.holds(states)
    if not before.any():
        return ["All of its own" if after.any() else "None", "None"]
    shares = (after & ~before).sum() / before.sum(), (before & ~after).sum() / before.sum()
    return [
        Cell(f"{share:.1%}", tone=tone if share >= 0.0005 else "", value=float(share))
        for share, tone in zip(shares, ("good", "bad"), strict=True)
    ]
