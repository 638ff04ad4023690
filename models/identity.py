"""What makes two scenarios the same, for checkpoints, saved searches and kept results.

A stored digest must match in every later release. So a setting that the first digests did not hold
counts only where it is off its default, and adding one changes no digest.
"""

import hashlib
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

_FIRST = tomllib.loads((files("ecoleeway.assets") / "first_settings.toml").read_text("utf-8"))


def that_count(kind: str, values: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """`kind` is a built-in kind of scenario, or "options". A default not given is None."""
    first = _FIRST[kind].split()
    return {name: x for name, x in values.items() if name in first or x != defaults.get(name)}


def digest(facts: str, *arrays: Any) -> str:
    found = hashlib.sha256(facts.encode())
    for array in arrays:
        found.update(array.tobytes())
    return found.hexdigest()
