"""Notes and refusals in the pages' own words: labels for settings, and no flags or folders."""

import re
import tempfile
from pathlib import Path
from typing import Any

from ecoleeway.models.messages import Name, Wording
from ecoleeway.models.roads.settings import QUANTITIES

UPLOADS_PREFIX = "ecoleeway-uploads-"
_TEMPORARY = re.escape(str(Path(tempfile.gettempdir()).resolve() / UPLOADS_PREFIX))
_UPLOAD_FOLDER = re.compile(_TEMPORARY + r"\w+[/\\]([0-9a-f]{16}[/\\])?")
_LABELS = {name: quantity.label for name, quantity in QUANTITIES.items()}


class _PageWording(Wording):
    def name(self, name: Name) -> str:
        label = name.label or _LABELS.get(name.key)
        return self.names.get(name.key) or (f"“{label}”" if label else name.key)


PAGE = _PageWording("plain", "page")


def worded(message: Any) -> str:
    """Any other text stays as it is."""
    return _UPLOAD_FOLDER.sub("", PAGE.word(message))
