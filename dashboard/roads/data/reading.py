"""One go at every upload that is waiting. It runs on the worker."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ecoleeway.dashboard.roads.data.importing import SLOTS, Upload, take_in
from ecoleeway.dashboard.roads.data.uploads import Uploads
from ecoleeway.dashboard.roads.data.zips import unzipped
from ecoleeway.dashboard.roads.question import Alternative
from ecoleeway.models.documents import FORMAT
from ecoleeway.models.errors import InputError
from ecoleeway.models.io.files import Report
from ecoleeway.models.roads.reader import Inputs, load_alternatives
from ecoleeway.models.roads.scenario import RoadScenario

# Files as they came from the browser, or once they are stored.
Waiting = Mapping[str, dict[str, bytes] | Upload]

# More than can be pinned are a network, to choose a route from.
_MOST_ALTERNATIVES = 12
_OF_SEVERAL_ROADS = "several_roads", "several_alignments", "lines_do_not_join"


@dataclass(frozen=True)
class Reading:
    """`alternatives` are None unless a road's file was read."""

    scenario: RoadScenario
    uploads: dict[str, Upload]
    problems: dict[str, InputError]
    alternatives: tuple[Alternative, ...] | None

    @property
    def taken(self) -> set[str]:
        return self.uploads.keys() - self.problems.keys()


def read_uploads(before: RoadScenario, waiting: Waiting, store: Uploads, report: Report) -> Reading:
    uploads, refused = {}, {}
    for key, files in waiting.items():
        try:
            uploads[key] = (
                files if isinstance(files, Upload) else _stored(key, files, store, report)
            )
        except InputError as error:
            refused[key] = error
    scenario, problems = take_in(before, uploads, report)
    alternatives = None
    if "road" in problems and problems["road"].code in _OF_SEVERAL_ROADS:
        alternatives = _alternatives_in(uploads["road"], scenario)
    elif "road" in uploads and "road" not in problems:
        is_one_of_several = any(note.code == "layer_chosen" for note in scenario.reading_notes)
        alternatives = _alternatives_in(uploads["road"], scenario) if is_one_of_several else ()
    return Reading(scenario, uploads, refused | problems, alternatives)


def _stored(key: str, files: dict[str, bytes], store: Uploads, report: Report) -> Upload:
    slot = SLOTS[key]
    if ".tif" in slot.suffixes + slot.companions:
        files = unzipped(files, report)
    return slot.upload_of(store.store(files))


def _alternatives_in(upload: Upload, scenario: RoadScenario) -> tuple[Alternative, ...]:
    """On the bare terrain, since the cover may be yet to come."""
    bare = replace(scenario.sources, cover=None, cover_field=None, cover_layer=None)
    document = {
        "format": FORMAT,
        "kind": "road",
        "landscape": replace(bare, density_unit=None).to_table(),
        "settings": {"movement": scenario.settings["movement"]},
    }
    stated = upload.stated
    inputs = Inputs(
        road=upload.path, road_crs=stated.crs, layer=stated.one_layer, where=stated.where
    )
    try:
        found = load_alternatives(document, None, inputs)
    except InputError:  # The road's own refusal, and the choice of features, still stand.
        return ()
    return tuple(
        Alternative(name, one.road, one.mitigation, one.reading_notes)
        for name, one in found.items()
        if one.road is not None and 1 < len(found) <= _MOST_ALTERNATIVES
    )
