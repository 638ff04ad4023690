"""The workshop file, links and the browser's copy."""

import base64
import io
import json
import zipfile
import zlib

import pytest

from ecoleeway.dashboard.workshop import autosave as autosave_module
from ecoleeway.dashboard.workshop import workshop_file
from ecoleeway.dashboard.workshop.autosave import Autosave
from ecoleeway.dashboard.workshop.history import Trail
from ecoleeway.dashboard.workshop.links import read_link, write_link
from ecoleeway.dashboard.workshop.records import Moment, Option, Place, Workshop, to_text
from ecoleeway.dashboard.workshop.workshop_file import read_workshop, write_workshop
from ecoleeway.models.errors import InputError
from tests.dashboard.workshop.conftest import pest_snapshot


def place(**changes):
    return Place(tool="model", snapshot=pest_snapshot(), view="compare", **changes)


def option(name="A"):
    return Option(tool="model", snapshot=pest_snapshot(gain=1.2), name=name, note="Ünï 🐟")


def zipped(text, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        archive.writestr("workshop.json", text)
    return content.getvalue()


def packed(text):
    return base64.urlsafe_b64encode(zlib.compress(text.encode())).decode()


def test_a_file_gives_back_everything_and_holds_an_upload_once(road_snapshot):
    roads = [Option(tool="road", snapshot=road_snapshot, name=name) for name in "BC"]
    places = [place(title="Pests", targets={"viable_share": 0.4})]
    workshop = Workshop(page="model", places=places, options=[option(), *roads])
    content = write_workshop(workshop)
    assert read_workshop(content) == workshop
    archive = zipfile.ZipFile(io.BytesIO(content))
    assert archive.namelist() == ["uploads/0123/dem.asc", "workshop.json"]
    assert archive.read("uploads/0123/dem.asc") == b"terrain"


def test_a_link_gives_back_its_place_but_carries_no_uploads(road_snapshot):
    address, fragment = write_link("http://localhost/", place()).split("#")
    assert (address, read_link(fragment)) == ("http://localhost/?page=model", place())
    with pytest.raises(InputError, match="Save the workshop"):
        write_link("", Place(tool="road", snapshot=road_snapshot))


def test_every_format_refuses_a_newer_version():
    newer = json.dumps({"format": 2, "unheard_of": 1})
    with pytest.raises(InputError, match=r"format 2.*Upgrade"):
        read_workshop(zipped(newer))
    with pytest.raises(InputError, match=r"format 2.*Upgrade"):
        read_link(packed(newer))

    pinned = option()
    unread = dict.fromkeys(("place/model", "tab/a/model", "moment/x"), newer)
    autosave = Autosave(unread | {f"option/{pinned.id}": to_text(pinned), "upload/a": ""}, "a")
    assert "Upgrade" in autosave.problem and autosave.options == [pinned]
    assert autosave.changes([pinned], [Trail(place())]) == ({}, [])


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("format", "1", "states no format"),
        ("tool", "os", "damaged: tool"),
        ("targets.x", float("nan"), "damaged"),
        ("title", "\ud800", "damaged"),
        ("snapshot.tab", -1, "damaged: tab"),
        ("snapshot.files", ["../x"], "lacks an upload"),
        ("snapshot.baseline", [], "damaged: baseline"),
        ("snapshot.scenario.text", "assets/examples/lake.toml", "not valid TOML"),
        ("snapshot.scenario.points", 10**9, "out of range"),
        ("snapshot.scenario.axes", ["rats"], "Unknown state 'rats'"),
        ("snapshot.scenario.here", {"rats": 1}, "rats"),
        ("snapshot.scenario.method", "guess", "Unknown method"),
    ],
)
def test_a_damaged_link_is_refused_with_its_cause(path, value, message):
    data = part = json.loads(to_text(place()))
    *steps, last = path.split(".")
    for step in steps:
        part = part[step]
    part[last] = value
    with pytest.raises(InputError, match=message):
        read_link(packed(json.dumps(data)))


