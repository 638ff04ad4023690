"""HTML made on the server, whose buttons, boxes and forms call back."""

import base64
import json
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, ClassVar

import jinja2
import param
from markupsafe import Markup, escape
from panel.custom import JSComponent

from ecoleeway.dashboard.charts.theme import asset

_MOST_CHARACTERS = 700 << 20

# Each is called with its control's `data-key` and value.
Actions = Mapping[str, Callable[[str, Any], object]]


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: asset(f"templates/{name}.html")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(template: str, /, **values: Any) -> Markup:
    """Fill in a file of ``assets/templates/``. Values stay text, unless they are `Markup`."""
    return Markup(_templates().get_template(template).render(values))


class Messenger(JSComponent):
    """Receives ``messages.js``'s messages, which come in pieces, and calls the action named."""

    def __init__(self, actions: Actions | None = None, name: str = "", **options: Any) -> None:
        """`name` becomes a CSS class."""
        super().__init__(css_classes=[name] if name else [], **options)
        self._actions = actions or {}
        self._pieces: list[str] = []

    def _handle_msg(self, data: Any) -> None:
        if data["start"] == 0:
            self._pieces = []
        self._pieces.append(data["piece"])
        if sum(map(len, self._pieces)) > _MOST_CHARACTERS:
            self._pieces = []
        elif data["last"]:
            message, self._pieces = json.loads("".join(self._pieces)), []
            self._actions[message["action"]](message["key"], message["value"])


class ActionHtml(Messenger):
    """A control with ``data-action="name"`` calls ``actions[name]`` when it is used."""

    html = param.String("")

    _esm = asset("messages.js") + asset("action_html.js")
    _stylesheets: ClassVar = [asset("text.css"), asset("action_html.css")]

    def __init__(self, actions: Actions | None = None, name: str = "", **options: Any) -> None:
        super().__init__(
            actions, name, **{"sizing_mode": "stretch_width", "margin": (2, 10)} | options
        )

    def display(self, content: str) -> None:
        """Shows `Markup` as HTML and any other string as text."""
        self.html = str(escape(content))

    def open_dialog(self, content: Markup) -> None:
        self._send_msg({"dialog": str(content)})

    def download(self, name: str, content: bytes) -> str:
        """Hands the browser a file. Panel's own button must make its file on the event loop."""
        self._send_msg({"file": {"name": name, "content": base64.b64encode(content).decode()}})
        return f"Sent {name}."
