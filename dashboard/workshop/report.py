"""The report: one HTML file that holds all it needs."""

import base64
import datetime
import gzip
from collections.abc import Sequence
from dataclasses import replace

from markupsafe import Markup
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from ecoleeway import __version__
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.content import Content, Table
from ecoleeway.dashboard.charts.csv_export import file_name
from ecoleeway.dashboard.charts.picture import Picture
from ecoleeway.dashboard.charts.theme import asset
from ecoleeway.dashboard.components.action_html import render
from ecoleeway.dashboard.components.tool_page import Appraisal, Appraiser
from ecoleeway.dashboard.workshop.comparison import Comparison, entries_of
from ecoleeway.dashboard.workshop.records import Option, Place
from ecoleeway.dashboard.workshop.tools import GLOSSARY, TOOLS

_ASSUMPTION_HEADER = "Assumption", "Value", "Unit", "Source"


def write_report(
    appraiser: Appraiser, place: Place, options: Sequence[Option], progress: Progress
) -> bytes:
    now, tool = place.snapshot, TOOLS[place.tool]
    comparison = Comparison.of(appraiser, entries_of(now, options), place.targets, progress)
    entries, baseline = comparison.entries, comparison.appraisals[0]
    chapters = [
        {
            "entry": entry,
            "appraisal": appraisal,
            "figures": appraiser.illustrate(entry.snapshot, progress),
            "assumptions": _assumptions(entry.name, appraisal, baseline),
            # The number keeps names apart, and keeps each from looking like an option.
            "file": file_name(f"{number} {entry.name}", ".toml"),
        }
        for number, (entry, appraisal) in enumerate(
            zip(entries, comparison.appraisals, strict=True)
        )
    ]
    on_page = next((e for e in entries if e.snapshot["scenario"] == now["scenario"]), entries[0])
    report = render(
        "report",
        title=place.title or f"{tool.title}: workshop report",
        tool=tool,
        date=datetime.date.today().isoformat(),
        version=__version__,
        comparison=comparison,
        overlays=appraiser.overlay(entries, progress) if len(entries) > 1 else [],
        chapters=chapters,
        on_page=on_page,
        leeway=[
            *appraiser.what_it_takes(on_page.snapshot, progress),
            *appraiser.what_matters(on_page.snapshot, progress),
        ],
        method=render(appraiser.method),
        glossary=GLOSSARY,
        present=_present,
        packed=_packed,
        css=Markup(asset("text.css") + asset("report.css")),
        plotly=Markup(get_plotlyjs()),
    )
    return report.encode()


def _assumptions(name: str, appraisal: Appraisal, baseline: Appraisal) -> Table:
    if appraisal is baseline:
        return Table(f"Assumptions of “{name}”", "", _ASSUMPTION_HEADER, appraisal.assumptions)
    rows = [row for row in appraisal.assumptions if row not in baseline.assumptions]
    reading = "The rest are the baseline's." if rows else "All are the baseline's."
    return Table(f"Assumptions of “{name}”", reading, _ASSUMPTION_HEADER, rows)


def _packed(content: bytes) -> str:
    """A file to download from the report. Unpacked, the maps' data would be most of its size."""
    return base64.b64encode(gzip.compress(content, 5)).decode()


def _present(content: Content) -> Markup:
    return render(
        "content",
        content=replace(content, trials={}) if isinstance(content, Table) else content,
        figure=to_json_plotly(content.figure()) if isinstance(content, Picture) else "",
        csv_name=file_name(content.title, ".csv"),
        packed_csv=_packed(content.to_csv()),
    )
