"""What is drawn on the Road page stays as it was drawn, and the command agrees with the page."""

import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from ecoleeway.compute.roads.precision import known_deaths, known_net_value, money, rough_number
from tests.browser.driving import choose, open_tab, type_into_lever, wait_until_idle
from tests.browser.road_driving import (
    centre_of,
    click_map,
    download,
    drag_handle,
    open_road_page,
    open_section,
)

pytestmark = pytest.mark.browser


def handle(page, name):
    return centre_of(page.get_by_role("button", name=name, exact=True))


def place_on_map(page, name):
    """In metres, as the server drew it."""
    return [
        float(n) for n in page.locator(f".road-map .{name}").get_attribute("d")[1:-2].split(",")
    ]


def check_the_mark_along_the_road(page):
    marker = page.locator(".road-map .along")
    send = "detail => dispatchEvent(new CustomEvent('ecoleeway-along', {detail}))"
    for share, name in ((0, "Start of the road"), (0.5, "Bend 3"), (1, "End of the road")):
        page.evaluate(send, share)
        assert centre_of(marker) == pytest.approx(handle(page, name), abs=1.5)
    page.evaluate(send, None)
    expect(marker).to_be_hidden()


def draw_with_double_clicks_and_drag(page):
    handles = page.locator(".road-map .handle")
    x, y = handle(page, "Bend 2")
    click_map(page, "No-go area", (x - 70, y - 90), (x - 10, y - 90))
    page.mouse.dblclick(x - 40, y - 50)
    expect(page.locator(".road-map .no-go")).to_have_count(1)
    x, y = handle(page, "Bend 5")
    click_map(page, "Crossing")
    page.mouse.dblclick(x + 20, y - 20)
    expect(page.locator(".road-map .crossing")).to_have_count(1)
    assert handles.count() == 7

    before, line = place_on_map(page, "crossing"), page.locator(".road-map .centre-line")
    straight = line.get_attribute("d")
    drag_handle(page, "Bend 2", 60, 60)
    expect(line).not_to_have_attribute("d", straight)
    assert place_on_map(page, "crossing") == pytest.approx(before, abs=0.11)

    x, y = handle(page, "Bend 4")
    page.mouse.dblclick(x + 50, y + 30)
    expect(handles).to_have_count(8)


@pytest.mark.slow
def test_the_command_gives_a_drawn_roads_headline_under_each_movement(
    page, server, command, tmp_path
):
    open_road_page(page, server)
    open_section(page, "Every other setting")
    type_into_lever(page, "Paths", 600)
    type_into_lever(page, "Seed", 3)
    check_the_mark_along_the_road(page)
    draw_with_double_clicks_and_drag(page)
    open_tab(page, "Protect")
    type_into_lever(page, "Mitigation budget", 0.7)
    expect(page.locator(".spending")).to_contain_text("The other $300k")
    open_section(page, "Animals")
    open_section(page, "Downloads")
    shown, files = {}, []
    for movement in ("balanced", "published"):
        if movement == "published":
            choose(page, "How animals move", "As published")
            expect(page.locator(".warnings")).to_contain_text("Animals move as published")
        wait_until_idle(page)
        shown[movement] = page.locator(".headline .value").all_inner_texts()
        files.append(
            download(page, "Scenario, to run", tmp_path).rename(tmp_path / f"{movement}.toml")
        )

    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda file: command("road", "value", file, "--json"), files)
        values = [SimpleNamespace(**json.loads(run.stdout)) for run in runs]
    assert shown == {
        value.movement: [
            known_deaths(value, value.expected_deaths),
            known_deaths(value, value.first_year_deaths),
            known_net_value(value),
            money(value.construction_cost),
            rough_number(value.animals_crossing),
        ]
        for value in values
    }
    assert [value.seed for value in values] == [3, 3]
    assert all(value.fences and len(value.wildlife_crossings) == 1 for value in values)
