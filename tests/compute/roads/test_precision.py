import pytest

from ecoleeway.compute.roads.precision import money, number_within


@pytest.mark.parametrize(
    ("number", "error", "text"),
    [(152.9, 2.6, "153"), (152.9, 26, "150"), (152.9, 900, "200"), (8.476, 0.14, "8.5"),
     (12_345, 0, "12,300"), (0.04216, 0.001, "0.042"), (9.996, 0, "10.0"), (0, 1, "0")],
)  # fmt: skip
def test_a_number_has_no_more_digits_than_are_known(number, error, text):
    assert number_within(number, error) == text


def test_so_has_money():
    assert [money(dollars, 2.3e6) for dollars in (71.3e6, -71.6e6)] == ["$71M", "−$72M"]
