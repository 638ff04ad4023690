from hypothesis import given
from hypothesis import strategies as st

from ecoleeway.compute.runtime.slider_search import nearest_stop
from ecoleeway.models.quantity import Quantity

LEVER = Quantity("x", 0, "X", slider=(0, 100, 1))
STOPS = st.integers(0, 100)


@given(
    now=STOPS, edge=st.integers(1, 110), guessed=st.integers(1, 100), side=st.sampled_from([-1, 1])
)
def test_a_wrong_guess_still_ends_at_the_first_stop_past_the_edge(now, edge, guessed, side):
    def beyond(distance):
        return lambda level: side * (level - now) >= distance

    room = 100 - now if side > 0 else now
    found = nearest_stop(LEVER, now, beyond(min(guessed, max(room, 1))), beyond(edge))
    assert found == (now + side * edge if edge <= room else None)


def test_a_right_guess_takes_two_sure_tests_on_each_side():
    tried = []

    def is_far(level):
        return level <= 20 or level >= 61

    assert nearest_stop(LEVER, 50, is_far, lambda x: tried.append(x) or is_far(x)) == 61
    assert sorted(tried) == [20, 21, 60, 61]
