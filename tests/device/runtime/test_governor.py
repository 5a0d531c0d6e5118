from itertools import groupby
from typing import NamedTuple

from hypothesis import given
from hypothesis import strategies as st

from mien.runtime.governor import HOT_C, OVERLOADED_SHARE, REVIEW_S, Governor


class Spell(NamedTuple):
    """`load` is the share of the time that analysing every frame would take."""

    duration_s: float
    load: float
    temperature_c: float | None = None


def causes(*spells):
    """The governor's cause after each review. Shedding leaves a quarter of the load."""
    governor = Governor()
    now_s = 0.0
    found = []
    for spell in spells:
        for _ in range(round(spell.duration_s / REVIEW_S)):
            load = spell.load / 4 if governor.is_shedding else spell.load
            governor.spent(min(load, 1.0) * REVIEW_S)
            now_s += REVIEW_S
            governor.review(now_s, spell.temperature_c)
            found.append(governor.cause)
    return found


def changes(found):
    return [cause for cause, _ in groupby(found)]


def test_a_slow_spell_sheds_frames_and_is_recovered_from():
    found = causes(Spell(10, load=0.5), Spell(10, load=2), Spell(30, load=0.5))
    assert changes(found) == [None, "slow", None]


def test_heat_sheds_until_the_board_has_cooled():
    hot = Spell(60, load=0.3, temperature_c=78)
    assert changes(causes(hot, Spell(300, load=0.3, temperature_c=72))) == ["hot"]
    assert changes(causes(hot, Spell(30, load=0.3, temperature_c=60))) == ["hot", None]


def test_a_board_that_is_always_too_slow_seldom_tries_again():
    found = causes(Spell(3600, load=2))
    assert 0 < found.count(None) < 0.01 * len(found)


def test_a_long_good_stretch_makes_the_next_rest_short_again():
    found = causes(
        Spell(3600, load=2), Spell(3600, load=0.5), Spell(2, load=2), Spell(30, load=0.5)
    )
    assert changes(found[-17:]) == [None, "slow", None]


@given(st.lists(st.tuples(st.floats(0, 3), st.sampled_from([None, 40, 72, 90])), max_size=200))
def test_it_sheds_when_hot_and_never_without_a_cause(reviews):
    spells = [Spell(REVIEW_S, load, temperature_c) for load, temperature_c in reviews]
    before = None
    for spell, cause in zip(spells, causes(*spells), strict=True):
        is_hot = (spell.temperature_c or 0) >= HOT_C
        if is_hot:
            assert cause is not None
        elif before is None and spell.load < OVERLOADED_SHARE:
            assert cause is None
        before = cause