def test_cut_foreign_and_swollen_input_is_refused(monkeypatch):
    good = write_workshop(Workshop(options=[option()]))
    text = to_text(Workshop())
    for content in (b"", b"a,b\n1,2", good[:-30], good[:60] + b"!" * 9 + good[69:]):
        with pytest.raises(InputError, match="not a workshop file"):
            read_workshop(content)
    with pytest.raises(InputError, match="unusual compression"):
        read_workshop(zipped(text, zipfile.ZIP_BZIP2))
    with pytest.raises(InputError, match="damaged"):
        read_workshop(zipped("[" * 100_000))
    for fragment in ("é", packed(text)[:-9], packed(text + " " * 5_000_000)):
        with pytest.raises(InputError, match="damaged or cut short"):
            read_link(fragment)
    monkeypatch.setattr(workshop_file, "MOST_BYTES", 1000)
    with pytest.raises(InputError, match="too large"):
        read_workshop(zipped(text + " " * 1000))


def save(store, autosave, options=(), trails=()):
    keep, drop = autosave.changes(options, trails)
    for key in drop:
        del store[key]
    store.update(keep)
    return keep, drop


def test_two_tabs_of_one_browser_keep_each_others_options(road_snapshot):
    store = {}
    first, second = Autosave(store), Autosave(store)
    road, pests = Option(tool="road", snapshot=road_snapshot, name="R"), option()
    written = save(store, first, [road])
    save(store, second, [pests])
    assert Autosave(store).options == [road, pests]
    assert second.learn(*written, [pests]) == ([road], [])
    road.name = "Renamed"
    written = save(store, first, [road])
    assert list(written[0]) == [f"option/{road.id}"]
    assert second.learn(*written, [pests, road]) == ([road], [])
    assert save(store, second, [pests, road]) == ({}, [])

    assert second.learn(*save(store, first), [pests, road]) == ([], [road.id])
    later = Autosave(store)
    save(store, later, later.options)
    assert list(store) == [f"option/{pests.id}"]


def test_a_tab_goes_on_from_its_own_work_or_its_original_or_the_latest():
    store, step = {}, Moment(tool="model", snapshot=pest_snapshot())
    trails = {
        tab: Trail(place(title=tab), changed, [step], []) for changed, tab in enumerate("abc")
    }
    for tab in "cab":
        save(store, Autosave(store, tab), trails=[trails[tab]])
    for names, expected in [("a", "a"), ("ab", "a"), ("db", "b"), ("d", "c")]:
        assert Autosave(store, *names).trails == {"model": trails[expected]}
    assert Autosave(store, "b").of_other_tabs("model") == [trails["c"]]  # "a" has done nothing.
    assert sum(key.startswith("moment/") for key in store) == 1


def test_the_oldest_work_goes_at_the_limits_and_an_open_tab_writes_its_own_again(monkeypatch):
    monkeypatch.setattr(autosave_module, "MOST_TABS", 2)
    monkeypatch.setattr(autosave_module, "MOST_SPARE_CHARACTERS", 8)
    steps = [Moment(tool="road", snapshot={"files": {name: "AAAA"}}) for name in "xyz"]
    store, tabs = {}, {tab: Autosave({}, tab) for tab in "abc"}
    trails = {tab: Trail(place(), changed, steps) for changed, tab in enumerate("abc", 1)}
    for tab in "abc":
        save(store, tabs[tab], trails=[trails[tab]])
    whole, arriving = dict(store), Autosave(store, "d")
    assert arriving.trails["model"].past == steps[1:]
    written = save(store, arriving)
    assert whole.keys() - store.keys() == {"tab/a/model", f"moment/{steps[0].id}", "upload/x"}
    tabs["a"].learn(*written, [])
    save(store, tabs["a"], trails=[trails["a"]])
    assert store == whole
