"""A seeded walk over the pages' actions, with a reload and a restart, and then Undo all the way."""

import random
import re
from typing import ClassVar

import pytest
from playwright.sync_api import expect

import ecoleeway
from tests.browser.conftest import free_port, serving
from tests.browser.driving import open_tab, type_into_lever, wait_until_idle
from tests.browser.road_driving import open_section, upload
from tests.browser.workshop_driving import lever_box, pin, press, reload
from tests.dashboard.roads.page_files import ascii_grid

pytestmark = [pytest.mark.browser, pytest.mark.slow]

SEED = 7


class Walk:
    """Each action returns what it changed of the state that the page should show."""

    def __init__(self, page, folder, chance):
        self.page, self.folder, self.chance = page, folder, chance
        self.states, self.pins = [self.example], 0

    def take(self, action):
        self.page.wait_for_timeout(700)  # Or else two moves of one lever would be one drag.
        if changed := action():
            self.states.append(self.states[-1] | changed)
        self.check(self.states[-1])

    def check(self, state):
        for label in self.levers:
            expect(lever_box(self.page, label)).to_have_value(f"{state[label]:g}")
        compare = f"Compare ({self.pins})" if self.pins else "Compare"
        expect(self.page.locator("#compare")).to_have_text(compare)

    def move(self):
        label = self.chance.choice(list(self.levers))
        value = self.chance.choice([x for x in self.levers[label] if x != self.states[-1][label]])
        type_into_lever(self.page, label, value)
        return {label: value}

    def pin(self):
        self.pins += 1
        pin(self.page, f"Pin {self.pins}")

    def reload(self):
        reload(self.page)


class LakeWalk(Walk):
    tool, text = "Your own model", ecoleeway.examples()["lake"]
    levers: ClassVar = {"Phosphorus loss": (0.6, 0.7, 0.9), "Clear-water limit": (1.1, 1.2, 1.3)}
    example: ClassVar = {"Phosphorus loss": 0.8, "Clear-water limit": 1.4, "text": text}

    @property
    def editor(self):
        open_tab(self.page, "Edit the model")
        return self.page.get_by_role("textbox", name="Model")

    def check(self, state):
        super().check(state)
        expect(self.editor).to_have_value(state["text"])

    def edit(self):
        text = f"{self.states[-1]['text']}# {self.chance.random()}\n"
        self.editor.fill(text)
        return {"text": text}

    def upload(self):
        loss = self.chance.randint(101, 199) / 100
        text = self.text.replace("value = 0.8", f"value = {loss}")
        (file := self.folder / "lake.toml").write_bytes(text.encode())
        self.editor.wait_for()
        self.page.locator("input[type=file][accept*='.txt']").set_input_files(file)
        return self.example | {"Phosphorus loss": loss, "text": text}


class RoadWalk(Walk):
    tool = "Road"
    levers: ClassVar = {"Population floor": (0.8, 0.85, 0.95)}
    example: ClassVar = {"Population floor": 0.94, "terrain": "an example"}

    def check(self, state):
        super().check(state)
        section = self.page.get_by_role("button", name="Your own data", exact=True)
        if section.get_attribute("aria-expanded") != "true":
            open_section(self.page, "Your own data")
        expect(self.page.locator(".data-summary")).to_contain_text(f"In use: {state['terrain']}")

    def upload(self):
        height = self.chance.randint(100, 999)
        grid = ascii_grid(self.folder / f"dem{height}.asc", lambda row, column: height + row)
        upload(self.page, "terrain", grid)
        return {"terrain": grid.name}


def test_undo_restores_each_earlier_state(page, tmp_path):
    chance, port, log = random.Random(SEED), free_port(), tmp_path / "log.txt"
    serve = ["ecoleeway", "serve", "--no-show", "--port", str(port)]
    road, lake = (kind(page, tmp_path, chance) for kind in (RoadWalk, LakeWalk))
    plans = {
        road: [road.move, road.upload, road.pin],
        lake: [lake.move, lake.move, lake.edit, lake.upload, lake.pin, lake.reload],
    }

    def turn_to(walk):
        press(page, walk.tool)
        walk.check(walk.states[-1])

    with serving(serve, port, log) as address:
        page.goto(address)
        for walk, actions in plans.items():
            turn_to(walk)
            for action in chance.sample(actions, len(actions)):
                walk.take(action)
        lake.take(lake.pin)  # Its toast shows that all before it is kept.
        wait_until_idle(page)
    expect(page.get_by_text("The connection was lost")).to_be_visible()
    with serving(serve, port, log):
        expect(page.get_by_text("The connection was lost")).to_be_hidden()
        lake.check(lake.states[-1])
        lake.take(lake.move)
        for walk in (lake, road):
            turn_to(walk)
            for state in reversed(walk.states[:-1]):
                press(page, "Undo")
                walk.check(state)
            expect(page.locator("#undo")).to_be_disabled()
        expect(page.locator(".toast")).not_to_have_class(re.compile("problem"))
        wait_until_idle(page)
        page.close()
