"""The tools on offer. Each is imported when first opened, with the libraries that it needs."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import Any, Literal

from ecoleeway.compute.worker import WORKER, Urgency
from ecoleeway.dashboard.theme import asset
from ecoleeway.dashboard.tool import ToolPage

ToolKey = Literal["fishery", "road", "model"]
View = Literal["explore", "leeway", "compare"]
VIEWS: dict[View, str] = {
    "explore": "Explore",
    "leeway": "What would it take?",
    "compare": "Compare",
}
_PAGES = {
    "fishery": ("viability.page", "FisheryPage"),
    "road": ("roads.page", "RoadPage"),
    "model": ("viability.page", "ModelPage"),
}


@dataclass(frozen=True)
class Step:
    """One step of a story. `levers` are all that differs from the example."""

    title: str
    text: str
    tab: str
    levers: dict[str, Any] = field(default_factory=dict)
    view: View = "explore"


@dataclass(frozen=True)
class Tool:
    key: ToolKey
    title: str
    question: str
    about: str
    invitation: str
    story: list[Step]

    @property
    def page_class(self) -> type[ToolPage]:
        module, name = _PAGES[self.key]
        return getattr(import_module(f"ecoleeway.dashboard.{module}"), name)


TOOLS: dict[str, Tool] = {
    entry["key"]: Tool(**entry | {"story": [Step(**step) for step in entry["story"]]})
    for entry in tomllib.loads(asset("tools.toml"))["tool"]
}
GLOSSARY: dict[str, dict[str, str]] = tomllib.loads(asset("glossary.toml"))


@cache
def warm_up() -> None:
    """Solve the first example while the start page is being read."""
    page = "ecoleeway.dashboard.viability.page"
    WORKER.submit(lambda progress: import_module(page).solve_example(progress), Urgency.BACKGROUND)
