"""Colours, type and the files in ``assets/`` that style the pages."""

from functools import cache
from importlib.resources import files

import numpy as np

# Okabe and Ito's colours, which stay distinct under colour blindness.
BLUE, SKY, GREEN = "#0072b2", "#56b4e9", "#009e73"
ORANGE, VERMILION, PURPLE, YELLOW = "#e69f00", "#d55e00", "#cc79a7", "#f0e442"
SERIES = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, YELLOW)
BRAND, INK, MUTED, RULE = "#0b6584", "#17242b", "#51616a", "#dbe3e6"
FONT = "Roboto, 'Segoe UI', system-ui, Helvetica, Arial, sans-serif"

MATERIAL = {
    "palette": {"primary": {"main": BRAND}},
    "typography": {"fontFamily": FONT, "button": {"textTransform": "none", "fontSize": "0.95rem"}},
    "shape": {"borderRadius": 6},
}


@cache
def asset(name: str) -> str:
    return files("ecoleeway.assets").joinpath(name).read_text("utf-8")


@cache
def blended(palette: tuple[str, ...]) -> list[str]:
    """Many colours that run evenly through these few."""
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in palette])
    places = np.linspace(0, len(palette) - 1, 64 if len(palette) > 1 else 2)
    channels = [np.interp(places, np.arange(len(palette)), channel) for channel in stops.T]
    return [f"#{bytes(colour).hex()}" for colour in np.round(channels).astype(int).T.tolist()]
