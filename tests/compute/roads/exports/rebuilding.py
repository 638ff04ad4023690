"""A LandXML alignment rebuilt from its lines, arcs and parabolas alone. It shares no code."""

import math
from xml.etree import ElementTree

import numpy as np

SPACES = {"": "http://www.landxml.org/schema/LandXML-1.2"}


def alignments_in(content):
    return ElementTree.fromstring(content).findall("Alignments/Alignment", SPACES)


def east_north(element, tag):
    north, east = map(float, element.findtext(tag, namespaces=SPACES).split())
    return np.array([east, north])


def is_arc(element):
    return element.tag.endswith("Curve")


def place_on(element, along):
    start = east_north(element, "Start")
    if not is_arc(element):
        return start + (east_north(element, "End") - start) * along / float(element.get("length"))
    centre, radius = east_north(element, "Center"), float(element.get("radius"))
    angle = math.atan2(*(start - centre)[::-1])
    angle += along / radius * {"ccw": 1, "cw": -1}[element.get("rot")]
    return centre + radius * np.array([math.cos(angle), math.sin(angle)])


def place_at(alignment, station):
    *others, last = alignment.find("CoordGeom", SPACES)
    for element in others:
        if station <= (length := float(element.get("length"))):
            return place_on(element, station)
        station -= length
    return place_on(last, station)


def profile_of(alignment):
    """Rows of station, height and length of curve."""
    points = alignment.find("Profile/ProfAlign", SPACES)
    return np.array(
        [[*map(float, one.text.split()), float(one.get("length", 0))] for one in points]
    )


def height_at(profile, station):
    """On a curve, by the handbook's y = y₀ + g₁·x + (g₂ − g₁)·x²/2L."""
    stations, heights, lengths = profile.T
    grades = np.diff(heights) / np.diff(stations)
    for at in np.flatnonzero(np.abs(stations - station) < lengths / 2):
        x = station - stations[at] + lengths[at] / 2
        begins = heights[at] - grades[at - 1] * lengths[at] / 2
        return begins + grades[at - 1] * x + (grades[at] - grades[at - 1]) * x**2 / lengths[at] / 2
    return np.interp(station, stations, heights)
