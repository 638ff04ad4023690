"""Writes docs/performance.md and its plots from the stored results."""

import json
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.measuring import OURS, Row

DOCS = Path(__file__).parent.parent / "docs"
_COMPARED = "nearest", "population", "margin", "witness", "crossings", "regression", "valuation"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def size(megabytes: float | None) -> str:
    if megabytes is None:
        return ""
    if megabytes >= 1000:
        return f"{megabytes / 1000:.3g} GB"
    return f"{megabytes:.0f} MB" if megabytes >= 2 else "under 2 MB"


def _compared(groups: dict[str, Any]) -> list[Row]:
    """The rows that have peers or targets, each peer with its time as a multiple of ours."""
    rows = [row for name in _COMPARED for row in groups.get(name, {}).get("rows", [])]
    ours = {row["work"]: row["seconds"] for row in rows if row["by"] == OURS}
    return [
        row if row["by"] == OURS else row | {"ratio": row["seconds"] / ours[row["work"]]}
        for row in rows
    ]


def _plot_speed_ups(rows: list[Row]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    table["states"] = table.points**table.dimensions
    one_thread = table.storing_cpu + table.sweeping_cpu
    table["stored"] = one_thread / (table.storing_cuda + table.sweeping_cuda)
    table["ours"] = one_thread / table.ours_cuda

    figure = Figure(figsize=(12, 7), layout="constrained")
    (times, stored, ours), parts = figure.subplots(2, 3)
    four = table[table.dimensions == 4]
    times.semilogy(four.points, one_thread[four.index], "o-", label="Stored, one thread")
    times.semilogy(four.points, four.storing_cuda + four.sweeping_cuda, "s-", label="Stored, CUDA")
    times.semilogy(four.points, four.ours_cuda, "^-", label="Ecoleeway, CUDA")
    times.set(title="Four dimensions (Fig. 5)", xlabel="Points an axis", ylabel="Seconds")
    for dimensions, lines in table.groupby("dimensions"):
        for plot, column in ((stored, "stored"), (ours, "ours")):
            plot.loglog(lines.states, lines[column], "o-", label=f"{dimensions}D")
    stored.set(title="Stored successors on CUDA (Fig. 6)")
    ours.set(title="Ecoleeway on CUDA")
    for plot, dimensions in zip(parts, (2, 4, 6), strict=True):
        lines = table[table.dimensions == dimensions]
        for part, marker in (("storing", "o-"), ("sweeping", "s-")):
            gain = lines[f"{part}_cpu"] / lines[f"{part}_cuda"]
            plot.loglog(lines.states, gain, marker, label=part.capitalize())
        plot.set(title=f"Its two parts in {dimensions}D (Fig. 7)")
    for plot in (stored, ours, *parts):
        plot.set(xlabel="Grid points", ylabel="Speed-up over one thread")
    for plot in figure.axes:
        plot.legend()
        plot.grid(alpha=0.3)
    figure.savefig(DOCS / "images" / "speed-ups.png", dpi=90)
    return table.groupby("dimensions").last().reset_index()


def write_page(results: Path) -> None:
    stored = {path.stem: json.loads(path.read_text("utf-8")) for path in results.glob("*.json")}
    cpu, cuda = (stored.get(device, {}).get("groups", {}) for device in ("cpu", "cuda"))
    studies = cuda.get("speed_ups", {}).get("rows")
    environment = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True)
    environment.filters |= {"duration": duration, "size": size}
    template = (Path(__file__).parent / "performance.md.jinja").read_text("utf-8")
    text = environment.from_string(template).render(
        cpu=cpu,
        cuda=cuda,
        compared={"cpu": _compared(cpu), "cuda": _compared(cuda)},
        ceilings=stored.get("cuda", {}).get("ceilings"),
        largest=_plot_speed_ups(studies).to_dict("records") if studies else [],
    )
    (DOCS / "performance.md").write_text(text, "utf-8")
