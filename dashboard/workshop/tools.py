"""The tools on offer. Each is imported when first opened, with the libraries that it needs."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pkgutil import resolve_name
from typing import Annotated, Any, Literal

from pydantic import Field

from ecoleeway.compute.runtime.job_queue import JOBS, Urgency
from ecoleeway.dashboard.charts.theme import asset
from ecoleeway.dashboard.components.tool_page import ToolPage

View = Literal["explore", "leeway", "compare"]
VIEWS: dict[View, str] = {
    "explore": "Explore",
    "leeway": "What would it take?",
    "compare": "Compare",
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
    """An entry of ``assets/tools.toml``. `page` is "module:class" within the dashboard."""

    key: str
    page: str
    title: str
    question: str
    about: str
    invitation: str
    story: list[Step]

    @property
    def page_class(self) -> type[ToolPage]:
        return resolve_name(f"ecoleeway.dashboard.{self.page}")


TOOLS: dict[str, Tool] = {
    entry["key"]: Tool(**entry | {"story": [Step(**step) for step in entry["story"]]})
    for entry in tomllib.loads(asset("tools.toml"))["tool"]
}
FIRST_TOOL = "fishery"  # It is made ready before anyone asks for it.
ToolKey = Annotated[str, Field(pattern=f"^({'|'.join(TOOLS)})$")]
GLOSSARY: dict[str, dict[str, str]] = tomllib.loads(asset("glossary.toml"))


def load_tools(keys: Iterable[str] = TOOLS) -> None:
    """Import them now. It holds up the event loop, but is not safe beside it: Panel looks into any
    library that is loaded, even one that is half loaded."""
    import_module("ecoleeway.dashboard.workshop.workspace")
    for key in keys:
        TOOLS[key].page_class  # noqa: B018


@cache
def warm_up() -> None:
    """Solve the first example while the start page is being read."""
    load_tools([FIRST_TOOL])
    page = import_module("ecoleeway.dashboard.viability.page")
    JOBS.submit(page.solve_example, Urgency.BACKGROUND)
