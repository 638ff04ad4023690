"""The one error that users are meant to see, and the refusals that many places share."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from ecoleeway.models.messages import Message


class InputError(ValueError):
    """Something the user can put right. The message names the cause and the remedy."""

    @property
    def code(self) -> str:
        """The kind of fault. It stays the same in later releases, as the message may not."""
        return next((one.code for one in self.args if isinstance(one, Message)), "")


def refusal(code: str, /, **facts: Any) -> InputError:
    return InputError(Message(code, **facts))


def unknown_name(what: str, name: object, known: Iterable[str]) -> InputError:
    """An error for a name that is not among `known`, suggesting the nearest."""
    by_folded = {option.casefold(): option for option in known}
    if nearest := get_close_matches(str(name).casefold(), by_folded, n=1):
        return refusal("misspelt_name", what=what, name=name, nearest=by_folded[nearest[0]])
    code = "unknown_name" if by_folded else "no_names"
    return refusal(code, what=what, name=name, known=", ".join(by_folded.values()))


def refuse_unknown(what: str, names: Iterable[object], known: Iterable[str]) -> None:
    """Raise for the first of `names` that is not among `known`."""
    known = list(known)
    for name in names:
        if name not in known:
            raise unknown_name(what, name, known)


def refuse_newer(origin: object, found: int, known: int) -> None:
    """Raise for something stored in a later format than `known`."""
    if found > known:
        raise refusal("newer_format", origin=origin, found=found, known=known)
