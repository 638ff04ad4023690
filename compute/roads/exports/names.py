"""Users' names, as formats that hold one line of text can take them."""

import unicodedata


def one_line(name: str) -> str:
    """Without control characters, or any that are no characters at all."""
    kept = (" " if unicodedata.category(one) in ("Cc", "Cs", "Cn") else one for one in name)
    return " ".join("".join(kept).split())
