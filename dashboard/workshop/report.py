"""The report: one HTML file that holds all it needs."""

import datetime
from collections.abc import Sequence

from markupsafe import Markup
from plotly.offline import get_plotlyjs

from ecoleeway import __version__
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.content import Table
from ecoleeway.dashboard.charts.csv_export import file_name
from ecoleeway.dashboard.charts.theme import asset
from ecoleeway.dashboard.components.action_html import render
from ecoleeway.dashboard.components.tool_page import Appraisal, Appraiser
from ecoleeway.dashboard.workshop.comparison import Comparison, entries_of
from ecoleeway.dashboard.workshop.records import Option, Place
from ecoleeway.dashboard.workshop.report_items import packed, present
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
        present=present,
        packed=packed,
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
