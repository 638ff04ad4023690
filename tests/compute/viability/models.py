"""Small models for tests."""


def model(time="discrete", **tables):
    return {"format": 1, "kind": "viability", "time": time, **tables}


# Viable forever exactly where |x| <= (reach - gust)/(gain - 1), and |x| <= 2.
UNSTABLE = model(
    horizon="forever",
    parameters={"gain": 1.5, "reach": 0.8, "gust": 0.2},
    states={"x": {"min": -2, "max": 2, "next": "gain*x + u + w"}},
    controls={"u": {"min": "-reach", "max": "reach"}},
    noise={"w": {"min": "-gust", "max": "gust"}},
)

# A stock whose harvest is capped by its size, with a floor on income and two controls.
HARVEST = model(
    horizon=25,
    parameters={"need": 0.16, "lambda": 0.8},
    states={"stock": {"min": 0.05, "max": 1, "next": "stock + growth - take + seed"}},
    controls={"take": {"min": 0, "max": "0.5*stock"}, "seed": {"min": 0, "max": 0.02}},
    quantities={"yield": "take - 2*seed", "growth": "lambda*stock*(1 - stock)"},
    limits={"income": "yield >= need"},
)


def stock(harvest, horizon=9, states=None, **tables):
    own = {"min": 0.1, "max": 1, "open": "max", "next": f"x + 0.5*x*(1 - x) - ({harvest})"}
    return model(horizon=horizon, states={"x": own, **(states or {})}, **tables)


RISING = stock(
    "take",
    parameters={"need": [0.1] * 4, "trend": 0},
    controls={"take": {"min": 0, "max": 5}},
    limits={"income": "take >= need + trend*t"},
)

# It may not stay closed for three years running.
OPEN_OR_CLOSED = stock(
    "0.3*fishing",
    states={"closed": {"min": 0, "max": 2, "next": "(closed + 1)*(1 - fishing)"}},
    controls={"fishing": {"values": [0, 1]}},
)

HARMS = [1 + 0.1 * k for k in range(8)]
EIGHT_FLEETS = stock(
    " + ".join(f"{harm}*u{k}" for k, harm in enumerate(HARMS)),
    controls={f"u{k}": {"min": 0, "max": 3} for k in range(8)},
    limits={"income": " + ".join(f"sqrt(u{k})" for k in range(8)) + " >= 0.8"},
)

NOISY_STOCK = model(
    horizon=12,
    states={"x": {"min": 0.2, "max": 1, "next": "x + 0.5*x*(1 - x) - take + w"}},
    controls={"take": {"min": 0, "max": 40}},
    limits={"income": "take >= 0.11"},
    noise={"w": {"sd": 0.1}},
)

# Linear in its control, with the operations that widen a float32 or that jump.
RUGGED = {
    "format": 1,
    "kind": "viability",
    "time": "discrete",
    "horizon": 12,
    "states": {
        "x": {"min": 0, "max": 10, "next": "x + 0.07*floor(y) - 0.3*exp(-x/4) - 0.02*x^1.5 + u"},
        "y": {"min": 0, "max": 6, "next": "max(y % 5, 0.5) + 0.1*sign(x - 4) + 0.01*ceil(x)"},
    },
    "controls": {"u": {"min": -0.05, "max": 0.05}},
}
