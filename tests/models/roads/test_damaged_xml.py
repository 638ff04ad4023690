"""However an XML file of a road is damaged, it is read or refused, with no other error."""

import random
import re

import numpy as np
import pytest

from ecoleeway.models.errors import InputError
from ecoleeway.models.roads.features import read_road
from tests.models.roads.gis_files import LONLAT, ROAD, UTM, load, move
from tests.models.roads.test_landxml_files import PLAIN

PLACES = move(ROAD, UTM, LONLAT).tolist()
KML = (
    '<kml xmlns="http://www.opengis.net/kml/2.2"><Folder><name>Roads</name><Placemark>'
    '<name>A</name><Data name="kind"><value>road</value></Data><LineString>'
    "<altitudeMode>absolute</altitudeMode><coordinates>{}</coordinates></LineString></Placemark>"
    "<Placemark><Polygon><outerBoundaryIs><LinearRing><coordinates>{}</coordinates></LinearRing>"
    "</outerBoundaryIs></Polygon></Placemark></Folder></kml>"
).format(*[" ".join(f"{x},{y},1000" for x, y in PLACES)] * 2)
GPX = '<gpx><wpt lon="1" lat="2"/><trk><name>A</name><trkseg>{}</trkseg></trk></gpx>'.format(
    "".join(f'<trkpt lon="{x}" lat="{y}"><ele>1000</ele></trkpt>' for x, y in PLACES)
)
ODD_VALUES = "", "0", "-1", "1e-300", "1e-3", "9e11", "1e308", "nan", "INF", "1 2", "1,5", "x", "٣"
NUMBER, ATTRIBUTE = r"-?\d+(\.\d+)?", r' \w+="[^"]*"'
ELEMENT, TEXT = r"<(\w+)[^<>]*>[^<>]*</\1>", r"(?<=>)[^<>]+(?=<)"


def damaged(text, chance):
    pattern = chance.choice([NUMBER, NUMBER, ATTRIBUTE, ELEMENT, ELEMENT, TEXT])
    found = chance.choice(list(re.finditer(pattern, text)))
    others = [one[0] for one in re.finditer(pattern, text)]
    choices = [*ODD_VALUES] if pattern in (NUMBER, TEXT) else ["", "", found[0] * 2]
    return (
        text[: found.start()]
        + chance.choice([*choices, chance.choice(others)])
        + text[found.end() :]
    )


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("suffix", [".xml", ".kml", ".gpx"])
def test_a_damaged_file_is_read_or_refused(clean, tmp_path, suffix):
    whole = {".xml": PLAIN, ".kml": KML, ".gpx": GPX}[suffix]
    landscape, chance, path = load(clean).landscape, random.Random(0), tmp_path / f"road{suffix}"
    outcomes = set()
    for _ in range(120):
        text = whole
        for _ in range(chance.randint(1, 2)):
            text = damaged(text, chance)
        path.write_text(text, "utf-8")
        try:
            road = read_road(str(path), None, landscape).road
        except InputError as error:
            outcomes.add(error.code)
        else:
            assert np.isfinite(road.coordinates).all()
            outcomes.add("read")
    assert "read" in outcomes
    assert len(outcomes) > 2
    assert "" not in outcomes
