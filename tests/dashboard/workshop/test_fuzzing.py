"""Links and workshop files, damaged at random: each opens, or is refused in words.

``FUZZ_SEED`` and ``FUZZ_TIMES`` choose other and more of them.
"""

import base64
import io
import json
import os
import random
import zipfile
import zlib
from contextlib import suppress
from functools import cache

import pytest

from ecoleeway.dashboard.workshop.links import read_link
from ecoleeway.dashboard.workshop.records import Option, Place, Workshop, to_text
from ecoleeway.dashboard.workshop.tools import TOOLS
from ecoleeway.dashboard.workshop.workshop_file import read_workshop, write_workshop
from ecoleeway.models.errors import InputError
from tests.conftest import ROOT, settle
from tests.dashboard.workshop.visiting import Tab

SEED, TIMES = os.environ.get("FUZZ_SEED", ""), int(os.environ.get("FUZZ_TIMES", 1))
STORED = ROOT / "tests" / "release" / "stored" / "format-1"
ODD = [
    None, True, 0, -1, 1, 2, 0.5, -0.5, 1e-320, 1e308, 10**30, 10**400, "", " ", "x", "1",
    "forever", "../x", "\0", "é🐟", "<b>", "x" * 5000, [], {}, [[]], [None], [0], [1, 2], ["x"],
    [[0, 0]], [[0, 0], [0, 0]], [[1], [1, 2, 3]], {"": 0}, {"x": {}}, {"file": "x"},
]  # fmt: skip


@cache
def example(tool):
    page = TOOLS[tool].page_class()
    settle()
    page.close()
    return Place(tool=tool, snapshot=page.for_a_link(page.snapshot()))


def slots(part):
    keys = part if isinstance(part, dict) else range(len(part)) if isinstance(part, list) else ()
    for key in keys:
        yield part, key
        yield from slots(part[key])


def scrambled(content, chance):
    """Text or bytes with a piece dropped, doubled or replaced by another of its pieces."""
    start, other = (chance.randrange(len(content) + 1) for _ in range(2))
    stop = start + chance.choice([1, 1, 2, 8, 60, len(content)])
    middle = chance.choice([content[:0], content[start:stop] * 2, content[other:][: stop - start]])
    return content[:start] + middle + content[stop:]


def damaged(text, chance):
    """JSON with one value changed, removed, or put under another key."""
    places = list(slots(data := json.loads(text)))
    (holder, key), (others, other) = chance.choice(places), chance.choice(places)
    how = chance.random()
    if isinstance(holder[key], str) and how < 0.4:
        holder[key] = scrambled(holder[key], chance)
    elif how < 0.7:
        holder[key] = chance.choice(ODD)
    elif how < 0.8:
        holder[key] = json.loads(json.dumps(others[other]))
    elif how < 0.9 and isinstance(holder, dict):
        holder[str(other)] = holder.pop(key)
    else:
        del holder[key]
    return json.dumps(data)


def damaged_links(tool, count):
    chance, text = random.Random(SEED + tool), to_text(example(tool))
    for _ in range(count * TIMES):
        link = base64.urlsafe_b64encode(zlib.compress(damaged(text, chance).encode())).decode()
        yield scrambled(link, chance) if chance.random() < 0.05 else link


def damaged_files(content, count):
    chance = random.Random(SEED)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for _ in range(count * TIMES):
        name, file = chance.choice(list(members)), io.BytesIO()
        changed = {"workshop.json": damaged(members["workshop.json"], chance)}
        if chance.random() < 0.2:
            changed = {name: scrambled(members[name], chance)}
        with zipfile.ZipFile(file, "w") as archive:
            for name, data in (members | changed).items():
                archive.writestr(zipfile.ZipInfo(name), data)
        yield file.getvalue()
        end = chance.choice([0, max(len(content) - 400, 0)])  # The directory is there.
        yield content[:end] + scrambled(content[end:], chance)


def of_every_tool():
    places = [example(tool) for tool in TOOLS]
    same = {"id": "0" * 32, "pinned": 0, "name": "A"}
    options = [Option(tool="fishery", snapshot=example("fishery").snapshot, **same)]
    return write_workshop(Workshop(page="road", places=places, options=options))


@pytest.mark.parametrize("tool", TOOLS)
def test_a_damaged_link_is_read_or_refused(tool):
    refusals = 0
    for link in damaged_links(tool, 50):
        try:
            to_text(read_link(link))
        except InputError:
            refusals += 1
    assert 0 < refusals < 50 * TIMES


@pytest.mark.parametrize("sound", [of_every_tool, (STORED / "workshop.ecoleeway").read_bytes])
def test_a_damaged_file_is_refused_or_can_be_saved_again(sound):
    opened = 0
    for content in damaged_files(sound(), 30):
        with suppress(InputError):
            write_workshop(read_workshop(content))
            opened += 1
    assert 0 < opened < 60 * TIMES


@pytest.mark.slow
@pytest.mark.parametrize("tool", TOOLS)
def test_what_a_damaged_link_opens_can_be_shown_and_kept(tool, caplog):
    tab = Tab({}, tool)
    for link in damaged_links(tool, 12):
        tab.act("follow_link", "", link)
        tab.act("choose", "0")
        tab.act("save")
        assert "A computation failed" not in caplog.text, link
    tab.reload()
    tab.act("reset")
    assert tab.page.snapshot()["scenario"] == example(tool).snapshot["scenario"]
    tab.close()
