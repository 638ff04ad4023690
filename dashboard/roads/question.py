"""What the Road page is asking: a scenario with a road in it, and a visitor's edits to that."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely

from ecoleeway.dashboard.roads.anchors import Anchors, CentreLine
from ecoleeway.models.errors import InputError
from ecoleeway.models.io.coordinates import convert
from ecoleeway.models.messages import Message
from ecoleeway.models.quantity import Quantity
from ecoleeway.models.roads.landscape import Code, Landscape
from ecoleeway.models.roads.road import Mitigation, Road, area_within, number_rows
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.settings import SPECIES
from ecoleeway.models.roads.species import read_species

SEED_LEVER = Quantity(
    "seed", 0, "Seed", "", "Another seed gives other simulated futures, and another search.",
    0, 2**31, (0, 20, 1), whole=True, source="",
)  # fmt: skip

_BENDS_OF_A_NEW_ROAD = 5
_LONGEST_NAME = 60
_SHAPE_CURVES = "design_speed", "superelevation", "min_radius", "road_class", "already_built"
_PER_SPECIES = {quantity.name for quantity in SPECIES}


@dataclass(frozen=True, eq=False)
class Alternative:
    """One of the named roads of an uploaded file. `notes` say what was assumed in reading it."""

    name: str
    road: Road
    mitigation: Mitigation
    notes: tuple[Message, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "points": self.road.coordinates.tolist(),
            "fences": [list(fence) for fence in self.mitigation.fences],
            "crossings": list(self.mitigation.crossings),
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Alternative":
        measures = Mitigation.at(saved["fences"], saved["crossings"])
        return cls(saved["name"], Road.through(saved["points"]), measures)


@dataclass(frozen=True, eq=False)
class Question:
    """`species` is the one that the levers and charts are about.

    `anchors` are where the scenario's fences and crossings were put. Without them, that is where
    they are. `alternatives` are the roads of an uploaded file that held several.
    """

    scenario: RoadScenario
    species: int = 0
    seed: int = 0
    anchors: Anchors | None = None
    alternatives: tuple[Alternative, ...] = ()

    @classmethod
    def about(cls, scenario: RoadScenario, species: int = 0, seed: int = 0) -> "Question":
        """A scenario without a road gets a straight one, to drag into place.

        A scenario's own seed takes the place of `seed`, and is then the question's to change.
        """
        if scenario.seed is not None:
            seed, scenario = scenario.seed, replace(scenario, seed=None)
        if scenario.road is None:
            scenario = replace(scenario, road=straight_road(*_far_corners(scenario.landscape)))
        known = Quantity("species", 0, "", low=0, high=len(scenario.species) - 1, whole=True)
        return cls(scenario, known.check(species), SEED_LEVER.check(seed))

    @property
    def road(self) -> Road:
        assert self.scenario.road is not None
        return self.scenario.road

    @property
    def has_placeholder_road(self) -> bool:
        """Whether the road is still the one that `about` made up."""
        made_up = straight_road(*_far_corners(self.scenario.landscape))
        return np.array_equal(self.road.points, made_up.points)

    @property
    def line(self) -> CentreLine:
        return CentreLine(self.road, self.scenario)

    @property
    def placed(self) -> Anchors:
        return self.anchors or Anchors.of(self.scenario.mitigation, self.line)

    @property
    def has_own_measures(self) -> bool:
        return bool(self.anchors or self.scenario.mitigation)

    @property
    def taken_alternative(self) -> str:
        """The name of the one that the road is, if any."""
        line = self.road.coordinates
        alike = (one for one in self.alternatives if np.array_equal(one.road.coordinates, line))
        return next((one.name for one in alike), "")

    def changed(self, **parts: Any) -> "Question":
        return replace(self, scenario=replace(self.scenario, **parts))

    def setting(self, name: str, species: int | None = None) -> float:
        value = self.scenario.settings[name]
        if isinstance(value, tuple):
            return value[min(self.species if species is None else species, len(value) - 1)]
        return value

    def with_setting(self, name: str, value: float | str) -> "Question":
        """A setting of the animals changes for the chosen species alone."""
        given: Any = value
        if name in _PER_SPECIES and (count := len(self.scenario.species)) > 1:
            given = [value if k == self.species else self.setting(name, k) for k in range(count)]
        after = replace(self, scenario=self.scenario.with_settings({name: given}))
        return after.with_measures_of(self) if name in _SHAPE_CURVES else after

    def with_movement(self, movement: str) -> "Question":
        if movement == self.scenario.settings["movement"]:
            return self
        notes = tuple(
            note for note in self.scenario.reading_notes if note.code != "movement_unstated"
        )
        moved = self.scenario.with_settings({"movement": movement})
        return replace(self, scenario=replace(moved, reading_notes=notes))

    def with_species_name(self, name: str) -> "Question":
        if not 0 < len(name := " ".join(name.split())) <= _LONGEST_NAME:
            raise InputError(f"Give the species a name of up to {_LONGEST_NAME} characters.")
        names = [species.name for species in self.scenario.species]
        names[self.species] = name
        read_species(names, self.scenario.settings)
        densities = self._densities_of({one: index for index, one in enumerate(names)})
        if kills := self.scenario.roadkill:
            old = self.scenario.species[self.species].name
            kills = replace(kills, species=tuple(name if x == old else x for x in kills.species))
        return self.changed(species_names=tuple(names), densities=densities, roadkill=kills)

    def _densities_of(self, copied_from: Mapping[str, int]) -> dict[str, Mapping[Code, float]]:
        """They are kept by name, so they must follow a species that is renamed or copied."""
        tables = [self.scenario.densities.get(one.name) for one in self.scenario.species]
        return {name: own for name, index in copied_from.items() if (own := tables[index])}

    def with_another_species(self) -> "Question":
        """It starts as a copy of the chosen one."""
        names = [species.name for species in self.scenario.species]
        free = (f"species {number}" for number in range(len(names) + 1, 2 * len(names) + 2))
        name = next(name for name in free if name not in names)
        return self._with_species({old: k for k, old in enumerate(names)} | {name: self.species})

    def without_species(self) -> "Question":
        numbered = enumerate(self.scenario.species)
        return self._with_species({one.name: k for k, one in numbered if k != self.species})

    def _with_species(self, copied_from: Mapping[str, int]) -> "Question":
        lists = {
            name: [value[index] for index in copied_from.values()]
            for name, value in self.scenario.settings.items()
            if isinstance(value, tuple)
        }
        names, densities = tuple(copied_from), self._densities_of(copied_from)
        scenario = replace(self.scenario, species_names=names, densities=densities)
        scenario = scenario.with_settings(lists)
        if scenario.roadkill and not set(scenario.roadkill.species) <= set(names):
            scenario = replace(scenario, roadkill=None)  # Some are of a species that has gone.
        read_species(scenario.species_names, scenario.settings)
        return replace(self, scenario=scenario, species=len(copied_from) - 1)

    def through(self, points: Any) -> "Question":
        """The road gets a fitted profile, since heights given for other points no longer suit."""
        return self.rerouted(Road.through(points))

    def between(self, start: str, end: str) -> "Question":
        """A straight road between two typed places."""
        landscape = self.scenario.landscape
        ends = np.array([_typed_place(text, landscape) for text in (start, end)])
        landscape.refuse_outside(ends, "The road")
        return self.rerouted(straight_road(*ends))

    def rerouted(self, road: Road) -> "Question":
        return self.changed(road=road).with_measures_of(self)

    def with_alternative(self, name: str) -> "Question":
        """One that has no fences or crossings of its own takes over those placed by hand."""
        chosen = next((one for one in self.alternatives if one.name == name), None)
        if chosen is None:
            raise InputError("That road is no longer on offer.")
        taken = self.changed(road=chosen.road, reading_notes=chosen.notes)
        taken = taken.with_mitigation(chosen.mitigation)
        are_a_files = any(one.mitigation == self.scenario.mitigation for one in self.alternatives)
        return taken if chosen.mitigation or are_a_files else taken.with_measures_of(self)

    def with_road(self, road: Road) -> "Question":
        """As a search values it: without the fences and crossings that were placed by hand."""
        return self.changed(road=road).with_mitigation(Mitigation())

    def with_mitigation(self, mitigation: Mitigation) -> "Question":
        return replace(self.changed(mitigation=mitigation), anchors=None)

    def with_anchors(self, anchors: Anchors) -> "Question":
        if not (len(anchors.fences) or len(anchors.crossings)):
            return self.with_mitigation(Mitigation())
        return replace(self.changed(mitigation=anchors.onto(self.line)), anchors=anchors)

    def with_measures_of(self, before: "Question") -> "Question":
        """Its fences and crossings, as near to where they were put as this road passes."""
        return self.with_anchors(before.placed) if before.has_own_measures else self

    def with_area(self, kind: str, corners: np.ndarray) -> "Question":
        """One more of the scenario's "no_go" or "study_area"."""
        area = area_within(corners)
        if shapely.MultiPoint(area[0]).convex_hull.area == 0:
            raise InputError("An area needs three corners that are not in line.")
        return self.changed(**{kind: (*getattr(self.scenario, kind), area)})


