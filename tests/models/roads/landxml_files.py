"""LandXML as other programs write it, with the true line beside it. It shares no code."""

import numpy as np
from scipy.integrate import cumulative_trapezoid

from tests.models.roads.gis_files import SOUTH, WEST

METRIC = '<Units><Metric linearUnit="meter" areaUnit="squareMeter"/></Units>'
IN_UTM = '<CoordinateSystem epsgCode="32611"/>'
NAMESPACE = 'xmlns="http://www.landxml.org/schema/LandXML-1.2"'
# Each is a length, and the curvature at its start and its end. To the left is positive.
WINDING = [
    (300, 0, 0),
    (80, 0, 1 / 250),
    (150, 1 / 250, 1 / 250),
    (80, 1 / 250, 0),
    (200, 0, 0),
    (400, -1 / 1500, -1 / 1500),
    (100, -1 / 300, -1 / 300),
    (220, 1 / 60, 1 / 60),
    (100, -1 / 80, -1 / 80),
    (350, 0, 0),
]
START = complex(WEST + 900, SOUTH + 900)


def course(parts=WINDING, start=START, heading=0.4, ramp=lambda t: t):
    """Each part's places and headings, by adding up steps of a few centimetres."""
    for length, first, last in parts:
        along = np.linspace(0, length, 4001)
        curvature = first + (last - first) * ramp(along / length)
        headings = heading + cumulative_trapezoid(curvature, along, initial=0)
        places = start + cumulative_trapezoid(np.exp(1j * headings), along, initial=0)
        yield places, headings
        start, heading = places[-1], headings[-1]


def true_line(parts=WINDING, **how):
    """Rows of station, x and y."""
    starts = np.cumsum([0] + [length for length, _, _ in parts])
    rows = [
        np.column_stack([start + np.linspace(0, part[0], len(places)), places.real, places.imag])
        for start, part, (places, _) in zip(starts, parts, course(parts, **how), strict=False)
    ]
    return np.vstack(rows)


def coord_geom(parts=WINDING, unit=1.0, digits=6, spiral="clothoid", **how):
    def point(tag, place):
        return f"<{tag}>{place.imag / unit:.{digits}f} {place.real / unit:.{digits}f}</{tag}>"

    def radius(curvature):
        return f"{1 / abs(curvature) / unit:.6f}" if curvature else "INF"

    elements = []
    for (length, first, last), (places, headings) in zip(parts, course(parts, **how), strict=True):
        start, end = point("Start", places[0]), point("End", places[-1])
        facts = f'length="{length / unit:.6f}" rot="{"ccw" if first + last > 0 else "cw"}"'
        arriving, leaving = np.exp(1j * headings[[0, -1]])
        if first != last:
            reach = ((places[-1] - places[0]) / leaving).imag / (arriving / leaving).imag
            corner = point("PI", places[0] + reach * arriving)
            facts += f' radiusStart="{radius(first)}" radiusEnd="{radius(last)}" spiType="{spiral}"'
            elements.append(f"<Spiral {facts}>{start}{corner}{end}</Spiral>")
        elif first:
            centre = point("Center", places[0] + 1j * arriving / first)
            elements.append(f'<Curve {facts} radius="{radius(first)}">{start}{centre}{end}</Curve>')
        else:
            elements.append(f"<Line>{start}{end}</Line>")
    return "<CoordGeom>\n{}\n</CoordGeom>".format("\n".join(elements))


def prof_align(points, unit=1.0, start=0.0, name="Design"):
    """Each point is a station, a height, and how far its parabola runs before and after it."""
    elements = []
    for station, height, before, after in np.array(points) / unit:
        text = f"{start + station:.6f} {height:.6f}"
        if before != after:
            lengths = f'lengthIn="{before:.6f}" lengthOut="{after:.6f}"'
            elements.append(f"<UnsymParaCurve {lengths}>{text}</UnsymParaCurve>")
        elif before:
            elements.append(f'<ParaCurve length="{2 * before:.6f}">{text}</ParaCurve>')
        else:
            elements.append(f"<PVI>{text}</PVI>")
    return f'<ProfAlign name="{name}">{"".join(elements)}</ProfAlign>'


def true_heights(points, stations):
    """By adding up the grade, which changes evenly along each half of a parabola."""
    places, heights, before, after = np.array(points, float).T
    grades, knots, values = np.diff(heights) / np.diff(places), [places[0]], []
    for at in range(1, len(places) - 1):
        left, right = max(before[at], 1e-6), max(after[at], 1e-6)
        knots += [places[at] - left, places[at], places[at] + right]
        middle = (grades[at - 1] * left + grades[at] * right) / (left + right)
        values += [grades[at - 1], middle, grades[at]]
    fine = np.linspace(places[0], places[-1], 100_001)
    grade = np.interp(fine, knots, [grades[0], *values])
    return np.interp(stations, fine, heights[0] + cumulative_trapezoid(grade, fine, initial=0))


def alignment(geometry=None, profiles="", name="Main", start=0.0):
    profile = f"<Profile>{profiles}</Profile>" if profiles else ""
    content = f"{geometry or coord_geom()}{profile}"
    return f'<Alignment name="{name}" length="1" staStart="{start}">{content}</Alignment>'


def document(*alignments, heading=METRIC + IN_UTM, namespace=NAMESPACE):
    body = f"{heading}\n<Alignments>{''.join(alignments or [alignment()])}</Alignments>"
    return f'<?xml version="1.0"?>\n<LandXML {namespace} version="1.2">\n{body}\n</LandXML>\n'


def written(folder, text, encoding="utf-8"):
    path = folder / "road.xml"
    path.write_text(text, encoding)
    return path
