"""A page's figures agree or say why not, and what was typed stays."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from ecoleeway.compute.runtime import devices
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.viability import answers, sentences, share_curves
from ecoleeway.dashboard.viability.appraiser import ViabilityAppraiser
from ecoleeway.dashboard.viability.page import FisheryPage, ModelPage
from ecoleeway.dashboard.viability.question import Question, questions_in
from ecoleeway.dashboard.workshop.comparison import COLOURS
from ecoleeway.dashboard.workshop.records import MOST_OPTIONS
from ecoleeway.models.viability.scenario import load_scenario
from tests.conftest import settle

FISHERY = Question.about(load_scenario("fishery"))


def snapshot_of(question):
    return {"scenario": question.to_json(), "baseline": question.to_json(), "tab": 0}


def test_the_papers_method_is_compared_with_itself_or_labelled():
    now = replace(FISHERY, method="nearest", points=20).with_settings(bycatch_ratio=0.25)
    picture = share_curves.by_horizon(now, FISHERY, Progress())
    more, usual = picture["Now"], picture["Baseline"]
    assert more["y"][30] < usual["y"][30], "more bycatch leaves less room for 30 years"
    assert "not the one chosen" in share_curves.by_species(now, Progress()).reading


def test_the_bar_for_todays_species_is_the_headline():
    picture, kernel = (
        share_curves.by_species(FISHERY, Progress()),
        answers.answer(FISHERY, Progress()).kernel,
    )
    assert picture["Now"]["x1"][0] == 100 * kernel.viable_share
    assert "not the one chosen" not in picture.reading
    _, count = sentences.kernel_figures(kernel, kernel)
    assert count.detail.endswith("The share also counts the starts between them")
    assert "%" not in count.detail, "a second share would read as a contradiction"


def test_sentences_for_a_room():
    doomed = FISHERY.moved_to({"target": 590, "bycatch_1": 31, "effort": 1})
    verdict = answers.verdict_here(doomed, Progress())
    assert (verdict.years, verdict.proved) == (0, False)
    assert sentences.verdict_figure(doomed, verdict).detail.endswith("breaks in the first year")
    assert "0 years" not in verdict.summary
    for failures, value, detail in ((0, "100%", "none of 1,000"), (1, "over 99%", "± 0.2")):
        survived = np.arange(1000) >= failures
        facts = {"chance": survived.mean(), "chance_se": 0.001, "survived": survived, "rule": []}
        (figure,) = sentences.chance_figures(FISHERY, SimpleNamespace(lower_bound=True, **facts))
        assert figure.value == value and figure.detail.startswith(detail)


def test_looking_a_few_years_ahead_is_no_remedy():
    soon = FISHERY.moved_to({"target": 500, "bycatch_1": 110, "effort": 0.7})
    years = answers.verdict_here(soon, Progress()).years
    assert 1 <= years < 15
    (table,) = ViabilityAppraiser().what_it_takes(snapshot_of(soon), Progress())
    assert not [row for row in table.rows if row[0].startswith("Horizon")]


def test_every_option_has_its_own_colour():
    assert len({*COLOURS}) == MOST_OPTIONS


def test_a_gpus_fault_is_on_the_page_and_its_absence_is_not(monkeypatch):
    monkeypatch.setattr(devices, "gpu_problem", lambda: "no NVIDIA driver was found")

    def shown():
        return sentences.warnings_of(SimpleNamespace(notes=[devices.choose_device("auto").note]))

    assert not shown()
    before = devices._gpu_fault.set("the GPU ran out of memory")
    try:
        assert shown() == ["Using the CPU: the GPU ran out of memory."]
    finally:
        devices._gpu_fault.reset(before)


def test_typed_stocks_and_the_horizon_wait_for_their_return():
    typed = FISHERY.with_settings(species=2).moved_to({"bycatch_1": 80, "bycatch_2": 70})
    away = typed.with_horizon(12).with_horizon("forever").with_settings(species=1)
    reloaded, _ = questions_in(snapshot_of(away))
    assert reloaded.state[1] == 80
    back = reloaded.with_settings(species=2).with_horizon(reloaded.finite_horizon)
    assert (list(back.state[1:3]), back.scenario.horizon) == ([80, 70], 12)


@pytest.mark.parametrize("reloads", [False, True])
def test_solving_an_edit_keeps_the_levers_and_the_baseline(reloads):
    page = ModelPage()
    page.close()
    page._runner.start = lambda *_: None
    first, second, *_ = page.question.scenario.levers
    page.edit(lambda q: q.with_settings(**{x.name: x.default * 1.1 for x in (first, second)}))
    page.edit(lambda question: question.with_horizon(7))
    baseline = page.baseline
    page._editor.box.value_input = (
        f"{page._editor.draft}\n[settings]\n{second.name} = {second.default * 0.9}"
    )
    if reloads:
        snapshot, page = page.snapshot(), ModelPage()
        page.close()
        page._runner.start = lambda *_: None
        page.restore(snapshot)
    page._editor._apply()
    settings = page.question.scenario.settings
    assert (settings[first.name], settings[second.name]) == (
        first.default * 1.1,
        second.default * 0.9,
    )
    assert (page.baseline, page.question.scenario.horizon) == (baseline, 7)


def test_a_surface_is_offered_only_for_three_states():
    for kind, is_offered in ((FisheryPage, True), (ModelPage, False)):
        page = kind()
        page.close()
        assert ("kernel.vtp" in page._downloads._html.html) == is_offered
    settle()
