"""Each cover code's density as the levers now make it, and edits that change only their code."""

import math
from collections.abc import Mapping

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.spreadsheets import to_csv
from ecoleeway.models.quantity import finite_number
from ecoleeway.models.roads.densities import class_means
from ecoleeway.models.roads.habitat_classes import LIVED_IN
from ecoleeway.models.roads.landscape import Code
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.settings import QUANTITIES
from ecoleeway.models.roads.species import Species

_MOST = QUANTITIES["primary_density"].high


def densities_now(scenario: RoadScenario, species: Species) -> dict[Code, float]:
    """Per km², for each code of a class that has animals."""
    given = scenario.densities.get(species.name, {})
    means, found = class_means(scenario.landscape, scenario.classes, given), {}
    for code, habitat in scenario.classes.items():
        if habitat in LIVED_IN:
            lever = round(float(species.density[LIVED_IN.index(habitat)]) * 1e6, 9)
            mean = means.get(habitat)
            if code in given and (mean is None or math.isclose(lever, mean, abs_tol=1e-9)):
                found[code] = given[code]
            else:
                found[code] = given[code] * lever / mean if code in given and mean else lever
    return found


def _tables_now(scenario: RoadScenario) -> dict[str, Mapping[Code, float]]:
    """A code that is made clear keeps its density, for when it is made habitat again."""
    return {
        one.name: {**scenario.densities[one.name], **densities_now(scenario, one)}
        for one in scenario.species
        if one.name in scenario.densities
    }


def with_class(scenario: RoadScenario, code: Code, habitat: str) -> RoadScenario:
    return scenario.with_classes({**scenario.classes, code: habitat}, _tables_now(scenario))


def with_density(scenario: RoadScenario, species: int, code: Code, typed: object) -> RoadScenario:
    one, where = scenario.species[species], f"The density of code {code}"
    if not 0 <= (density := finite_number(where, typed)) <= _MOST:
        raise refusal("bad_density", where=where, value=density, most=_MOST)
    tables = _tables_now(scenario)
    tables[one.name] = {**tables.get(one.name, densities_now(scenario, one)), code: density}
    return scenario.with_classes(scenario.classes, tables)


def class_table_csv(scenario: RoadScenario) -> bytes:
    """With a column of densities for each species, if any has its own."""
    species = scenario.species if scenario.densities else ()
    headings = [f"density {one.name}" if len(species) > 1 else "density" for one in species]
    columns = [densities_now(scenario, one) for one in species]
    rows = (
        [code, habitat, *(column.get(code, 0) for column in columns)]
        for code, habitat in sorted(scenario.classes.items())
    )
    return to_csv(["code", "habitat", *headings], rows)
