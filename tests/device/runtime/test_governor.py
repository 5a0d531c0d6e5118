import itertools

from hypothesis import given
from hypothesis import strategies as st

from mien.runtime.governor import ORDER, REVIEW_S, Governor


def run(timeline):
    """`timeline` is (seconds, the busy share at each level, °C). Returns each review's state."""
    governor, now_s, states = Governor(), 0.0, []
    for duration_s, shares, temperature_c in timeline:
        for _ in range(round(duration_s / REVIEW_S)):
            governor.spent(shares[ORDER.index(governor.shed)] * REVIEW_S)
            governor.review(now_s := now_s + REVIEW_S, temperature_c)
            states.append((governor.shed, governor.cause))
    return states


def changes(states):
    return [state for state, _ in itertools.groupby(states)]


def test_a_slow_spell_sheds_in_order_and_is_recovered_from():
    states = run(
        [(10, (0.5, 0.4, 0.1), None), (10, (1, 1, 0.4), None), (60, (0.5, 0.4, 0.1), None)]
    )
    assert [shed for shed, _ in changes(states)] == [*ORDER, "expression", "nothing"]
    assert {cause for shed, cause in states if shed != "nothing"} == {"slow"}
    assert states[-1] == ("nothing", None)


def test_heat_sheds_until_the_board_has_cooled():
    idle = (0.3, 0.2, 0.1)
    states = run([(60, idle, 78), (300, idle, 72)])
    assert changes(states) == [("expression", "hot"), ("frames", "hot")]
    assert run([(60, idle, 78), (60, idle, 60)])[-1] == ("nothing", None)


def test_a_board_that_is_always_too_slow_seldom_tries_again():
    states = run([(3600, (1, 1, 0.5), 50)])
    assert states.count(("frames", "slow")) / len(states) > 0.99


@given(st.lists(st.tuples(st.floats(0, 1), st.sampled_from([None, 40, 72, 90])), max_size=200))
def test_it_moves_one_level_at_a_time_and_always_has_a_cause(reviews):
    states = run([(REVIEW_S, [share] * 3, heat_c) for share, heat_c in reviews])
    levels = [0, *(ORDER.index(shed) for shed, _ in states)]
    assert all(abs(a - b) <= 1 for a, b in itertools.pairwise(levels))
    assert all((shed == "nothing") == (cause is None) for shed, cause in states)
