"""How far exported roads are from those that were priced, on random roads of each class.

    python -m benchmarks.road_exports [--roads 10]

Each LandXML is rebuilt from its elements by the tests' separate code. It is also read back as
another program's file would be, without the design that it carries.
"""

import argparse
import io
import re
import tempfile
from pathlib import Path

import numpy as np
import shapely
from ezdxf import recover

from ecoleeway.compute.roads.exports.saving import WRITERS
from ecoleeway.compute.roads.site import Assessment, Site
from ecoleeway.models.roads.features import read_road
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Road
from ecoleeway.models.roads.settings import ROAD_CLASSES
from tests.compute.roads.exports import rebuilding


def rebuilt_error(road: Assessment, content: bytes) -> float:
    (alignment,), built = rebuilding.alignments_in(content), road.built
    profile = rebuilding.profile_of(alignment)
    rebuilt = [
        (*rebuilding.place_at(alignment, at), rebuilding.height_at(profile, at))
        for at in built.chainage
    ]
    return float(np.linalg.norm(rebuilt - built.position(built.chainage), axis=1).max())


def traced_errors(road: Assessment, content: bytes) -> tuple[float, float]:
    """How far it strays from the exact line in plan, and the share by which its cost moves."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "road.xml"
        path.write_bytes(re.sub(rb"(?s)<Feature.*</Feature>", b"", content))
        again = road.site.assess(read_road(str(path), None, road.site.scenario.landscape).road)
    (alignment,) = rebuilding.alignments_in(content)
    stations = np.linspace(0, road.built.length, round(2 * road.built.length))
    exact = shapely.LineString([rebuilding.place_at(alignment, at) for at in stations])
    furthest = shapely.distance(exact, shapely.points(again.built.vertices)).max()
    return float(furthest), abs(again.construction_cost / road.construction_cost - 1)


def audit_findings(road: Assessment) -> int:
    _, auditor = recover.read(io.BytesIO(WRITERS[".dxf"]({"road": road})))
    return len(auditor.errors) + len(auditor.fixes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--roads", type=int, default=10)
    count, random = parser.parse_args().roads, np.random.default_rng(0)
    for name in ROAD_CLASSES:
        site, rows = Site(load_scenario("koala", {"road_class": name})), []
        for _ in range(count):
            road = site.assess(Road.through(random.uniform(1200, 3800, (6, 2))))
            content = WRITERS[".xml"]({"road": road})
            errors = rebuilt_error(road, content), *traced_errors(road, content)
            rows.append((*errors, audit_findings(road)))
        rebuilt, traced, cost, findings = np.max(rows, axis=0)
        print(
            f"{name:<8} rebuilt within {1000 * rebuilt:.3f} mm; traced within "
            f"{100 * traced:.1f} cm and {cost:.2%} of the cost; {findings:.0f} findings in the DXF"
        )


if __name__ == "__main__":
    main()
