"""The tools on offer. Each is imported when first opened, with the libraries that it needs."""

import asyncio
import tomllib
from contextlib import suppress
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

_FIRST_PAGE = "ecoleeway.dashboard.viability.page"
# Each takes a few tenths of a second. Between them, the server answers the browser.
_FIRST_IMPORTS = (
    "pandas",
    "holoviews",
    "matplotlib.figure",
    "numba",
    "ecoleeway.dashboard.workshop.workspace",
    _FIRST_PAGE,
    "holoviews.plotting.bokeh",
    "pyvista",
)
_SECONDS_FOR_SCRIPTS, _SECONDS_BETWEEN_IMPORTS, _SECONDS_FOR_A_CLICK = 0.5, 0.02, 1.0


def load_tools() -> None:
    """Import them now. It holds up the event loop, but is not safe beside it: Panel looks into any
    library that is loaded, even one that is half loaded."""
    import_module("ecoleeway.dashboard.workshop.workspace")
    for tool in TOOLS.values():
        tool.page_class  # noqa: B018


def warm_up() -> None:
    """Make the first tool ready while the browser loads the start page, and while that is read."""
    with suppress(RuntimeError):  # With no event loop, there is no browser to wait for.
        _warming(asyncio.get_running_loop())


@cache
def _warming(loop: asyncio.AbstractEventLoop) -> asyncio.Task[None]:
    return loop.create_task(_warm_up())


async def _warm_up() -> None:
    await asyncio.sleep(_SECONDS_FOR_SCRIPTS)
    for name in _FIRST_IMPORTS:
        import_module(name)
        await asyncio.sleep(_SECONDS_BETWEEN_IMPORTS)
    await asyncio.sleep(_SECONDS_FOR_A_CLICK)
    if not JOBS.others_served(None):  # Or else it would hold up the page that has been opened.
        JOBS.submit(import_module(_FIRST_PAGE).solve_example, Urgency.BACKGROUND)
