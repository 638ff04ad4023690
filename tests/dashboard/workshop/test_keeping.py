"""History, the list of options, and what the server listens to."""

import socket
from types import SimpleNamespace

import psutil
import pytest

from ecoleeway.cli.serve_command import network_addresses, server_options
from ecoleeway.dashboard.workshop.history import History, Trail
from ecoleeway.dashboard.workshop.pinned import PinnedOptions
from ecoleeway.dashboard.workshop.records import MOST_OPTIONS, Option, Place
from ecoleeway.models.errors import InputError


def state(a=0, b=0, tab=0):
    return Place(tool="model", snapshot={"scenario": {"text": f"a = {a}\nb = {b}"}, "tab": tab})


def test_a_drag_is_one_step_and_a_change_of_tab_is_none():
    page = SimpleNamespace(view_keys=("tab",), check=lambda snapshot: None)
    history = History(Trail(state()), page, PinnedOptions())
    edits = {0: state(1), 0.2: state(2), 0.4: state(2, 1), 5: state(2, 2), 9: state(2, 2, tab=3)}
    for seconds, now in edits.items():
        history.record_edit(now, seconds)
    steps = [history.undo() for _ in range(3)]
    assert steps == [state(2, 1, 3), state(2, 0, 3), state(0, 0, 3)]
    assert not history.can_undo
    history.record_edit(history.redo(), 10)
    assert history.can_redo
    history.record_edit(state(7), 10.1)
    assert not history.can_redo
    assert history.undo() == state(2)


def test_names_stay_distinct_and_too_many_options_add_none():
    options = PinnedOptions()
    for name in ("A", " A ", "Baseline", ""):
        options.pin("model", {}, name, "")
    assert [o.name for o in options.of()] == ["A", "A (2)", "Baseline (2)", "Option 4"]
    options.add(options.of())
    more = [Option(tool="model", snapshot={}, name="B") for _ in range(MOST_OPTIONS)]
    with pytest.raises(InputError, match="Remove some"):
        options.add(more)
    assert len(options.of("model")) == 4
    assert not options.of("road")


def test_only_the_room_flag_leaves_loopback(monkeypatch):
    cards = {"lo": "127.0.0.1", "docker": "172.17.0.1", "wifi": "192.168.1.5", "off": "10.0.0.2"}
    entries = {k: [SimpleNamespace(family=socket.AF_INET, address=v)] for k, v in cards.items()}
    states = {name: SimpleNamespace(isup=name != "off") for name in cards}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    assert network_addresses() == ["192.168.1.5", "172.17.0.1"]

    alone, room = server_options(80, [], None), server_options(80, ["192.168.1.5"], "heron")
    assert (alone["address"], room["address"]) == ("127.0.0.1", "0.0.0.0")
    assert alone["websocket_origin"] == ["localhost:80", "127.0.0.1:80"]
    assert room["websocket_origin"] == [*alone["websocket_origin"], "192.168.1.5:80"]
    assert "basic_auth" not in alone
    assert room["basic_auth"] == "heron"


def test_an_action_that_waited_for_the_page_to_load_is_shown(monkeypatch):
    from ecoleeway.dashboard import shell

    monkeypatch.setattr(shell, "warm_up", lambda: None)
    frame = shell.Shell()
    monkeypatch.setattr(shell, "_is_loading", lambda: True)
    frame._bar._actions["page"]("fishery", "")
    frame._bar._actions["view"]("compare", "")
    workspace = frame._visitor.workspace
    frame._visitor.close()
    assert frame._frame.page.main == [workspace.main]
    assert workspace.sidebar[0] is workspace._compare.sidebar
