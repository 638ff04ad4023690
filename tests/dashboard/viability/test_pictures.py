"""Pictures that reuse a solver's work show what asking it afresh would."""

import re
from dataclasses import replace

import numpy as np
import pytest

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis import previewing
from ecoleeway.compute.viability.grids import as_table
from ecoleeway.dashboard.charts.viability import slices
from ecoleeway.dashboard.charts.viability.view import view_grid
from ecoleeway.dashboard.charts.viability.volume import volume_picture
from ecoleeway.dashboard.viability import answers
from ecoleeway.dashboard.viability.page import FisheryPage
from ecoleeway.dashboard.viability.question import Question
from ecoleeway.models.viability.scenario import load_scenario
from tests.conftest import settle

FISHERY = Question.about(load_scenario("fishery"))


def share_inside(solid, view):
    """By the divergence theorem."""
    corners = np.column_stack([solid[key] for key in "xyz"]).astype(float)
    faces = np.stack([corners[solid[key]] for key in "ijk"], axis=1)
    box = np.prod([np.ptp(view.span(state)) for state in view.shown])
    return abs(np.linalg.det(faces).sum()) / 6 / box


@pytest.mark.parametrize(
    "changes", [{}, {"axes": ("effort", "target")}, {"points": 37}, {"method": "witness"}]
)
def test_the_solid_holds_the_viable_share_of_the_box(changes):
    question = replace(FISHERY, **changes)
    solved = answers.answer(question, Progress())
    solid = volume_picture(question, solved.solver).traces[0]
    assert share_inside(solid, question) == pytest.approx(solved.kernel.viable_share, abs=0.01)


def test_a_searched_slice_names_the_limits_that_a_second_search_would():
    question = replace(FISHERY, method="witness", colour_by="limit")
    searcher = answers.plan_searcher(question, Progress())
    judged = searcher.judge(as_table(view_grid(question, 2, 30)))
    drawn = []
    for known in judged, replace(judged, culprits=None):
        sheet = slices.Map(question, 30)
        slices.draw_fates(sheet, known, searcher)
        marks = sheet.picture("", "", marked=False).frames[0].drawn
        drawn.append({mark.name: mark["z"] for mark in marks if mark.name})
    assert len(drawn[0]) > 2
    np.testing.assert_equal(*drawn)


def test_a_model_that_must_compile_is_sketched_first_and_says_so(monkeypatch):
    monkeypatch.setattr(previewing, "has_run", lambda *_: False)
    page, shown = FisheryPage(), []
    settle()
    page._solved_form = None
    page._headline.param.watch(lambda event: shown.append(event.new), "object")
    titles = []
    monkeypatch.setattr(page._safe_space, "show", lambda drawn: titles.append(drawn[0].title))
    for cost in 141.5, 142.5:
        page.edit(lambda question, cost=cost: question.with_settings(fixed_cost=cost))
        settle()
    page.close()
    share = answers.answer(page.question, Progress()).kernel.viable_share
    rough = float(re.search(r"Preview: from roughly (\d+)%", shown[0])[1])
    assert rough == pytest.approx(100 * share, abs=5)
    assert not any("review" in later for later in shown[1:])
    assert titles[0].startswith("Preview: ")
    assert not any("review" in later for later in titles[1:])


def test_a_move_of_a_lever_solves_one_kernel_however_little_room_there_is(monkeypatch):
    monkeypatch.setattr(answers, "_MOST_VALUES_KEPT", 1)
    answers._solve.cache.clear()
    page, opened, really_open = FisheryPage(), [], answers._open
    settle()
    monkeypatch.setattr(
        answers, "_open", lambda *asked: opened.append(asked[0]) or really_open(*asked)
    )
    monkeypatch.setattr("ecoleeway.dashboard.viability.page._SECONDS_WORTH_A_PREVIEW", np.inf)
    page._was_slow, asked = False, []
    for cost in 131.5, 132.5, 133.5:
        page.edit(lambda question, cost=cost: question.with_settings(fixed_cost=cost))
        settle()
        asked.append(page.question.text)
    page.close()
    assert opened == asked
