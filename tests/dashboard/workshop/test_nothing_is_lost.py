"""Nothing that a visitor made disappears unless they asked, and Undo brings it back."""

import json
import random
import re
from pathlib import Path

import pytest

from ecoleeway.compute.runtime.job_queue import Urgency
from ecoleeway.dashboard import shell
from ecoleeway.dashboard.components.runner import Runner
from ecoleeway.dashboard.workshop import history
from ecoleeway.dashboard.workshop.autosave import Autosave
from ecoleeway.dashboard.workshop.links import write_link
from ecoleeway.dashboard.workshop.records import MOST_OPTIONS, Option, Place, Workshop, to_text
from ecoleeway.dashboard.workshop.workshop_file import read_workshop
from tests.conftest import ROOT, settle
from tests.dashboard.roads.page_files import ascii_grid
from tests.dashboard.workshop.conftest import pest_snapshot
from tests.dashboard.workshop.visiting import Tab

START_IN_FULL = Runner.start
STORED = Path(ROOT, "tests/release/stored/format-1")


@pytest.fixture
def visit(monkeypatch):
    """Opens tabs of one browser. No two changes are taken for one drag, and a page works out
    only its first answer."""

    def start(runner, *stages, **options):
        first = (s for s in stages if s.urgency == Urgency.PREVIEW and not s.is_preview)
        START_IN_FULL(runner, *first, **options)

    monkeypatch.setattr(Runner, "start", start)
    monkeypatch.setattr(shell, "warm_up", lambda: None)
    monkeypatch.setattr(history, "_SECONDS_WITHIN_A_DRAG", -1)
    tabs, shared = [], {}

    def open_tab(store=shared, **options):
        tabs.append(Tab(store, **options))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.close()


def type_in(tab, text):
    tab.page._editor.box.value_input = tab.page._editor.draft + text


def link_to(place):
    return write_link("", place).partition("#")[2]


def stakes(tab):
    return re.findall("<li>(.*)</li>", tab.dialog.replace("</li>", "</li>\n"))


def changes_of(tab, tool, folder):
    """Each makes something new of a number that it has not had before."""

    def upload(n):
        grid = ascii_grid(folder / "dem.asc", lambda row, column: n + row)
        tab.page.data.receive("terrain", {"dem.asc": grid.read_bytes()})
        settle()

    def on_an_option(action):
        return lambda n: tab.act(action, tab.pin(f"Pin {n}"), f"Text {n}")

    own = {
        "model": [lambda n: tab.move(max_change=0.01 + n / 1000), lambda n: type_in(tab, f"#{n}")],
        "road": [lambda n: tab.move(floor=0.5 + n / 100), upload],
    }
    return [
        *own[tool] * 2,
        *map(on_an_option, ("remove", "rename", "annotate")),
        lambda n: tab.act("make_baseline", tab.options["Pin 0"].id),
        lambda n: tab.act("entitle", "", f"Title {n}"),
        lambda n: tab.aim(str(n)),
    ]


@pytest.mark.parametrize(("tool", "seed"), [("model", 1), ("road", 2)])
def test_undo_and_redo_retrace_a_random_walk_across_reloads(visit, tmp_path, tool, seed):
    tab, chance = visit(tool=tool), random.Random(seed)
    tab.move(**{"model": {"loss": 0.7}, "road": {"floor": 0.8}}[tool])
    tab.pin("Pin 0")
    changes = changes_of(tab, tool, tmp_path)
    chance.shuffle(changes)
    states = [tab.work()]
    for number, change in enumerate(changes, 1):
        change(number)
        states.append(tab.work())
        if chance.random() < 0.25:
            tab.reload()
            assert tab.work() == states[-1]
    last_options = {name: option.note for name, option in tab.options.items()}
    tab.reload()
    for state in reversed(states[:-1]):
        tab.act("undo")
        assert tab.work() == state
    assert [(name[:3], option.note) for name, option in tab.options.items()] == [("Pin", "")] * 4
    tab.reload()
    for state in states[1:]:
        tab.act("redo")
        assert tab.work() == state
    assert {name: option.note for name, option in tab.options.items()} == last_options
    assert not tab.workspace.history.can_redo and not tab.problems


def test_a_link_a_story_and_a_file_ask_for_just_what_they_would_replace(visit):
    tab = visit()
    sent = Place(tool="model", snapshot=pest_snapshot(), targets={"a_figure": 0.3})
    tab.act("story", "model")
    tab.act("step", "1")
    tab.act("follow_link", "", link_to(sent))
    assert not tab.dialog and tab.work()[2] == sent.targets
    tab.aim("")
    tab.act("reset")

    tab.move(max_change=0.03)
    tab.page._set_baseline()
    tab.move(max_change=0.04)
    type_in(tab, "# mine")
    tab.aim("60")
    mine = tab.work()
    levers, baseline, typed, goals = "levers", "baseline", "typed", "goals"
    threats = [
        (lambda: tab.act("follow_link", "", link_to(sent)), [levers, baseline, typed, goals]),
        (lambda: tab.open_file(Workshop(places=[sent])), [levers, baseline, typed, goals]),
        (lambda: tab.act("story", "model"), [levers, baseline, typed]),
    ]
    for threaten, words in threats:
        threaten()
        assert all(word in stake for word, stake in zip(words, stakes(tab), strict=True))
        assert tab.work() == mine
        tab.act("choose", "0")
        assert tab.work() != mine
        tab.act("undo")
        assert tab.work() == mine and not tab.workspace._story.html
    tab.pin("Mine")
    tab.act("story", "model")
    assert stakes(tab) == ["your baseline"]
    tab.act("follow_link", "", link_to(tab.workspace.place))
    assert not tab.dialog


