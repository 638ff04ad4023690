"""The report: one HTML file that holds all it needs."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from markupsafe import Markup
from plotly.offline import get_plotlyjs

from ecoleeway import __version__
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.content import Table
from ecoleeway.dashboard.charts.csv_export import file_name
from ecoleeway.dashboard.charts.theme import asset
from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.components.action_html import render
from ecoleeway.dashboard.components.tool_page import Appraisal, Appraiser
from ecoleeway.dashboard.workshop.comparison import Comparison, entries_of
from ecoleeway.dashboard.workshop.records import Option, Place
from ecoleeway.dashboard.workshop.report_items import packed, present
from ecoleeway.dashboard.workshop.tools import GLOSSARY, TOOLS
from ecoleeway.models.errors import InputError

_ASSUMPTION_HEADER = "Assumption", "Value", "Unit", "Source"


@dataclass(frozen=True)
class Subject:
    """One tool's work."""

    appraiser: Appraiser
    place: Place
    options: Sequence[Option]


def write_report(subjects: Sequence[Subject], progress: Progress) -> bytes:
    """A part for each subject. Only the first must be solvable: for another, the report says why
    it is left out."""
    numbers, parts, problems = count(), [], []
    for subject in subjects:
        tool = TOOLS[subject.place.tool]
        try:
            parts.append((tool, subject.place.title, _part(subject, numbers, progress)))
        except InputError as error:
            if not parts:
                raise
            problems.append(f"“{tool.title}” is left out. {worded(error)}")
    titles = (title for _, title, _ in parts if title)
    plain_title = " and ".join(tool.title for tool, _, _ in parts) + ": workshop report"
    has_3d = any("data-figure=" in part for _, _, part in parts)
    report = render(
        "report",
        title=next(titles, plain_title),
        date=datetime.date.today().isoformat(),
        version=__version__,
        parts=parts,
        problems=problems,
        glossary=GLOSSARY,
        css=Markup(asset("text.css") + asset("report.css")),
        plotly=Markup(get_plotlyjs()) if has_3d else "",
    )
    return report.encode()


def _part(subject: Subject, numbers: Iterator[int], progress: Progress) -> Markup:
    appraiser, place, now = subject.appraiser, subject.place, subject.place.snapshot
    comparison = Comparison.of(appraiser, entries_of(now, subject.options), place.targets, progress)
    entries, baseline = comparison.entries, comparison.appraisals[0]
    chapters = [
        {
            "entry": entry,
            "appraisal": appraisal,
            "figures": appraiser.illustrate(entry.snapshot, progress),
            "assumptions": _assumptions(entry.name, appraisal, baseline),
            # The number keeps names apart, and keeps each from looking like an option.
            "file": file_name(f"{next(numbers)} {entry.name}", ".toml"),
        }
        for entry, appraisal in zip(entries, comparison.appraisals, strict=True)
    ]
    on_page = next((e for e in entries if e.snapshot["scenario"] == now["scenario"]), entries[0])
    return render(
        "report_part",
        tool=TOOLS[place.tool],
        comparison=comparison,
        overlays=appraiser.overlay(entries, progress) if len(entries) > 1 else [],
        chapters=chapters,
        on_page=on_page,
        leeway=[
            *appraiser.what_it_takes(on_page.snapshot, progress, place.targets),
            *appraiser.what_matters(on_page.snapshot, progress),
        ],
        method=render(appraiser.method),
        present=present,
        packed=packed,
    )


def _assumptions(name: str, appraisal: Appraisal, baseline: Appraisal) -> Table:
    if appraisal is baseline:
        return Table(f"Assumptions of “{name}”", "", _ASSUMPTION_HEADER, appraisal.assumptions)
    rows = [row for row in appraisal.assumptions if row not in baseline.assumptions]
    reading = "The rest are the baseline's." if rows else "All are the baseline's."
    return Table(f"Assumptions of “{name}”", reading, _ASSUMPTION_HEADER, rows)
