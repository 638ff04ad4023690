"""A seeded walk over a page's actions, with a reload and a restart, and then Undo all the way."""

import random

import pytest
from playwright.sync_api import expect

import ecoleeway
from tests.browser.conftest import free_port, serving
from tests.browser.driving import open_tab, type_into_lever, wait_until_idle
from tests.browser.workshop_driving import lever_box, pin, press, reload

pytestmark = [pytest.mark.browser, pytest.mark.slow]

SEED = 7
LAKE = ecoleeway.examples()["lake"]
LEVERS = {"Phosphorus loss": (0.6, 0.7, 0.9), "Clear-water limit": (1.1, 1.2, 1.3)}
EXAMPLE = {"Phosphorus loss": 0.8, "Clear-water limit": 1.4, "text": LAKE}


class Walk:
    """Each action returns what it changed of the state that the page should show."""

    def __init__(self, page, folder, chance):
        self.page, self.folder, self.chance = page, folder, chance
        self.states, self.pins = [EXAMPLE], 0

    def take(self, action):
        self.page.wait_for_timeout(700)  # Or else two moves of one lever would be one drag.
        if changed := action():
            self.states.append(self.states[-1] | changed)
        self.check(self.states[-1])

    def check(self, state):
        for label in LEVERS:
            expect(lever_box(self.page, label)).to_have_value(f"{state[label]:g}")
        compare = f"Compare ({self.pins})" if self.pins else "Compare"
        expect(self.page.locator("#compare")).to_have_text(compare)
        expect(self.editor).to_have_value(state["text"])

    def move(self):
        label = self.chance.choice(list(LEVERS))
        value = self.chance.choice([x for x in LEVERS[label] if x != self.states[-1][label]])
        type_into_lever(self.page, label, value)
        return {label: value}

    def pin(self):
        self.pins += 1
        pin(self.page, f"Pin {self.pins}")

    def reload(self):
        reload(self.page)

    @property
    def editor(self):
        open_tab(self.page, "Edit the model")
        return self.page.get_by_role("textbox", name="Model")

    def edit(self):
        text = f"{self.states[-1]['text']}# {self.chance.random()}\n"
        self.editor.fill(text)
        return {"text": text}

    def upload(self):
        loss = self.chance.randint(101, 199) / 100
        text = LAKE.replace("value = 0.8", f"value = {loss}")
        (file := self.folder / "lake.toml").write_bytes(text.encode())
        self.editor.wait_for()
        self.page.locator("input[type=file][accept*='.txt']").set_input_files(file)
        return EXAMPLE | {"Phosphorus loss": loss, "text": text}


def test_undo_restores_each_earlier_state(page, tmp_path):
    chance, port, log = random.Random(SEED), free_port(), tmp_path / "log.txt"
    serve = ["ecoleeway", "serve", "--no-show", "--port", str(port)]
    walk = Walk(page, tmp_path, chance)
    actions = [walk.move, walk.move, walk.edit, walk.upload, walk.pin, walk.reload]
    with serving(serve, port, log) as address:
        page.goto(f"{address}?page=model")
        walk.check(EXAMPLE)
        for action in chance.sample(actions, len(actions)):
            walk.take(action)
        walk.take(walk.pin)  # Its toast shows that all before it is kept.
        wait_until_idle(page)
    expect(page.get_by_text("The connection was lost")).to_be_visible()
    with serving(serve, port, log):
        expect(page.get_by_text("The connection was lost")).to_be_hidden()
        walk.check(walk.states[-1])
        walk.take(walk.move)
        for state in reversed(walk.states[:-1]):
            press(page, "Undo")
            walk.check(state)
        expect(page.locator("#undo")).to_be_disabled()
        expect(page.locator(".toast.problem")).to_have_count(0)
        wait_until_idle(page)
        page.close()
