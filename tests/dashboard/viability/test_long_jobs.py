"""The page's resolution is the command line's, and nothing long starts without a question."""

import re
from dataclasses import replace
from functools import partial

import pytest

from ecoleeway.compute.runtime import cost, memory
from ecoleeway.compute.runtime.cost import Cost
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.dashboard.components import runner
from ecoleeway.dashboard.components.consent import in_words
from ecoleeway.dashboard.viability import answers
from ecoleeway.dashboard.viability.appraiser import ViabilityAppraiser
from ecoleeway.dashboard.viability.page import FisheryPage
from ecoleeway.dashboard.viability.question import Question
from ecoleeway.dashboard.workshop.records import Option, Place
from ecoleeway.dashboard.workshop.views import CompareView, LeewayView
from ecoleeway.models.viability.scenario import load_scenario
from tests.conftest import settle

FISHERY = Question.about(load_scenario("fishery"))
# 40⁶ points of one byte each.
HUGE = replace(FISHERY.with_settings(species=4), method="nearest", points=40)


def snapshot_of(question, baseline=FISHERY):
    return {"scenario": question.to_json(), "baseline": baseline.to_json(), "tab": 5}


def question_on(status):
    settle()
    return status._question.html if status._waiting else ""


@pytest.fixture(autouse=True)
def same_machine(monkeypatch):
    """Two cores and plenty of memory. No large grid is ever opened."""
    monkeypatch.setattr(cost, "THREADS", 2)
    monkeypatch.setattr(memory, "free_memory", lambda _: 16 << 30)
    really_open = answers._open

    def open_if_small(text, options, progress):
        assert options.method != "nearest" or options.points < 30, "started without asking"
        return really_open(text, options, progress)

    monkeypatch.setattr(answers, "_open", open_if_small)


@pytest.fixture
def page():
    page = FisheryPage()
    yield page
    page.close()
    settle()


@pytest.mark.parametrize("example", ["fishery", "lake", "populations"])
def test_a_page_opens_with_the_command_lines_options(example):
    question = Question.about(scenario := load_scenario(example))
    page, usual = question.options, Options().settled(scenario)
    assert replace(page, points=None) == usual
    assert page.grid_points(scenario.model) == usual.grid_points(scenario.model)


def test_the_resolution_follows_the_default_until_it_is_moved(page):
    page._runner.start = lambda *_: None

    def points_after(**changes):
        settings = {"species": changes.pop("species")} if "species" in changes else {}
        page.edit(lambda question: replace(question.with_settings(**settings), **changes))
        return page.question.points

    assert points_after(uncertainty="chance") == 40
    assert points_after(uncertainty="none", species=4) == 32
    assert points_after(method="nearest") == 20
    assert points_after(species=1) == 48
    assert points_after(points=30) == points_after(species=4) == 30


@pytest.mark.parametrize("route", ["lever", "link, file or story"])
def test_a_huge_job_waits_and_says_what_would_shorten_it(page, route):
    if route == "lever":
        page.edit(lambda _: HUGE)
    else:
        page.restore(snapshot_of(HUGE))
    asked = question_on(page._runner)
    assert re.search(r"This would take about \d+ minutes and 4\.1 GB", asked)
    assert "“Grid resolution” at 20" in asked and "66 MB" in asked
    assert "4.1 GB" in page._levers.resolution.note

    page._runner.start = lambda *_: None
    page._runner._answer("shorten", "")
    assert page.question == replace(HUGE, points=20)


def test_a_huge_baseline_or_option_is_asked_about_by_name(page):
    page.restore(snapshot_of(FISHERY, baseline=HUGE))
    assert "“Baseline” would take" in question_on(page._runner)

    view, place = (
        CompareView(ViabilityAppraiser(), {}),
        Place(tool="fishery", snapshot=snapshot_of(FISHERY)),
    )
    view.show(place, [Option(tool="fishery", snapshot=snapshot_of(HUGE), name="<b>Big")], None)
    assert "“&lt;b&gt;Big” would take" in question_on(view.runner)
    view.show(place, [], None)
    assert not question_on(view.runner) and not view.runner._question.visible


def test_the_other_routes_to_a_solve_ask_too(page):
    leeway = LeewayView(ViabilityAppraiser(), print)
    leeway.show(snapshot_of(HUGE))
    assert "4.1 GB" in question_on(leeway.runner)
    page.restore(snapshot_of(HUGE))
    page._downloads._make("kernel.nc", "")
    assert "4.1 GB" in question_on(page._downloads._runner)


def test_going_ahead_solves_it_and_the_next_job_asks_again(page, monkeypatch):
    monkeypatch.setattr(runner, "UNASKED", Cost(0, 0))
    page.restore(snapshot_of(first := replace(FISHERY, method="nearest", points=17)))
    assert question_on(page._runner) and not answers.is_solved(first)
    other_view = runner.Runner()
    other_view.start(runner.Stage(partial(answers.answer, first), lambda _: "Shown."))
    assert question_on(other_view)
    page._runner._answer("go", "")
    assert not question_on(page._runner)
    assert not question_on(other_view) and "Shown." in other_view._line.object
    assert "of 4,913 grid points" in page._headline.object

    page.edit(lambda question: replace(question, points=16))
    assert question_on(page._runner)
    page._runner._answer("wait", "")
    assert "Not started" in page._runner._line.object and not answers.is_solved(page.question)


def test_what_cannot_fit_is_refused_and_not_asked_about(page):
    page.restore(snapshot_of(replace(HUGE, points=100)))
    assert not question_on(page._runner)
    assert "Use at most 48 points an axis" in page._runner._line.object


def test_a_refusal_to_save_goes_when_the_scenario_changes(page):
    page.edit(lambda question: replace(question.with_settings(fixed_cost=900), points=12))
    page._downloads._make("kernel.vtp", "")
    settle()
    assert "no surface to save" in page._downloads._runner._line.object
    page.edit(lambda question: question.with_settings(fixed_cost=150))
    assert not page._downloads._runner._line.object


@pytest.mark.parametrize(
    ("estimate", "words"),
    [
        (Cost(0.003, 2e5), "0.1 s and 1 MB"),
        (Cost(47.2, 0.9996e9), "47 s and 1 GB"),
        (Cost(310, 4.096e9), "5 minutes and 4.1 GB"),
        (Cost(50_000, 123e9), "14 hours and 120 GB"),
    ],
)
def test_an_estimate_is_told_roughly(estimate, words):
    assert in_words(estimate) == words
