"""A road scenario: the landscape, its habitat, the road and the settings."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from ecoleeway.models.documents import FORMAT, Document
from ecoleeway.models.identity import digest, that_count
from ecoleeway.models.io.raster_grid import Area
from ecoleeway.models.messages import Listed, Message, Name
from ecoleeway.models.roads.densities import Densities, density_notes, density_settings, species_on
from ecoleeway.models.roads.habitat_classes import thin_barriers, unmapped_codes
from ecoleeway.models.roads.landscape import Code, Landscape
from ecoleeway.models.roads.priced_features import NO_FEATURES, Features
from ecoleeway.models.roads.road import Mitigation, Road, Roadkill
from ecoleeway.models.roads.settings import DEFAULTS, FOLLOWERS, NO_CLASS, overlaid, resolve
from ecoleeway.models.roads.sources import Sources
from ecoleeway.models.roads.species import Species

_CODES_LISTED = 40


@dataclass(frozen=True, eq=False)
class RoadScenario:
    """Everything that a valuation needs. Coordinates are those of the landscape's grid.

    `unset` names the settings that were not given, and follow others. `when_published` are those
    that the scenario's file sets if it is read with published movement. `densities` are those that
    a class table or a raster gave. `roadkill` changes no value: it is held against one.
    """

    title: str
    benefit: str
    species_names: tuple[str, ...]
    settings: Mapping[str, Any]
    sources: Sources
    landscape: Landscape
    classes: Mapping[Code, str]
    road: Road | None = None
    mitigation: Mitigation = Mitigation()  # noqa: RUF009
    no_go: tuple[Area, ...] = ()
    study_area: tuple[Area, ...] = ()
    reading_notes: tuple[Message, ...] = ()
    unset: frozenset[str] = FOLLOWERS
    when_published: Mapping[str, Any] = field(default_factory=dict)
    densities: Densities = field(default_factory=dict)
    seed: int | None = None  # For a valuation or a search that is given no other.
    features: Features = NO_FEATURES
    roadkill: Roadkill | None = None

    @cached_property
    def species(self) -> tuple[Species, ...]:
        land = self.landscape, self.classes, self.densities
        return species_on(*land, self.species_names, self.settings)

    @property
    def unmapped(self) -> dict[Code, float]:
        """The cover codes without a class, each with its share of the land."""
        has_cover = self.sources.cover or self.sources.sample
        return unmapped_codes(self.landscape, self.classes) if has_cover else {}

    @property
    def notes(self) -> tuple[Message, ...]:
        notes = [*self.landscape.notes, *self.reading_notes]
        if len(self.species) > max(len(self.species_names), 1):
            key, values = next(item for item in self.settings.items() if isinstance(item[1], tuple))
            added = Listed([one.name for one in self.species[len(self.species_names) :]])
            notes.append(Message("species_added", key=Name(key), count=len(values), added=added))
        speed = self.settings["existing_speed"]
        follows = self.is_published and "existing_speed" in self.unset
        if follows and self.benefit == "shortcut" and speed != DEFAULTS["existing_speed"]:
            notes.append(Message("existing_speed_follows", speed=speed))
        if unmapped := self.unmapped:
            codes = ", ".join(map(str, list(unmapped)[:_CODES_LISTED]))
            codes += f" and {len(unmapped) - _CODES_LISTED} more" * (len(unmapped) > _CODES_LISTED)
            notes.append(Message("unmapped_codes", codes=codes, share=sum(unmapped.values())))
        if widened := len(thin_barriers(self.landscape, self.classes)):
            cell, share = self.landscape.grid.cell, widened / self.landscape.cover.size
            notes.append(Message("barriers_widened", cell=cell, share=share))
        weighted = any(one.code_weights for one in self.species)
        if self.is_published and (weighted or self.landscape.unevenness is not None):
            notes.append(Message("densities_averaged"))
        return (*notes, *density_notes(self.landscape, self.classes, self.densities, self.species))

    @property
    def settings_that_count(self) -> dict[str, Any]:
        """Under published movement they are those of the first files, which knew no other."""
        counted = self.stated_settings
        if self.is_published:
            later = {"movement", "habitat_detail", *(self.unset - {"queries"})}
            later |= {"turnover"} if not any(one.turnover for one in self.species) else set()
            counted = {name: value for name, value in self.settings.items() if name not in later}
        return that_count("road", counted, DEFAULTS)

    def identity(self, *more: Any, ignoring: Collection[str] = ()) -> str:
        """A digest of `more`, and of all that any road's value here depends on.

        Files count by content, not by name.
        """
        settings = {k: v for k, v in self.settings_that_count.items() if k not in ignoring}
        facts = [settings, *more, self.landscape.grid, self.landscape.codes, self.benefit]
        facts += [self._class_table, _as_tables(self.no_go), *_as_tables(self.study_area)]
        facts += [one.code_weights for one in self.species if one.code_weights]
        if self.landscape.is_suitability:
            facts.append(list(self.landscape.code_means.values()))
        if len(widened := thin_barriers(self.landscape, self.classes)):
            facts.append(digest("", widened))
        if self.features:
            facts.append(self.features.digest)
        return _digest_with(json.dumps(facts, sort_keys=True), self.landscape)

    @cached_property
    def _everything(self) -> tuple[Any, ...]:
        """With the road and the names, which a kept result shows."""
        return self.identity(), json.dumps(self._without_features()), self.notes

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RoadScenario) and self._everything == other._everything

    def __hash__(self) -> int:
        return hash(self._everything)

    @property
    def _class_table(self) -> dict[str, str]:
        return {str(code): name for code, name in self.classes.items()}

    @property
    def _grid_crs(self) -> str | None:
        """Points with no CRS are in the terrain's, which may be a site's own grid in feet."""
        if self.landscape.crs or not self.landscape.terrain_crs:
            return self.landscape.crs
        from ecoleeway.models.io.coordinates import LOCAL

        return LOCAL

    @property
    def is_published(self) -> bool:
        return self.settings["movement"] == "published"

    @property
    def stated_settings(self) -> dict[str, Any]:
        stated = {name: value for name, value in self.settings.items() if name not in self.unset}
        if stated["road_class"] == NO_CLASS:
            del stated["road_class"]
        return stated

    def with_settings(self, changes: Mapping[str, Any]) -> "RoadScenario":
        settings = resolve(overlaid(self.stated_settings, changes), len(self.species_names))
        return replace(self, settings=settings, unset=self.unset.difference(changes))

    def with_classes(self, classes: Mapping[Code, str], densities: Densities) -> "RoadScenario":
        """Each class's density setting becomes the mean of the `densities` of its codes."""
        changed = replace(self, classes=classes, densities=densities)
        means = density_settings(self.landscape, classes, densities, self.species)
        return changed.with_settings(means)

    def without_places(self) -> "RoadScenario":
        """Without all that was placed on its landscape, for when another takes that one's place."""
        nothing: Any = {"road": None, "no_go": (), "study_area": (), "roadkill": None}
        return replace(self, mitigation=Mitigation(), features=NO_FEATURES, **nothing)

    def as_published(self) -> "RoadScenario":
        """What its file gives with published movement."""
        return self.with_settings({"movement": "published", **self.when_published})

    def to_document(self) -> Document:
        """A plain mapping that `load_scenario` reads back. Only rasters stay in their own files."""
        features = {"features": self.features.to_tables()} if self.features else {}
        return self._without_features() | features

    def _without_features(self) -> Document:
        """Those may be large, and `identity` has their digest."""
        document: Document = {
            "format": FORMAT, "kind": "road", "title": self.title, "benefit": self.benefit,
            "seed": self.seed,
            "species": [species.name for species in self.species], "crs": self._grid_crs,
            "landscape": self.sources.to_table(),
            "classes": self._class_table,
            "densities": {
                name: {str(code): density for code, density in by_code.items()}
                for name, by_code in self.densities.items()
            } or None,
            "road": self.road and {
                "points": self.road.coordinates.tolist(),
                "fences": [list(fence) for fence in self.mitigation.fences],
                "crossings": list(self.mitigation.crossings),
            },
            "no_go": _as_tables(self.no_go), "study_area": _as_tables(self.study_area) or None,
            "roadkill": self.roadkill and self.roadkill.to_table(),
            "settings": {
                name: list(value) if isinstance(value, tuple) else value
                for name, value in self.stated_settings.items()
            },
            "published": None if self.is_published else dict(self.when_published) or None,
        }  # fmt: skip
        return {key: value for key, value in document.items() if value is not None}


@lru_cache(maxsize=8)  # A dragged road asks for the same one many times a second.
def _digest_with(facts: str, landscape: Landscape) -> str:
    uneven = () if landscape.unevenness is None else (landscape.unevenness,)
    return digest(facts, landscape.heights, landscape.cover, *uneven)


def _as_tables(areas: tuple[Area, ...]) -> list[dict[str, Any]]:
    return [
        {"points": outer.tolist(), "holes": [hole.tolist() for hole in holes]}
        for outer, *holes in areas
    ]
