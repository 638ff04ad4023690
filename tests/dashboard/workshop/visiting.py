"""The whole dashboard without a browser: a dictionary stands for its storage."""

import base64
import html
from operator import methodcaller

from ecoleeway.dashboard.components.tool_page import Measure
from ecoleeway.dashboard.shell import Shell
from ecoleeway.dashboard.workshop.workshop_file import write_workshop
from tests.conftest import settle


class Tab:
    def __init__(self, store, tool="model", name="first", link=""):
        self.store, self.tool, self._name = store, tool, name
        self.load(link)

    def load(self, link=""):
        """A new shell knows no more than one on a restarted server."""
        self.problems, self.dialog, self.files = [], "", {}
        self.shell = shell = Shell()
        shell._browser._send_msg = shell._bar._send_msg = self._receive
        self.act("page", self.tool)
        found = {"records": dict(self.store), "link": link, "tab": self._name, "copiedFrom": ""}
        self.act("arrive", "http://localhost/", found)

    def reload(self):
        self.close()
        self.load()

    def close(self):
        self.shell._visitor.close()
        settle()

    def _receive(self, message):
        if "keep" in message:
            for key in list(self.store) if message["wipe"] else message["drop"]:
                self.store.pop(key, None)
            self.store.update(message["keep"])
        elif "dialog" in message:
            self.dialog = html.unescape(message["dialog"])
        elif "file" in message:
            self.files[message["file"]["name"]] = base64.b64decode(message["file"]["content"])
        elif message.get("isProblem"):
            self.problems.append(message["words"])

    @property
    def workspace(self):
        return self.shell._visitor.workspace

    @property
    def page(self):
        return self.workspace._page

    @property
    def options(self):
        return {option.name: option for option in self.shell._visitor.options.of()}

    def act(self, action, key="", value=""):
        """As a control of the header, of Compare or of the story does."""
        self.dialog = ""
        holders = [self.shell._bar]
        if self.workspace is not None:
            self.workspace._story._send_msg = self._receive
            holders += [self.workspace._compare.sidebar, self.workspace._story]
        if action == "open" and key:
            del holders[0]
        next(one for one in holders if action in one._actions)._actions[action](key, value)
        settle()

    def move(self, **levers):
        for name, value in levers.items():
            if self.workspace.tool.key == "road":
                self.page.edit(methodcaller("with_setting", name, value))
            else:
                self.page.edit(methodcaller("with_settings", **{name: value}))
        settle()

    def pin(self, name):
        self.act("pin", "", {"name": name, "note": ""})
        return self.options[name].id

    def aim(self, text):
        self.workspace._compare.measures = [Measure("a_figure", "A figure", 0, str, better=1)]
        self.act("aim", "a_figure", text)

    def open_file(self, workshop):
        self.act("open", "", base64.b64encode(write_workshop(workshop)).decode())

    def work(self):
        """What Undo covers, but for the options."""
        place = self.workspace.place
        page = {k: v for k, v in place.snapshot.items() if k not in self.page.view_keys}
        return page, place.title, place.targets