def test_a_file_asks_about_a_tool_that_is_not_open(visit):
    first = visit()
    first.move(max_change=0.03)
    second = visit(tool="start", name="second")
    second.open_file(Workshop(page="model", places=[Place(tool="model", snapshot=pest_snapshot())]))
    assert "In “Your own model”, the workshop file would" in second.dialog
    assert second.work() == first.work()


def test_the_old_baseline_becomes_an_option_once(visit):
    tab = visit()
    example = tab.work()
    tab.move(max_change=0.03)
    key = tab.pin("Slow")
    for _ in range(2):
        tab.act("make_baseline", key)
    assert list(tab.options) == ["Slow", "Earlier baseline"]
    tab.act("make_baseline", tab.options["Earlier baseline"].id)
    assert len(tab.options) == 2 and tab.work()[0]["baseline"] == example[0]["baseline"]
    tab.act("open", tab.options["Earlier baseline"].id)
    assert tab.page.snapshot()["scenario"] == example[0]["scenario"]


def test_undo_keeps_a_pin_and_may_pass_the_limit_which_a_file_then_may_too(visit):
    tab = visit()
    tab.move(max_change=0.03)
    keys = [tab.pin(f"{number}") for number in range(MOST_OPTIONS)]
    tab.act("undo")
    assert len(tab.options) == MOST_OPTIONS
    tab.act("remove", keys[0])
    tab.pin("One more")
    tab.act("undo")
    assert len(tab.options) == MOST_OPTIONS + 1 and tab.workspace.view == "compare"
    elsewhere = visit(store={}, tool="start")
    elsewhere.open_file(tab.shell._visitor.workshop)
    assert elsewhere.options == tab.options


def test_a_text_that_cannot_be_solved_is_kept_and_an_example_can_be_chosen_again(visit):
    tab = visit()
    editor, example = tab.page._editor, tab.work()
    editor._open("not = [a model")
    tab.reload()
    editor = tab.page._editor
    assert (editor.draft, editor._example.value) == ("not = [a model", "Your own text")
    editor._example.value = "lake"
    settle()
    assert tab.work() == example
    tab.act("undo")
    assert editor.box.value == "not = [a model"


def test_work_kept_before_undo_was_goes_on_with_no_step_of_its_own(visit):
    store = json.loads((STORED / "browser.json").read_text("utf-8"))
    old = read_workshop((STORED / "workshop.ecoleeway").read_bytes())
    tab = visit(store=store, tool="road")
    assert tab.workspace.place.targets == {"net_value": 1e6} and len(tab.options) == 3
    assert not tab.workspace.history.can_undo

    # The page fills in an old snapshot as it reads it. That must not hold Undo in a loop.
    tab.move(paths=200)
    mine = tab.work()
    tab.workspace.go_to(old.places[1])
    settle()
    tab.act("undo")
    assert tab.work() == mine
    assert tab.workspace.history.can_redo and not tab.problems


def test_the_stored_sample_of_a_tab_with_its_undo_opens_whole(visit):
    tab = visit(store=json.loads((STORED / "browser-tabs.json").read_text("utf-8")))

    def state():
        place = tab.workspace.place
        return tab.page.question.scenario.settings["loss"], place.title, list(tab.options)

    assert state() == (0.6, "", [])
    tab.act("redo")
    assert state() == (0.6, "Ünï 🐟", [])
    for expected in [(0.6, "", []), (0.6, "", ["Removed"]), (0.8, "", ["Removed"])]:
        tab.act("undo")
        assert state() == expected


def test_a_damaged_step_does_not_bar_the_earlier_ones(visit):
    tab = visit()
    example = tab.work()
    tab.move(max_change=0.03)
    tab.move(max_change=0.04)
    last = Autosave(tab.store, "first").trails["model"].past[-1]
    last.snapshot["scenario"]["points"] = -1
    tab.store[f"moment/{last.id}"] = to_text(last)
    tab.reload()
    tab.act("undo")
    assert "out of range" in tab.problems[0]
    tab.act("undo")
    assert tab.work() == example


def test_the_report_has_a_part_for_each_tool_with_options(visit, monkeypatch):
    tab, pests = visit(tool="start"), pest_snapshot()
    titles = {"fishery": "Morning", "model": "Evening"}
    places = [Place(tool=tool, snapshot=pests, title=title) for tool, title in titles.items()]
    option = Option(tool="fishery", snapshot=pest_snapshot(gain=1.2), name="More pests")
    tab.open_file(Workshop(page="model", places=places, options=[option]))
    monkeypatch.setattr(Runner, "start", START_IN_FULL)
    tab.act("report")
    ((name, report),) = ((name, content.decode()) for name, content in tab.files.items())
    assert name.lower().startswith("evening") and "<h1>Fishery: Morning</h1>" in report
    parts = re.findall(r'<article id="(\w+)"(.*?)</article>', report, re.DOTALL)
    assert [(tool, "More pests" in part) for tool, part in parts] == [("model", 0), ("fishery", 1)]
    ids, files = (
        re.findall(f' {name}="([^"]+)"', report.partition("<script>")[0])
        for name in ("id", "download")
    )
    scenarios = [name for name in files if name.endswith(".toml")]
    assert len(set(scenarios)) == len(scenarios) == 3
    assert all(ids.count(target) == 1 for target in re.findall(r'href="#([\w-]+)"', report))
