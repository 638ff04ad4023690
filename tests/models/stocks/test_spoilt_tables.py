"""However a table is spoilt, it is read as a series that can be fitted, or refused in words."""

import random

import numpy as np

from ecoleeway.models.errors import InputError
from ecoleeway.models.stocks.reader import read_stock
from tests.models.stocks.test_tables import LONG, WIDE

CELLS = [
    *("", " ", "NA", "-", "0", "-1", "1e308", "1e-320", "inf", "nan", "1,5", "1 200", "5%", "<1"),
    *("2003", "2003.5", "1990/91", "99999", "-2001", '"', "'", ";", "\t", "\0", "é", "=1+1"),
    *("year", "Year", "time", "catch", "Total catch", "cpue", "se", "cv", "value", "north", "id"),
]
TABLES = WIDE, WIDE.assign(cv=0.2), WIDE.melt("year"), LONG.assign(catch=3)


def spoil(rows, chance):
    row, column = chance.choice([0, chance.randrange(len(rows))]), chance.randrange(len(rows[0]))
    match chance.randrange(7):
        case 0 if len(rows) > 1:
            del rows[row]
        case 1:
            rows.insert(chance.randrange(len(rows) + 1), list(rows[row]))
        case 2:
            for cells in rows:
                cells.extend(cells[column : column + 1])
        case 3:
            for cells in rows[1:]:
                cells[column : column + 1] = [chance.choice(CELLS)]
        case _:
            rows[row][column : column + 1] = [chance.choice(CELLS)]


def test_a_spoilt_table_gives_a_sound_series_or_a_refusal(tmp_path):
    chance, path, read = random.Random(0), tmp_path / "stock.csv", 0
    texts = [table.to_csv(index=False) for table in TABLES]
    for _ in range(300):
        rows = [line.split(",") for line in chance.choice(texts).splitlines()]
        for _ in range(chance.randint(1, 3)):
            spoil(rows, chance)
        path.write_text("\n".join(map(chance.choice(",;\t").join, rows)), "utf-8")
        try:
            series, _ = read_stock(path)
        except InputError as error:
            assert error.code, path.read_text()
            continue
        read += 1
        taken = series.indices[~np.isnan(series.indices)]
        assert (np.diff(series.years) == 1).all() and series.years[-1] < 10_000
        assert series.catches.min() >= 0 and 0 < series.catches.sum() < 1e100
        assert taken.size >= 3 and np.isfinite(np.log(taken)).all()
        assert series.errors.min() >= 0 and series.errors.max() <= 1.5
        assert len(set(series.names)) == len(series.indices)
    assert 30 < read < 270
