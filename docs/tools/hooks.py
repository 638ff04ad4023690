"""MkDocs hooks: the README as the home page, and the API and settings written from the code."""

import dataclasses
import inspect
import math
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, get_args

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

import ecoleeway
from ecoleeway.models.roads.settings import GROUPS
from ecoleeway.models.viability import fishery, populations

ROOT = Path(__file__).resolve().parents[2]
PROMISED = ROOT / "tests" / "release" / "public_api.txt"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    readme = (ROOT / "README.md").read_text("utf-8")
    home = readme.replace("](docs/", "](").replace("](LICENSE)", "](LICENSE.txt)")
    files.append(File.generated(config, "index.md", content=home))
    for name, source in {"LICENSE.txt": "LICENSE", "logo.svg": "assets/logo.svg"}.items():
        files.append(File.generated(config, name, abs_src_path=str(ROOT / source)))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    markdown = markdown.replace("../README.md", "index.md")
    marker = r"(?m)^\*`mkdocs build` puts (.+) here\.\*$"
    return re.sub(marker, lambda found: "\n".join(PARTS[found[1]]()), markdown)


def settings_table(quantities: Iterable[Any]) -> Iterator[str]:
    yield "| Setting | Default | Meaning | Range | Source |\n|---|---|---|---|---|"
    for it in quantities:
        default, meaning = f"{it.default:,} {it.unit}", f"**{it.label}.** {it.help}"
        yield f"| `{it.name}` | {default} | {meaning} | {span(it.low, it.high)} | {it.source} |"


def span(low: float, high: float) -> str:
    if math.isinf(high):
        return "Any" if math.isinf(low) else f"From {low:,.12g}"
    return f"{low:,.12g} to {high:,.12g}"


def road_settings() -> Iterator[str]:
    for title, quantities in GROUPS.items():
        yield f"\n## {title}\n"
        yield from settings_table(quantities)


def api() -> Iterator[str]:
    public = {name: getattr(ecoleeway, name) for name in ecoleeway.__all__}
    yield "## Functions"
    for name, found in public.items():
        if not inspect.isclass(found):
            yield f"\n### `{name}`\n\n{call(f'ecoleeway.{name}', found)}\n{described(found)}"
    yield "\n## Classes"
    for name, found in public.items():
        if inspect.isclass(found):
            yield f"\n### `{name}` {{#{name.lower()}-class}}\n"
            yield from class_entry(name, found)


def class_entry(name: str, kind: type) -> Iterator[str]:
    """Its docstring, and those of its members that are promised."""
    promised = PROMISED.read_text("utf-8")
    if f"\n{name}()\n" in promised:
        yield call(f"ecoleeway.{name}", kind)
    yield f"{described(kind)}\n"
    if issubclass(kind, Exception):
        yield f"It is a subclass of `{kind.__mro__[1].__name__}`.\n"
    members = sorted(set(re.findall(rf"(?m)^{name}\.(\w+)", promised)))
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    types = {field.name: field.type for field in fields if field.name in members}
    yield from (f"- `{member}: {type_name(hint)}`" for member, hint in types.items())
    for member in (member for member in members if member not in types):
        found = vars(kind).get(member)
        if inspect.isfunction(found):
            yield f"- `{signature(member, found)}`. {described(found)}"
        else:
            text = described(found) if hasattr(found, "__get__") else ""
            yield f"- `{member}`. {text}" if text else f"- `{member}`"


def call(name: str, function: Callable[..., object]) -> str:
    lines = textwrap.wrap(signature(name, function), 80, subsequent_indent="    ")
    return "\n".join(["```python", *lines, "```\n"])


def signature(name: str, function: Callable[..., object]) -> str:
    """Without the arguments' types, which are internal aliases. Typed keywords are spelled out."""
    whole, arguments = inspect.signature(function), []
    for it in whole.parameters.values():
        if it.kind is it.VAR_KEYWORD and (typed := get_args(it.annotation)):
            keywords = typed[0].__annotations__
            arguments += [inspect.Parameter(key, it.KEYWORD_ONLY, default=None) for key in keywords]
        elif it.name != "self":
            arguments.append(it.replace(annotation=it.empty))
    result = whole.return_annotation
    returns = "" if result in (None, whole.empty) else f" -> {type_name(result)}"
    return f"{name}{inspect.Signature(arguments)}{returns}"


def type_name(hint: object) -> str:
    """Without the modules' names."""
    text = hint if isinstance(hint, str) else inspect.formatannotation(hint)
    text = re.sub(r"\b(\w+\.)+(?=\w)", "", text)
    return re.sub(r"ndarray\[.*?dtype\[\w+\]\]|NDArray\[\w+\]", "ndarray", text)


def described(found: object) -> str:
    return inspect.getdoc(found) or ""


PARTS: dict[str, Callable[[], Iterable[str]]] = {
    "the API": api,
    "the fishery's settings": lambda: settings_table(fishery.SETTINGS),
    "the populations' settings": lambda: settings_table(populations.SETTINGS),
    "the road settings": road_settings,
}
