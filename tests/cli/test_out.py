"""``--out`` is checked before the work, and never replaces an input."""

import errno
import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

import ecoleeway
from ecoleeway.cli import app
from ecoleeway.models.io.files import check_destination

# Each command with input that it would refuse, if it came as far as the work.
COMMANDS = {
    "kernel fishery --points 1": ".nc",
    "fit missing.csv": ".toml",
    "rules fishery --futures 0": ".csv",
    "sweep fishery --vary nothing=1,2": ".csv",
    "road value koala --set paths=1": ".gpkg",
    "road compare koala": ".csv",
    "road search koala --set paths=1": ".gpkg",
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusal_of(line):
    error = CliRunner().invoke(app, line.split()).exception
    assert isinstance(error, ecoleeway.InputError), error
    return error


@pytest.mark.parametrize(("line", "suffix"), COMMANDS.items())
def test_a_place_that_cannot_be_written_is_refused_first(line, suffix, monkeypatch):
    Path(f"folder{suffix}").mkdir()
    assert refusal_of(f"{line} --out folder{suffix}").code == "destination_is_a_folder"
    assert refusal_of(f"{line} --out missing/a{suffix}").code == "no_such_folder"
    assert refusal_of(f"{line} --out {'a' * 300}{suffix}").code == "cannot_write"
    assert "a.png" in str(refusal_of(f"{line} --out a.png"))
    assert f"good{suffix}" not in str(refusal_of(f"{line} --out good{suffix}"))
    assert [path.name for path in Path().iterdir()] == [f"folder{suffix}"]

    def read_only(*_):  # Permissions do not bind root, as whom CI runs.
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(os, "mkdir", read_only)
    assert "Read-only file system" in str(refusal_of(f"{line} --out a{suffix}"))


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_an_input_is_known_by_any_name():
    text = ecoleeway.examples()["fishery"]
    Path("my.toml").write_text(text, "utf-8")
    Path("sub").mkdir()
    Path("soft.nc").symlink_to("my.toml")
    Path("hard.nc").hardlink_to("my.toml")
    Path("here").symlink_to(".")
    for name in ("my.toml", "sub/../my.toml", "here/my.toml", "soft.nc", "hard.nc"):
        assert refusal_of(f"kernel my.toml --out {name}").code == "out_is_an_input"
        assert refusal_of(f"kernel {name} --out my.toml").code == "out_is_an_input"
    assert Path("my.toml").read_text("utf-8") == text
    os.mkfifo("pipe.nc")
    assert refusal_of("kernel my.toml --out pipe.nc").code == "destination_is_no_file"


@pytest.mark.parametrize(
    "line",
    [
        "fit other.csv in/a.csv",
        "fit other.csv --se in/a.csv",
        "fit other.csv --bycatch in/a.csv",
        "rules in/model.toml",
        "sweep in/model.toml --vary r=1,2",
        "sweep in/road.toml --vary floor=0.5,0.6",
        "sweep koala --vary floor=0.5,0.6 --classes in/a.csv",
        "sweep koala --vary floor=0.5,0.6 --no-go other.gpkg --no-go in/a.csv",
    ],
)
def test_no_file_that_an_option_or_a_scenario_names_is_replaced(line):
    Path("in").mkdir()
    Path("in/a.csv").write_text("kept")
    Path("in/model.toml").write_text('format = 1\nkind = "fishery"\ndraws = "a.csv"')
    Path("in/road.toml").write_text('format = 1\nkind = "road"\n[[no_go]]\nfile = "./a.csv"')
    assert refusal_of(f"{line} --out in/a.csv").code == "out_is_an_input"
    assert Path("in/a.csv").read_text() == "kept"


@pytest.mark.parametrize("name", ["fishery", "k.nc4", "k.h5", "run_0.5"])
def test_a_kernel_takes_any_name_that_promises_no_other_format(name):
    Path(name).write_text("An earlier result")
    assert refusal_of(f"kernel fishery --points 1 --out {name}").code == "out_of_range"


def test_the_trial_leaves_an_earlier_result_as_it_was():
    (old := Path("old.nc")).write_text("kept")
    changed = old.stat().st_mtime_ns
    check_destination(old)
    assert (old.read_text(), old.stat().st_mtime_ns) == ("kept", changed)
    assert [*Path().iterdir()] == [old]
