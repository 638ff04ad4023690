"""A road scenario: the landscape, its habitat, the road and the settings."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from ecoleeway.models.roads.habitat import unmapped_codes
from ecoleeway.models.roads.landscape import Landscape
from ecoleeway.models.roads.road import Area, Mitigation, Road
from ecoleeway.models.roads.settings import FOLLOWERS, QUANTITIES, resolve
from ecoleeway.models.roads.sources import Sources
from ecoleeway.models.roads.species import Species, read_species
from ecoleeway.models.scenario import FORMAT, Document

_CODES_LISTED = 40


@dataclass(frozen=True, eq=False)
class RoadScenario:
    """Everything that a valuation needs. Coordinates are those of the landscape's grid.

    `unset` names the settings that were not given, and follow others. `when_published` are those
    that the scenario's file sets if it is read with published movement.
    """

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
    study_area: tuple[Area, ...] = ()
    reading_notes: tuple[str, ...] = ()
    unset: frozenset[str] = FOLLOWERS
    when_published: Mapping[str, Any] = field(default_factory=dict)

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
        if len(self.species) > max(len(self.species_names), 1):
            key, values = next(item for item in self.settings.items() if isinstance(item[1], tuple))
            added = ", ".join(one.name for one in self.species[len(self.species_names) :])
            notes += (
                f"{key} lists {len(values)} values, one for each species, so this adds: {added}. "
                "Name them under species, or give one value.",
            )
        speed = self.settings["existing_speed"]
        follows = self.is_published and "existing_speed" in self.unset
        if follows and self.benefit == "shortcut" and speed != QUANTITIES["existing_speed"].default:
            notes += (
                f"As published, the existing road is driven at the design speed, {speed:g} km/h, "
                "so a slower road seems to save more. Set existing_speed.",
            )
        if unmapped := self.unmapped:
            codes = ", ".join(map(str, list(unmapped)[:_CODES_LISTED]))
            more = f" and {len(unmapped) - _CODES_LISTED} more" * (len(unmapped) > _CODES_LISTED)
            notes += (
                f"These cover codes have no habitat class, so they count as clear land: "
                f"{codes}{more} ({sum(unmapped.values()):.1%} of the land). "
                "Add them to the class table.",
            )
        return notes

    @property
    def is_published(self) -> bool:
        return self.settings["movement"] == "published"

    @property
    def stated_settings(self) -> dict[str, Any]:
        return {name: value for name, value in self.settings.items() if name not in self.unset}

    def with_settings(self, changes: Mapping[str, Any]) -> "RoadScenario":
        settings = resolve({**self.stated_settings, **changes}, len(self.species_names))
        return replace(self, settings=settings, unset=self.unset.difference(changes))

    def as_published(self) -> "RoadScenario":
        """What its file gives with published movement."""
        return self.with_settings({"movement": "published", **self.when_published})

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
            "no_go": _as_tables(self.no_go), "study_area": _as_tables(self.study_area) or None,
            "settings": {
                name: list(value) if isinstance(value, tuple) else value
                for name, value in self.stated_settings.items()
            },
            "published": None if self.is_published else dict(self.when_published) or None,
        }  # fmt: skip
        return {key: value for key, value in document.items() if value is not None}


def _as_tables(areas: tuple[Area, ...]) -> list[dict[str, Any]]:
    return [
        {"points": outer.tolist(), "holes": [hole.tolist() for hole in holes]}
        for outer, *holes in areas
    ]
