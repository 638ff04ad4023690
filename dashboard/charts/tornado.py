"""Which levers matter most."""

import numpy as np

from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.marks import bars
from ecoleeway.dashboard.charts.picture import Axis, Frame, Picture

_MOST_BARS = 10


def tornado(
    title: str, reading: str, along: str, swings: dict[str, tuple[float, float]], step: float
) -> Picture:
    """Each lever's effect when it is lowered and raised by the share `step`, largest first."""
    labels = sorted(swings, key=lambda label: -np.abs(swings[label]).max())[:_MOST_BARS]
    marks = []
    for k, (side, colour) in enumerate((("lower", theme.ORANGE), ("higher", theme.BLUE))):
        rows, changes = np.arange(len(labels)) + 0.4 * k - 0.2, [swings[x][k] for x in labels]
        tips = [f"{label}, {side}: {swings[label][k]:+.3g}" for label in labels]
        marks.append(bars(f"Lever {step:.0%} {side}", rows, changes, colour, tips, 0.4))
    if labels and np.any(swings[labels[0]]):
        reading = f"“{labels[0]}” matters most. {reading}"
    return Picture(title, reading, [Frame(marks, Axis(along), Axis(names=labels))])
