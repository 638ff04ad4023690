"""A search's whole state between generations: as a file, and packed small for a page to keep."""

import base64
import zipfile
from collections.abc import Collection, Mapping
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


@dataclass(frozen=True)
class PackedSearch:
    """A `SearchState` in JSON's types, with the `seconds` that it took."""

    arrays: dict[str, str]
    generation: int
    candidates: int
    failures: int
    seconds: float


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


def pack_arrays(state: SearchState) -> dict[str, str]:
    """In Base64, and without what measuring the roads again would give."""
    arrays = {name: getattr(state.roads, name) for name in ("genes", "outcomes", "standing")}
    arrays |= {f"surrogate_{name}": array for name, array in vars(state.surrogate).items()}
    return {
        name: base64.b64encode(array.astype("<f8").tobytes()).decode()
        for name, array in arrays.items()
    }


def unpack_arrays(
    packed: Mapping[str, str], points: int, axes: int
) -> tuple[Generation, Surrogate]:
    """Check and read what `pack_arrays` gave. The roads are yet to be measured."""

    def array(name: str, *shape: int) -> np.ndarray:
        numbers = np.frombuffer(base64.b64decode(packed[name], validate=True), "<f8")
        if not np.isfinite(numbers).all():
            raise ValueError(name)
        return numbers.astype(float).reshape(shape)

    try:
        genes, features = array("genes", -1, points, 2), array("surrogate_features", -1, axes)
        size = len(genes)
        if not size:
            raise ValueError("genes")
        known = {"outcomes": array("outcomes", size, 2), "standing": array("standing", size)}
        learned = array("surrogate_outcomes", len(features), 2), array("surrogate_errors", -1)
    except (KeyError, ValueError):
        raise refusal("damaged_checkpoint", path="The saved search") from None
    return Generation.unassessed(genes, axes)._replace(**known), Surrogate(features, *learned)
