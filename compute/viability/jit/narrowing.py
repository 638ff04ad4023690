"""Rewrites the source of a model and of its plans so that it computes in float32.

To Numba every literal is a float64, which makes one of all that it touches.
"""

import re

_LITERAL = re.compile(r"(?<![\w.])(\d+\.\d+(e-?\d+)?|\d+e-?\d+)")
# Some functions in a formula, such as `floor`, widen their result.
_PART_OF_A_FORMULA = re.compile(r"^( +t\d+ = )(.*)$", re.MULTILINE)
_REPLACEMENTS = {
    "from . import model\n": "from . import model32 as model\n",
    "from .model import": "from .model32 import",
    "from .steering import steer": "from .model32 import steer_linearly as steer",
    " float(": " float32(",
    "float32(1e300)": "float32(1e37)",
    "-TOLERANCE": "float32(-1e-6)",
}


def in_float32(source: str) -> str:
    source = _LITERAL.sub(r"float32(\1)", source)
    source = _PART_OF_A_FORMULA.sub(r"\1float32(\2)", source)
    for wide, narrow in _REPLACEMENTS.items():
        source = source.replace(wide, narrow)
    return f"from numpy import float32\n{source}"
