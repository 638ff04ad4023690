"""A road scenario: the landscape, its habitat, the road and the settings."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from ecoleeway.models.quantity import resolve_settings
from ecoleeway.models.roads.habitat import unmapped_codes
from ecoleeway.models.roads.landscape import Landscape
from ecoleeway.models.roads.road import Area, Mitigation, Road
from ecoleeway.models.roads.settings import QUANTITIES
from ecoleeway.models.roads.sources import Sources
from ecoleeway.models.roads.species import Species, read_species
from ecoleeway.models.scenario import FORMAT, Document

_CODES_LISTED = 40


@dataclass(frozen=True, eq=False)
class RoadScenario:
    """Everything that a valuation needs. Coordinates are those of the landscape's grid."""

    title: str
    benefit: str
    species_names: tuple[str, ...]
    settings: Mapping[str, Any]
    sources: Sources
    landscape: Landscape
    classes: Mapping[int, str]
    road: Road | None = None
    mitigation: Mitigation = Mitigation()  # noqa: RUF009
    no_go: tuple[Area, ...] = ()
    reading_notes: tuple[str, ...] = ()

    @cached_property
    def species(self) -> tuple[Species, ...]:
        return read_species(self.species_names, self.settings)

    @property
    def unmapped(self) -> dict[int, float]:
        """The cover codes without a class, each with its share of the land."""
        has_cover = self.sources.cover or self.sources.sample
        return unmapped_codes(self.landscape, self.classes) if has_cover else {}

    @property
    def notes(self) -> tuple[str, ...]:
        notes = self.landscape.notes + self.reading_notes
        if unmapped := self.unmapped:
            codes = ", ".join(map(str, list(unmapped)[:_CODES_LISTED]))
            more = f" and {len(unmapped) - _CODES_LISTED} more" * (len(unmapped) > _CODES_LISTED)
            notes += (
                f"These cover codes have no habitat class, so they count as clear land: "
                f"{codes}{more} ({sum(unmapped.values()):.1%} of the land). "
                "Add them to the class table.",
            )
        return notes

    def with_settings(self, changes: Mapping[str, Any]) -> "RoadScenario":
        settings = resolve_settings(QUANTITIES.values(), {**self.settings, **changes})
        return replace(self, settings=settings)

    def to_document(self) -> Document:
        """A plain mapping that `load_scenario` reads back. Only rasters stay in their own files."""
        landscape = asdict(self.sources)
        document: Document = {
            "format": FORMAT, "kind": "road", "title": self.title, "benefit": self.benefit,
            "species": [species.name for species in self.species], "crs": self.landscape.crs,
            "landscape": {key: value for key, value in landscape.items() if value is not None},
            "classes": {str(code): name for code, name in self.classes.items()},
            "road": self.road and {
                "points": self.road.coordinates.tolist(),
                "fences": [list(fence) for fence in self.mitigation.fences],
                "crossings": list(self.mitigation.crossings),
            },
            "no_go": [
                {"points": outer.tolist(), "holes": [hole.tolist() for hole in holes]}
                for outer, *holes in self.no_go
            ],
            "settings": {
                name: list(value) if isinstance(value, tuple) else value
                for name, value in self.settings.items()
            },
        }  # fmt: skip
        return {key: value for key, value in document.items() if value is not None}
