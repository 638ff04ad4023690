"""Densities for each cover code, and how they meet the three that are settings.

A class's setting is its mean density. The codes in it keep their proportions whatever that is set
to, so a lever, a sweep or a test of sensitivity scales them all.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ecoleeway.models.messages import Message, Name
from ecoleeway.models.roads.habitat_classes import LIVED_IN
from ecoleeway.models.roads.landscape import Code, Landscape
from ecoleeway.models.roads.species import Species, read_species

# By a species' name, its animals per km² in each cover code.
Densities = Mapping[str, Mapping[Code, float]]
Classes = Mapping[Code, str]
DENSITY_SETTINGS = tuple(f"{name}_density" for name in LIVED_IN)


def class_means(
    landscape: Landscape, classes: Classes, by_code: Mapping[Code, float]
) -> dict[str, float]:
    """Over the land, for each class that has any of these codes there."""
    shares, means = landscape.code_shares, {}
    for name in LIVED_IN:
        codes = [code for code in by_code if classes.get(code) == name and shares.get(code)]
        values = [by_code[code] for code in codes]
        if len(set(values)) == 1:
            means[name] = values[0]
        elif values:
            means[name] = float(np.average(values, weights=[shares[code] for code in codes]))
    return means


def density_settings(
    landscape: Landscape, classes: Classes, densities: Densities, species: Sequence[Species]
) -> dict[str, Any]:
    """Those settings that `densities` decide. A species that they leave out keeps its own."""
    means = [class_means(landscape, classes, densities.get(one.name, {})) for one in species]
    settings: dict[str, Any] = {}
    for index, name in enumerate(LIVED_IN):
        if any(name in own for own in means):
            present = (round(float(one.density[index]) * 1e6, 9) for one in species)
            values = [own.get(name, value) for own, value in zip(means, present, strict=True)]
            settings[f"{name}_density"] = values if len(values) > 1 else values[0]
    return settings


def species_on(
    landscape: Landscape,
    classes: Classes,
    densities: Densities,
    names: Sequence[str],
    settings: Mapping[str, Any],
) -> tuple[Species, ...]:
    """Where the land has a suitability, the primary density is that at a suitability of 1."""
    if landscape.is_suitability:
        means = class_means(landscape, classes, landscape.code_means)
        best = np.array(settings["primary_density"])
        scaled = ((best * means.get(name, 0)).tolist() for name in LIVED_IN)
        values = (tuple(one) if isinstance(one, list) else one for one in scaled)
        settings = {**settings, **dict(zip(DENSITY_SETTINGS, values, strict=True))}
    found = []
    for one in read_species(names, settings):
        by_code = densities.get(one.name, landscape.code_means)
        found.append(replace(one, code_weights=_code_weights(landscape, classes, by_code)))
    return tuple(found)


def _code_weights(
    landscape: Landscape, classes: Classes, by_code: Mapping[Code, float]
) -> tuple[float, ...]:
    if not by_code:
        return ()
    means, weights = class_means(landscape, classes, by_code), []
    for code in landscape.codes:
        mean = means.get(classes.get(code, ""))
        weights.append(by_code.get(code, mean) / mean if mean else 1.0)
    return tuple(weights) if set(weights) != {1} else ()


def density_notes(
    landscape: Landscape, classes: Classes, densities: Densities, species: Sequence[Species]
) -> list[Message]:
    names = [one.name for one in species]
    notes = [Message("densities_unused", species=name) for name in densities if name not in names]
    for one in species:
        for name, mean in class_means(landscape, classes, densities.get(one.name, {})).items():
            now = one.density[LIVED_IN.index(name)] * 1e6
            if not math.isclose(now, mean, rel_tol=1e-3):
                facts = {"key": Name(f"{name}_density"), "now": now, "mean": mean}
                notes.append(Message("densities_scaled", species=one.name, **facts))
    return notes
