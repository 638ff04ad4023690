"""Runs the examples in the README and the manual, follows their links, and builds the site."""

import html
import inspect
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
import tomllib

import holoviews
import numpy as np
import pandas
import pytest
from bokeh.models import GlyphRenderer
from matplotlib import pyplot
from typer.testing import CliRunner

import ecoleeway
from ecoleeway.cli import app, serve_command
from ecoleeway.models.roads.settings import QUANTITIES
from ecoleeway.models.viability import fishery, populations
from tests.compute.stocks.simulated import simulated_stock
from tests.conftest import ROOT
from tests.models.roads.gis_files import ROAD, code, height, write_lines, write_raster

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
TUTORIALS = sorted((DOCS / "tutorials").glob("*.md"))
# That page's examples have a test of their own.
WITH_EXAMPLES = [page for page in PAGES if page != DOCS / "extending.md"]
PROMISED = (ROOT / "tests" / "release" / "public_api.txt").read_text("utf-8")
# Road commands get these last, which makes them small.
QUICK = {"paths": 300, "years": 4, "generations": 2, "population": 12, "search_paths": 64}


def name_of(page):
    return page.relative_to(ROOT).with_suffix("").as_posix().removeprefix("docs/")


def found_in_pages(pattern, pages=WITH_EXAMPLES):
    found = [
        pytest.param(text, id=f"{name_of(page)}-{number}")
        for page in pages
        for number, text in enumerate(re.findall(pattern, page.read_text("utf-8"), re.MULTILINE))
    ]
    assert found, pattern
    return found


def fenced(language):
    return rf"^```{language}\n((?:.*\n)*?)```"


@pytest.fixture(autouse=True)
def among_a_users_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_raster(tmp_path / "dem.tif", height)
    write_raster(tmp_path / "cover.tif", code)
    write_lines(tmp_path / "road.gpkg", [ROAD])
    (tmp_path / "classes.csv").write_text("code,habitat\n11,primary\n12,other\n")
    pandas.DataFrame(simulated_stock(4)[0]).to_csv(tmp_path / "stock.csv", index=False)
    shutil.copy(ROOT / "tests/release/stored/format-1/stock.toml", tmp_path)
    (tmp_path / "states.csv").write_text("target,bycatch_1,effort\n330,220,0.7\n")


@pytest.mark.parametrize(
    "program", found_in_pages(fenced("python"), sorted({*WITH_EXAMPLES} - {*TUTORIALS}))
)
def test_programs(program, capsys):
    exec(textwrap.dedent(program), {})
    assert capsys.readouterr().out.strip(), "an example shows its result"


@pytest.mark.parametrize("page", TUTORIALS, ids=name_of)
def test_tutorials_print_draw_and_quote_what_they_show(page, tmp_path, capsys, monkeypatch):
    """A page is one program. The `text` block after a piece of it is all that the piece prints."""
    save = holoviews.save

    def save_by_both_backends(plot, name, backend):
        save(plot, name, backend=backend)
        assert list(holoviews.render(plot, backend="bokeh").select({"type": GlyphRenderer}))

    monkeypatch.setattr(holoviews, "save", save_by_both_backends)
    pyplot.switch_backend("agg")
    text, namespace = page.read_text("utf-8"), {}
    steps = re.findall(rf"{fenced('python')}(?:\n\n{fenced('text')})?", text, re.MULTILINE)
    for program, shown in steps:
        exec(program, namespace)
        assert capsys.readouterr().out == shown
    pyplot.close("all")

    pictures = set(re.findall(r"\]\(\.\./images/(.*?)\)", text))
    assert pictures and pictures == {path.name for path in tmp_path.glob("*.png")}

    programs, printed = ("".join(parts) for parts in zip(*steps, strict=True))
    figure = r"\$?\d+(?:\.\d+)?%?"
    quoted = set(re.findall(figure, re.sub(r"(?s)```.*?```", "", text)))
    inputs = re.findall(r"\b0\.\d+", programs)
    assert quoted and not quoted - {*re.findall(figure, printed), *inputs}


@pytest.mark.parametrize("text", found_in_pages(fenced("toml")))
def test_scenarios(text):
    scenario = tomllib.loads(text)
    if scenario["kind"] == "road":
        assert np.isfinite(ecoleeway.road_value(scenario, settings=QUICK).net_value)
    else:
        assert 0 < ecoleeway.kernel(scenario).viable_share < 1


