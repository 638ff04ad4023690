"""When nothing is viable: which limit stands in the way."""

import numpy as np

from ecoleeway.compute.runtime.devices import choose_device
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.codes import BROKEN
from ecoleeway.compute.viability.grids import sample_box
from ecoleeway.compute.viability.jit.model_backend import ModelBackend
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.compute.viability.methods.plan_search import Found, find_plans
from ecoleeway.compute.viability.timing import choose_timing, within_reach
from ecoleeway.models.messages import Message
from ecoleeway.models.viability.scenario import Scenario

_SAMPLES = 1024


def what_to_relax(scenario: Scenario, options: Options, progress: Progress) -> Message:
    """The limit whose removal frees the most of the box."""
    model = within_reach(scenario.model.without_noise())
    timing, device = choose_timing(model, scenario.horizon), choose_device(options.device)
    samples = sample_box(model, _SAMPLES, options.seed)

    def search_without(family: str | None) -> tuple[float, Found]:
        dropped = [limit.name for limit in model.limits if limit.family == family]
        backend = ModelBackend(model, timing, device, progress, dropped)
        found = find_plans(backend, samples, seed=options.seed)
        return float((found.fates < BROKEN).mean()), found

    share, found = search_without(None)
    if share > 0:
        code = "plans_exist" if options.uncertainty == "none" else "viable_without_noise"
        return Message(code, share=share)
    labels = {limit.family: limit.family_label for limit in model.limits}
    freed = {family: search_without(family)[0] for family in labels}
    best = max(freed, key=freed.__getitem__)
    if freed[best] > 0:
        return Message("relax_limit", limit=labels[best], share=freed[best])
    commonest = int(np.bincount(found.culprits).argmax())
    if commonest == len(model.limits):
        return Message("mostly_undefined")
    return Message("no_single_limit", limit=model.limits[commonest].family_label)
