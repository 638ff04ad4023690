"""Notes and refusals as values: a stable code, and the facts. The words are in ``assets/wording``.

Code decides by `Message.code`, never by the text.
"""

import tomllib
from collections.abc import Iterable, Sequence
from functools import partial
from importlib.resources import files
from string import Formatter
from typing import Any, NamedTuple, Self


class Name(NamedTuple):
    """A setting, which each edge calls by its own name. A template writes one as {#key}."""

    key: str
    label: str = ""


class Listed(NamedTuple):
    parts: Sequence[Any]
    between: str = ", "


class Message(str):
    """As text, it is worded for programs and the command line."""

    code: str
    facts: dict[str, Any]

    def __new__(cls, code: str, /, **facts: Any) -> Self:
        facts = {key: _cause(x) if isinstance(x, Exception) else x for key, x in facts.items()}
        self = super().__new__(cls, PLAIN.format(PLAIN.templates[code], **facts).strip())
        self.code, self.facts = code, facts
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Message, self.code, **self.facts), ()


def _cause(error: Exception) -> str:
    return error.args[0] if error.args and isinstance(error.args[0], Message) else str(error)


class Wording(Formatter):
    """Each of the `catalogues` takes the place of those before it, where it has the code.

    A catalogue is all the files whose names start with its own.
    """

    def __init__(self, *catalogues: str) -> None:
        self.templates: dict[str, str] = {}
        paths = [*(files("ecoleeway.assets") / "wording").iterdir()]
        for catalogue in catalogues:
            self.names: dict[str, str] = {}
            for path in (path for path in paths if path.name.startswith(catalogue)):
                sections = tomllib.loads(path.read_text("utf-8"))
                self.names |= sections.pop("names", {})
                for section in sections.values():
                    self.templates |= section

    def name(self, name: Name) -> str:
        return self.names.get(name.key, name.key)

    def word(self, fact: Any) -> str:
        return self.format_field(_cause(fact) if isinstance(fact, Exception) else fact, "")

    def get_value(self, key: Any, places: Any, facts: Any) -> Any:
        return Name(key[1:]) if key.startswith("#") else facts[key]

    def format_field(self, fact: Any, spec: str) -> str:
        match fact:
            case Message():
                return self.format(self.templates[fact.code], **fact.facts).strip()
            case Listed():
                return fact.between.join(map(self.word, fact.parts))
            case Name():
                return self.name(fact)
        if spec == "exact":  # Rounded, a number that is just past a bound would read as the bound.
            return repr(float(fact)).removesuffix(".0")
        return format(fact, spec)


PLAIN = Wording("plain")


def notes_to_dict(notes: Iterable[Message]) -> dict[str, list[Any]]:
    """As every result's JSON has them."""
    coded = [{"code": note.code, "text": str(note)} for note in notes]
    return {"notes": [note["text"] for note in coded], "coded_notes": coded}
