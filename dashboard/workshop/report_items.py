"""A chart, a table or a file as it stands in a report."""

import base64
import gzip
from dataclasses import replace

from markupsafe import Markup
from plotly.io.json import to_json_plotly

from ecoleeway.dashboard.charts.content import Content, Table
from ecoleeway.dashboard.charts.csv_export import file_name
from ecoleeway.dashboard.charts.picture import Picture
from ecoleeway.dashboard.charts.rendering.svg import svg_of
from ecoleeway.dashboard.charts.scene import Scene
from ecoleeway.dashboard.components.action_html import render


def packed(content: bytes) -> str:
    """A file to download from the report. Unpacked, the maps' data would be most of its size."""
    return base64.b64encode(gzip.compress(content, 5)).decode()


def present(content: Content) -> Markup:
    return render(
        "content",
        content=replace(content, trials={}) if isinstance(content, Table) else content,
        figure=to_json_plotly(content.figure()) if isinstance(content, Scene) else "",
        drawing=svg_of(content) if isinstance(content, Picture) else "",
        csv_name=file_name(content.title, ".csv"),
        packed_csv=packed(content.to_csv()),
    )
