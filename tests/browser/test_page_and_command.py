"""The viability pages against the command line, and their question before a long job."""

import json
import re
import shlex

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from ecoleeway.cli import app
from tests.browser.driving import choose, open_tab, type_into_lever
from tests.browser.workshop_driving import downloaded, lever_box

pytestmark = pytest.mark.browser

# The lever that is moved, and the resolution under noise.
CASES = {"fishery": ("Bycatch ratio", 0.25, 12), "model": ("Phosphorus loss", 0.7, 31)}


def card(page, label):
    return page.locator(".headline .figure", has_text=label)


def run(line):
    finished = CliRunner().invoke(app, [*shlex.split(line)[1:], "--json"], catch_exceptions=False)
    assert finished.exit_code == 0, finished.output
    return json.loads(finished.stdout)


def save(page, label, folder):
    return downloaded(page, page.get_by_role("button", name=label).click, folder)


def confirm_headline(page, folder, example, *flags):
    """Runs the commands that head the downloaded scenario. Returns the kernel's result."""
    text = save(page, "Scenario, to run again", folder).read_text("utf-8")
    solving, checking = re.findall(r"^# +(ecoleeway .*)$", text, re.MULTILINE)
    assert all(flag in solving for flag in flags)
    kernel, (here,) = run(solving), run(checking)["results"]
    share = f"{kernel['viable_share']:.1%}"
    expect(page.locator(".headline h2")).to_contain_text(f"{share} of possible starts")
    expect(card(page, "Viable share").locator(".value")).to_have_text(share)
    expect(card(page, "Viable states")).to_contain_text(
        f"{kernel['viable_states']:,}of {kernel['states']:,} "
    )
    verdict = "Viable" if here["viable"] else "No plan found"
    expect(card(page, "We are here").locator(".value")).to_have_text(verdict)
    expect(card(page, "We are here")).to_contain_text(f" {here['years']:.4g} years")

    # The baseline has no noise, so under noise it is solved by the accurate method.
    alike = solving.replace("scenario.toml", example).split(" --uncertainty")[0]
    before = f"{run(alike)['viable_share']:.1%}"
    gap = f"{float(share[:-1]) - float(before[:-1]):+.1f}".replace("-", "−")
    expect(card(page, "Viable share")).to_contain_text(f"{gap} points from the baseline's {before}")
    return kernel


@pytest.mark.parametrize("tool", ["fishery", pytest.param("model", marks=pytest.mark.slow)])
def test_the_command_gives_every_headline_figure(page, server, tmp_path, monkeypatch, tool):
    monkeypatch.chdir(tmp_path)
    lever, level, noisy_points = CASES[tool]
    page.goto(f"{server}?page={tool}")
    open_tab(page, "Assumptions")  # No pictures to wait for.
    for section in ("Uncertainty", "Numerical settings", "Downloads"):
        page.get_by_role("button", name=section).click()
    if tool == "model":
        page.get_by_text("Forever", exact=True).click()
    type_into_lever(page, "Horizon", 12)
    page.get_by_role("button", name="Make this the baseline").click()
    baseline = save(page, "Scenario, to run again", tmp_path).rename("baseline.toml").name
    type_into_lever(page, lever, level)
    save(page, "Where we are", tmp_path)

    by_default = confirm_headline(page, tmp_path, baseline, "--method margin")
    plain = run("ecoleeway kernel scenario.toml")
    assert plain | {"seconds": 0} == by_default | {"seconds": 0}, "the defaults are the same"
    for method in ("Nearest", "Witness"):
        choose(page, "Method", method)
        confirm_headline(page, tmp_path, baseline, f"--method {method.lower()}")
    type_into_lever(page, "Grid resolution", noisy_points)
    choose(page, "Method", "Margin on a grid")
    choose(page, "Good and bad years", "Chance of success")
    type_into_lever(page, "Confidence", 0.8)
    confirm_headline(page, tmp_path, baseline, "--uncertainty chance --confidence 0.8")


@pytest.mark.slow
def test_a_long_job_is_asked_about_and_a_refused_value_does_not_linger(page, server):
    page.goto(f"{server}?page=fishery")
    open_tab(page, "Assumptions")
    expect(page.locator(".note", has_text="a solve")).to_be_visible()
    # Its 1.5 GB need asking however many cores there are.
    type_into_lever(page, "Grid resolution", 520)
    question = page.locator(".long-job")
    expect(question).to_contain_text("1.5 GB of memory. With “Grid resolution” at 48")
    question.get_by_role("button", name="Use 48 points").click()
    expect(lever_box(page, "Grid resolution")).to_have_value("48")
    expect(question).to_be_hidden()

    type_into_lever(page, "Bycatch ratio", -1)
    refusal = page.get_by_text("The least is 0.")
    expect(refusal).to_be_visible()
    page.locator(".headline h2").click()
    expect(refusal).to_be_hidden()
    expect(lever_box(page, "Bycatch ratio")).to_have_value("0.2")
