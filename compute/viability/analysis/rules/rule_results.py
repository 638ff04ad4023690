"""How rules did, as results."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ecoleeway.compute.runtime.plotting import plot_result
from ecoleeway.compute.viability.jit.rule_backend import Followed
from ecoleeway.models.io.files import FilePath, check_destination, check_suffix, replacing
from ecoleeway.models.io.spreadsheets import to_csv
from ecoleeway.models.messages import Message, notes_to_dict
from ecoleeway.models.viability.description import Model
from ecoleeway.models.viability.rules import reported_names

if TYPE_CHECKING:
    from ecoleeway.compute.runtime.plotting import Plot


@dataclass(frozen=True)
class RuleResult:
    """One rule by its `name`, over all the futures, which go on after a limit is broken.

    `chance` is that of keeping every limit to the horizon, with standard error `chance_se`, and
    `limits` has each one's own. For each state, control and quantity, `yearly` is its mean at the
    start of each year, `means` the mean of those, and `changes` the mean size of its change from
    one year to the next. None stands for a mean that is undefined. `settings` holds the value of
    the rule's own parameter.
    """

    name: str
    chance: float
    chance_se: float
    limits: dict[str, float]
    means: dict[str, float | None]
    changes: dict[str, float | None]
    yearly: dict[str, list[float | None]] = field(repr=False)
    settings: dict[str, float]


def chance_of(followed: Followed) -> float:
    return 1 - float(followed.broken.any(axis=0).mean())


def mean_of(values: np.ndarray) -> np.ndarray:
    """Along the futures, of those in which it is defined."""
    with np.errstate(all="ignore"):
        means = values.mean(axis=-1, dtype=float)
        if np.isfinite(means).all():
            return np.asarray(means)
        defined = np.isfinite(values)
        return np.asarray(values.sum(axis=-1, dtype=float, where=defined) / defined.sum(axis=-1))


def _plain(numbers: np.ndarray) -> list[Any]:
    return list(np.ma.masked_invalid(numbers).tolist())


def result_of(
    name: str, followed: Followed, model: Model, settings: Mapping[str, float]
) -> RuleResult:
    (values, broken), names, chance = followed, reported_names(model), chance_of(followed)
    yearly = mean_of(values)
    with np.errstate(all="ignore"):
        steps = np.abs(np.diff(values, axis=1))
    changes = mean_of(mean_of(steps)) if steps.size else np.zeros(len(names))
    kept = (1 - broken.mean(axis=1)).tolist()
    return RuleResult(
        name=name,
        chance=chance,
        chance_se=math.sqrt(chance * (1 - chance) / broken.shape[1]),
        limits={limit.name: own for limit, own in zip(model.limits, kept, strict=False)},
        means=dict(zip(names, _plain(mean_of(yearly)), strict=True)),
        changes=dict(zip(names, _plain(changes), strict=True)),
        yearly=dict(zip(names, _plain(yearly), strict=True)),
        settings=dict(settings),
    )


@dataclass(frozen=True, eq=False)
class RuleComparison:
    """The scenario's `rules` in order, and the `best` policy found, all on the same `futures`.

    `times` are those of each `yearly` mean. `aim` names what a rule is tuned to give most of.
    `decisions` is the scenario's decision table or None: for its `rule` with each of the `values`
    of a `setting`, the `chances` by year that the quantity `chance_of` holds. `seconds` on the
    `device` leaves out compiling, and `notes` are caveats.
    """

    rules: list[RuleResult]
    best: RuleResult
    aim: str
    decisions: dict[str, Any] | None
    times: list[float] = field(repr=False)
    futures: int
    seed: int
    device: str
    seconds: float
    notes: tuple[Message, ...]
    _model: Model = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """What ``ecoleeway rules --json`` prints."""
        plain = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        results = {"rules": [asdict(rule) for rule in self.rules], "best": asdict(self.best)}
        return plain | results | notes_to_dict(self.notes)

    def plot(self) -> "Plot":
        """Each rule's chance against its mean of the `aim`, under a line at the best chance."""
        return plot_result(self)

    def save(self, path: FilePath) -> None:
        """Write a CSV file, with a row for each rule and one for the best."""
        check_table_path(path)
        best = self.best
        header = ["rule", "chance", "chance_se", *(f"chance of {name}" for name in best.limits)]
        header += [f"{kind} {name}" for kind in ("mean", "change in") for name in best.means]
        rows = [
            [
                x.name,
                x.chance,
                x.chance_se,
                *x.limits.values(),
                *x.means.values(),
                *x.changes.values(),
            ]
            for x in (*self.rules, best)
        ]
        with replacing(path) as draft:
            draft.write_bytes(to_csv(header, rows, "utf-8"))


def check_table_path(path: FilePath) -> None:
    check_destination(path)
    check_suffix(path, [".csv"])