@pytest.mark.parametrize("line", found_in_pages(r"^(?: {4})?ecoleeway ((?:.*\\\n)*.*)"))
def test_commands(line, monkeypatch):
    """The server and the scheduler are left out here: other tests start real ones."""
    monkeypatch.setattr(serve_command, "run_server", lambda *_: print("Served"))
    monkeypatch.setattr(serve_command, "network_addresses", lambda: ["127.0.0.1"])
    arguments = shlex.split(re.sub(r"\\\n|--scheduler \S+", "", line), comments=True)
    if {"koala", "mine", "deer"} & set(arguments) and arguments[0] != "examples":
        arguments += [f"--set={key}={value}" for key, value in QUICK.items()]
    elif arguments[0] == "sweep" and "--state" not in arguments:
        arguments += ["--points=8", "--samples=256"]
    finished = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert finished.exit_code == 0 and finished.stdout.strip()


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for name, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_the_readme_leads_to_every_page():
    linked = re.findall(r"\]\((docs/[^)#]*\.md)", (ROOT / "README.md").read_text("utf-8"))
    assert {ROOT / name for name in linked} == set(DOCS.rglob("*.md"))


def test_every_public_attribute_is_described():
    """On a page, or in its own class's docstring. The API page's bare lists do not count."""
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    attributes = set(re.findall(r"^(\w+)\.(\w+)", PROMISED, re.MULTILINE))
    docstrings = {name: inspect.getdoc(getattr(ecoleeway, name)) for name in ecoleeway.__all__}
    assert attributes and not [
        f"{kind}.{name}"
        for kind, name in attributes
        if not re.search(rf"[`.]{name}[`(]", manual + docstrings.get(kind, ""))
    ]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The HTML and style sheets of a strict build, by name."""
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    built = subprocess.run(command, cwd=ROOT, capture_output=True, check=False)
    assert built.returncode == 0, built.stderr.decode(errors="replace")
    return {
        path.relative_to(folder).as_posix(): path.read_text("utf-8")
        for path in folder.rglob("*")
        if path.suffix in (".html", ".css")
    }


def test_the_site_loads_nothing_from_another_host(site):
    loads = r"""(?:<link[^>]*href=|\bsrc=|url\(|@import )["']?((?:https?:)?//[^"') ]*)"""
    assert "index.html" in site
    assert not [address for text in site.values() for address in re.findall(loads, text)]


def test_the_api_page_shows_what_is_promised_and_no_more(site):
    article = re.search(r"(?s)<article.*</article>", site["reference/api.html"])[0]
    shown = set()
    for entry in article.split("<h3")[1:]:
        name = re.search(r"<code>(\w+)", entry)[1]
        shown |= {name, *(f"{name}.{each}" for each in re.findall(r"<li><code>(\w+)", entry))}
    promised = set(re.findall(r"^\w+(?:\.\w+)?", PROMISED, re.MULTILINE))
    assert shown == {name for name in promised if name.split(".")[0] in ecoleeway.__all__}

    text = html.unescape(re.sub(r"<[^>]*>", "", article))
    assert set(re.findall(r"\becoleeway\.(\w+)", text)) <= {"__all__", *ecoleeway.__all__}
    arguments = re.findall(r"^(\w+)\((?:\d+: |\*\*)?(\w+)", PROMISED, re.MULTILINE)
    assert arguments
    for function, argument in arguments:
        assert re.search(rf"ecoleeway\.{function}\([^)]*\b{argument}\b", text), (function, argument)


@pytest.mark.parametrize(
    ("page", "quantities"),
    [("road", QUANTITIES.values()), ("viability", [*fishery.SETTINGS, *populations.SETTINGS])],
)
def test_every_setting_is_listed_with_its_default(site, page, quantities):
    text = site[f"reference/{page}-settings.html"].partition("<th>Default</th>")[2]
    rows = re.findall(r"<tr>\s*<td><code>(\w+)</code></td>\s*<td>([^ <]*)", text)
    listed = {name: float(default.replace(",", "")) for name, default in rows}
    assert listed == {quantity.name: quantity.default for quantity in quantities}
