"""The files that a visitor can take away."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from markupsafe import Markup

from ecoleeway.compute.roads.exports.saving import WRITERS
from ecoleeway.compute.roads.search.outcome import by_rank
from ecoleeway.compute.roads.valuation import RoadValue, row_of
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.rendering.svg import svg_of
from ecoleeway.dashboard.charts.roads.map_picture import habitat_picture
from ecoleeway.dashboard.charts.theme import asset
from ecoleeway.dashboard.components.download_buttons import Downloads, File, written
from ecoleeway.dashboard.roads import answers, sentences
from ecoleeway.dashboard.roads.data.code_densities import class_table_csv
from ecoleeway.dashboard.roads.data.uploads import files_beside, portable
from ecoleeway.dashboard.roads.data.zips import zipped
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.dashboard.roads.searching.shown_search import ShownSearch
from ecoleeway.models.documents import write_document
from ecoleeway.models.errors import InputError
from ecoleeway.models.io.spreadsheets import to_csv

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

_WITH_FILES = "road.zip"


def _packaged(layers: "Mapping[str, GeoDataFrame]", value: RoadValue) -> bytes:
    from ecoleeway.compute.roads.geopackage import write_package  # GeoPandas is slow to import.

    write = partial(write_package, layers, value.assessment.site, portable(value.scenario))
    return written("layers.gpkg", write)


def geopackage(question: Question, progress: Progress) -> bytes:
    value = answers.full_value(question.scenario, question.seed, progress)
    return _packaged(value.layers(), value)


def exported(ending: str, question: Question, _: Progress) -> bytes:
    """As ``road value --out`` writes a file with this ending. It waits for no valuation."""
    return WRITERS[ending]({"road": answers.assess(question.scenario).assessment})


def _existing(search: ShownSearch | None) -> ShownSearch:
    if search is None:
        raise InputError("Run a search first.")
    return search


def search_exported(ending: str, search: ShownSearch | None, progress: Progress) -> bytes:
    roads, _ = _existing(search).valued(progress)
    return WRITERS[ending](by_rank(roads))


def search_geopackage(search: ShownSearch | None, progress: Progress) -> bytes:
    from ecoleeway.compute.roads.geopackage import search_layers

    search = _existing(search)
    roads, baselines = search.valued(progress)
    compared = {name: row_of(value) for name, value in baselines.items()}
    front = [(one.road, one.net_value, one.deaths) for one in search.kept.results.front]
    return _packaged(search_layers(list(map(row_of, roads)), compared, front), roads[0])


def map_page(question: Question, _: Progress) -> bytes:
    assessment = answers.assess(question.scenario).assessment
    page = Markup(
        '<!doctype html><meta charset="utf-8"><title>{0}</title><style>{1}</style>'
        '<body style="max-width: 700px; font-family: sans-serif"><h1>{0}</h1>'
        '<div class="drawing">{2}</div>'
    )
    drawing = svg_of(habitat_picture(assessment))
    return page.format(question.scenario.title, Markup(asset("text.css")), drawing).encode()


def scenario_file(question: Question, _: Progress) -> bytes:
    scenario = replace(portable(question.scenario), seed=question.seed)
    return write_document(scenario.to_document()).encode()


def scenario_with_files(question: Question, progress: Progress) -> bytes:
    files = {name: path.read_bytes() for path, name in files_beside(question.scenario).items()}
    return zipped({"road.toml": scenario_file(question, progress)} | files)


def class_table(question: Question, _: Progress) -> bytes:
    return class_table_csv(question.scenario)


def assumptions_table(question: Question, _: Progress) -> bytes:
    return to_csv(["setting", "value", "unit", "source"], sentences.assumptions(question.scenario))


FILES: dict[str, tuple[str, Callable[[Question, Progress], bytes]]] = {
    "road.gpkg": ("Road, patches, moves and risk (GeoPackage)", geopackage),
    "road.xml": ("Alignment and profile (LandXML)", partial(exported, ".xml")),
    "road.dxf": ("Drawing (DXF)", partial(exported, ".dxf")),
    "road.stations.csv": ("Stations (CSV)", partial(exported, ".stations.csv")),
    "road.horizontal.csv": ("Horizontal curves (CSV)", partial(exported, ".horizontal.csv")),
    "road.vertical.csv": ("Vertical curves (CSV)", partial(exported, ".vertical.csv")),
    "map.html": ("Map, to print (HTML)", map_page),
    "road.toml": ("Scenario, to run again (TOML)", scenario_file),
    _WITH_FILES: ("The same with its terrain and cover (ZIP)", scenario_with_files),
    "classes.csv": ("Class table (CSV)", class_table),
    "assumptions.csv": ("Every assumption (CSV)", assumptions_table),
}
SEARCH_FILES: dict[str, tuple[str, Callable[[ShownSearch | None, Progress], bytes]]] = {
    "search.gpkg": ("The search's roads (GeoPackage)", search_geopackage),
    "search.xml": ("The search's alignments (LandXML)", partial(search_exported, ".xml")),
    "search.dxf": ("The search's lines (DXF)", partial(search_exported, ".dxf")),
}


class RoadDownloads(Downloads):
    def __init__(
        self, question: Callable[[], Question], search: Callable[[], ShownSearch | None]
    ) -> None:
        self._question, self._search = question, search
        files: dict[str, File] = {name: (*entry, question) for name, entry in FILES.items()}
        files |= {name: (*entry, search) for name, entry in SEARCH_FILES.items()}
        super().__init__(files)

    def follow(self) -> None:
        """After any change on the page, which may have removed the cause of an error."""
        needs: dict[str, object] = dict.fromkeys(SEARCH_FILES, self._search())
        needs[_WITH_FILES] = self._question().scenario.sources.files
        self.offer(without=[name for name, subject in needs.items() if not subject])
        self.forget()
