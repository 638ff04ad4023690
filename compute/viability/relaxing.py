"""When nothing is viable: which limit stands in the way."""

import numpy as np

from ecoleeway.compute.devices import choose_device
from ecoleeway.compute.progress import Progress
from ecoleeway.compute.viability.backend import Backend
from ecoleeway.compute.viability.grids import sample_box
from ecoleeway.compute.viability.kernels.codes import BROKEN
from ecoleeway.compute.viability.options import Options
from ecoleeway.compute.viability.timing import choose_timing, within_reach
from ecoleeway.compute.viability.witness import Found, find_plans
from ecoleeway.models.viability.scenario import Scenario

_SAMPLES = 1024


def what_to_relax(scenario: Scenario, options: Options, progress: Progress) -> str:
    """A sentence that names the limit whose removal frees the most of the box."""
    model = within_reach(scenario.model.without_noise())
    timing, device = choose_timing(model, scenario.horizon), choose_device(options.device)
    samples = sample_box(model, _SAMPLES, options.seed)

    def search_without(family: str | None) -> tuple[float, Found]:
        dropped = [limit.name for limit in model.limits if limit.family == family]
        backend = Backend(model, timing, device, progress, dropped)
        found = find_plans(backend, samples, seed=options.seed)
        return float((found.fates < BROKEN).mean()), found

    share, found = search_without(None)
    if share > 0:
        if options.uncertainty == "none":
            return f"Plans exist for {share:.1%} of the box: use more points, or another method."
        return f"Without noise, {share:.1%} of the box is viable. Ask for less certainty."
    labels = {limit.family: limit.family_label for limit in model.limits}
    freed = {family: search_without(family)[0] for family in labels}
    best = max(freed, key=freed.__getitem__)
    if freed[best] > 0:
        return f"Relax “{labels[best]}”: without it, {freed[best]:.0%} of the box would be viable."
    commonest = int(np.bincount(found.culprits).argmax())
    if commonest == len(model.limits):
        return "Most steps give NaN or infinity. Check the model's formulas."
    return (
        "No single limit is to blame. Shorten the horizon, or start with "
        f"“{model.limits[commonest].family_label}”, which breaks first most often."
    )
