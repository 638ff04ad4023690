import pytest

from ecoleeway import InputError
from ecoleeway.models.io.files import replacing
from ecoleeway.models.io.tables import parse_table
from ecoleeway.models.viability.scenario import load_scenario


def read(text):
    table = parse_table(text, ["stock_1", "effort"], "table.csv")
    return table.numbers("stock_1"), table.numbers("effort")


@pytest.mark.parametrize(
    "text",
    [
        "stock_1,effort\n120,0.5\n80.25,1\n",
        "stock_1;effort\r\n120;0,5\r\n80,25;1\r\n",
        "stock_1\teffort\n120\t0,5\n80,25\t1",
        "Survey, 2026\n\n Effort , Stock 1 (t) ,site\n 0.5 , 120 ,A\n,,\n1,8.025e1,B\n\n",
        'sep=,\n"stock_1","effort",\n"120","0,5",\n# later\n"80,25","1",\n',
        "stock_1,effort\r120,0.500\r80.250,1.000\r",
        "stock_1;effort\n120;0.5\n80.250;1\n",
        "site,stock_1,effort\nA,120,0.5\nB,80.25,1\nTotal,200.25,1.5\n",
    ],
)
def test_tables_as_people_save_them(text):
    assert read(text) == ([120, 80.25], [0.5, 1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no column named stock_1, effort"),
        ("stock_1,efort\n1,2", "no column named effort"),
        ("stock_1,effort\n", "no rows"),
        ("stock_1,effort,Effort ,effort\n1,2,3,4", "2 columns named effort"),
        ("stock_1,effort\n1,2\n3", "line 3: effort is empty"),
        ("stock_1,effort\n1,2\n#DIV/0!,2", "line 3: stock_1 is '#DIV/0!'"),
        ("stock_1,effort\nnan,2", "line 2: stock_1 is 'nan'"),
        ("stock_1,effort\n120,0,5", "more values than the header"),
        ('stock_1,effort\n"1,200",0.5', "could mean 1.2 or 1200"),
        ("stock_1;effort\n1.200;0,5", "could mean 1.2 or 1200"),
    ],
)
def test_what_is_unclear_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_thousands_parted_by_spaces():
    assert read("stock_1;effort\n1\xa0250;12 000,5") == ([1250], [12000.5])


SCENARIO = 'format = 1\nkind = "fishery"\n[settings]\nfixed_cost = 150.5\n'


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SCENARIO.replace("\n", "\r\n\r\n"),
        SCENARIO.replace("\n", "\r"),
        SCENARIO.replace("fishery", " Fishery").replace(" = ", "\t=  "),
    ],
)
def test_scenarios_as_editors_save_them(tmp_path, text):
    (path := tmp_path / "s.toml").write_bytes(text.encode())
    assert load_scenario(path).settings["fixed_cost"] == 150.5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("150.5", "150,5", "decimals with a point.*\n +fixed_cost = 150,5"),
        ("150.5", "[1; 2]", "with commas"),
        ('"fishery"', "“fishery”", "straight quotes"),
        ('"fishery"', '"C:\\Users\\me"', "Windows path"),
        ("format = ", "format =\xa0", "unusual space"),
        ("kind", "Kind", "'Kind' in lower case"),
        ("fixed_cost", "Fixed_Cost", "Did you mean 'fixed_cost'"),
        ("format", "My scenario\nformat", "line 1.*\n +My scenario"),
    ],
)
def test_slips_in_a_scenario_are_named(tmp_path, old, new, message):
    (path := tmp_path / "s.toml").write_text(SCENARIO.replace(old, new), "utf-8")
    with pytest.raises(InputError, match=message):
        load_scenario(path)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "result.txt"
    path.write_text("old")
    with pytest.raises(InputError, match="No space"), replacing(path) as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
