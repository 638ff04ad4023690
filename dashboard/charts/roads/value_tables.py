"""Valuations as tables: one species beside another, and one movement model beside the other."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ecoleeway.compute.roads.precision import known_deaths, known_net_value
from ecoleeway.compute.roads.valuation import RoadValue, SpeciesResult
from ecoleeway.dashboard.charts.content import Cell, Table
from ecoleeway.dashboard.charts.markup import share

_whole = "{:,.0f}".format


class SpeciesFigure(NamedTuple):
    """`key` is a field of `SpeciesResult`."""

    key: str
    label: str
    form: Callable[[float], str]

    def cell(self, value: RoadValue, species: SpeciesResult) -> Cell:
        number = getattr(species, self.key)
        text = known_deaths(value, number) if self.key.endswith("deaths") else self.form(number)
        return Cell(text, value=number)


SPECIES_FIGURES = (
    SpeciesFigure("expected_deaths", "Deaths over the road's life", _whole),
    SpeciesFigure("animals", "Animals at the start", _whole),
    SpeciesFigure("final_population", "Animals at the end", _whole),
    SpeciesFigure("floor", "Floor", _whole),
    SpeciesFigure("floor_binds", "Years in which its floor limits traffic", share),
    SpeciesFigure("chance_below_floor", "Chance of a dip below its floor", share),
    SpeciesFigure("chance_of_dying_out", "Chance of dying out", share),
)


def species_table(value: RoadValue) -> Table:
    rows: list[list[Cell | str]] = [
        [figure.label, *(figure.cell(value, one) for one in value.species.values())]
        for figure in SPECIES_FIGURES
    ]
    reading = (
        "Deaths are counted everywhere, and living animals in the study area."
        if value.scenario.study_area
        else "The floor counts all the animals on the map, so a larger map makes it easier to "
        "keep. Draw a study area to say which count."
    )
    reading += " The start is after the road has taken its habitat."
    return Table("Each species", reading, ["", *value.species], rows)


def models_table(values: Mapping[str, RoadValue]) -> Table:
    """One road under each named model."""

    def row(label: str, cell: Callable[[RoadValue], Cell]) -> list[Cell | str]:
        return [label, *map(cell, values.values())]

    def deaths(key: str) -> Callable[[RoadValue], Cell]:
        return lambda value: Cell(
            known_deaths(value, getattr(value, key)), value=getattr(value, key)
        )

    def if_closed(value: RoadValue) -> Cell:
        left = sum(fate.final_population for fate in value.operation.outcomes["fixed 0"].species)
        return Cell(_whole(left), f"from {_whole(value.assessment.animals)}", value=left)

    rows = [
        row("Deaths over the road's life", deaths("expected_deaths")),
        row("Deaths in year one, at full traffic", deaths("first_year_deaths")),
        row("Net value", lambda value: Cell(known_net_value(value), value=value.net_value)),
        row("Animals at the end, with the road closed", if_closed),
        row(
            "Chance of a dip below a floor",
            lambda value: Cell(share(value.chance_below_floor), value=value.chance_below_floor),
        ),
    ]
    reading = (
        "As published, animals move between the centres of patches. The answer then changes with "
        "“Block size”, and animals can vanish with no road. The corrected model moves them between "
        "the map's cells, and the land keeps the animals that it can carry."
    )
    return Table("The corrected model beside the published one", reading, ["", *values], rows)
