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
from ecoleeway.compute.progress import Progress
from ecoleeway.dashboard.board import render
from ecoleeway.dashboard.charts import Picture
from ecoleeway.dashboard.exhibits import Exhibit, Table
from ecoleeway.dashboard.spreadsheets import file_name
from ecoleeway.dashboard.theme import asset
from ecoleeway.dashboard.tool import Analyst, Appraisal
from ecoleeway.dashboard.workshop.comparison import Comparison, entries_of
from ecoleeway.dashboard.workshop.records import Option, Place
from ecoleeway.dashboard.workshop.tools import GLOSSARY, TOOLS

_ASSUMPTION_HEADER = "Assumption", "Value", "Unit", "Source"


def write_report(
    analyst: Analyst, place: Place, options: Sequence[Option], progress: Progress
) -> bytes:
    now, tool = place.snapshot, TOOLS[place.tool]
    comparison = Comparison.of(analyst, entries_of(now, options), place.targets, progress)
    entries, baseline = comparison.entries, comparison.appraisals[0]
    chapters = [
        {
            "entry": entry,
            "appraisal": appraisal,
            "figures": analyst.illustrate(entry.snapshot, progress),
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
        overlays=analyst.overlay(entries, progress) if len(entries) > 1 else [],
        chapters=chapters,
        on_page=on_page,
        leeway=[
            *analyst.what_it_takes(on_page.snapshot, progress),
            *analyst.what_matters(on_page.snapshot, progress),
        ],
        method=render(analyst.method),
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


def _present(exhibit: Exhibit) -> Markup:
    return render(
        "exhibit",
        exhibit=replace(exhibit, trials={}) if isinstance(exhibit, Table) else exhibit,
        figure=to_json_plotly(exhibit.figure()) if isinstance(exhibit, Picture) else "",
        csv_name=file_name(exhibit.title, ".csv"),
        packed_csv=_packed(exhibit.to_csv()),
    )
