"""The map as HTML that needs no script and no server, for files and print."""

import math

from markupsafe import Markup

from ecoleeway.dashboard.charts.roads.map_layers import MapLayers
from ecoleeway.dashboard.charts.theme import FONT, asset

_LONGER_SIDE_PIXELS = 640
# The shadow root keeps the map's styles from the page around it.
_MAP = Markup(
    '<div style="max-width: {width:.0f}px; font-family: {font}"><template shadowrootmode="open">'
    "<style>{css}</style>"
    '<div class="frame" style="height: auto; aspect-ratio: {east} / {south}; max-height: none">'
    '<svg role="img" aria-label="Map of the road" viewBox="0 0 {east} {south}" '
    'style="--pixel: {pixel}">{layers}</svg><div class="north">▲<br>N</div>'
    '<div class="scale" style="width: {bar:.2%}">{kilometres:g} km</div></div>'
    '<div class="legend">{legend}</div></template></div>'
)


def still_map(layers: MapLayers, others: str = "") -> Markup:
    """`others` is from `other_roads`."""
    east, south = layers.extent
    pixel = max(east, south) / _LONGER_SIDE_PIXELS
    power = 10 ** math.floor(math.log10(longest := 120 * pixel))
    metres = power * max(digit for digit in (1, 2, 5) if digit * power <= longest)
    return _MAP.format(
        width=east / pixel, east=east, south=south, pixel=pixel,
        bar=metres / east, kilometres=metres / 1000, font=FONT, css=Markup(asset("road_map.css")),
        layers=layers.land + layers.areas + layers.road + others, legend=layers.legend,
    )  # fmt: skip
