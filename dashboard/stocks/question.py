"""Everything that the page has been asked: whose data, under which priors, and which rule."""

import math
from functools import cache, lru_cache
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from ecoleeway.dashboard.components.tool_page import Snapshot, damaged
from ecoleeway.models.identity import digest
from ecoleeway.models.stocks import simulated
from ecoleeway.models.stocks.columns import LAST_YEAR
from ecoleeway.models.stocks.production import Priors, read_priors
from ecoleeway.models.stocks.reader import FEWEST_YEARS
from ecoleeway.models.stocks.series import StockSeries
from ecoleeway.models.viability.scenario import DEFAULT_HORIZON

LONGEST_HORIZON, LONGEST_NAME = 100, 80
_Amount = Annotated[FiniteFloat, Field(ge=0)]
_Positive = Annotated[FiniteFloat, Field(gt=0)]


class _Table(BaseModel):
    """A series as JSON. Each index gives its value and its standard error, by year."""

    first: Annotated[int, Field(ge=0, le=LAST_YEAR)]
    catches: Annotated[list[_Amount], Field(min_length=FEWEST_YEARS, max_length=500)]
    indices: Annotated[
        dict[str, Annotated[dict[int, tuple[_Positive, _Amount]], Field(min_length=1)]],
        Field(min_length=1, max_length=50),
    ]

    @model_validator(mode="after")
    def _has_a_catch_for_each_index(self) -> Self:
        years = set(range(self.first, self.first + len(self.catches)))
        if not (any(self.catches) and all(one.keys() <= years for one in self.indices.values())):
            raise ValueError("its catches do not cover its indices")
        return self


def table_of(series: StockSeries) -> str:
    indices = {
        name: {
            year: (value, error)
            for year, value, error in zip(series.years.tolist(), values, errors, strict=True)
            if math.isfinite(value)
        }
        for name, values, errors in zip(
            series.names, series.indices.tolist(), series.errors.tolist(), strict=True
        )
    }
    catches = series.catches.tolist()
    return _Table(first=int(series.years[0]), catches=catches, indices=indices).model_dump_json()


@lru_cache(maxsize=32)
def _series_in(text: str) -> StockSeries:
    table = _Table.model_validate_json(text)
    years = table.first + np.arange(len(table.catches))
    pairs = np.array(
        [[one.get(year, (np.nan, 0)) for year in years.tolist()] for one in table.indices.values()]
    )
    names = tuple(table.indices)
    return StockSeries(years, np.array(table.catches), names, pairs[..., 0], pairs[..., 1])


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def __hash__(self) -> int:
        return hash(self.model_dump_json())


class Stock(_Part):
    """A `table` to fit under the `priors` that were set, or the name of a `saved` scenario's file.

    `notes` are the reader's.
    """

    name: Annotated[str, Field(max_length=LONGEST_NAME)]
    table: str = ""
    notes: tuple[str, ...] = ()
    priors: dict[str, FiniteFloat | tuple[FiniteFloat, FiniteFloat]] = {}
    saved: str = ""

    __hash__ = _Part.__hash__

    @property
    def series(self) -> StockSeries:
        return _series_in(self.table)

    @property
    def all_priors(self) -> Priors:
        return read_priors(self.priors, self.series)

    @property
    def is_simulated(self) -> bool:
        return self.table == example().stocks[0].table

    def continues(self, other: "Stock") -> bool:
        """Whether the two begin with the same catches, as when errors or years are added."""
        if self.saved or other.saved:
            return False
        own, others = (one.series.catches[one.series.catches > 0] for one in (self, other))
        return np.array_equal(own[:FEWEST_YEARS], others[:FEWEST_YEARS])

    @property
    def file(self) -> str:
        """Where a snapshot keeps its fit."""
        return self.saved or digest(repr((self.name, self.table, self.all_priors)))[:24] + ".fit"


class Question(_Part):
    """The second of `stocks` is a bycatch. `settings` are the levers that have been moved.

    Without a `rule`, the first is meant.
    """

    stocks: Annotated[tuple[Stock, ...], Field(min_length=1, max_length=2)]
    settings: dict[str, FiniteFloat] = {}
    horizon: Annotated[int, Field(ge=1, le=LONGEST_HORIZON)] = DEFAULT_HORIZON
    rule: str = ""
    risk: Annotated[float, Field(ge=0, le=1)] = 0.1

    __hash__ = _Part.__hash__

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def with_settings(self, /, **changes: float) -> "Question":
        return self.but(settings=self.settings | changes)

    def with_stock(self, place: int, stock: Stock) -> "Question":
        return self.but(stocks=(*self.stocks[:place], stock, *self.stocks[place + 1 :]))


@cache
def example() -> Question:
    series, _ = simulated.simulated_stock()
    return Question(stocks=(Stock(name=simulated.NAME, table=table_of(series)),))


class Stored(BaseModel):
    """A page's snapshot. `stock` is the one whose data and fit are in view."""

    scenario: Question
    baseline: Question
    tab: Annotated[int, Field(ge=0, strict=True)]
    stock: Annotated[int, Field(ge=0, le=1, strict=True)]
    files: dict[str, str]

    @model_validator(mode="after")
    def _has_each_stock(self) -> Self:
        for stock in (*self.scenario.stocks, *self.baseline.stocks):
            if not stock.saved:
                stock.all_priors  # noqa: B018 (It checks the table and the priors.)
            elif stock.saved not in self.files:
                raise ValueError("it lacks a saved fit that it needs")
        return self


def stored_in(snapshot: Snapshot) -> Stored:
    """A snapshot, which may have come from anywhere."""
    try:
        return Stored.model_validate(snapshot)
    except ValidationError as error:
        raise damaged("The scenario", error) from None
