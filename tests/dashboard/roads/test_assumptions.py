"""Compare and the report list what makes one road's scenario differ from another's."""

import tomllib

import ecoleeway
from ecoleeway.dashboard.roads import answers
from ecoleeway.dashboard.roads.appraiser import _assumptions
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.models.roads.reader import load_scenario


def test_a_priced_river_is_among_the_assumptions():
    def listed(document):
        question = Question.about(load_scenario(document))
        return set(_assumptions(question, answers.assess(question.scenario).assessment))

    koala = tomllib.loads(ecoleeway.examples()["koala"])
    river = {"kind": "river", "cost": 2e6, "points": [[0, 2000], [5000, 2000]]}
    (added,) = listed(koala | {"features": [river]}) - listed(koala)
    assert added[:2] == ("Rivers, roads and zones", "1 × river at 2,000,000")
