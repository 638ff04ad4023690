"""Which levers matter most."""

import numpy as np

from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.picture import Picture, axis, plain

_MOST_BARS = 10


def tornado(
    title: str, reading: str, along: str, swings: dict[str, tuple[float, float]], step: float
) -> Picture:
    """Each lever's effect when it is lowered and raised by the share `step`, largest first."""
    labels = sorted(swings, key=lambda label: -np.abs(swings[label]).max())[:_MOST_BARS]
    traces = [
        {
            "type": "bar", "orientation": "h", "name": f"Lever {step:.0%} {side}",
            "y": [plain(label) for label in labels], "marker": {"color": colour},
            "x": np.array([swings[label][k] for label in labels]),
            "hovertemplate": "%{y}: %{x:+.3g}",
        }
        for k, (side, colour) in enumerate((("lower", theme.ORANGE), ("higher", theme.BLUE)))
    ]  # fmt: skip
    if labels and np.any(swings[labels[0]]):
        reading = f"“{labels[0]}” matters most. {reading}"
    layout = {
        "xaxis": axis(along, zeroline=True, zerolinecolor=theme.INK),
        "yaxis": axis("", autorange="reversed", type="category", dtick=1, ticklabelstandoff=6),
    }
    return Picture(title, reading, traces, layout)
