"""Charts of how a road is made: its profile, a cross-section, its mass haul and its structures."""

from dataclasses import replace
from typing import Any

import numpy as np

from ecoleeway.compute.roads.geometry.construction import Construction
from ecoleeway.compute.roads.geometry.footprint import CrossSection
from ecoleeway.compute.roads.geometry.structures import EARTHWORKS
from ecoleeway.compute.roads.setting_out import area_to_toes, stations_between
from ecoleeway.compute.roads.site import Assessment
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.content import Cell, Table
from ecoleeway.dashboard.charts.marks import Mark, band, line, strokes
from ecoleeway.dashboard.charts.picture import Axis, Frame, Picture
from ecoleeway.dashboard.charts.roads.map_features import STRUCTURE_COLOURS, structure_tip
from ecoleeway.dashboard.charts.roads.numbers import distance_axis, kilometres

_POINT = "Point at it to see the place on the map."
_GROUND_COLOUR, _CUT_COLOUR, _FILL_COLOUR = "#b39b78", theme.VERMILION, theme.BLUE


def profile_picture(now: Assessment, station: float | None = None) -> Picture:
    """A `station` is marked as that of the cross-section."""
    built, settings = now.built, now.site.scenario.settings
    along, ground, road = built.chainage / 1000, built.ground, built.heights
    heights = [
        line("Ground", along, ground, _GROUND_COLOUR, size=4),
        *_structures_in_profile(built),
        line("Road", along, road, theme.INK, size=2),
    ]
    if station is not None:
        span = min(ground.min(), road.min()), max(ground.max(), road.max())
        look = {"size": 1.5, "dash": "dashed"}
        heights.append(line("Cross-section", station / 1000, span, theme.MUTED, **look))
    steepest, slowest = np.abs(built.grade).max(), built.speed.min()
    speed = f"the slowest curve allows {slowest:.0f} km/h"
    distance = distance_axis(built.length)
    if settings["already_built"]:
        reading = f"It is valued as it lies. Its steepest grade is {steepest:.1f}%, and {speed}."
        frame = Frame(heights, distance, Axis("Height (m)"))
        return Picture("Long profile", reading, [frame], _POINT, along_road=True)
    depth = np.where(built.works == EARTHWORKS, road - ground, 0)
    earthworks = [
        band("Cut", along, np.minimum(depth, 0), 0, _CUT_COLOUR, opacity=0.9),
        band("Fill", along, 0, np.maximum(depth, 0), _FILL_COLOUR, opacity=0.9),
        line("Fill less cut", along, depth, theme.MUTED, size=0.5, listed=False),
    ]
    reading = (
        f"Ground above the road is dug out ({built.cut_volume:,.0f} m³), and hollows are filled "
        f"({built.fill_volume:,.0f} m³). The steepest grade is {steepest:.1f}% "
        f"against a limit of {settings['max_grade']:g}%, and {speed}."
    )
    frames = [
        Frame(heights, replace(distance, title=""), Axis("Height (m)")),
        Frame(earthworks, distance, Axis("Cut, fill (m)"), share=0.85),
    ]
    return Picture("Long profile, with cut and fill", reading, frames, _POINT, along_road=True)


def _structures_in_profile(built: Construction) -> list[Mark]:
    marks = []
    for kind, colour in STRUCTURE_COLOURS.items():
        own = [one for one in built.structures if one.kind == kind]
        pieces = []
        for _, start, stop in own:
            stations = stations_between(built, start, stop)
            pieces.append(np.column_stack([stations / 1000, built.position(stations)[:, 2]]))
        tips = list(map(structure_tip, own))
        marks.append(strokes(kind.capitalize(), pieces, colour, tips, size=10))
    return marks


def shown_station(now: Assessment, chosen: float | None) -> float:
    """Until one is chosen, it is that of the largest earthworks."""
    built = now.built
    if chosen is None:
        chosen = round(built.chainage[(built.cut_area + built.fill_area).argmax()])
    return min(chosen, built.length)


def section_picture(now: Assessment, station: float) -> Picture:
    section = now.built.cross_section(station)
    ground = _outline("Ground", section.ground, _GROUND_COLOUR, size=4)
    if section.works in STRUCTURE_COLOURS:
        colour = STRUCTURE_COLOURS[section.works]
        marks = [ground, _outline(section.works.capitalize(), section.built, colour, size=10)]
    elif now.site.scenario.settings["already_built"]:
        marks = [ground, _outline("Road", section.built[1:-1], theme.INK, size=5)]
    else:
        marks = [
            *_cut_and_fill(section),
            ground,
            _outline("Slopes", section.built, theme.INK, size=1.5, listed=False),
            _outline("Road", section.built[1:-1], theme.INK, size=5),
        ]
    axes = Axis("Left and right of the centre (m)"), Axis("Height (m)", _heights_shown(section))
    reading = _describe_section(now, station, section)
    reading += " The drawing is to scale, with the start behind you."
    frame = Frame(marks, *axes, to_scale=True)
    return Picture(f"Cross-section at {station:,.0f} m", reading, [frame])


