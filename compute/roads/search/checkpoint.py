"""A search's whole state between generations, and its file."""

import zipfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ecoleeway.compute.roads.search.generation import Generation
from ecoleeway.compute.roads.search.surrogate import Surrogate
from ecoleeway.models.errors import refusal, refuse_newer
from ecoleeway.models.io.files import FilePath, replacing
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


def identity_of_search(scenario: RoadScenario, ends: np.ndarray, seed: int) -> str:
    return scenario.identity(ends.tolist(), seed, ignoring=_FREE_SETTINGS)


def save_checkpoint(path: FilePath, identity: str, state: SearchState) -> None:
    arrays = {f"roads_{name}": array for name, array in state.roads._asdict().items()}
    arrays |= {f"surrogate_{name}": array for name, array in vars(state.surrogate).items()}
    arrays |= {name: getattr(state, name) for name in _COUNTS}
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, format=FORMAT, identity=identity, **arrays)


def load_checkpoint(path: FilePath, identities: Collection[str]) -> tuple[SearchState, str]:
    """The state in a file, and which of the `identities` it has."""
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
        raise refusal("damaged_checkpoint", path=path) from None
    refuse_newer(path, version, FORMAT)
    raise refusal("other_search", path=path)
