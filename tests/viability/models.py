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
