"""Small jobs on models that other tests compile too, and work for workers to do."""

import os
import time

from ecoleeway import InputError

WITNESS = {"method": "witness", "samples": 512, "device": "cpu"}
QUICK_ROAD = {"paths": 300, "years": 6, "queries": 36}
SHORT_SEARCH = QUICK_ROAD | {"population": 24, "search_paths": 96, "generations": 2}


def untimed(result):
    """A result without its durations, which alone may differ between runs."""
    if isinstance(result, dict):
        return {key: untimed(value) for key, value in result.items() if key != "seconds"}
    return [untimed(item) for item in result] if isinstance(result, list) else result


def doubled(piece, progress):
    return 2 * piece


def refused(piece, progress):
    raise InputError(f"Piece {piece} is wrong.")


def fatal(piece, progress):
    os._exit(1)


def endless(started, progress):
    started.touch()
    while True:
        progress.report(0, "Spinning")
        time.sleep(0.01)
