"""A stock's tables read alike however they are kept."""

import numpy as np
import pandas as pd
import pytest

from ecoleeway.models.errors import InputError
from ecoleeway.models.stocks.reader import read_stock

WIDE = pd.DataFrame(
    {
        "year": range(2001, 2007),
        "catch": [10.5, 12, 0, 1500, 9.125, 8],
        "north": [1.25, np.nan, 0.9, 0.8, np.nan, np.nan],
        "south": [np.nan, np.nan, 30, 28, 2500, 21.5],
    }
)
CATCHES, INDICES = WIDE[["year", "catch"]], WIDE.drop(columns="catch")
ERRORS = INDICES.assign(north=0.1, south=[9, 9, 0.2, 0.3, 0.2, 0.3])
LONG = INDICES.melt("year", var_name="Fleet", value_name="CPUE").assign(
    SE=ERRORS.melt("year")["value"]
)
FLEETS = CATCHES.assign(**{"Trawl landings (t)": WIDE.catch * 0.75, "Discards": WIDE.catch / 4})


def as_files(folder, *texts):
    paths = [folder / f"{number}.csv" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text if isinstance(text, str) else text.to_csv(index=False), "utf-8")
    return paths


def assert_as_wide(series, errors=0):
    assert (
        series.years.tolist() == WIDE.year.tolist()
        and series.catches.tolist() == WIDE.catch.tolist()
    )
    assert [name.split()[0].lower() for name in series.names] == ["north", "south"]
    np.testing.assert_equal(series.indices, INDICES.to_numpy().T[1:])
    expected = errors * np.where(np.isfinite(series.indices), ERRORS.to_numpy().T[1:], 0)
    assert series.errors == pytest.approx(expected)


@pytest.mark.parametrize(
    "texts",
    [
        [WIDE],
        [INDICES[::-1], CATCHES],
        [WIDE.assign(yr=WIDE.year, lower=0.5, north_hi=2, **{"South upper 95% CI": 3000})],
        [WIDE.assign(X=range(1, 7), **{"Unnamed: 0": range(6)})],
        [
            "Our stock, by year\n\n"
            + WIDE.to_csv(index=False, sep=";", decimal=",", na_rep="NA").upper()
        ],
        [WIDE.to_csv(sep="\t", na_rep="-").replace("year", "Yr").replace("catch", "Total.Catch")],
        [
            WIDE.assign(
                year=[f"{year}/{year - 1999:02}" for year in WIDE.year], effort=7, notes="ok"
            )
        ],
        [WIDE.melt("year", var_name="series").dropna()],
        [FLEETS.drop(columns="catch"), INDICES],
        [FLEETS.rename(columns={"catch": "Total catch"}), INDICES],
        [FLEETS.drop(columns="catch").melt("year", var_name="gear", value_name="catch"), INDICES],
    ],
)
def test_each_layout_gives_the_same_series(tmp_path, texts):
    assert_as_wide(read_stock(as_files(tmp_path, *texts))[0])


def test_standard_errors_come_beside_their_index_in_a_long_table_or_by_themselves(tmp_path):
    beside = WIDE.assign(**{"se_north": 0.1, "South CV": np.sqrt(np.expm1(ERRORS.south**2))})
    catches, long, wide, errors = as_files(tmp_path, CATCHES, LONG, WIDE, ERRORS)
    for found, _ in (read_stock(beside), read_stock([catches, long]), read_stock(wide, errors)):
        assert_as_wide(found, errors=1)


def test_a_workbook_is_read_by_its_sheets(tmp_path):
    with pd.ExcelWriter(tmp_path / "stock.xlsx") as book:
        pd.DataFrame({"Read me": ["Made up"]}).to_excel(book, sheet_name="About")
        CATCHES.rename(columns={"catch": "Spain"}).to_excel(
            book, sheet_name="Catches", startrow=2, index=False
        )
        INDICES.to_excel(book, sheet_name="CPUE", index=False, startcol=1)
        ERRORS.to_excel(book, sheet_name="SE", index=False)
    assert_as_wide(read_stock(tmp_path / "stock.xlsx")[0], errors=1)
    (tmp_path / "stock.xlsx").write_bytes(b"year,catch")
    with pytest.raises(InputError, match="not a workbook"):
        read_stock(tmp_path / "stock.xlsx")


@pytest.mark.parametrize("name", ["Upper Bay survey", "Lower estuary", "Catch/effort"])
def test_an_index_is_not_taken_for_something_else_by_a_word_in_its_name(name):
    assert read_stock(WIDE.rename(columns={"north": name}))[0].names == (name, "south")


def test_a_guess_at_what_a_column_holds_is_said():
    assert "“north”, “south”: taken as an index" in read_stock(WIDE)[1][0]
    assert not read_stock(
        [CATCHES, INDICES.add_suffix(" cpue").rename(columns={"year cpue": "year"})]
    )[1]


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (WIDE.drop(index=2), "catch in 2003 is missing, after .*line 3. .*give 0"),
        (WIDE.replace(12, np.nan), "catch in 2002 is missing, after .*line 2"),
        (WIDE.replace(12, -12), "line 3: the catch in 2002 is -12. Give 0"),
        (WIDE.replace(0.9, 0), "line 4: “north” is 0 in 2003.*Leave the cell empty"),
        (WIDE.replace(28, "twenty"), "line 5: south"),
        (WIDE.replace(8, np.nan), "line 7: “south” has a value for 2006"),
        (WIDE.replace(2002, 2001), "line 3: “catch” has a second value for 2001"),
        (CATCHES.assign(effort=3), "no index of abundance.*catch per unit of effort"),
        (INDICES, "No column holds catches"),
        (WIDE.rename(columns={"year": "when"}), "no column headed “year”"),
        (WIDE.assign(year=WIDE.year * 10), "line 2: 20010 is not a year"),
        (WIDE.replace(12, 1e308), "line 3: “catch” is 1e.308"),
        (WIDE.assign(Year=WIDE.year), "two columns headed “year”"),
        (WIDE.assign(se_west=0.2), "belong to no index"),
        (WIDE.assign(se=12), "line 4: the standard error of “south” is 12"),
    ],
)
def test_a_fault_names_its_row_and_the_remedy(tmp_path, table, said):
    with pytest.raises(InputError, match=said):
        read_stock(as_files(tmp_path, table))
