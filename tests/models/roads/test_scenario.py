import re
from dataclasses import replace

import numpy as np
import pytest

from ecoleeway import InputError
from ecoleeway.models.documents import parse_document, write_document
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Mitigation, Road, area_within
from tests.compute.roads.builders import assess
from tests.conftest import ROOT

BASE = {"format": 1, "kind": "road", "landscape": {"sample": "hills"}}


def test_an_edited_scenario_survives_toml():
    edited = replace(
        load_scenario("koala", {"floor": [0.9, 0.8], "traffic": 300}),
        title='A "road" <b>=1+1',
        classes={1: "other", 2: "primary", 3: "barrier"},
        road=Road.through([(0, 100, 101), (2000, 900, 95.5), (4000, 4100, 110)]),
        mitigation=Mitigation.at([(100, 900)], [2500]),
        no_go=(area_within([(0, 0), (900, 0), (900, 900)], [(500, 50), (800, 50), (800, 300)]),),
    )
    again = load_scenario(parse_document(write_document(edited.to_document())))
    assert again.to_document() == edited.to_document()
    assert again.unmapped == edited.unmapped != {}
    for name in ("construction_cost", "deaths"):
        assert getattr(assess(again), name) == getattr(assess(edited), name)


def test_one_end_can_be_moved():
    np.testing.assert_array_equal(
        load_scenario("koala", end=(9, 4000)).road.points, [(400, 400), (9, 4000)]
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"settings": {"flor": 1}}, "Did you mean 'floor'"),
        ({"settings": {"floor": 90}}, "between 0 and 1"),
        ({"settings": {"floor": [0.9, 0.8], "growth": [0, 0, 0]}}, "floor lists 2 values for 3"),
        ({"settings": {"floor": []}}, "floor lists 0 values"),
        ({"species": list("abcde")}, "at most 4 species"),
        ({"species": ["a", "a"]}, "same name"),
        ({"benefit": "coal"}, "shortcut, ore"),
        ({"roads": {}}, "Did you mean 'road'"),
        ({"landscape": {}}, "either a terrain file or a sample"),
        ({"landscape": {"sample": "hills", "seed": "x"}}, "seed must be a whole number"),
        ({"road": {"points": [[1, 2]]}}, "between 2 and"),
        ({"road": {"points": [[1, 2], [3]]}}, "finite numbers"),
        ({"road": {"points": [[1, 2], [3, float("nan")]]}}, "finite numbers"),
        ({"road": {"points": [[1, 2], [3, 4]], "fences": [5]}}, "from, to"),
        ({"classes": {"1": "forest"}}, "code 1: Unknown habitat class"),
        ({"classes": {"one": "clear"}}, "whole number"),
        ({"no_go": [{"points": [[0, 0], [1, 1]]}]}, "three corners"),
    ],
)
def test_mistakes_name_their_cause(changes, message):
    with pytest.raises(InputError, match=message):
        load_scenario(BASE | changes)


def test_a_list_that_adds_a_species_says_so():
    assert "this adds: species 2" in load_scenario("koala", {"floor": [0.9, 0.8]}).notes[0]
    assert not load_scenario("koala", {"floor": [0.9]}).notes


def test_the_manuals_scenario_loads():
    page = (ROOT / "docs" / "reference" / "road-format.md").read_text("utf-8")
    (text,) = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    assessment = assess(load_scenario(parse_document(text)))
    assert [herd.species.name for herd in assessment.herds] == ["koala", "quoll"]
    spans = [(one.start, one.stop) for one in assessment.built.structures]
    needs_none = sum(max(min(stop, 4200) - max(start, 3000), 0) for start, stop in spans)
    assert assessment.costs["mitigation"] == pytest.approx((1200 - needs_none) * 200 + 400_000)
