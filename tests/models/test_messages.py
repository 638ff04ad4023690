"""Every note and refusal has a stable code, and words that suit each edge."""

import ast
import json
import pickle
import re
from string import Formatter

import pytest
from typer.testing import CliRunner

import ecoleeway
from ecoleeway.cli import app
from ecoleeway.dashboard.charts.wording import PAGE, worded
from ecoleeway.models.messages import PLAIN, Message, Name
from ecoleeway.models.roads.settings import QUANTITIES
from tests.conftest import ROOT

SOURCE = {
    file: file.read_text("utf-8")
    for folder in ("models", "compute", "dashboard", "ecoleeway")
    for file in (ROOT / folder).rglob("*.py")
}
# No page has these: they are about schedulers and sweeps.
NOT_ON_A_PAGE = {"workers_died", "nothing_varied", "method_not_shared"}


def fields_of(template):
    return {field for _, field, _, _ in Formatter().parse(template) if field}


def calls():
    for file, text in SOURCE.items():
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Call):
                yield file, getattr(node.func, "id", ""), node


def test_each_call_gives_the_facts_that_its_words_need():
    checked = 0
    for _, name, call in calls():
        if name in ("Message", "refusal") and isinstance(call.args[0], ast.Constant):
            code, given = call.args[0].value, {keyword.arg for keyword in call.keywords}
            for wording in (PLAIN, PAGE):
                needed = {one for one in fields_of(wording.templates[code]) if one[0] != "#"}
                assert None in given or needed <= given, code
            checked += 1
    assert checked > 200


def test_the_engines_refuse_only_with_a_code():
    assert not [
        f"{file.name}:{call.lineno}"
        for file, name, call in calls()
        if name == "InputError" and file.relative_to(ROOT).parts[0] in ("models", "compute")
        if isinstance(call.args[0], ast.Constant | ast.JoinedStr)
    ]


def test_the_codes_are_those_released_and_all_are_used():
    released = (ROOT / "tests" / "release" / "message_codes.txt").read_text("utf-8").split()
    assert {*released} == PLAIN.templates.keys() == PAGE.templates.keys()
    source = "".join(SOURCE.values())
    stems = (re.sub(r"^(breaks|no(?=_max_)|relax(?!_limit)|trying)_", "", code) for code in released)
    assert not [stem for stem in stems if f'"{stem}"' not in source]


def test_no_code_is_worded_in_two_files():
    texts = (path.read_text("utf-8") for path in ROOT.glob("assets/wording/plain*.toml"))
    codes = re.findall(r"(?m)^(\w+) = ", "".join(texts))
    assert len(codes) == len({*codes})


def test_the_command_line_mentions_nothing_on_a_page():
    assert not re.findall(
        r"(?i)slider|lever|\btab\b|click|drag", " ".join(PLAIN.templates.values())
    )


def test_a_page_shows_no_flag_and_no_name_from_the_code():
    def shown(template):
        names = [PAGE.name(Name(field[1:])) for field in fields_of(template) if field[0] == "#"]
        return " ".join([*(text for text, *_ in Formatter().parse(template)), *names])

    jargon = re.compile(r"--\w|\b[a-z]+_[a-z]|'(margin|witness|nearest|auto|cpu)'")
    found = {code for code, template in PAGE.templates.items() if jargon.search(shown(template))}
    assert found == NOT_ON_A_PAGE


def test_each_edge_has_its_own_name_for_a_setting():
    with pytest.raises(ecoleeway.InputError, match=r"^max_grade must be between") as refused:
        ecoleeway.road_value("koala", settings={"max_grade": 99})
    for error in (refused.value, pickle.loads(pickle.dumps(refused.value))):
        assert error.code == "out_of_range"
        assert worded(error) == "“Greatest grade” must be between 0.1 and 30 %, not 99."
    inner = Message("cells_look_like_degrees", name="max_grade.tif", cell=0.01)
    outer = Message("cover_left_out", why=ecoleeway.InputError(inner))
    assert "--terrain-crs" in outer and "“Terrain CRS”" in worded(outer)
    assert "max_grade" in QUANTITIES and "max_grade.tif" in worded(outer), "a user's text stays"


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("kernel fishery --method nearest --points 8", "control_erased"),
        ("road value koala --set paths=64 --set years=2 --set max_grade=0.1", "breaks_max_grade"),
    ],
)
def test_json_has_each_notes_code_beside_its_text(line, code):
    result = json.loads(CliRunner().invoke(app, [*line.split(), "--json"]).stdout)
    assert [note["text"] for note in result["coded_notes"]] == result["notes"]
    assert code in [note["code"] for note in result["coded_notes"]]