def _outline(name: str, points: np.ndarray, colour: str, **look: Any) -> Mark:
    return line(name, points[:, 0], points[:, 1], colour, **look)


def _heights_shown(section: CrossSection) -> tuple[float, float]:
    """To scale, a section on level ground would have a frame with no height."""
    offsets, heights = np.vstack([section.ground, section.built]).T
    middle, reach = (heights.min() + heights.max()) / 2, max(np.ptp(heights), np.ptp(offsets) / 2)
    return middle - 0.6 * reach, middle + 0.6 * reach


def _cut_and_fill(section: CrossSection) -> list[Mark]:
    offsets, heights = section.built.T
    across = np.unique(np.clip(section.ground[:, 0], offsets[0], offsets[-1]))
    built, ground = np.interp(across, offsets, heights), np.interp(across, *section.ground.T)
    return [
        band("Cut", across, built, np.maximum(built, ground), _CUT_COLOUR, opacity=0.9),
        band("Fill", across, np.minimum(built, ground), built, _FILL_COLOUR, opacity=0.9),
    ]


def _describe_section(now: Assessment, station: float, section: CrossSection) -> str:
    built = now.built
    above = float(np.interp(station, built.chainage, built.heights - built.ground))
    level = f"{abs(above):.1f} m {'above' if above >= 0 else 'below'} the ground"
    level = level if round(above, 1) else "level with the ground"
    if section.works == "bridge":
        return f"The road is on a bridge, {level}. Animals pass under it unharmed."
    if section.works == "tunnel":
        return f"The road is in a tunnel, {level}. Animals pass over it unharmed."
    if now.site.scenario.settings["already_built"]:
        tilt = abs(np.interp(station, built.chainage, built.tilt))
        return f"The ground slopes {tilt:.0%} across the road."
    width = np.ptp(section.built[:, 0])
    return f"The road's centre is {level}, and it takes {width:.0f} m from toe to toe."


def mass_haul_picture(now: Assessment) -> Picture:
    built, haul = now.built, now.built.mass_haul
    along, carried = built.chainage / 1000, haul.carried / 1000
    middles = (along[:-1] + along[1:]) / 2
    look = {"opacity": 0.7, "listed": bool(haul.haul)}
    marks = [
        band("Carried forward", middles, 0, np.maximum(carried, 0), theme.ORANGE, **look),
        band("Carried back", middles, np.minimum(carried, 0), 0, theme.SKY, **look),
        line("Usable cut less fill, so far", along, haul.ordinates / 1000, theme.INK),
    ]
    amounts = f"{haul.borrow:,.0f} m³ is borrowed and {haul.waste:,.0f} m³ wasted"
    if now.site.scenario.settings["unusable_share"] == 1:
        reading = (
            f"No cut is reused as fill, so {amounts}. To reuse it, choose a “Road class”, or lower "
            "“Unusable cut”."
        )
    else:
        reading = (
            "The line rises through cuts and falls through fills. The shading is the earth that "
            f"passes each place, {haul.haul:,.0f} m³·km in all. Besides that, {amounts}."
        )
    frame = Frame(marks, distance_axis(built.length), Axis("Earth (1,000 m³)"))
    return Picture("Mass haul", reading, [frame], _POINT, along_road=True)


def works_table(now: Assessment) -> Table:
    """The figures of ``road value --json``."""
    built, haul = now.built, now.built.mass_haul
    figures = [
        ("Cut", built.cut_volume, "m³"),
        ("Fill", built.fill_volume, "m³"),
        ("Borrowed", haul.borrow, "m³"),
        ("Wasted", haul.waste, "m³"),
        ("Hauled", haul.haul, "m³·km"),
    ]
    figures += [
        (f"{kind.capitalize()} at {kilometres(start)}", stop - start, "m")
        for kind, start, stop in built.structures
    ]
    rows: list[list[Cell | str]] = [
        [name, Cell(f"{number:,.0f}", value=number), unit] for name, number, unit in figures
    ]
    hectares = built.footprint_area / 1e4
    rows.append(["Footprint", Cell(f"{hectares:,.1f}", value=hectares), "ha"])
    reading = "The footprint runs from toe to toe of the slopes."
    if not built.counts_slopes:
        reading = (
            "The footprint is the roadbed alone. Switch on “Footprint to the toes” to count the "
            f"slopes too, which makes it {area_to_toes(built) / 1e4:,.1f} ha."
        )
    return Table("Quantities", reading, ["", "Amount", "Unit"], rows)
