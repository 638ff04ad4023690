"""A search's whole state between generations, and its file."""

import hashlib
import json
import zipfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ecoleeway.compute.roads.generation import Generation
from ecoleeway.compute.roads.surrogate import Surrogate
from ecoleeway.models.errors import InputError, refuse_newer
from ecoleeway.models.files import FilePath, replacing
from ecoleeway.models.roads.scenario import RoadScenario

FORMAT = 1

# A search may go on with other values of these.
_FREE_SETTINGS = ("generations", "finalists", "paths")
_COUNTS = ("generation", "candidates", "failures")


@dataclass(frozen=True, eq=False)
class SearchState:
    """Each generation's draws follow from the seed and its number, so none need be kept."""

    roads: Generation
    surrogate: Surrogate
    generation: int = 0
    candidates: int = 0
    failures: int = 0


def settings_that_count(scenario: RoadScenario) -> dict[str, Any]:
    """Under published movement they are those of format 1's first files, which knew no other."""
    if not scenario.is_published:
        return scenario.stated_settings
    later = {"movement", "habitat_detail", *(scenario.unset - {"queries"})}
    if not any(species.turnover for species in scenario.species):
        later.add("turnover")
    return {name: value for name, value in scenario.settings.items() if name not in later}


def identify(scenario: RoadScenario, ends: np.ndarray, seed: int) -> str:
    """A digest of all that a search depends on. Files count by content, not by name."""
    document, landscape = scenario.to_document(), scenario.landscape
    settings = {k: v for k, v in settings_that_count(scenario).items() if k not in _FREE_SETTINGS}
    facts = [settings, ends.tolist(), seed, landscape.grid, landscape.codes]
    facts += [document[key] for key in ("benefit", "classes", "no_go")]
    facts += document.get("study_area", [])
    digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode())
    for raster in (landscape.heights, landscape.cover):
        digest.update(raster.tobytes())
    return digest.hexdigest()


def save_checkpoint(path: FilePath, identity: str, state: SearchState) -> None:
    arrays = {f"roads_{name}": array for name, array in state.roads._asdict().items()}
    arrays |= {f"surrogate_{name}": array for name, array in vars(state.surrogate).items()}
    arrays |= {name: getattr(state, name) for name in _COUNTS}
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, format=FORMAT, identity=identity, **arrays)


def load_checkpoint(path: FilePath, identities: Collection[str]) -> tuple[SearchState, str]:
    """The state in a file, and which of the `identities` it has."""
    remedy = "Delete it, or name another file."
    try:
        with Path(path).open("rb") as file, np.load(file, allow_pickle=False) as stored:
            version = int(stored["format"])
            if version <= FORMAT and (identity := str(stored["identity"])) in identities:
                return SearchState(
                    Generation(*(stored[f"roads_{name}"] for name in Generation._fields)),
                    Surrogate(*(stored[f"surrogate_{n}"] for n in Surrogate.__dataclass_fields__)),
                    *(int(stored[name]) for name in _COUNTS),
                ), identity
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path} is damaged, or is not a checkpoint. {remedy}") from None
    refuse_newer(path, version, FORMAT)
    raise InputError(f"{path} is the checkpoint of a search with other inputs or seed. {remedy}")
