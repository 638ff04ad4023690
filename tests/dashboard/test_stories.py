"""What each step of a story says is so on its page."""

import re

import numpy as np
import pytest

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.verdicts import limit_label
from ecoleeway.dashboard.roads import answers as road_answers
from ecoleeway.dashboard.viability import answers
from ecoleeway.dashboard.viability.question import questions_in
from ecoleeway.dashboard.workshop.tools import TOOLS
from ecoleeway.models.roads.reader import load_scenario
from tests.conftest import ROOT


def questions_of(tool):
    page = TOOLS[tool].page_class()
    page.close()
    staged = (page.staged(page.snapshot(), step.levers, step.tab) for step in TOOLS[tool].story)
    return [questions_in(snapshot)[0] for snapshot in staged]


def share(question):
    return answers.answer(question, Progress()).kernel.viable_share


def verdict(question):
    return answers.verdict_here(question, Progress())


def test_the_fisherys_story():
    first, nets, harder, remedies, adaptable = questions_of("fishery")
    usual = first.scenario.settings
    assert verdict(first).viable
    assert nets.scenario.settings["bycatch_ratio"] == 2 * usual["bycatch_ratio"]
    assert share(nets) < share(first)
    assert not verdict(harder).viable
    assert limit_label(harder.model, verdict(harder).limit) == "Bycatch stock floor"
    assert remedies == harder
    assert adaptable.scenario.settings["max_effort_change"] == 8 * usual["max_effort_change"]
    assert adaptable.here == harder.here and verdict(adaptable).viable


def test_the_lakes_story():
    first, slow, heavy, _ = questions_of("model")
    assert share(slow) < share(first)
    assert heavy.state[0] > first.state[0] and not verdict(heavy).viable


def test_the_roads_story():
    def valued(step):
        scenario = load_scenario("koala", step.levers | {"paths": 600})
        return road_answers.full_value(scenario, 0, Progress())

    def first_cut(value):
        levels = value.operation.learned.levels
        return np.argmax((levels < levels.max()).mean(axis=1) > 0.5)

    story = TOOLS["road"].story
    usual, strict, protected = (valued(story[number]) for number in (0, 1, 3))
    assert 0 < first_cut(strict) < first_cut(usual) / 4
    assert strict.expected_deaths < usual.expected_deaths
    assert strict.net_value < 0 < usual.net_value
    spent = protected.construction_cost - usual.construction_cost
    assert spent == pytest.approx(2e6, rel=0.02)
    assert protected.expected_deaths < usual.expected_deaths


def test_whatever_a_story_quotes_is_a_label_in_the_pages():
    files = [*ROOT.glob("assets/*.js"), *ROOT.glob("assets/templates/*.html")]
    files += [*ROOT.glob("dashboard/**/*.py"), *ROOT.glob("models/**/*.py")]
    source = "".join(file.read_text("utf-8") for file in files)
    told = " ".join(step.text for tool in TOOLS.values() for step in tool.story)
    labels = set(re.findall("“(.*?)”", told))
    assert len(labels) > 5
    assert not [label for label in labels if not re.search(f'[">]{label}["<]', source)]
