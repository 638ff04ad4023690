"""The files that a visitor can take away."""

import base64
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
from panel.custom import JSComponent

from ecoleeway.compute.progress import Progress
from ecoleeway.dashboard.roads import answers, sentences
from ecoleeway.dashboard.roads.controls import button, column
from ecoleeway.dashboard.roads.uploads import rasters_of
from ecoleeway.dashboard.runner import Runner, Stage
from ecoleeway.dashboard.theme import asset
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.scenario import write_document


def portable(scenario: RoadScenario) -> RoadScenario:
    """It names its rasters as if they lay beside it."""
    names = {key: path.name for key, path in rasters_of(scenario).items()}
    sources = replace(scenario.sources, terrain=names.get("terrain"), cover=names.get("cover"))
    return replace(scenario, sources=sources)


def geopackage(scenario: RoadScenario, progress: Progress) -> bytes:
    from ecoleeway.compute.roads.geopackage import write_layers  # GeoPandas is slow to import.

    value = answers.value(scenario, progress).value
    assert value is not None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "road.gpkg"
        write_layers(value.layers(), portable(scenario), path)
        return path.read_bytes()


def scenario_file(scenario: RoadScenario, _: Progress) -> bytes:
    return write_document(portable(scenario).to_document()).encode()


def class_table(scenario: RoadScenario, _: Progress) -> bytes:
    rows = sorted(scenario.classes.items())
    return pd.DataFrame(rows, columns=["code", "habitat"]).to_csv(index=False).encode()


def assumptions_table(scenario: RoadScenario, _: Progress) -> bytes:
    columns = ["setting", "value", "unit", "source"]
    table = pd.DataFrame(sentences.assumptions(scenario), columns=columns)
    return table.to_csv(index=False).encode("utf-8-sig")


FILES = {
    "road.gpkg": ("Road, patches and moves (GeoPackage)", geopackage),
    "road.toml": ("Scenario, to run again (TOML)", scenario_file),
    "classes.csv": ("Class table (CSV)", class_table),
    "assumptions.csv": ("Every assumption (CSV)", assumptions_table),
}


class Downloads:
    """Each file is made on the worker when its button is pressed."""

    def __init__(self, current: Callable[[], RoadScenario]) -> None:
        self._current, self._runner = current, Runner("saving")
        self._sender = FileSender(width=0, height=0, margin=0)
        buttons = [button(label, partial(self._make, name)) for name, (label, _) in FILES.items()]
        self.view = column(*buttons, self._runner, self._sender)

    def _make(self, name: str) -> None:
        work = partial(FILES[name][1], self._current())
        self._runner.start(Stage(work, partial(self._sender.send, name)))

    def close(self) -> None:
        self._runner.cancel()


class FileSender(JSComponent):
    """Hands the browser a file. Panel's own button must make its file on the event loop."""

    _esm = asset("road_download.js")

    def send(self, name: str, content: bytes) -> str:
        self._send_msg({"name": name, "content": base64.b64encode(content).decode()})
        return f"Sent {name}."
