"""Each tool from the first lever to the report, across a reload and a restart of the server."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import free_port, serving
from tests.browser.driving import type_into_lever, wait_until_idle
from tests.browser.workshop_driving import (
    csv_rows,
    downloaded,
    from_menu,
    lever_box,
    open_workshop,
    pin,
    press,
    reload,
)

pytestmark = pytest.mark.browser

MARKUP = '<img src=x onerror="document.title=1"><b>A</b>'
FORMULA = '=HYPERLINK("x","B")'
NOTES = "@SUM(1+1)", "</script><script>document.title=1</script>"


@dataclass
class Case:
    invitation: str
    first: tuple[str, float]
    second: tuple[str, float]
    figures: dict[str, str]  # The command line's key for each row of the report.


CASES = {
    "fishery": Case(
        "Open the fishery", ("Bycatch ratio", 0.3), ("Fixed cost", 100),
        {"Viable share": "viable_share"},
    ),
    "road": Case(
        "Open the road", ("Population floor", 0.97), ("Full traffic", 200),
        {"Net value": "net_value", "Cost to build": "construction_cost",
         "Deaths over the road's life": "expected_deaths", "Length": "length_m"},
    ),
}  # fmt: skip


def comparison(page):
    """The table of figures, once it holds both options."""
    table = page.locator(".table-0 table")
    expect(table.locator("th")).to_have_text(["Figure", "Baseline", MARKUP, FORMULA])
    return table.inner_text()


def make_quick(page, tool):
    coarser = {
        "road": ("Every other setting", "Paths", 900),
        "fishery": ("Numerical settings", "Grid resolution", 20),
    }
    section, *lever = coarser[tool]
    page.get_by_role("button", name=section).click()
    type_into_lever(page, *lever)
    page.get_by_role("button", name="Make this the baseline").click()


@pytest.mark.parametrize("tool", [pytest.param("fishery", marks=pytest.mark.slow), "road"])
def test_from_levers_to_a_report_that_the_command_line_confirms(new_page, command, tmp_path, tool):
    case, port, log = CASES[tool], free_port(), tmp_path / "log.txt"
    serve = ["ecoleeway", "serve", "--no-show", "--port", str(port)]
    page = new_page()
    with serving(serve, port, log) as address:
        page.goto(address)
        page.get_by_role("button", name=case.invitation).click()
        make_quick(page, tool)
        type_into_lever(page, *case.first)
        pin(page, MARKUP, NOTES[0])
        type_into_lever(page, *case.second)
        pin(page, FORMULA, NOTES[1])
        press(page, "Compare (2)")
        compared = comparison(page)
        assert all(note in compared for note in NOTES)

        csv = page.locator(".table-0").get_by_role("button", name="CSV")
        rows = csv_rows(downloaded(page, csv.click, tmp_path))
        assert rows[0] == ["Figure", "Baseline", MARKUP, f"'{FORMULA}"]
        assert rows[-1] == ["Note", "", f"'{NOTES[0]}", NOTES[1]]

        reload(page)
        assert comparison(page) == compared
        saved = downloaded(page, lambda: from_menu(page, "Save the workshop"), tmp_path)
    expect(page.get_by_text("The connection was lost")).to_be_visible()

    with serving(serve, port, log) as address:
        expect(page.get_by_text("The connection was lost")).to_be_hidden()
        assert comparison(page) == compared
        assert page.title() == "Ecoleeway"
        wait_until_idle(page)
        page.close()

        other = new_page()
        other.goto(address)
        open_workshop(other, saved)
        assert comparison(other) == compared
        report = downloaded(other, lambda: press(other, "Report"), tmp_path)
        other.get_by_role("group", name=MARKUP).get_by_role("button", name="Open").click()
        expect(lever_box(other, case.first[0])).to_have_value(str(case.first[1]))
        expect(lever_box(other, case.second[0])).not_to_have_value(str(case.second[1]))
        wait_until_idle(other)
        other.close()

    paper = new_page(offline=True)
    paper.goto(report.as_uri())
    expect(paper.locator("body.drawn")).to_be_attached()
    assert paper.title().endswith("workshop report")
    expect(paper.locator(".verdict h3")).to_have_text(["Baseline", MARKUP, FORMULA])
    expect(paper.locator(".verdict .note")).to_have_text(list(NOTES))
    expect(paper.locator(".key span", has_text=MARKUP).first).to_have_text(MARKUP)
    expect(paper.locator(":is(.chart, .drawing):not(:has(svg, img))")).to_have_count(0)
    expect(paper.locator("img[src=x]")).to_have_count(0)

    def rerun(scenario, line):
        _, *arguments = shlex.split(line)
        arguments[arguments.index(scenario.name)] = scenario
        return json.loads(command(*arguments, "--json").stdout)

    links, lines = paper.locator(".again a").all(), paper.locator(".command").all_inner_texts()
    scenarios = [downloaded(paper, link.click, tmp_path) for link in links]
    with ThreadPoolExecutor() as pool:
        printed = list(pool.map(rerun, scenarios, lines))
    assert len(printed) == 3
    for label, key in case.figures.items():
        row = paper.locator(".item").first.locator("tr", has_text=label).first
        cells = row.locator("data").all()
        assert [float(cell.get_attribute("value")) for cell in cells] == [p[key] for p in printed]
