"""What was typed, pinned or sent arrives as it was."""

import pytest
from playwright.sync_api import expect

import ecoleeway
from ecoleeway.dashboard.viability.question import Question
from ecoleeway.dashboard.workshop.links import write_link
from ecoleeway.dashboard.workshop.records import Place
from ecoleeway.models.viability.scenario import load_scenario
from tests.browser.driving import open_tab, type_into_lever, wait_until_idle
from tests.browser.workshop_driving import lever_box, pin, press

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_a_link_opened_over_other_work_asks_gives_the_senders_result_and_is_undone(page, server):
    baseline = Question.about(load_scenario("fishery"))
    sent = baseline.with_settings(bycatch_ratio=0.4, fixed_cost=120, target_growth=0.38)
    snapshot = {"scenario": sent.moved_to({"effort": 0.7}).to_json(), "tab": 5}
    place = Place(tool="fishery", snapshot=snapshot | {"baseline": baseline.to_json()})
    page.goto(f"{server}?page=fishery")
    type_into_lever(page, "Bycatch ratio", 0.1)
    wait_until_idle(page)
    press(page, "Compare")
    expect(page.locator(".table-0")).to_contain_text("Viable share")
    page.wait_for_timeout(500)
    page.goto("about:blank")  # So that the kept work and the link arrive together.
    page.goto(link := write_link(server, place))
    question = page.get_by_role("dialog", name="Replace your work?")
    expect(question.get_by_role("listitem")).to_contain_text(["the levers"])
    question.get_by_role("button", name="Keep my work").click()
    press(page, "Explore")
    expect(lever_box(page, "Bycatch ratio")).to_have_value("0.1")
    press(page, "Compare")
    page.goto(link)  # Only the part after "#" differs, so the page stays.
    question.get_by_role("button", name="Replace it").click()
    expect(lever_box(page, "Bycatch ratio")).to_have_value("0.4")
    expect(page.locator(".assumptions tr", has_text="Bycatch ratio")).to_contain_text("set here")
    page.wait_for_timeout(1000)
    wait_until_idle(page)
    share = ecoleeway.kernel(sent.scenario.document).viable_share
    assert f"From {share:.1%}" in page.locator(".headline h2").inner_text()
    press(page, "Undo")
    expect(lever_box(page, "Bycatch ratio")).to_have_value("0.1")
    wait_until_idle(page)


def test_typing_survives_redraws_and_reloads(page, server, tmp_path):
    page.goto(f"{server}?page=model")
    pin(page, "First")
    pin(page, "Second")
    open_tab(page, "Edit the model")
    editor = page.get_by_role("textbox", name="Model")
    editor.press("Control+End")
    editor.press_sequentially("# half a thou")
    page.wait_for_timeout(1000)
    page.reload()
    expect(editor).to_contain_text("# half a thou")
    (file := tmp_path / "lake.toml").write_text(ecoleeway.examples()["lake"], "utf-8")
    for _ in range(2):
        page.locator("input[type=file][accept*='.txt']").set_input_files(file)
        expect(editor).to_have_count(0)
        open_tab(page, "Edit the model")
        expect(editor).not_to_contain_text("# half")
        editor.press_sequentially("# half")

    press(page, "Compare")
    goal = page.get_by_label("Viable share at least")
    for typed in ("12", "50"):
        goal.press("Control+a")
        goal.press_sequentially(typed, delay=150)
        goal.press("Enter")
    expect(page.locator(".table-1")).to_contain_text("at least 50.0%")
    options = page.locator(".option")
    options.first.get_by_label("Name").fill("Renamed")
    options.first.get_by_role("button", name="Remove").dblclick(delay=300)
    expect(page.get_by_text("“Renamed” was removed")).to_be_visible()
    expect(options).to_have_count(1)
    options.get_by_role("button", name="Remove").click()
    for count in (1, 2):
        page.get_by_role("button", name="Put it back").click()
        expect(options).to_have_count(count)
