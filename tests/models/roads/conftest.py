import pytest

from tests.models.roads.gis_files import CLASSES, ROAD, code, height, write_lines, write_raster


@pytest.fixture(scope="package")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    return {
        "terrain": write_raster(folder / "terrain.tif", height),
        "cover": write_raster(folder / "cover.tif", code),
        "classes": CLASSES,
        "road": write_lines(folder / "road.gpkg", [ROAD]),
    }
