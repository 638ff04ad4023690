"""A setting's meaning, unit and bounds, declared once. Validation, help and widgets follow."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from ecoleeway.models.errors import refusal, refuse_unknown
from ecoleeway.models.messages import Name


@dataclass(frozen=True)
class Quantity:
    """A number that users may set.

    `low` and `high` bound what is accepted. `slider` is the (start, end, step) that a page
    offers, and may be narrower. `source` says where the default comes from.
    """

    name: str
    default: float
    label: str
    unit: str = ""
    help: str = ""
    low: float = -math.inf
    high: float = math.inf
    slider: tuple[float, float, float] | None = None
    whole: bool = False
    allows_list: bool = False
    source: str = "illustrative"

    def check(self, value: object) -> Any:
        """Return `value` as a plain number, or a tuple of them, or say what is wrong with it."""
        if self.allows_list and isinstance(value, Iterable) and not isinstance(value, str):
            return tuple(self._check_one(item) for item in value)
        return self._check_one(value)

    def _check_one(self, value: object) -> float:
        number, name = finite_number(self.name, value), Name(self.name, self.label)
        if self.whole and not number.is_integer():
            raise refusal("not_whole", name=name, number=number)
        if not self.low <= number <= self.high:
            code = "too_high" if math.isinf(self.low) else "out_of_range"
            bounds = {"low": self.low, "high": self.high, "unit": f" {self.unit}".rstrip()}
            raise refusal(
                "too_low" if math.isinf(self.high) else code, name=name, number=number, **bounds
            )
        return int(number) if self.whole else number


SEED = Quantity("seed", 0, "Seed", low=0, whole=True)


def finite_number(name: str, value: object) -> float:
    """Return `value` as a float, refusing text, booleans, NaN and infinity."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise refusal("not_a_number", name=name, value=value)
    if not abs(value if isinstance(value, int) else float(value)) < 1e300:
        raise refusal("not_finite", name=name, value=value)
    return float(value)


def resolve_settings(quantities: Iterable[Quantity], given: Mapping[str, Any]) -> dict[str, Any]:
    """Every quantity's checked value: the given one, or else its default."""
    by_name = {quantity.name: quantity for quantity in quantities}
    refuse_unknown("setting", given, by_name)
    return {
        name: quantity.check(given.get(name, quantity.default))
        for name, quantity in by_name.items()
    }
