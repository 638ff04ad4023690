"""Pictures that reuse a solver's work show what asking it afresh would."""

from dataclasses import replace

import numpy as np
import pytest

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.grids import as_table
from ecoleeway.dashboard.charts.viability import slices
from ecoleeway.dashboard.charts.viability.view import view_grid
from ecoleeway.dashboard.charts.viability.volume import volume_picture
from ecoleeway.dashboard.viability import answers
from ecoleeway.dashboard.viability.question import Question
from ecoleeway.models.viability.scenario import load_scenario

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
