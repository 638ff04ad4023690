"""The files that a visitor can take away."""

from collections.abc import Callable
from functools import partial

from markupsafe import Markup

from ecoleeway.compute.roads.search.outcome import RoadSearch
from ecoleeway.compute.roads.valuation import RoadValue
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.roads.map_layers import map_layers
from ecoleeway.dashboard.charts.roads.still_map import still_map
from ecoleeway.dashboard.components.download_buttons import Downloads, File, written
from ecoleeway.dashboard.roads import answers, sentences
from ecoleeway.dashboard.roads.data.uploads import portable
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.models.documents import write_document
from ecoleeway.models.errors import InputError
from ecoleeway.models.io.spreadsheets import to_csv


def _packaged(result: RoadValue | RoadSearch, value: RoadValue) -> bytes:
    from ecoleeway.compute.roads.geopackage import write_package  # GeoPandas is slow to import.

    write = partial(write_package, result.layers(), value.assessment.site, portable(value.scenario))
    return written("layers.gpkg", write)


def geopackage(question: Question, progress: Progress) -> bytes:
    value = answers.full_value(question.scenario, question.seed, progress)
    return _packaged(value, value)


def search_geopackage(result: RoadSearch | None, _: Progress) -> bytes:
    if result is None:
        raise InputError("Run a search first, and let it value its roads in full.")
    return _packaged(result, result.roads[0])


def map_page(question: Question, _: Progress) -> bytes:
    assessment = answers.assess(question.scenario).assessment
    layers, title = map_layers(assessment, assessment), question.scenario.title
    page = Markup(
        '<!doctype html><meta charset="utf-8"><title>{0}</title>'
        '<h1 style="font-family: sans-serif">{0}</h1>{1}'
    )
    return page.format(title, still_map(layers)).encode()


def scenario_file(question: Question, _: Progress) -> bytes:
    return write_document(portable(question.scenario).to_document()).encode()


def class_table(question: Question, _: Progress) -> bytes:
    rows = sorted(question.scenario.classes.items())
    return to_csv(["code", "habitat"], rows)


def assumptions_table(question: Question, _: Progress) -> bytes:
    return to_csv(["setting", "value", "unit", "source"], sentences.assumptions(question.scenario))


FILES: dict[str, tuple[str, Callable[[Question, Progress], bytes]]] = {
    "road.gpkg": ("Road, patches, moves and risk (GeoPackage)", geopackage),
    "map.html": ("Map, to print (HTML)", map_page),
    "road.toml": ("Scenario, to run again (TOML)", scenario_file),
    "classes.csv": ("Class table (CSV)", class_table),
    "assumptions.csv": ("Every assumption (CSV)", assumptions_table),
}


def road_downloads(
    question: Callable[[], Question], search: Callable[[], RoadSearch | None]
) -> Downloads:
    files: dict[str, File] = {name: (*entry, question) for name, entry in FILES.items()}
    files["search.gpkg"] = "The search's roads (GeoPackage)", search_geopackage, search
    return Downloads(files)
