"""The file in which a sweep keeps each run as it finishes.

It is JSON Lines: a heading that identifies the sweep, then one line for each run. Lines are only
ever added, so a crash can spoil at most the last, and that run is done again.
"""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ecoleeway import __version__
from ecoleeway.models.errors import refusal, refuse_newer
from ecoleeway.models.identity import digest
from ecoleeway.models.io.files import FilePath, replacing

FORMAT = 1
_KIND = "sweep checkpoint"


class Checkpoint:
    """`results` holds the finished runs by their number. The file is made with the first one."""

    def __init__(self, path: FilePath, sweeps: Sequence[object]) -> None:
        """Each of `sweeps` is all that some runs depend on. A new file is for the first."""
        self._path = Path(path)
        self._identities = [digest(json.dumps(facts, default=str)) for facts in sweeps]
        self.matched = 0  # Which of the sweeps the file is for.
        self.results: dict[int, dict[str, Any]] = {}
        self.version = __version__  # Of the Ecoleeway that began the sweep.
        if not self._path.exists():
            return
        try:
            with self._path.open("rb") as file:
                self._check_heading(_parsed(file.readline()))
                for line in map(_parsed, file):
                    if isinstance(line.get("run"), int) and isinstance(line.get("result"), dict):
                        self.results[line["run"]] = line["result"]
        except OSError as error:
            raise refusal("cannot_read", path=path, why=error.strerror) from None

    def add(self, run: int, result: dict[str, Any]) -> None:
        if not self._path.exists():
            heading = {"format": FORMAT, "kind": _KIND, "version": __version__}
            with replacing(self._path) as draft:
                draft.write_text(json.dumps(heading | {"sweep": self._identities[0]}), "utf-8")
        try:
            with self._path.open("ab") as file:
                # The line break comes first, to part this line from one that was cut short.
                file.write(b"\n" + json.dumps({"run": run, "result": result}).encode())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise refusal("cannot_write", path=self._path, why=error.strerror) from None

    def _check_heading(self, heading: dict[str, Any]) -> None:
        if heading.get("kind") != _KIND or not isinstance(heading.get("format"), int):
            raise refusal("damaged_sweep_checkpoint", path=self._path)
        refuse_newer(self._path, heading["format"], FORMAT)
        self.version = str(heading.get("version"))
        if heading.get("sweep") not in self._identities:
            raise refusal("other_sweep", path=self._path)
        self.matched = self._identities.index(heading["sweep"])


def _parsed(line: bytes) -> dict[str, Any]:
    try:
        found = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}