def straight_road(start: np.ndarray, end: np.ndarray) -> Road:
    return Road.through(np.linspace(start, end, _BENDS_OF_A_NEW_ROAD + 2))


def _typed_place(text: str, landscape: Landscape) -> np.ndarray:
    """In the map's metres. Where the map has a CRS, small numbers are longitude and latitude."""
    try:
        x, y = map(float, re.split(r"[,;\s]+", text.strip().replace("−", "-")))
    except ValueError:
        raise InputError(f"Type a place as two numbers, x then y, not '{text[:40]}'.") from None
    place = number_rows([[x, y]], "A place", (2,), "x, y")
    in_degrees = abs(x) <= 180 and abs(y) <= 90 and not landscape.grid.contains(place)[0]
    return (convert(place, "EPSG:4326", landscape.crs) if in_degrees else place)[0]


def _far_corners(landscape: Landscape) -> np.ndarray:
    """Two points well inside the known terrain, to its south-west and north-east."""
    every = max(1, min(landscape.heights.shape) // 200)
    rows, columns = np.nonzero(~np.isnan(landscape.heights[::every, ::every]))
    known = np.column_stack([landscape.grid.x[columns * every], landscape.grid.y[rows * every]])
    return np.quantile(known, [0.25, 0.75], axis=0)
