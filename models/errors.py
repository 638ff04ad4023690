"""The one error that users are meant to see, and the wording it shares."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user can put right. The message names the cause and the remedy."""


def unknown_name(what: str, name: object, known: Iterable[str]) -> InputError:
    """An error for a name that is not among `known`, suggesting the nearest."""
    by_folded = {option.casefold(): option for option in known}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1)
    if nearest:
        remedy = f"Did you mean '{by_folded[nearest[0]]}'?"
    elif by_folded:
        remedy = f"Choose from: {', '.join(by_folded.values())}."
    else:
        remedy = "There are none to choose from."
    return InputError(f"Unknown {what} '{name}'. {remedy}")


def refuse_unknown(what: str, names: Iterable[object], known: Iterable[str]) -> None:
    """Raise for the first of `names` that is not among `known`."""
    known = list(known)
    for name in names:
        if name not in known:
            raise unknown_name(what, name, known)


def refuse_newer(origin: object, found: int, known: int) -> None:
    """Raise for something stored in a later format than `known`."""
    if found > known:
        raise InputError(
            f"{origin} has format {found}, and this Ecoleeway reads up to {known}. "
            "Upgrade Ecoleeway to open it."
        )
